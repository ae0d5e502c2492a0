"""S3 and stores like it, through s3fs's connection. Its own listings would expand globs, and hide some folders."""

import errno
import io
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any

from ..urls import Url
from . import s3_settings
from .base import PathInfo, Store, in_threads
from .reader import Fetch
from .s3_upload import MOST_PARTS, SMALLEST_PART, Upload

# An output folder holds this while it is being committed. If it has this and no _SUCCESS, parts may be missing.
LEASE = "_temporary/.mapfold-commit"
_MARKER = "_SUCCESS"
_WRITER = "mapfold-writer"  # in an object's metadata
_CONDITIONS = ("IfMatch", "IfNoneMatch")


def if_version(version: str | None) -> dict[str, str]:
    """The condition that an object is at this version or, given None, is not there."""
    return {"IfNoneMatch": "*"} if version is None else {"IfMatch": f'"{version}"'}


def _prefix(folder: str) -> str:
    return "" if folder == "/" else f"{folder[1:]}/"


def _entry(path: str, size: int, tag: str) -> PathInfo:
    return PathInfo(path, size, tag.strip('"'))


class S3(Store):
    extra = "s3"

    def _choose_settings(self, url: Url, config: Mapping[str, Any]) -> dict[str, str]:
        return s3_settings.choose(url, config)

    def _connect(self, settings: Mapping[str, str]) -> Any:
        from s3fs import S3FileSystem

        options = s3_settings.client_options(settings)
        client = S3FileSystem(**options, use_listings_cache=False, skip_instance_cache=True)
        client.retries = 3  # on top of botocore's, which do not cover a body that breaks off
        return client

    def _few_retries(self, settings: Mapping[str, str]) -> dict[str, str]:
        return s3_settings.few_retries(settings)

    def _environment(self) -> object:
        return frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))

    def _as_os_error(self, error: Exception) -> OSError:
        code = (getattr(error.__cause__, "response", None) or {}).get("Error", {}).get("Code")
        if code == "NoSuchBucket":
            return OSError(f"the bucket {self.authority} does not exist")
        if code == "InvalidObjectState":
            return OSError("it is archived; restore it first, as with `aws s3api restore-object`")
        if code in ("PreconditionFailed", "ConditionalRequestConflict"):
            return OSError(errno.EEXIST, "another job has written it meanwhile")
        if isinstance(error, FileNotFoundError):
            return OSError(errno.ENOENT, "No such file or folder")
        text = str(getattr(error, "strerror", None) or error)
        for name, value in self._settings:
            text = text.replace(value, "***") if name in s3_settings.SECRETS and len(value) > 3 else text
        if isinstance(error, PermissionError) or "credentials" in text:
            advice = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or fs.s3a.access.key and fs.s3a.secret.key"
            return OSError(errno.EACCES, f"Permission denied ({text}); {advice}")
        return OSError(errno.ENOSYS if code == "NotImplemented" else 0, text)

    def _request(self, path: str | None, operation: str, **fields: Any) -> Any:
        """Some stores that speak S3's protocol have no conditional writes. They are sent plain ones."""
        fields |= {"Bucket": self.authority} | ({"Key": path[1:]} if path else {})
        plain = {name: value for name, value in fields.items() if name not in _CONDITIONS}

        def call(fields: Mapping[str, Any]) -> Any:
            with self._translating_errors():
                return self._client.call_s3(operation, **fields)

        if len(plain) < len(fields) and s3_settings.flag(dict(self._settings), "create.conditional.enabled", True):
            try:
                return call(fields)
            except OSError as error:
                if error.errno != errno.ENOSYS:
                    raise
        return call(plain)

    def _list(self, prefix: str, **options: object) -> Iterator[PathInfo]:
        while True:
            page = self._request(None, "list_objects_v2", Prefix=prefix, **options)
            yield from (_entry(f"/{each['Key']}", each["Size"], each["ETag"]) for each in page.get("Contents", ()))
            yield from (PathInfo(f"/{each['Prefix'][:-1]}", 0, "", True) for each in page.get("CommonPrefixes", ()))
            if not page.get("IsTruncated"):
                return
            options["ContinuationToken"] = page["NextContinuationToken"]

    def _info(self, path: str) -> PathInfo:
        """One name can be both an object and a folder. A policy may allow asking about only one of them."""
        file, is_denied = None, False
        if not path.endswith("/"):
            try:
                head = self._request(path, "head_object")
                file = _entry(path, head["ContentLength"], head["ETag"])
            except (FileNotFoundError, PermissionError) as error:
                is_denied = isinstance(error, PermissionError)
        if file and file.size:
            return file
        folder = path.removesuffix("/") or "/"
        try:
            if any(self._list(_prefix(folder), MaxKeys=1)) or folder == "/":
                return PathInfo(folder, 0, "", True)
        except PermissionError:
            if not file:
                raise
        if is_denied:  # S3 also denies a missing key to a user who may not list the whole bucket
            with suppress(PermissionError):
                file = next(self._list(path[1:], MaxKeys=1), None)
        if file and file.path == path:
            return file
        raise FileNotFoundError(errno.ENOENT, "No such file or folder")

    def _children(self, folder: str) -> Iterable[PathInfo]:
        prefix = _prefix(folder)
        found = [each for each in self._list(prefix, Delimiter="/") if each.is_folder or each.path != f"/{prefix}"]
        folders = {each.path for each in found if each.is_folder}
        if f"/{prefix}{os.path.dirname(LEASE)}" in folders:
            _check_whole([*found, *self._list(prefix + LEASE)])
        return (each for each in found if each.is_folder or not _stands_for_folder(each, folders))

    def objects(self, folder: str) -> list[PathInfo]:
        """The objects below a folder. One that only marks a folder has `is_folder` set."""
        found = [each for each in self._list(_prefix(folder)) if not each.path.endswith("/")]
        folders = {each.path[:at] for each in found for at in _slashes(each.path, len(folder))}
        return [each._replace(is_folder=_stands_for_folder(each, folders)) for each in found]

    def files(self, folder: str, is_wanted: Callable[[str], bool] = bool) -> list[PathInfo]:
        start = len(_prefix(folder)) + 1

        def is_reached(path: str) -> bool:
            return all(map(is_wanted, filter(None, path[start:].split("/"))))

        found = self.objects(folder)
        _check_whole([each for each in found if is_reached(each.path.removesuffix(LEASE).removesuffix(_MARKER))])
        wanted = (each for each in found if not each.is_folder and is_reached(each.path))
        return sorted(wanted, key=lambda each: each.path.split("/"))

    def _open(self, path: str) -> tuple[PathInfo, Fetch]:
        file = self._client.open(self.authority + path, "rb", cache_type="none")  # its reads fail if it is replaced

        def fetch(start: int, length: int) -> bytes:
            file.seek(start)
            return file.read(length)  # type: ignore[no-any-return]

        return _entry(path, file.size, file.details.get("ETag", "")), fetch

    def identity(self, entry: PathInfo) -> object:
        return self.extra, self.authority, entry.path, entry.version

    def upload(self, path: str, writer: str = "") -> Upload:
        return Upload(partial(self._request, path), {_WRITER: writer} if writer else {})

    def writer_and_version(self, path: str) -> tuple[str, str] | None:
        """The `writer` that an object was uploaded with, or "", and its version. None if it is not there."""
        try:
            head = self._request(path, "head_object")
        except FileNotFoundError:
            return None
        except PermissionError:
            if any(each.path == path for each in self._list(path[1:], Delimiter="/")):
                raise
            return None
        metadata = {name.lower(): value for name, value in head["Metadata"].items()}
        return metadata.get(_WRITER, ""), head["ETag"].strip('"')

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        upload = self.upload(path)
        try:
            with io.BufferedWriter(upload) as file:
                yield file
            upload.complete()
        finally:
            upload.abandon()

    def copy(self, pieces: Sequence[tuple[str, int]], to: Upload) -> None:
        if self._can_copy(pieces[0][0]):
            to.copy([({"Bucket": self.authority, "Key": path[1:]}, size) for path, size in pieces])
            return
        for path, _ in pieces:
            with self.open(path) as source:
                shutil.copyfileobj(source, to, 1 << 20)
        to.send_rest()

    def _can_copy(self, path: str) -> bool:
        """Only Amazon's S3 is trusted with parts of an encrypted object: SeaweedFS 4.18 copies the ciphertext."""
        if s3_settings.is_amazon(dict(self._settings)):
            return True
        return not {"ServerSideEncryption", "SSECustomerAlgorithm"} & self._request(path, "head_object").keys()

    def join(self, pieces: Sequence[tuple[str, int]], to: str) -> bool:
        if not 1 < len(pieces) < MOST_PARTS or min(size for _, size in pieces[:-1]) < SMALLEST_PART:
            return False
        upload = self.upload(to)
        try:
            self.copy(pieces, upload)
            upload.complete()
        finally:
            upload.abandon()
        return True

    def remove_file(self, path: str, version: str | None = None) -> None:
        """Given a version, it removes only that one, and raises FileExistsError if another is there."""
        try:
            self._request(path, "delete_object", **(if_version(version) if version else {}))
        except FileNotFoundError:
            pass
        except FileExistsError:
            if self.writer_and_version(path):  # or else a first attempt removed it, and its answer was lost
                raise

    def remove(self, folder: str) -> None:
        in_threads(self.remove_file, [entry.path for entry in self.objects(folder)])


def _slashes(path: str, start: int) -> Iterator[int]:
    while (start := path.find("/", start + 1)) > 0:
        yield start


def _stands_for_folder(entry: PathInfo, folders: set[str]) -> bool:
    """Some tools mark a folder with an empty object of its name, and EMR's with a suffix."""
    return not entry.size and (entry.path in folders or entry.path.endswith("_$folder$"))


def _check_whole(entries: Sequence[PathInfo]) -> None:
    """Refuse a folder whose commit has begun and not ended."""
    paths = {entry.path for entry in entries}
    for folder in sorted(path.removesuffix(LEASE) for path in paths if path.endswith(f"/{LEASE}")):
        if folder + _MARKER not in paths:
            raise OSError(
                f"a job has not finished writing {folder}; wait, run it again with --overwrite, or remove that"
            )
