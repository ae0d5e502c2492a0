"""Lists of phrases, stop words and dictionary words."""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from ..errors import BadRecord, InputError, UsageError
from ..kernels import WORD_END, WordSet
from ..storage.files import find_file, reading
from ..storage.urls import is_url, without_credentials
from ..support.boms import from_bom

WordList = Iterable[str] | str | os.PathLike[str]


class Files(tuple[str, ...]):
    """The paths of several files, as one list. A plain tuple would be taken for the words themselves."""


def _paths(source: WordList) -> tuple[str, ...]:
    if isinstance(source, (str, os.PathLike)):
        return (os.fspath(source),)
    return source if isinstance(source, Files) else ()


def entries(source: WordList, parse: Callable[[str], str] = lambda entry: entry) -> Iterator[str]:
    """The entries themselves, or those of a file: one a line, with blanks around it and blank lines left out.

    `parse` is applied to each, and may raise BadRecord.
    """
    if not isinstance(source, (str, os.PathLike, Files)):
        try:
            yield from map(parse, source)
        except BadRecord as error:
            raise UsageError(f"an entry of a list is refused: {error}") from None
    for path in _paths(source):
        text = _read(path)
        for line in re.finditer(r"[^\r\n]+", text):
            try:
                # Files that were joined have a BOM each.
                if entry := line[0].removeprefix("\ufeff").strip():
                    yield parse(entry)
            except BadRecord as error:
                raise InputError(f"{_place(path, text[: line.start()])}: {error}") from None


def word_set(words: Iterable[str]) -> WordSet | None:
    """None if there are no words."""
    text = io.BytesIO()
    text.writelines(word.encode("utf-8", "surrogatepass") + WORD_END for word in words if word)
    return WordSet(text.getvalue()) if text.tell() else None


def _read(path: str) -> str:
    with reading(without_credentials(path)), _open(path) as file:
        data = file.read()
    encoding, _ = from_bom(data[:4], "utf-8")
    problem = "a list must be UTF-8 or have a BOM, and this is {}; save it as UTF-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        place = _place(path, data[: error.start].decode(encoding))
        raise InputError(f"{place}: {problem.format(f'not {encoding.upper()}')}") from None
    if "\0" in text:
        raise InputError(f"{without_credentials(path)}: {problem.format('binary, or UTF-16 with no BOM')}")
    return text


def _place(path: str, text_before: str) -> str:
    breaks = text_before.count("\n") + text_before.count("\r") - text_before.count("\r\n")
    return f"{without_credentials(path)}, line {breaks + 1}"


def _open(source: str) -> IO[bytes]:
    """Like a side file, a list with no scheme is local, whatever the default file system."""
    if not is_url(source):
        return open(source, "rb")
    if file := find_file(source):
        return file.open()
    raise OSError("No such file")


def as_side_files(*sources: WordList) -> list[str]:
    """Lists are read when a job is made. Naming their files as its side files keeps the output from replacing one.

    Each name comes from the path, so that the lists of chained jobs do not clash.
    """
    paths = [path for source in sources for path in _paths(source)]
    files = [path if is_url(path) else os.path.abspath(path) for path in paths if is_url(path) or os.path.isfile(path)]
    return [f"{file}#list-{zlib.crc32(os.fsencode(file)):08x}" for file in files]
