"""Lists of phrases, stop words and dictionary words."""

import os
from collections.abc import Iterable

from ..errors import InputError
from ..files import reading

WordList = Iterable[str] | str | os.PathLike[str]


def entries(source: WordList) -> list[str]:
    """The entries themselves, or those of a UTF-8 file: one a line, with blanks around it and blank lines left out."""
    if not isinstance(source, (str, os.PathLike)):
        return list(source)
    path = os.fspath(source)
    with reading(path), open(path, "rb") as file:
        data = file.read()
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise InputError(f"{path}, line {line}: a list must be UTF-8, and this is not; save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path}: a list must be UTF-8, and this is binary or UTF-16; save it as UTF-8")
    return [entry for line in text.replace("\r", "\n").split("\n") if (entry := line.strip())]


def as_side_files(*sources: WordList) -> list[str]:
    """Lists are read when a job is made. Naming their files as its side files keeps the output from replacing one."""
    paths = [os.path.abspath(source) for source in sources if isinstance(source, (str, os.PathLike))]
    return [f"{path}#list-{number}" for number, path in enumerate(paths) if os.path.isfile(path)]
