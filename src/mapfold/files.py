"""Find the files that a source names, and open them."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from .compression import Decompressed, split_suffix
from .errors import InputError

STDIN = "-"
METADATA = "_mapfold.json"
SUCCESS = "_SUCCESS"
NOT_INPUT = frozenset({SUCCESS, "_temporary", "_logs", METADATA})

Identity = tuple[int, int]


def identity(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


class File(NamedTuple):
    """A file as it was when it was listed."""

    location: str
    size: int
    identity: Identity
    compression: str = ""
    is_pipe: bool = False  # it can be read only once, and only by the process that listed it
    in_folder: str = ""  # the folder through which it was found, unless it was named itself

    def open(self) -> IO[bytes]:
        if self.location == STDIN:
            return open(sys.stdin.fileno(), "rb", closefd=False)
        file = open(self.location, "rb")  # noqa: SIM115 (the caller closes it)
        try:
            self.check_unchanged(file)
        except OSError:
            file.close()
            raise
        return io.BufferedReader(Decompressed(file, self.compression)) if self.compression else file

    def check_unchanged(self, opened: IO[bytes]) -> None:
        """A file may grow, as a log does, but the job must see all that was there when it began."""
        status = os.fstat(opened.fileno())
        if identity(status) != self.identity or status.st_size < self.size:
            raise OSError("it shrank or was replaced while the job ran; run the job again, on a copy if need be")


@contextmanager
def reading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


def list_files(source: str) -> Iterator[tuple[str, File]]:
    """Each file of a path, folder or glob, in name order, with its path as it was reached."""
    if source == STDIN:
        with reading("standard input"):
            yield STDIN, File(STDIN, 0, identity(os.fstat(sys.stdin.fileno())), is_pipe=True)
        return
    for path in [source] if os.path.lexists(source) else _matches(source):
        with reading(path):
            status = os.stat(path)
        location = os.path.join(os.getcwd(), path)
        if stat.S_ISDIR(status.st_mode):
            yield from _walk(path, location, location, {identity(status)})
        else:
            yield _shown(path), _file(location, status, "")


def _matches(pattern: str) -> list[str]:
    import glob

    if "://" in pattern:
        raise InputError(f"cannot read {pattern.partition('://')[0]}:// URLs: an input is a local path, a glob or -")
    found = [path for path in glob.glob(pattern, recursive=True) if os.path.basename(path) not in NOT_INPUT]
    if not found:
        problem = "matches no file" if glob.escape(pattern) != pattern else "does not exist"
        raise InputError(f"the input {pattern} {problem}")
    # `**` matches folders as well as what is in them, and no file should be read twice for that.
    folders = {os.path.normpath(path) for path in found}
    return sorted({path for path in found if folders.isdisjoint(_parents(os.path.normpath(path)))})


def _parents(path: str) -> Iterator[str]:
    while (parent := os.path.dirname(path)) not in ("", path):
        yield parent
        path = parent


def _walk(path: str, location: str, root: str, above: set[Identity]) -> Iterator[tuple[str, File]]:
    with reading(path):
        names = sorted(os.listdir(location))
    for name in names:
        if name.startswith(".") or name in NOT_INPUT:
            continue
        child, child_location = os.path.join(path, name), os.path.join(location, name)
        try:
            status = os.stat(child_location)
        except OSError:
            with reading(child):
                raise
        if stat.S_ISREG(status.st_mode):
            yield _shown(child), _file(child_location, status, root)
        elif stat.S_ISDIR(status.st_mode) and identity(status) not in above:  # a link may lead back up
            yield from _walk(child, child_location, root, above | {identity(status)})


def _file(location: str, status: os.stat_result, in_folder: str) -> File:
    is_pipe = not stat.S_ISREG(status.st_mode) or location.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/"))
    return File(
        location, 0 if is_pipe else status.st_size, identity(status), split_suffix(location)[1], is_pipe, in_folder
    )


def _shown(path: str) -> str:
    """A path as text, whatever the locale: bytes that are not UTF-8 are written as escapes."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")
