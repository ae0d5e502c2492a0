"""S3 and stores like it, through s3fs. Only its methods that take a path literally are used: `rm` expands globs."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any
from urllib.parse import unquote

from ..urls import Url
from .base import Entry, Store, at_once
from .reader import Fetch

_SECRETS = ("access.key", "secret.key", "session.token")
_KEYS = (
    *_SECRETS,
    "aws.credentials.provider",
    "connection.ssl.enabled",
    "endpoint",
    "endpoint.region",
    "path.style.access",
)
_ANONYMOUS = "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"
# S3's limits on the parts of one object. The last may be smaller.
_SMALLEST_PART, _LARGEST_PART, _MOST_PARTS = 5 << 20, 5 << 30, 10_000


def _from_environment(with_secrets: bool) -> dict[str, str]:
    """The client would find these itself, but only here: a task on another machine has another environment."""
    found = {
        "endpoint": os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"),
        "endpoint.region": os.environ.get("AWS_DEFAULT_REGION"),
    }
    if with_secrets:
        names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
        found |= zip(_SECRETS, map(os.environ.get, names), strict=True)
    return {key: value for key, value in found.items() if value}


class S3(Store):
    extra = "s3"

    def _choose_settings(self, url: Url, config: Mapping[str, Any]) -> dict[str, str]:
        settings = {
            key: value
            for prefix in ("fs.s3a.", f"fs.s3a.bucket.{url.authority}.")
            for key in _KEYS
            if (value := str(config.get(prefix + key, "")).strip())
        }
        if url.credentials:
            key, _, secret = url.credentials.partition(":")
            settings |= dict(zip(_SECRETS, (unquote(key), unquote(secret), ""), strict=True))
        return _from_environment(with_secrets="access.key" not in settings) | settings

    def _connect(self, settings: Mapping[str, str]) -> Any:
        from s3fs import S3FileSystem

        endpoint = settings.get("endpoint")
        if endpoint and "://" not in endpoint:
            is_plain = settings.get("connection.ssl.enabled", "").lower() == "false"
            endpoint = f"{'http' if is_plain else 'https'}://{endpoint}"
        by_path = settings.get("path.style.access", "").lower() == "true"
        key, secret, token = (settings.get(name) or None for name in _SECRETS)
        return S3FileSystem(
            anon=settings.get("aws.credentials.provider") == _ANONYMOUS,
            key=key,
            secret=secret,
            token=token,
            endpoint_url=endpoint,
            client_kwargs={"region_name": settings.get("endpoint.region")},
            config_kwargs={
                "retries": {"mode": "standard", "total_max_attempts": 2},  # s3fs retries too
                "s3": {"addressing_style": "path" if by_path else "auto"},
            },
            use_listings_cache=False,
            skip_instance_cache=True,
        )

    def _surroundings(self) -> object:
        return frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))

    def _cause(self, error: Exception) -> OSError:
        code = (getattr(error.__cause__, "response", None) or {}).get("Error", {}).get("Code")
        if code == "NoSuchBucket":
            return OSError(f"the bucket {self.authority} does not exist")
        if isinstance(error, FileNotFoundError):
            return OSError(errno.ENOENT, "No such file or folder")
        text = str(getattr(error, "strerror", None) or error)
        for name, value in self._settings:
            text = text.replace(value, "***") if name in _SECRETS and len(value) > 3 else text
        if isinstance(error, PermissionError) or "credentials" in text:
            advice = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or fs.s3a.access.key and fs.s3a.secret.key"
            return OSError(f"Permission denied ({text}); {advice}")
        return OSError(text)

    def _key(self, path: str) -> str:
        return self.authority + path

    def _entry(self, info: Mapping[str, Any]) -> Entry:
        path = "/" + info["name"].partition("/")[2]
        return Entry(
            path, info["size"], info.get("ETag", "").strip('"'), info["type"] == "directory" or path[-1] == "/"
        )

    def _info(self, path: str) -> Entry:
        if path == "/":  # asking about the bucket itself would not tell that it is missing
            self._fs.call_s3("list_objects_v2", Bucket=self.authority, MaxKeys=1)
        return self._entry(self._fs.info(self._key(path)))

    def _children(self, folder: str) -> Iterable[Entry]:
        entries = map(self._entry, self._fs.ls(self._key(folder), detail=True))
        return (entry for entry in entries if entry.path.rstrip("/") != folder.rstrip("/"))

    def _open(self, path: str) -> tuple[Entry, Fetch]:
        file = self._fs.open(self._key(path), "rb", cache_type="none")  # its reads fail if the object is replaced

        def fetch(start: int, length: int) -> bytes:
            file.seek(start)
            return file.read(length)  # type: ignore[no-any-return]

        return self._entry(file.details), fetch

    def files(self, folder: str, is_wanted: Callable[[str], bool] = bool) -> list[Entry]:
        prefix = folder.rstrip("/") + "/"
        with self._calling():
            found = map(self._entry, self._fs.find(self._key(folder), detail=True).values())
        names = {entry: entry.path[len(prefix) :].split("/") for entry in found if entry.path.startswith(prefix)}
        wanted = (entry for entry in names if not entry.is_folder and all(map(is_wanted, filter(None, names[entry]))))
        return sorted(wanted, key=names.__getitem__)

    def identity(self, entry: Entry) -> object:
        return self.extra, self.authority, entry.path, entry.version

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        with self._calling():
            file = self._fs.open(self._key(path), "wb")
            try:
                yield file
                file.close()
            except BaseException:
                with suppress(Exception):
                    file.discard()
                file.closed = True  # or it would be uploaded when it is collected
                raise

    def copy(self, path: str, to: str) -> None:
        with self._calling():
            self._fs.cp_file(self._key(path), self._key(to))

    def join(self, pieces: Sequence[tuple[str, int]], to: str) -> bool:
        sizes = [size for _, size in pieces]
        if not 1 < len(sizes) <= _MOST_PARTS or min(sizes[:-1]) < _SMALLEST_PART or max(sizes) > _LARGEST_PART:
            return False
        with self._calling():
            self._fs.merge(self._key(to), [self._key(path) for path, _ in pieces])
        return True

    def remove_file(self, path: str) -> None:
        with suppress(FileNotFoundError), self._calling():
            self._fs.rm_file(self._key(path))

    def remove(self, folder: str) -> None:
        at_once(self.remove_file, [entry.path for entry in self.files(folder)])
