"""Word frequency."""

from collections.abc import Iterable
from functools import partial
from itertools import chain, repeat
from typing import Any

from .. import limits
from ..components import InputFormat, Pairs, Shape, Trait, declares
from ..errors import UsageError
from ..formats.records import Record, Records, texts_of
from ..job import Job
from ..kernels import NgramCounter, Operator, Sink, WordCounter
from ..planning.steps import TEXT_SHAPES, CountingMapper, MakeOperator
from ..tokens.lists import WordList, as_side_files
from ..tokens.tokenizer import Tokenizer
from .distinct import distinct
from .ranking import Order, ranking


@declares(Trait.BUILT_IN | Trait.STATELESS | Trait.COUNTS)
class Words(CountingMapper):
    """A mapper that gives (token, 1), or (n-gram, 1). With `once`, each at most once for a record.

    The other arguments are those of Tokenizer.
    """

    def __init__(
        self,
        tokens: str = "words",
        *,
        pattern: str | None = None,
        keep_case: bool = False,
        stopwords: WordList = (),
        dictionary: WordList = (),
        ngram: int = 1,
        once: bool = False,
    ) -> None:
        if not isinstance(ngram, int) or not 1 <= ngram <= limits.NGRAM:
            raise UsageError(f"an n-gram has from 1 to {limits.NGRAM:,} tokens, not {ngram!r}")
        self.tokenizer = Tokenizer(
            tokens, pattern=pattern, keep_case=keep_case, stopwords=stopwords, dictionary=dictionary
        )
        self.ngram, self.once = ngram, once
        self.list_files = as_side_files(stopwords, dictionary)

    def map(self, key: Any, record: Record) -> Pairs[str, Any]:
        items = (
            self._items(record) if isinstance(record, str) else chain.from_iterable(map(self._items, texts_of(record)))
        )
        return zip(distinct(items) if self.once else items, repeat(1))

    def _items(self, text: str) -> Iterable[str]:
        return self.tokenizer.stream(text) if self.ngram == 1 else self.tokenizer.ngrams(text, self.ngram)

    def operator(self, shape: Shape, by_path: bool = False) -> MakeOperator | None:
        can_count = shape in TEXT_SHAPES and not self.once and self.tokenizer.normalizer
        return partial(self._counter, by_path) if can_count else None

    def _counter(self, by_path: bool, sink: Sink, budget: int) -> Operator:
        normalizer = self.tokenizer.normalizer
        assert normalizer
        if self.ngram > 1:
            return NgramCounter(sink, budget, by_path, normalizer, self.ngram)
        return WordCounter(sink, budget, by_path, normalizer)


def words(
    mapper: Words | None = None,
    *,
    input: InputFormat | None = None,
    n: int | None = None,
    min_count: int = 1,
    sort: Order = "count",
) -> Job:
    """A job that gives (word, count), most frequent first."""
    mapper = mapper or Words()
    return ranking("words", mapper, input or Records(), ["word"], n, min_count, sort, mapper.list_files)
