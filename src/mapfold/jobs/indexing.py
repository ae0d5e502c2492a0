"""The inverted index."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from ..components import InputFormat, Pairs, Shape, Trait, built_in, declares, is_built_in
from ..display.question import Question
from ..formats.output.base import Answer
from ..formats.records import Record, Records
from ..job import Job
from ..kernels import postings_row
from ..planning.steps import CountingMapper, MakeOperator
from .word_counts import Words

# Raise this when the layout or the token rules change, and keep `lookup` reading the earlier ones.
VERSION = 2
KIND = "mapfold-index"
COLUMNS = ("word", "total", "*files")
_BATCH = 1 << 16  # words to count at once, so that an enormous record's are not all held
_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})


def as_stored(word: str) -> str:
    """Only a pattern's tokens can hold these. They are escaped before the sort, so that the text is in order."""
    return word.translate(_ESCAPES)


class WordsByFile(CountingMapper):
    """Gives (word, (path, count))."""

    def __init__(self, words: Words) -> None:
        self.words = words
        declares(Trait.STATELESS | Trait.BUILT_IN | Trait.COUNTS_BY_PATH if is_built_in(words) else Trait.NONE)(self)

    def map(self, key: Any, record: Record) -> Pairs[str, tuple[str, int]]:
        words = (word for word, _ in self.words.map(key, record))
        while counts := Counter(islice(words, _BATCH)):
            yield from [(as_stored(word), (self.split.path, count)) for word, count in counts.items()]

    def operator(self, shape: Shape) -> MakeOperator | None:
        return self.words.operator(shape, by_path=True)


@built_in
def index_row(word: str, postings: Iterator[tuple[str, int]]) -> Pairs[str, tuple[Any, ...]]:
    return [(word, postings_row(postings))]


@built_in
class IndexText(Answer):
    def __init__(self, words: Words) -> None:
        super().__init__(COLUMNS, Question("index"))
        self.rules = {"tokenizer": words.tokenizer.options(), "ngram": words.ngram}

    def metadata(self) -> Mapping[str, Any]:
        return {"kind": KIND, "version": VERSION, **self.rules}


def index(words: Words | None = None, *, input: InputFormat | None = None) -> Job:
    """A job that gives (word, (total, "path:count", ...)). Written to a folder, it can be searched by `lookup`."""
    words = words or Words()
    output = IndexText(words)
    return Job(
        WordsByFile(words), index_row, input=input or Records(), output=output, files=words.list_files, name="index"
    )
