"""The inverted index."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ..components import InputFormat, Pairs
from ..formats.output import Text
from ..formats.records import Record, Records
from ..job import Job
from ..kernels import postings_row
from ..plan import Recipe, StockMapper
from ..text.tokenizer import Tokenizer
from .word_counts import Words

# Raise this when the layout changes, and keep `lookup` reading the earlier ones.
VERSION = 1
KIND = "mapfold-index"
COLUMNS = ("word", "total", "*files")
_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})


def as_stored(word: str) -> str:
    """Only a pattern's tokens can hold these. They are escaped before the sort, so that the text is in order."""
    return word.translate(_ESCAPES)


class WordsByFile(StockMapper):
    """Gives (word, (path, count))."""

    counts_by_path = True

    def __init__(self, words: Words) -> None:
        self.words = words

    def map(self, key: Any, record: Record) -> Pairs[str, tuple[str, int]]:
        counts = Counter(word for word, _ in self.words.map(key, record))
        return [(as_stored(word), (self.split.path, count)) for word, count in counts.items()]

    def recipe(self, format: InputFormat) -> Recipe | None:
        return self.words.recipe(format)


def index_row(word: str, postings: Iterator[tuple[str, int]]) -> Pairs[str, tuple[Any, ...]]:
    return [(word, postings_row(postings))]


class IndexText(Text):
    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(escape=True, columns=COLUMNS)
        self.tokenizer = tokenizer

    def metadata(self) -> Mapping[str, Any]:
        return {"kind": KIND, "version": VERSION, "tokenizer": self.tokenizer.options()}


def index(words: Words | None = None, *, input: InputFormat | None = None) -> Job:
    """A job that gives (word, (total, "path:count", ...)). Written to a folder, it can be searched by `lookup`."""
    words = words or Words()
    output = IndexText(words.tokenizer)
    return Job(
        WordsByFile(words), index_row, input=input or Records(), output=output, files=words.list_files, name="index"
    )
