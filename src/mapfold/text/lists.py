"""Lists of phrases, stop words and dictionary words."""

import os
from collections.abc import Iterable
from typing import IO

from ..errors import InputError
from ..files import find_file, reading
from ..urls import is_url, without_credentials

WordList = Iterable[str] | str | os.PathLike[str]


def entries(source: WordList) -> list[str]:
    """The entries themselves, or those of a UTF-8 file: one a line, with blanks around it and blank lines left out."""
    if not isinstance(source, (str, os.PathLike)):
        return list(source)
    path = without_credentials(os.fspath(source))
    with reading(path), _open(os.fspath(source)) as file:
        data = file.read()
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise InputError(f"{path}, line {line}: a list must be UTF-8, and this is not; save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path}: a list must be UTF-8, and this is binary or UTF-16; save it as UTF-8")
    return [entry for line in text.replace("\r", "\n").split("\n") if (entry := line.strip())]


def _open(source: str) -> IO[bytes]:
    """Like a side file, a list with no scheme is local, whatever the default file system."""
    if not is_url(source):
        return open(source, "rb")
    if file := find_file(source):
        return file.open()
    raise OSError("No such file")


def as_side_files(*sources: WordList) -> list[str]:
    """Lists are read when a job is made. Naming their files as its side files keeps the output from replacing one."""
    paths = [os.fspath(source) for source in sources if isinstance(source, (str, os.PathLike))]
    files = [path if is_url(path) else os.path.abspath(path) for path in paths if is_url(path) or os.path.isfile(path)]
    return [f"{file}#list-{number}" for number, file in enumerate(files)]
