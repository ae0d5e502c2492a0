"""Output appears whole or not at all.

It is built in a hidden folder beside its place, flushed to disk, and then renamed. That folder's name comes from the
output's, and its owner locks it, so two jobs cannot write one output.
"""

import os
import re
import shutil
import stat
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from ..compression import compressing, split_suffix
from ..errors import OutputError, UsageError
from ..files import METADATA, SUCCESS, File, Identity, identity
from ..scratch import empty_locked, remove_locked, sweep, try_lock

_STAGING = ".mapfold-"
_TEXT_KINDS = (".txt", ".tsv", ".csv", ".jsonl")
_OTHER_KINDS = (".parquet", ".html")
_REPLACEABLE = (
    rf"part-(?:[mr]-)?\d{{5,}}(?:\.(?:gz|bz2|zst|deflate|snappy|lz4))?|{SUCCESS}|{re.escape(METADATA)}|\..+\.crc"
)
_COPY_SIZE = 1 << 20


def copy_pieces(paths: Iterable[str], file: IO[bytes]) -> None:
    for path in paths:
        with open(path, "rb") as piece:
            shutil.copyfileobj(piece, file, _COPY_SIZE)
        os.unlink(path)


class Output:
    """A claim on a path, from the start of a job to its commit."""

    def __init__(self, path: str, overwrite: bool) -> None:
        if not path or "://" in path:
            raise UsageError(
                "the output must be a local path, not " + (f"a {path.partition(':')[0]}:// URL" if path else "empty")
            )
        self.shown, self.overwrite = path, overwrite
        self.path = os.path.realpath(path)
        kind, self.compression = split_suffix(path)
        is_file = kind in _TEXT_KINDS or (kind in _OTHER_KINDS and not self.compression)
        if self.compression and not (is_file and self.compression in (".gz", ".zst")):
            raise UsageError(
                f"cannot write {path}: a compressed output is .txt, .tsv, .csv or .jsonl, then .gz or .zst"
            )
        self.suffix = kind if is_file else None  # None for a folder
        self._parent, name = os.path.split(self.path)
        self._staging = os.path.join(self._parent, f"{_STAGING}{zlib.crc32(os.fsencode(name)):08x}")
        self._new = os.path.join(self._staging, "new", name)
        self._old = os.path.join(self._staging, "old", name)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(f"cannot write {self.shown}: {error.strerror or error}") from None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        missing = []
        folder = self._parent
        while not os.path.lexists(folder):
            missing.append(folder)
            folder = os.path.dirname(folder)
        lock = None
        try:
            with self._writing():
                sweep(self._parent, _STAGING, 8, _release)
                lock = self._lock()
                _restore(self._staging)
                empty_locked(self._staging)
            yield
        finally:
            if lock is not None:
                _release(self._staging, lock)
            for folder in missing:
                with suppress(OSError):  # it is not empty if the output was committed
                    os.rmdir(folder)

    def _lock(self) -> int:
        import time

        for _ in range(10):  # a job that writes a neighbouring output may be sweeping the folder just now
            os.makedirs(self._staging, 0o700, exist_ok=True)
            if (lock := try_lock(self._staging)) is not None:
                return lock
            time.sleep(0.02)
        raise OutputError(f"another job is writing {self.shown}; wait for it, or choose another output")

    def _holds(self, location: str) -> bool:
        return f"{os.path.realpath(location)}/".startswith(f"{self.path}/")

    def check(self, inputs: Sequence[tuple[str, File]], side_files: Iterable[str]) -> set[File]:
        """Refuse the output unless it is safe to write. Returns the inputs that are only the job's earlier output."""
        if not os.path.lexists(self.path):
            return set()
        with self._writing():
            held = self._identities()
        earlier = set()
        for path, file in inputs:
            if file.identity in held:
                if not file.in_folder or self._holds(file.in_folder) or not self._holds(file.location):
                    raise OutputError(f"the output {self.shown} is or holds the input {path}; choose another output")
                earlier.add(file)
        code = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        for path in [*side_files, *filter(None, code)]:
            with suppress(OSError):
                if identity(os.stat(path)) in held:
                    raise OutputError(f"the output {self.shown} is or holds {path}, which the job needs")
        self._check_replaceable()
        return earlier

    def _identities(self) -> set[Identity]:
        inside = (os.path.join(folder, name) for folder, _, names in os.walk(self.path) for name in names)
        return {identity(os.lstat(path)) for path in [self.path, *inside]}

    def _check_replaceable(self) -> None:
        if not self.overwrite:
            raise OutputError(
                f"the output {self.shown} already exists; pass --overwrite (overwrite=True in Python) to replace it"
            )
        if not (os.path.isfile if self.suffix else os.path.isdir)(self.path):
            kind = "one file" if self.suffix else "a folder, since it does not end in .txt, .tsv, .csv or the like"
            raise OutputError(f"will not replace {self.shown}: the new output is {kind}, and what is there is not")
        with self._writing():
            stranger = None if self.suffix else _first_stranger(self.path)
        if stranger:
            raise OutputError(
                f"will not replace {self.shown}: it holds {os.path.relpath(stranger, self.path)}, "
                "which is not a job's output"
            )

    def commit(self, parts: Mapping[str, Sequence[str]], metadata: bytes | None) -> None:
        """`parts` gives the pieces of each part file, by its path in the folder. They are used up."""
        with self._writing():
            os.mkdir(os.path.dirname(self._new))
            if self.suffix:
                self._write(
                    self._new, lambda file: self._fill(file, [path for part in parts.values() for path in part])
                )
            else:
                self._write_folder(parts, metadata)
            if os.path.lexists(self.path):
                self._check_replaceable()  # again, for a long job may find it changed
                os.chmod(self._new, stat.S_IMODE(os.stat(self.path).st_mode))
                if not self.suffix:
                    os.mkdir(os.path.dirname(self._old))
                    os.rename(self.path, self._old)
            os.rename(self._new, self.path)
            _flush_folder(self._parent)

    def _fill(self, file: IO[bytes], pieces: Sequence[str]) -> None:
        if self.compression:
            with compressing(file, self.compression) as packed:
                copy_pieces(pieces, packed)
        else:
            copy_pieces(pieces, file)

    def _write_folder(self, parts: Mapping[str, Sequence[str]], metadata: bytes | None) -> None:
        for name, pieces in parts.items():
            self._write(os.path.join(self._new, name), lambda file: copy_pieces(pieces, file))  # noqa: B023
        if metadata:
            self._write(os.path.join(self._new, METADATA), lambda file: file.write(metadata))
        self._write(os.path.join(self._new, SUCCESS), lambda file: None)
        for folder, _, _ in os.walk(self._new):
            _flush_folder(folder)

    def _write(self, path: str, fill: Callable[[IO[bytes]], object]) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "xb") as file:
            fill(file)
            file.flush()
            os.fsync(file.fileno())


def _flush_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _first_stranger(folder: str) -> str | None:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_dir(follow_symlinks=False):
            if stranger := _first_stranger(entry.path):
                return stranger
        elif not entry.is_file(follow_symlinks=False) or not re.fullmatch(_REPLACEABLE, entry.name):
            return entry.path
    return None


def _restore(staging: str) -> None:
    """If a job stopped between moving the old output aside and moving the new one in, put the old one back."""
    with suppress(FileNotFoundError):
        for name in os.listdir(os.path.join(staging, "old")):
            place = os.path.join(os.path.dirname(staging), name)
            if os.path.lexists(os.path.join(staging, "new", name)) and not os.path.lexists(place):
                os.rename(os.path.join(staging, "old", name), place)


def _release(staging: str, lock: int) -> None:
    try:
        _restore(staging)
    except OSError:
        os.close(lock)  # the folder stays, since it holds the only copy of the old output
        raise
    remove_locked(staging, lock)
