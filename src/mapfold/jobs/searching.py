"""Look words up in a stored index, by binary search."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain, islice, takewhile
from typing import IO, Any, NamedTuple

from ..configuration import as_configuration, using
from ..errors import InputError
from ..kernels import hash_partition
from ..storage.files import METADATA, SUCCESS, exists, find_file, reading
from ..storage.urls import without_credentials
from ..tokens.tokenizer import Tokenizer
from ..tokens.version1 import Version1Rules
from .indexing import KIND, VERSION, as_stored


class Entry(NamedTuple):
    word: str
    total: int
    files: dict[str, int]


def lookup(
    index: str | os.PathLike[str], words: Iterable[str], *, config: Mapping[str, Any] | None = None
) -> list[Entry]:
    """The entry of each word in an index folder. Words are normalised as the index's own were.

    One that ends in * gives every word that starts so.
    """
    with using(as_configuration(config)):
        return _look_up(os.fspath(index), words)


def _look_up(folder: str, words: Iterable[str]) -> list[Entry]:
    query, parts = _read_metadata(folder)
    entries = []
    for word in [words] if isinstance(words, str) else words:
        stem = word.rstrip("*") or word
        tokens = list(map(as_stored, query(stem)))
        for place, token in enumerate(tokens, 1):
            is_prefix = stem != word and place == len(tokens)
            numbers = range(parts) if is_prefix else [hash_partition(token, parts)]
            found = (_find(os.path.join(folder, f"part-r-{number:05}"), token, is_prefix) for number in numbers)
            entries += sorted(chain.from_iterable(found)) or [Entry(token + "*" * is_prefix, 0, {})]
    return entries


def _read_metadata(index: str) -> tuple[Callable[[str], list[str]], int]:
    """What gives the rows to look for, by the rules that made the index; and its number of parts."""
    import json

    remedy = "make one with: mapfold index INPUT -o FOLDER"
    folder = without_credentials(index)
    with reading(folder):
        if not exists(index):
            raise InputError(f"the index {folder} does not exist; {remedy}")
        found = find_file(os.path.join(index, METADATA))
        if not found or not find_file(os.path.join(index, SUCCESS)):
            raise InputError(f"{folder} is not an index, which is a folder with {METADATA} and {SUCCESS}; {remedy}")
    path = os.path.join(folder, METADATA)
    with reading(path), found.open() as file:
        text = file.read()
    try:
        metadata: dict[str, Any] = json.loads(text)
        if metadata["kind"] != KIND:
            raise InputError(f"{folder} is not an index; {remedy}")
        if metadata["version"] > VERSION:
            raise InputError(f"{folder} is an index of version {metadata['version']}; upgrade mapfold to read it")
        if not isinstance(parts := metadata["parts"], int) or parts < 1:
            raise ValueError(f"it has {parts!r} parts")
        if metadata["version"] == 1:
            return Version1Rules(**metadata["tokenizer"]).query, parts
        if not isinstance(ngram := metadata["ngram"], int) or ngram < 1:
            raise ValueError(f"its n-grams have {ngram!r} tokens")
        return partial(_ngrams, Tokenizer(**metadata["tokenizer"]), ngram), parts
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}); build the index again") from None


def _ngrams(tokenizer: Tokenizer, n: int, text: str) -> list[str]:
    """Too few tokens still get a row, which says that they are absent."""
    tokens = tokenizer.query(text)
    return [" ".join(tokens[start : start + n]) for start in range(max(len(tokens) - n + 1, 1))]


def _open_part(path: str) -> IO[bytes]:
    if not (found := find_file(path)):
        raise OSError("No such file or directory")
    return found.open()


def _find(part: str, word: str, is_prefix: bool = False) -> list[Entry]:
    path, wanted = without_credentials(part), word.encode("utf-8", "surrogatepass")
    with reading(path), _open_part(part) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        is_whole = file.read() in (b"", b"\n")
        file.seek(_search(file, size, wanted))
        start = wanted if is_prefix else wanted + b"\t"
        rows = list(takewhile(lambda row: row.startswith(start), islice(file, None if is_prefix else 1)))
    try:
        if not is_whole:
            raise ValueError("it is cut short")
        return list(map(_entry, rows))
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}); build the index again") from None


def _entry(row: bytes) -> Entry:
    word, total, *postings = row.decode().removesuffix("\n").split("\t")
    return Entry(word, int(total), {name: int(count) for name, count in (each.rsplit(":", 1) for each in postings)})


def _search(file: IO[bytes], size: int, word: bytes) -> int:
    """Where the first row starts whose word is not before this one. Every row that starts before `low` is."""
    low, high = 0, size
    while low < high:
        middle = (low + high) // 2
        start = file.seek(max(middle - 1, low))
        if middle > low:
            start += len(file.readline(high - start))
        if start >= high:
            high = middle
            continue
        row = file.readline()
        found = row.partition(b"\t")[0]
        if found == word:
            return start
        low, high = (start + len(row), high) if found < word else (low, middle)
    return low
