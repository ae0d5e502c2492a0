"""Counts of given phrases."""

from collections.abc import Iterable, Iterator, Set
from functools import partial
from itertools import chain, repeat
from typing import Any

from ..components import InputFormat, Pairs, Reducer, Shape, Split, Trait, built_in, declares
from ..errors import UsageError
from ..folds import Sum
from ..formats.output.base import Text
from ..formats.records import Record, Records, texts_of
from ..formats.text.lines import Lines
from ..formats.text.running_text import RunningText
from ..job import Job
from ..kernels import Sink, TextCounter, add_postings
from ..planning.steps import TEXT_SHAPES, CountingMapper, MakeOperator
from ..tokens.composing import TOO_MANY_MARKS, check_marks, has_too_many_marks
from ..tokens.lists import WordList, as_side_files, entries
from ..tokens.phrases import BARRIER, Literals, Patterns, PhraseSet

_BATCH = 1 << 16  # characters of records to search at once
_FILE_MARK = -1  # a key that sorts before every phrase's place


@declares(Trait.BUILT_IN | Trait.STATELESS | Trait.COUNTS)
class Phrases(CountingMapper):
    """A mapper that gives (phrase, 1) for each occurrence in a record. Each phrase is counted on its own.

    Each source is a list of phrases, or the path of a file with one a line.
    """

    def __init__(self, *sources: WordList, regex: bool = False, ignore_case: bool = False) -> None:
        given = [phrase for source in sources for phrase in entries(source)]
        for phrase in given:
            _check(phrase)
        if not given:
            raise UsageError("there are no phrases to count")
        self.phrases = tuple(dict.fromkeys(given))
        self.set: PhraseSet = (Patterns if regex else Literals)(self.phrases, ignore_case)
        self.list_files = as_side_files(*sources)

    def map(self, key: Any, record: Record) -> Pairs[str, Any]:
        scan = self.set.scan(wrapped=isinstance(record, str))
        scan.texts(_texts(record))
        return chain.from_iterable(repeat((self.phrases[place], 1), count) for place, count in sorted(scan.finish()))

    def operator(self, shape: Shape) -> MakeOperator | None:
        return partial(PhraseCounter, self.set, self.phrases, shape, False) if shape in TEXT_SHAPES else None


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
    """Gives each phrase's count under its item or, with no `items`, under its place."""

    def __init__(
        self, phrases: PhraseSet, items: tuple[Any, ...] | None, shape: Shape, by_path: bool, sink: Sink, budget: int
    ) -> None:
        super().__init__(sink, budget, by_path)
        self.target, self.items, self.shape = sink, items, shape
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
        counts, path, items = self.search.finish(), self.path, self.items
        self.saved += sum(count - 1 for _, count in counts)
        self.target.drain(
            [(items[place] if items else place, count if path is None else (path, count)) for place, count in counts]
        )


class PhrasePlaces(CountingMapper):
    """Gives (a phrase's place, count). `by_file`, the count is (path, count), and one more pair marks each file."""

    def __init__(self, phrases: PhraseSet, by_file: bool) -> None:
        self.set, self.by_file = phrases, by_file
        declares(Trait.BUILT_IN | Trait.STATELESS | (Trait.COUNTS_BY_PATH if by_file else Trait.COUNTS))(self)

    def setup(self) -> Pairs[int, Any]:
        # One search for each record would cost more than the searching itself, so records wait for company.
        self.waiting: dict[bool, list[str]] = {True: [], False: []}
        self.size = 0
        return [(_FILE_MARK, (self.split.path, 0))] * self.by_file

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
        return [(place, (self.split.path, count)) for place, count in pairs] if self.by_file else pairs

    def operator(self, shape: Shape) -> MakeOperator | None:
        is_text = shape in (*TEXT_SHAPES, Shape.RUNNING_LINE)
        return partial(PhraseCounter, self.set, None, shape, self.by_file) if is_text else None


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
        return enumerate(zip(self.phrases, self.counts, strict=True))


@built_in
class RowsByFile(Reducer):
    """As `Totals`, with a row for every phrase and file."""

    def __init__(self, phrases: tuple[str, ...]) -> None:
        self.phrases = phrases

    def setup(self) -> None:
        self.paths: list[str] = []
        self.done = 0

    def reduce(self, place: int, postings: Iterator[tuple[str, int]]) -> Pairs[int, tuple[Any, int]]:
        counts = dict(add_postings(postings))
        if place == _FILE_MARK:
            self.paths = list(counts)
            return []
        self.counters["matches"] += sum(counts.values())
        return chain(self._zeros(place), self._rows(place, counts))

    def cleanup(self) -> Pairs[int, tuple[Any, int]]:
        return self._zeros(len(self.phrases))

    def _zeros(self, stop: int) -> Pairs[int, tuple[Any, int]]:
        places, self.done = range(self.done, stop), stop + 1
        return (row for place in places for row in self._rows(place, {}))

    def _rows(self, place: int, counts: dict[str, int]) -> Pairs[int, tuple[Any, int]]:
        return [(place, ((self.phrases[place], path), counts.get(path, 0))) for path in self.paths]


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


def phrases(mapper: Phrases | WordList, *, input: InputFormat | None = None, by_file: bool = False) -> Job:
    """A job that gives (phrase, count), or ((phrase, path), count), in the order given and with zeros included.

    In plain text, a space in a literal phrase also matches a line break with the blanks around it. In
    Chinese and Japanese, one line break is nothing.
    """
    mapper = mapper if isinstance(mapper, Phrases) else Phrases(mapper)
    input = input or Records()
    # Lines, and Records with its plain files, are the formats that give Lines for a file.
    is_running = mapper.set.spans_lines and type(input) in (Lines, Records)
    counting = Job(
        PhrasePlaces(mapper.set, by_file),
        (RowsByFile if by_file else Totals)(mapper.phrases),
        combiner=None if by_file else Sum(),
        input=PhraseInput(input, mapper.set) if is_running else input,
        files=mapper.list_files,
        name="phrases",
    )
    # A step of its own, so that the rows are the same however many partitions the last step is given.
    output = Text(escape=True, columns=("phrase", *["path"] * by_file, "count"))
    return counting.then(Job(None, drop_places, partitioner=InOrder(len(mapper.phrases)), output=output))
