"""Map one split: its hooks, its batches, and whatever an operator leaves to the mapper itself."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from ..components import InputFormat, Mapper, RecordStream, Shape, Split, is_built_in
from ..errors import BadRecord, InputError, PairError, RoutingError
from ..formats.row_views import row_view
from ..formats.text.blocks import TextFormat
from ..kernels import Batch, Sink, map_records
from ..planning.plan import ColumnPath, PhysicalStep, shape_of
from ..planning.steps import BulkMapper, Function, compilable
from ..shuffle.pieces import format_of
from .attempt import Attempt
from .batching import BatchMapper, as_list, chunks_of, length_of, on_chosen_rows
from .failures import blaming, failure, is_fatal, summarize, title
from .map_result import EXAMPLES, BadRecords
from .operators import Operators
from .pacing import Pace

_FINELY_CUT = 1 << 17  # plain text has larger splits only if there is enough of it for every worker
SKIP_ADVICE = "To leave out such records and count them, pass --skip-bad (skip_bad=True in Python)."


class SplitMapper:
    def __init__(
        self, attempt: Attempt, planned: PhysicalStep, split: Split, place: int, operators: Operators, pace: Pace
    ) -> None:
        self.planned, self.pace, result = planned, pace, operators.result
        self.attempt, self.step, self.split, self.place = attempt, planned.step, split, place
        self.operators, self.sink, self.result = operators, operators.sink, result
        format = format_of(split, attempt.plan.input)
        self.format = attempt.fresh(format, advance=attempt.advance, note=result.facts.add, shared=operators.shared)
        self.mapper = attempt.fresh(self.step.mapper, split=split)
        self.skip_bad = attempt.plan.skip_bad
        self.bad = result.bad.get(split.path) or BadRecords()
        self.records_before = result.records
        self.passed = split.rows.start if split.rows else 0  # the records that are another task's
        self.total = len(split.rows) if split.rows else None  # its records, once they have been counted
        self.batch: Batch | None = None  # the one whose rows are being mapped

    def run(self) -> None:
        if self.pace.has_stopped:
            return self._leave(0)
        self.attempt.split = self.split
        self.is_watched = self.attempt.watcher.split(self.split, self.records_before)
        self._hook("setup")
        with blaming("the input format", self.format, f" on {self.split.path}"):
            if isinstance(self.mapper, BulkMapper):
                self.mapper.map_split(self, self.sink)
            else:
                function = self.mapper.map if isinstance(self.mapper, Mapper) else self.mapper
                view = None if is_built_in(self.mapper) else row_view(self.format)
                if function and (batching := self.step.batching):
                    self._map_paced(self._batches(on_chosen_rows(function, view, batching.arrow) if view else function))
                else:
                    function = partial(_on_chosen_row, function, view) if view else function
                    twin = self.mapper if self.planned.operators else compilable(self.mapper)
                    self.map_all(self.attempt.watcher.mapper(function), twin)
        self._hook("cleanup")
        is_part = self.split.start or self.split.end is not None or self.total is not None
        if self.skip_bad and (self.bad.count or is_part):
            self.result.bad[self.split.path] = self.bad

    def _hook(self, name: str) -> None:
        if isinstance(self.mapper, Mapper):
            with blaming("the mapper", self.mapper, f" in {name}, on {self.split.path}"):
                self.sink.drain(self.attempt.watcher.hook(name, getattr(self.mapper, name)()))

    def map_all(self, function: Function | None, twin: object = None) -> None:
        """`twin` is the mapper as its operator knows it."""
        shape = shape_of(self.format)
        # Only an operator sees lines run on, so a trace cannot do without it.
        is_plain = (self.is_watched and shape is not Shape.RUNNING_LINE) or self.split.rows is not None
        operator = None if is_plain else self.operators.for_split(shape, self.split, twin)
        if operator is None:
            return self._map_paced(self._strides(function))
        for batch in self.format.batches(self.split):
            if not isinstance(batch, Batch):
                self.map(batch, self.sink, function)
                continue
            self.batch, batch.detail, batch.counts_blanks = batch, self.format.detail, self.skip_bad
            self.map(operator.run(batch), self.sink, function)
            self.batch, taken = None, batch.rows - batch.left
            self.result.records += taken - batch.blanks * (shape in (Shape.JSON, Shape.CSV))  # those are no records
            self.bad.good += max(taken - batch.blanks, 0)
        operator.end()

    def _strides(self, function: Function | None) -> Iterator[int]:
        """Map a few records at a time, and give their number."""
        records, rows = iter(self.format.read(self.split)), self.split.rows
        records = islice(records, rows.start, rows.stop) if rows else records
        while True:
            before = self.result.records
            self.map(islice(records, self.pace.stride), self.sink, function)
            if self.result.records == before:
                return
            yield self.result.records - before

    def _batches(self, function: Function) -> Iterator[int]:
        """Map a batch at a time, and give its length."""
        batching, watcher = self.step.batching, self.attempt.watcher
        assert batching
        mapper = BatchMapper(self.planned, function, self.sink, self.attempt.counters)
        call: Any = watcher.mapper(
            partial(mapper.pairs, path=ColumnPath.PAIRS if self.is_watched else self.planned.columns)
        )
        # The mapper may have changed the values of a batch that failed, so they are read again.
        unchanged = enumerate(chunks_of(self._quiet_format(), self.split, batching))
        for number, chunk in enumerate(chunks_of(self.format, self.split, batching)):
            length = length_of(chunk)
            if isinstance(chunk, BadRecord):
                self.map([chunk], self.sink)
            elif self.is_watched and watcher.sees_each_split:  # a trace shows what each record gave
                for at, record in enumerate(zip(*map(as_list, chunk), strict=True)):
                    pairs = mapper.pairs(chunk[0][at : at + 1], chunk[1][at : at + 1])
                    self.map([record], self.sink, watcher.mapper(lambda *_, pairs=pairs: pairs))
            else:
                bad_before, self.first = self.bad.count, self._done() + self.passed
                if (error := mapper.attempt(call, *chunk)) and length == 1:
                    self._on_bad(error, as_list(chunk[0])[0], 0)
                elif error:
                    may_differ = isinstance(chunk[1], list) and is_built_in(self.format)
                    again: Any = next(each for at, each in unchanged if at == number) if may_differ else chunk
                    mapper.divide(call, again[0], again[1], 0, self._on_bad)
                self.add_records(length)
                self.bad.good -= self.bad.count - bad_before
                self.result.pairs += mapper.saved
                self.result.in_columns += mapper.saved * (self.planned.columns is ColumnPath.KEPT)
                mapper.saved = 0
            yield length

    def _map_paced(self, lengths: Iterator[int]) -> None:
        pace, split = self.pace, self.split
        is_cut = split.start or split.end is not None
        if isinstance(self.format, TextFormat) and is_cut and split.size > _FINELY_CUT and not split.is_copy:
            pace.may_share = False
        can_count = is_built_in(self.format) and not is_built_in(self.mapper)
        pace.begin()
        self.format.advance = pace.on_read  # type: ignore[method-assign]
        for length in lengths:
            if pace.look(length) and can_count and self.total is None:
                if pace.may_share:
                    pace.has_stopped = True
                    return self._leave(self._done())
                self.total = self._count()
            if self.total:
                pace.report(split.size * self._done() // (split.rows.stop if split.rows else self.total))
            elif not (pace.is_slow and can_count):
                pace.report(pace.read)
        pace.report(0 if split.rows else pace.read)

    def _done(self) -> int:
        return self.result.records - self.records_before

    def _quiet_format(self) -> InputFormat:
        """For reading the split again."""
        return self.attempt.fresh(format_of(self.split, self.attempt.plan.input), note=self.format.note, shared={})

    def _count(self) -> int:
        format, batching = self._quiet_format(), self.step.batching
        if batching:
            return sum(map(length_of, chunks_of(format, self.split, batching)))
        return sum(1 for _ in format.read(self.split))

    def _leave(self, first: int) -> None:
        """The rest of the split is for other tasks. A user's format is not read twice, so its split stays whole."""
        self.total = self._count() if is_built_in(self.format) else None
        self.result.left.append((self.place, range(-1, 0) if self.total is None else range(first, self.total)))

    def map(self, records: RecordStream, sink: Sink, function: Function | None = None) -> None:
        bad_before, self.first = self.bad.count, self._done() + self.passed
        count, blank = map_records(records, function, sink, self.skip_bad, self._on_bad)
        self.result.records += count
        self.bad.good += count - blank - (self.bad.count - bad_before)

    def add_records(self, count: int) -> None:
        self.result.records += count
        self.bad.good += count

    def _on_bad(self, error: BaseException, key: Any, index: int) -> None:
        self.attempt.watcher.bad_record(error, key)
        if is_fatal(error):
            raise error
        index = self.first + (self.batch.rows - 1 if self.batch and self.batch.rows else index)
        if self.skip_bad and isinstance(error, Exception) and not isinstance(error, RoutingError):
            self.bad.count += 1
            if len(self.bad.examples) < EXAMPLES:
                self.bad.examples.append((self.place, key, index, summarize(error)))
            return
        where = self.format.locate(self.split, key, index)
        if isinstance(error, BadRecord) or (
            isinstance(error, PairError) and self.step.mapper and self.step.is_built_in
        ):
            raise InputError(f"{where}: {error}.\n{SKIP_ADVICE}") from None
        what, advice = (
            f"{title('the mapper', self.step.mapper)} failed on {where}",
            f"\n{SKIP_ADVICE}" * (not self.skip_bad),
        )
        raise failure(what, error, advice, f", from {where}") from error


def _on_chosen_row(function: Any, view: Any, key: Any, row: Any) -> Any:
    return None if row is None else function(key, view(row))
