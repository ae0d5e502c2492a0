"""Counts of given phrases."""

from collections.abc import Iterable, Iterator, Mapping, Set
from functools import partial
from itertools import chain, repeat
from typing import Any

from .. import limits
from ..components import InputFormat, Pairs, Reducer, Shape, Split, Trait, built_in, declares
from ..display.question import ABSENT_WITH_BAR, Question
from ..errors import UsageError
from ..folds import Sum
from ..formats.output.base import Answer
from ..formats.records import Record, Records, texts_of
from ..formats.tables.selection import Field
from ..formats.text.lines import Lines
from ..formats.text.running_text import RunningText
from ..job import Job
from ..kernels import Sink, TextCounter, add_postings, key_bytes
from ..planning.steps import TEXT_SHAPES, CountingMapper, MakeOperator
from ..tokens.composing import TOO_MANY_MARKS, check_marks, has_too_many_marks
from ..tokens.lists import WordList, as_side_files, entries
from ..tokens.phrases import BARRIER, Literals, Patterns, PhraseSet
from .groups import Grouping, InGroups, grouping_of

_BATCH = 1 << 16  # characters of records to search at once
_GROUP_MARK = -1  # a key that sorts before every phrase's place


class Aliases(dict[str, Iterable[str]]):
    """Names with their phrases, as one of the sources of `Phrases`. A plain dict would be taken for a list."""


def _rows_of(source: WordList | Aliases) -> Iterable[tuple[str, tuple[str, ...]]]:
    if not isinstance(source, Aliases):
        return ((phrase, (phrase,)) for phrase in entries(source))
    return ((name, (row,) if isinstance(row, str) else tuple(row)) for name, row in source.items())


@declares(Trait.BUILT_IN | Trait.STATELESS | Trait.COUNTS)
class Phrases(CountingMapper):
    """A mapper that gives (phrase, 1) for each occurrence in a record. Each phrase is counted on its own.

    Each source is a list of phrases, or the path of a file with one a line. Each of `aliases` is a name under
    which several phrases are counted as one.
    """

    def __init__(
        self,
        *sources: WordList | Aliases,
        aliases: Mapping[str, Iterable[str]] | None = None,
        regex: bool = False,
        ignore_case: bool = False,
        whole_words: bool = False,
    ) -> None:
        rows: dict[str, tuple[str, ...]] = {}
        for name, row in chain.from_iterable(map(_rows_of, (*sources, Aliases(aliases or {})))):
            for phrase in row or [""]:
                _check(phrase)
            if rows.setdefault(name, row) != row:
                raise UsageError(f"two rows are called {name!r}; give all its phrases in one alias")
        if not rows:
            raise UsageError("there are no phrases to count")
        self.phrases = tuple(rows)
        self.set: PhraseSet = (Patterns if regex else Literals)(list(rows.values()), ignore_case, whole_words)
        self.list_files = as_side_files(*sources)

    def map(self, key: Any, record: Record) -> Pairs[str, Any]:
        scan = self.set.scan(wrapped=isinstance(record, str))
        scan.texts(_texts(record))
        return chain.from_iterable(repeat((self.phrases[place], 1), count) for place, count in sorted(scan.finish()))

    def operator(self, shape: Shape) -> MakeOperator | None:
        return partial(PhraseCounter, self.set, self.phrases, shape, []) if shape in TEXT_SHAPES else None


def _texts(record: Record) -> tuple[str, ...]:
    texts = texts_of(record)
    for text in texts:
        check_marks(text)
    return texts


def _check(phrase: object) -> None:
    if not isinstance(phrase, str) or not phrase:
        raise UsageError(f"a phrase is a text of one character or more, not {phrase!r}")
    if has_too_many_marks(phrase):
        raise UsageError(f"a phrase has {TOO_MANY_MARKS}")
    try:
        phrase.encode()
    except UnicodeError:
        raise UsageError(f"the phrase {phrase!a} is not valid Unicode") from None


class PhraseCounter(TextCounter):
    """Gives each phrase's count under its item or, with no `items`, under its place. `marks` are given as well."""

    def __init__(
        self, phrases: PhraseSet, items: tuple[Any, ...] | None, shape: Shape, marks: list[Any], sink: Sink, budget: int
    ) -> None:
        super().__init__(sink, budget)
        self.target, self.items, self.shape, self.marks = sink, items, shape, marks
        self.search = phrases.scan(wrapped=shape not in (Shape.LINE, Shape.CELLS))
        if shape is Shape.RUNNING_LINE:
            self.gap = BARRIER
        elif shape is not Shape.LINE:
            self.separator = BARRIER

    def can_take(self, text: bytearray) -> bool:
        return not has_too_many_marks(text)  # its size is no matter, since no key comes from the text

    def count(self, text: bytearray) -> None:
        if self.separator == BARRIER:
            self.search.joined(text)
        else:
            self.search.lines(text, apart=self.shape is Shape.LINE)

    def end(self) -> None:
        if self.shape is Shape.RUNNING_LINE:
            self.search.joined(bytearray(BARRIER))  # the next split does not continue this one
        super().end()

    def close(self) -> None:
        counts, items = self.search.finish(), self.items
        self.saved += sum(count - 1 for _, count in counts)
        self.target.drain(self.marks + [(items[place] if items else place, count) for place, count in counts])


@declares(Trait.BUILT_IN | Trait.STATELESS | Trait.COUNTS)
class PhrasePlaces(CountingMapper):
    """Gives (a phrase's place, count). `in_groups`, one more pair marks each group, though it may have no match."""

    def __init__(self, phrases: PhraseSet, in_groups: bool) -> None:
        self.set, self.marks = phrases, [(_GROUP_MARK, 0)] * in_groups

    def setup(self) -> Pairs[int, Any]:
        # One search for each record would cost more than the searching itself, so records wait for company.
        self.waiting: dict[bool, list[str]] = {True: [], False: []}
        self.size = 0
        return self.marks

    def map(self, key: Any, record: Record) -> Pairs[int, Any] | None:
        texts = _texts(record)
        self.waiting[isinstance(record, str)] += texts
        self.size += sum(map(len, texts), len(texts))
        return self.cleanup() if self.size >= _BATCH else None

    def cleanup(self) -> Pairs[int, Any]:
        pairs: list[tuple[int, Any]] = []
        for is_prose, texts in self.waiting.items():
            if texts:
                scan = self.set.scan(wrapped=is_prose)
                scan.texts(texts)
                pairs += scan.finish()
                texts.clear()
        self.size = 0
        return pairs

    def operator(self, shape: Shape) -> MakeOperator | None:
        is_text = shape in (*TEXT_SHAPES, Shape.RUNNING_LINE)
        return partial(PhraseCounter, self.set, None, shape, self.marks) if is_text else None


@built_in
class Totals(Reducer):
    """Gives (place, row) for every phrase, those that were not found included, in the order given."""

    def __init__(self, phrases: tuple[str, ...]) -> None:
        self.phrases = phrases

    def setup(self) -> None:
        self.counts = [0] * len(self.phrases)

    def reduce(self, place: int, counts: Iterator[int]) -> None:
        self.counts[place] = sum(counts)

    def cleanup(self) -> Pairs[int, tuple[str, int]]:
        self.counters["matches"] += sum(self.counts)
        _count_absent(self, (place for place, count in enumerate(self.counts) if not count))
        return enumerate(zip(self.phrases, self.counts, strict=True))


@built_in
class RowsByGroup(Reducer):
    """As `Totals`, with a row for every phrase and group."""

    def __init__(self, phrases: tuple[str, ...], grouping: Grouping) -> None:
        self.phrases, self.grouping = phrases, grouping

    def setup(self) -> None:
        self.groups: list[tuple[str, str]] = []  # each one's label and name
        self.done = 0

    def reduce(self, place: int, postings: Iterator[tuple[str, int]]) -> Pairs[int, tuple[Any, int]]:
        counts = dict(add_postings(postings))
        if place == _GROUP_MARK:
            labels = sorted(counts, key=lambda label: key_bytes(self.grouping.rank(label)))
            self.groups = [(label, self.grouping.name(label)) for label in labels]
            return []
        self.counters["matches"] += sum(counts.values())
        return chain(self._zeros(place), self._rows(place, counts))

    def cleanup(self) -> Pairs[int, tuple[Any, int]]:
        return self._zeros(len(self.phrases))

    def _zeros(self, stop: int) -> Pairs[int, tuple[Any, int]]:
        places, self.done = range(self.done, stop), stop + 1
        _count_absent(self, places)
        return (row for place in places for row in self._rows(place, {}))

    def _rows(self, place: int, counts: dict[str, int]) -> Pairs[int, tuple[Any, int]]:
        return [(place, ((self.phrases[place], name), counts.get(label, 0))) for label, name in self.groups]


def _count_absent(reducer: Totals | RowsByGroup, places: Iterable[int]) -> None:
    if count := sum("|" in reducer.phrases[place] for place in places):
        reducer.counters[ABSENT_WITH_BAR] += count


@built_in
class InOrder:
    """A partitioner that gives each partition the next share of the places."""

    def __init__(self, places: int) -> None:
        self.places = places

    def __call__(self, place: int, partitions: int) -> int:
        return place * partitions // self.places


@built_in
def drop_places(place: int, rows: Iterator[tuple[Any, int]]) -> Pairs[Any, int]:
    return rows


@built_in
class PhraseInput(InputFormat):
    """Another input format, whose plain lines are read as running text."""

    def __init__(self, format: InputFormat, phrases: PhraseSet) -> None:
        self.format, self.set = format, phrases

    def splits(self, source: str) -> Iterable[Split]:
        return self.format.splits(source)

    def with_encoding(self, encoding: str | None = None, errors: str | None = None) -> InputFormat:
        return PhraseInput(self.format.with_encoding(encoding, errors), self.set)

    def review(self, facts: Set[Any]) -> Iterable[str]:
        return self.format.review(facts)

    def for_file(self, split: Split) -> InputFormat:
        format = self.format.for_file(split)
        return RunningText(format, self.set.might_span) if type(format) is Lines else format


def phrases(
    mapper: Phrases | WordList,
    *,
    input: InputFormat | None = None,
    by: Field | None = None,
    by_file: bool = False,
    by_section: str | None = None,
    context: int | None = None,
) -> Job:
    """A job that gives (phrase, count), or ((phrase, group), count), in the order given and with zeros included.

    With `context`, it gives ((path, line), (before, match, after)) for each match, with that much on each side.

    In plain text, a space in a literal phrase also matches a line break with the blanks around it. In
    Chinese and Japanese, one line break is nothing.
    """
    mapper = mapper if isinstance(mapper, Phrases) else Phrases(mapper)
    input, grouping = input or Records(), grouping_of(by, by_file, by_section)
    if context is not None:
        return _in_context(mapper, input, grouping, context)
    # Lines, and Records with its plain files, are the formats that give Lines for a file.
    if mapper.set.spans_lines and type(input) in (Lines, Records) and by is None:
        input = PhraseInput(input, mapper.set)
    places = PhrasePlaces(mapper.set, grouping is not None)
    counting = Job(
        InGroups(places, grouping, as_postings=True) if grouping else places,
        RowsByGroup(mapper.phrases, grouping) if grouping else Totals(mapper.phrases),
        combiner=None if grouping else Sum(),
        input=grouping.input(input) if grouping else input,
        files=mapper.list_files,
        name="phrases",
    )
    group = [grouping.column] if grouping else []
    output = Answer(("phrase", *group, "count"), Question("phrases", "".join(group), is_ranked=False))
    # A step of its own, so that the rows are the same however many partitions the last step is given.
    return counting.then(Job(None, drop_places, partitioner=InOrder(len(mapper.phrases)), output=output))


def _in_context(mapper: Phrases, input: InputFormat, grouping: Grouping | None, characters: int) -> Job:
    from .concordance import Concordance, NumberedLines

    if grouping:
        raise UsageError("--context lists matches, so it has no groups; each row names its file and line")
    if not isinstance(characters, int) or not 0 <= characters <= limits.CONTEXT:
        raise UsageError(f"the context is from 0 to {limits.CONTEXT:,} characters, not {characters!r}")
    output = Answer(("path", "line", "before", "match", "after"), Question("context"))
    listing = Concordance(mapper.set, characters)
    return Job(listing, input=NumberedLines(input), output=output, files=mapper.list_files, name="phrases")
