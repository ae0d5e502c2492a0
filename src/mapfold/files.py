"""Find the files that a source names, and open them."""

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, NamedTuple

from .compression import Decompressed, split_suffix
from .errors import InputError, UsageError
from .urls import Url, as_text, is_url, resolve, without_credentials

if TYPE_CHECKING:
    from .stores.base import Entry, Store

STDIN = "-"
METADATA = "_mapfold.json"
SUCCESS = "_SUCCESS"
NOT_INPUT = frozenset({SUCCESS, "_temporary", "_logs", METADATA})

Identity = tuple[int, int]


class NoMatch(InputError):
    """A source names no file."""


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
    store: "Store | None" = None  # set if `location` is a URL, and then `version` stands in for `identity`
    version: str = ""

    def open(self) -> IO[bytes]:
        if self.location == STDIN:
            return open(sys.stdin.fileno(), "rb", closefd=False)
        if self.store:
            file = self.store.open(self.store.path_of(self.location), self.version)
        else:
            file = open(self.location, "rb")  # noqa: SIM115 (the caller closes it)
        try:
            self.check_unchanged(file)
        except OSError:
            file.close()
            raise
        return io.BufferedReader(Decompressed(file, self.compression)) if self.compression else file

    def check_unchanged(self, opened: IO[bytes]) -> None:
        """A file may grow, as a log does, but the job must see all that was there when it began."""
        if self.store:
            return  # it checks as it opens and reads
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
    """Each file of a path, folder, glob or URL, in name order, with its path as it was reached."""
    if source == STDIN:
        with reading("standard input"):
            yield STDIN, File(STDIN, 0, identity(os.fstat(sys.stdin.fileno())), is_pipe=True)
        return
    if not source:
        raise NoMatch("an input's path is empty; is a variable not set?")
    try:
        where = resolve(source)
        if isinstance(where, Url):
            with reading(str(where)):
                yield from _list_remote(where, as_text(without_credentials(source)))
        elif is_url(source):
            yield from ((f"file://{path}", file) for path, file in _list_local(where))
        else:
            yield from _list_local(where)
    except UsageError as error:  # the URL is at fault, not the input format that asked
        raise InputError(str(error)) from None


def find_file(source: str) -> File | None:
    """The one file that a path or URL names, if there is one."""
    where = resolve(source)
    if not isinstance(where, Url):
        return _file(where, os.stat(where), "") if os.path.isfile(where) else None
    from .stores import store_of

    store = store_of(where)
    entry = store.info(where.path)
    return _remote_file(store, entry, "") if entry and not entry.is_folder else None


def exists(source: str) -> bool:
    where = resolve(source)
    if not isinstance(where, Url):
        return os.path.lexists(where)
    from .stores import store_of

    return store_of(where).info(where.path) is not None


def _is_input(name: str) -> bool:
    return not name.startswith(".") and name not in NOT_INPUT


def _list_remote(url: Url, given: str) -> Iterator[tuple[str, File]]:
    from .stores import store_of
    from .stores.listing import matches

    store = store_of(url)
    if entry := store.info(url.path):
        found = {given: entry}
    else:
        by_path = {entry.path: entry for entry in matches(store, url.path)}
        found = {_as_reached(path, url, given): by_path[path] for path in _outermost(by_path, str(url))}
    for path, entry in found.items():
        if entry.is_folder:
            for each in store.files(entry.path, _is_input):
                inside = each.path.removeprefix(entry.path).lstrip("/")
                yield os.path.join(path, inside), _remote_file(store, each, store.root + entry.path)
        else:
            yield path, _remote_file(store, entry, "")


def _as_reached(match: str, pattern: Url, given: str) -> str:
    """A URL, an absolute path or a relative one, as the pattern was written."""
    if is_url(given):
        return str(pattern._replace(path=match))
    home = pattern.path.removesuffix(os.path.normpath(given))
    return match if home == pattern.path else match.removeprefix(home)


def _remote_file(store: "Store", entry: "Entry", in_folder: str) -> File:
    compression = split_suffix(entry.path)[1]
    return File(store.root + entry.path, entry.size, (-1, -1), compression, False, in_folder, store, entry.version)


def _list_local(source: str) -> Iterator[tuple[str, File]]:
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

    return _outermost(glob.glob(pattern, recursive=True), pattern)


def _outermost(matches: Iterable[str], pattern: str) -> list[str]:
    import glob

    found = [path for path in matches if os.path.basename(path) not in NOT_INPUT]
    if not found:
        problem = "matches no file" if glob.escape(pattern) != pattern else "does not exist"
        raise NoMatch(f"the input {pattern} {problem}")
    # `**` matches folders as well as what is in them, and no file should be read twice for that.
    folders = {os.path.normpath(path) for path in found}
    return sorted({path for path in found if folders.isdisjoint(_parents(os.path.normpath(path)))})


def _parents(path: str) -> Iterator[str]:
    while (parent := os.path.dirname(path)) not in ("", path):
        yield parent
        path = parent


def _walk(path: str, location: str, root: str, above: set[Identity]) -> list[tuple[str, File]]:
    with reading(path):
        names = sorted(os.listdir(location))
    path, location = os.path.join(path, ""), os.path.join(location, "")
    found = []
    for name in filter(_is_input, names):
        try:
            status = os.stat(location + name)
        except OSError:
            with reading(path + name):
                raise
        if stat.S_ISREG(status.st_mode):
            found.append((_shown(path + name), _file(location + name, status, root)))
        elif stat.S_ISDIR(status.st_mode) and identity(status) not in above:  # a link may lead back up
            found += _walk(path + name, location + name, root, above | {identity(status)})
    return found


def _file(location: str, status: os.stat_result, in_folder: str) -> File:
    is_pipe = not stat.S_ISREG(status.st_mode) or location.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/"))
    return File(
        location, 0 if is_pipe else status.st_size, identity(status), split_suffix(location)[1], is_pipe, in_folder
    )


def _shown(path: str) -> str:
    """A path as text, whatever the locale: bytes that are not UTF-8 are written as escapes."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")
