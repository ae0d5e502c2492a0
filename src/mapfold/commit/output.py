"""Output appears whole or not at all, and replaces only what is surely a job's earlier output."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial

from ..components import Split
from ..errors import OutputError, UsageError
from ..storage.compression import split_suffix
from ..storage.files import METADATA, SUCCESS, File
from ..storage.urls import Url, resolve, without_credentials
from .local import OnDisk
from .place import Place
from .receipt import Origin
from .staging import ATTEMPTS, Staged, writing

_TEXT_KINDS = (".txt", ".tsv", ".csv", ".jsonl")
_OTHER_KINDS = (".parquet", ".xlsx", ".html")
_PART = rf"part-(?:[mr]-)?\d{{5,}}(?:{'|'.join(map(re.escape, _TEXT_KINDS + _OTHER_KINDS))})?"
_REPLACEABLE = rf"{_PART}(?:\.(?:gz|bz2|zst|deflate|snappy|lz4))?|{SUCCESS}|{re.escape(METADATA)}|\..+\.crc"


def _remote_place(url: Url, is_file: bool) -> Place:
    from ..storage.stores import store_of
    from ..storage.stores.hdfs import Hdfs
    from ..storage.stores.s3 import S3
    from .hdfs import OnHdfs
    from .s3 import OnS3

    store = store_of(url)
    if isinstance(store, S3):
        return OnS3(store, url.path, is_file)
    assert isinstance(store, Hdfs)
    return OnHdfs(store, url.path)


class Output:
    """A claim on a path or URL, from the start of a job to its commit."""

    def __init__(self, path: str, overwrite: bool, origin: Origin | None = None) -> None:
        if not path:
            raise UsageError("the output must be a path or a URL, not empty")
        where = resolve(path)
        self.shown = without_credentials(path) if isinstance(where, str) else str(where)
        self.overwrite, self._origin = overwrite, origin or Origin()
        self._is_in_input = False
        kind, self.compression = split_suffix(path)
        is_file = kind in _TEXT_KINDS or (kind in _OTHER_KINDS and not self.compression)
        if self.compression and not (is_file and self.compression in (".gz", ".zst")):
            raise UsageError(
                f"cannot write {self.shown}: a compressed output is .txt, .tsv, .csv or .jsonl, then .gz or .zst"
            )
        self.suffix = kind if is_file else None  # None for a folder
        self._place = OnDisk(where, self.shown) if isinstance(where, str) else _remote_place(where, is_file)
        self.staging = self._place.staging  # ready for use once the output is checked

    def claimed(self) -> AbstractContextManager[None]:
        return self._place.claimed()

    def check(self, splits: Iterable[Split], side_files: Iterable[str]) -> set[File]:
        """Refuse the output unless it is safe to write. Returns the inputs that are only the job's earlier output."""
        earlier = {}
        with writing(self.shown):
            folders = {split.file.in_folder for split in splits if split.file} or self._origin.paths()
            self._is_in_input = any(map(self._place.is_inside, filter(None, folders)))
            if self._place.kind():
                holds, contains = self._place.identity_test(), self._place.contains
                needed = set(side_files)
                for split in splits:
                    path, file = split.path, split.file
                    if file is None:
                        if not split.is_stored:  # a format of the user's made it
                            needed.add(path)
                    elif holds(file):
                        # It may be earlier output only if it was found by listing a folder above the output.
                        if not file.in_folder or contains(file.in_folder) or not contains(file.location):
                            raise OutputError(
                                f"the output {self.shown} is or holds the input {path}; choose another output"
                            )
                        earlier[file] = path
                code = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
                self._refuse_held(holds, [*needed, *filter(None, code)])
                self._check_replaceable()
                if earlier and self._place.read_receipt() != self._receipt():
                    raise OutputError(
                        f"the output {self.shown} is or holds the input {min(earlier.values())}, and nothing shows "
                        "that this same job wrote it; choose another output, or remove this one yourself"
                    )
            self._place.prepare()
        return set(earlier)

    def _receipt(self) -> bytes:
        return self._origin.receipt(self._place.versions())

    def spare(self, needed: Iterable[File]) -> None:
        """Refuse the output if it is or holds one of these."""
        with writing(self.shown):
            if self._place.kind():
                self._refuse_held(self._place.identity_test(), needed)

    def _refuse_held(self, holds: Callable[[File | str], bool], needed: Iterable[File | str]) -> None:
        for file in filter(holds, needed):
            path = without_credentials(file if isinstance(file, str) else file.location)
            raise OutputError(f"the output {self.shown} is or holds {path}, which the job needs")

    def _check_replaceable(self) -> None:
        if not self.overwrite:
            raise OutputError(
                f"the output {self.shown} already exists; pass --overwrite (overwrite=True in Python) to replace it"
            )
        if self._place.kind() != ("file" if self.suffix else "folder"):
            kind = "one file" if self.suffix else "a folder, since it does not end in .txt, .tsv, .csv or the like"
            raise OutputError(f"will not replace {self.shown}: the new output is {kind}, and what is there is not")
        for path, is_regular in () if self.suffix else self._place.contents():
            if not is_regular or not re.fullmatch(_REPLACEABLE, os.path.basename(path)):
                raise OutputError(
                    f"will not replace {self.shown}: it holds {path}, which is not a job's output; "
                    "choose another output, or remove the folder yourself"
                )

    def commit(self, parts: Mapping[str, Sequence[str | Staged]], metadata: bytes | None) -> None:
        """`parts` gives the pieces of each part file, by its path in the folder. They are used up."""
        if self.suffix:
            parts = {"": [piece for part in parts.values() for piece in part]}
        makers = {name: partial(self.staging.join, pieces, self.compression) for name, pieces in parts.items()}
        if not self.suffix:
            if metadata:
                makers[METADATA] = partial(self.staging.write, lambda file: file.write(metadata), ATTEMPTS)
            makers[SUCCESS] = partial(self.staging.join, [])
        with writing(self.shown):
            self._place.commit(makers, self._check_replaceable)  # again, for a long job may find it changed
        if self._is_in_input:
            with suppress(OSError):  # the output is whole; at worst, the next run refuses to replace it
                self._place.write_receipt(self._receipt())
