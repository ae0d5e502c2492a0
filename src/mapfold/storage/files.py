"""Find the files that a source names, and open them."""

import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, NamedTuple

from ..errors import InputError, UsageError
from .compression import PieceReader, decompressed_pieces, split_suffix
from .unchanged import CheckedFile, Identity, fingerprint_of, identity
from .urls import Url, as_text, is_url, resolve, without_credentials

if TYPE_CHECKING:
    from .stores.base import PathInfo, Store
    from .zips import Member

STDIN = "-"
METADATA = "_mapfold.json"
SUCCESS = "_SUCCESS"
_WORK_FOLDERS = frozenset({"_temporary", "_spark_metadata"})
NOT_INPUT = frozenset({SUCCESS, "_logs", METADATA, *_WORK_FOLDERS})
ZIP = ".zip"
# To open every file of a huge listing would hold up the job. The rest are fingerprinted when they are cut or opened.
_FINGERPRINTED_AT_ONCE = 256


class NoMatch(InputError):
    """A source names no file."""


class File(NamedTuple):
    """A file as it was when it was listed."""

    location: str
    size: int
    identity: Identity
    compression: str = ""  # a suffix, or ZIP for a zip's plain member; if set, the file cannot be split
    is_pipe: bool = False  # it can be read only once, and only by the process that listed it
    in_folder: str = ""  # the folder through which it was found, unless it was named itself
    store: "Store | None" = None  # set if `location` is a URL, and then `version` stands in for `identity`
    version: str = ""
    modified: int = 0  # in nanoseconds
    fingerprint: int | None = None  # tells a file that has grown from one that was rewritten at greater length
    member: "Member | None" = None  # if set, all but `size` and `compression` describe the zip that holds it

    def open(self) -> IO[bytes]:
        """Reading raises an OSError if the file has changed since it was listed, other than by growing."""
        if self.location == STDIN:
            return open(sys.stdin.fileno(), "rb", closefd=False)
        file = self._open_stored(self.member.zip_size if self.member else self.size)
        if self.member:
            file = self.member.open(file)
        if self.compression in ("", ZIP):
            return file
        return io.BufferedReader(PieceReader(decompressed_pieces(file, self.compression), file))

    def _open_stored(self, size: int) -> IO[bytes]:
        if self.store:
            return self.store.open(self.store.path_of(self.location), self.version)
        file = CheckedFile(self.location)
        try:
            file.expect(self.identity, size, self.modified, self.fingerprint)
        except OSError:
            file.close()
            raise
        return io.BufferedReader(file)

    def fingerprinted(self) -> "File":
        """The file with a fingerprint, by which every task can check that it reads the same content."""
        if self.fingerprint is None and self.size and not (self.store or self.member):
            with suppress(OSError), io.FileIO(self.location) as file:  # opening it will say what is wrong
                return self._replace(fingerprint=fingerprint_of(file.fileno(), self.size))
        return self


@contextmanager
def reading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        missing = path if isinstance(error, FileNotFoundError) else None
        raise InputError(f"cannot read {path}: {error.strerror or error}", missing) from None


def list_files(source: str, opens_zips: bool = False) -> Iterator[tuple[str, File]]:
    """Each file of a path, folder, glob or URL, in name order, with its path as it was reached."""
    files = _list(source)
    files = chain(((path, file.fingerprinted()) for path, file in islice(files, _FINGERPRINTED_AT_ONCE)), files)
    return _with_zips_opened(files, source) if opens_zips else files


def _with_zips_opened(files: Iterator[tuple[str, File]], source: str) -> Iterator[tuple[str, File]]:
    try:
        for path, file in files:
            if _is_zip(file):
                yield from _list_zip(path, file, [])
            else:
                yield path, file
    except NoMatch:
        # The source may go on into a zip, as books.zip/*.txt does.
        if not (parts := re.fullmatch(r"(?is)(.*\.zip)/(.*)", source)):
            raise
        pattern = [name for name in parts[2].split("/") if name]
        found = [
            each for path, file in list_files(parts[1]) if _is_zip(file) for each in _list_zip(path, file, pattern)
        ]
        if not found:
            raise
        yield from found


def _is_zip(file: File) -> bool:
    return file.location[-4:].lower() == ZIP and not file.is_pipe


def _list_zip(path: str, archive: File, pattern: list[str]) -> Iterator[tuple[str, File]]:
    from .globs import is_matched
    from .zips import members

    with reading(path), archive.open() as opened:
        found = members(opened, archive.size)
    previous = None
    for names, member in found:
        is_litter = "__MACOSX" in names or not all(name == ".." or _is_input(name) for name in names)
        if names != pattern and (is_litter or is_marker(names[-1]) or not is_matched(names, pattern)):
            continue
        inside = "/".join([path, *names])
        with reading(inside):
            member.check_readable()
            if names == previous:
                raise OSError("the zip has two members of that name; unpack it, and read the folder")
        previous = names
        yield (
            inside,
            archive._replace(size=member.packed_size, compression=split_suffix(inside)[1] or ZIP, member=member),
        )


def _list(source: str) -> Iterator[tuple[str, File]]:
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


def is_marker(name: str) -> bool:
    """Whether it is a file that Spark or Parquet's tools leave beside data. A folder with such a name is data."""
    return name in ("_metadata", "_common_metadata") or name.startswith(("_committed_", "_started_"))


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
                if not is_marker(os.path.basename(inside)):
                    yield os.path.join(path, inside), _remote_file(store, each, store.root + entry.path)
        elif path == given or not is_marker(os.path.basename(path)):
            yield path, _remote_file(store, entry, "")


def _as_reached(match: str, pattern: Url, given: str) -> str:
    """A match, written the way that the pattern was: as a URL, an absolute path or a relative one."""
    if is_url(given):
        return str(pattern._replace(path=match))
    home = pattern.path.removesuffix(os.path.normpath(given))
    return match if home == pattern.path else match.removeprefix(home)


def _remote_file(store: "Store", entry: "PathInfo", in_folder: str) -> File:
    compression = split_suffix(entry.path)[1]
    return File(store.root + entry.path, entry.size, (-1, -1), compression, False, in_folder, store, entry.version)


def _list_local(source: str) -> Iterator[tuple[str, File]]:
    seen: set[Identity] = set()
    for path in [source] if os.path.lexists(source) else _matches(source):
        with reading(path):
            status = os.stat(path)
        location = os.path.join(os.getcwd(), path)
        if stat.S_ISDIR(status.st_mode):
            if identity(status) not in seen:
                seen.add(identity(status))
                yield from _walk(path, location, seen)
        elif path == source or not is_marker(os.path.basename(path)):
            yield _shown(path), _file(location, status, "")


def _matches(pattern: str) -> list[str]:
    from .globs import matches

    try:
        return _outermost(matches(pattern), pattern)
    except OSError as error:
        with reading(error.filename):
            raise


def _outermost(matches: Iterable[str], pattern: str) -> list[str]:
    """The matches that are input, less those inside another match. Raises NoMatch if there are none."""
    import glob

    avoided = _WORK_FOLDERS.difference(pattern.split("/"))
    found = [
        path for path in matches if os.path.basename(path) not in NOT_INPUT and avoided.isdisjoint(path.split("/"))
    ]
    if not found:
        if glob.escape(pattern) != pattern:
            raise NoMatch(f"the input {pattern} matches no file")
        raise NoMatch(f"the input {pattern} does not exist", missing=pattern)
    # `**` matches folders as well as what is in them, and no file should be read twice for that.
    folders = {os.path.normpath(path) for path in found}
    return sorted({path for path in found if folders.isdisjoint(_parents(os.path.normpath(path)))})


def _parents(path: str) -> Iterator[str]:
    while (parent := os.path.dirname(path)) not in ("", path):
        yield parent
        path = parent


def _walk(top: str, root: str, seen: set[Identity]) -> Iterator[tuple[str, File]]:
    """The files below the folder that is shown as `top` and lies at `root`."""
    from .globs import is_new_folder

    def entered(path: str, location: str) -> tuple[str, str, Iterator[str]]:
        with reading(path):
            return os.path.join(path, ""), os.path.join(location, ""), filter(_is_input, sorted(os.listdir(location)))

    stack = [entered(top, root)]
    while stack:
        path, location, names = stack[-1]
        for name in names:
            try:
                status = os.stat(location + name)
            except OSError:
                with reading(path + name):
                    raise
            if stat.S_ISREG(status.st_mode) and not is_marker(name):
                yield _shown(path + name), _file(location + name, status, root)
            elif stat.S_ISDIR(status.st_mode) and is_new_folder(location + name, status, seen):
                stack.append(entered(path + name, location + name))
                break
        else:
            stack.pop()


def _file(location: str, status: os.stat_result, in_folder: str) -> File:
    is_pipe = not stat.S_ISREG(status.st_mode) or location.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/"))
    size, compression = 0 if is_pipe else status.st_size, split_suffix(location)[1]
    return File(location, size, identity(status), compression, is_pipe, in_folder, None, "", status.st_mtime_ns)


def _shown(path: str) -> str:
    """A path as text, whatever the locale: bytes that are not UTF-8 are written as escapes."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")
