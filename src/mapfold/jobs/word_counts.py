"""Word frequency."""

from collections.abc import Iterable
from functools import partial
from itertools import chain, repeat
from typing import Any

from .. import limits
from ..components import InputFormat, Pairs, Shape, Trait, declares
from ..errors import UsageError
from ..formats.records import Record, Records, texts_of
from ..formats.tables.selection import Field
from ..job import Job
from ..kernels import NgramCounter, OnceCounter, Operator, PatternCounter, Sink, WordCounter
from ..planning.steps import TEXT_SHAPES, CountingMapper, MakeOperator
from ..tokens.lists import WordList, as_side_files
from ..tokens.tokenizer import Tokenizer
from .distinct import distinct
from .groups import InGroups, grouping_of
from .ranking import Order, RowOrder, ranking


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
        min_length: int = 1,
        stop_language: str | Iterable[str] = (),
    ) -> None:
        if not isinstance(ngram, int) or not 1 <= ngram <= limits.NGRAM:
            raise UsageError(f"an n-gram has from 1 to {limits.NGRAM:,} tokens, not {ngram!r}")
        self.tokenizer = Tokenizer(
            tokens,
            pattern=pattern,
            keep_case=keep_case,
            stopwords=stopwords,
            dictionary=dictionary,
            min_length=min_length,
            stop_language=stop_language,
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
        if shape not in TEXT_SHAPES:
            return None
        found = self.tokenizer.machine_pattern
        if self.tokenizer.pattern is None or (found and found.stays_in_words):
            return partial(self._counter, shape, by_path)
        if not found or found.can_be_empty or self.ngram > 1 or self.once or by_path:
            return None
        return partial(self._pattern_counter, shape)

    def _pattern_counter(self, shape: Shape, sink: Sink, budget: int) -> Operator:
        found = self.tokenizer.machine_pattern
        assert found
        return PatternCounter(sink, budget, self.tokenizer, found.new_regex(), shape is Shape.LINE)

    def _counter(self, shape: Shape, by_path: bool, sink: Sink, budget: int) -> Operator:
        normalizer = self.tokenizer.normalizer
        if self.once:
            return OnceCounter(sink, budget, by_path, normalizer, self.ngram, shape is Shape.CELLS)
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
    by: Field | None = None,
    by_file: bool = False,
    by_section: str | None = None,
) -> Job:
    """A job that gives (word, count), or in groups ((word, group), count), most frequent first."""
    mapper, input = mapper or Words(), input or Records()
    rest = ["word"], n, min_count, sort, mapper.list_files
    if grouping := grouping_of(by, by_file, by_section):
        return ranking("words", InGroups(mapper, grouping), grouping.input(input), *rest, RowOrder(grouping))
    return ranking("words", mapper, input, *rest)
