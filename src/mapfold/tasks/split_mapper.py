"""Map one split: its hooks, its batches, and whatever an operator leaves to the mapper itself."""

from typing import Any

from ..components import Mapper, RecordStream, Shape, Split
from ..errors import BadRecord, InputError, PairError, RoutingError
from ..kernels import Batch, Sink, map_records
from ..planning.plan import PhysicalStep, shape_of
from ..planning.steps import BulkMapper, Compilable, Function, compilable
from ..shuffle.pieces import format_of
from .attempt import Attempt
from .failures import blaming, failure, is_fatal, summarize, title
from .map_result import EXAMPLES, BadRecords, MapResult
from .operators import Operators

SKIP_ADVICE = "To leave out such records and count them, pass --skip-bad (skip_bad=True in Python)."


class SplitMapper:
    def __init__(
        self, attempt: Attempt, planned: PhysicalStep, split: Split, place: int, operators: Operators, result: MapResult
    ) -> None:
        self.attempt, self.step, self.split, self.place = attempt, planned.step, split, place
        self.operators, self.sink, self.result = operators, operators.sink, result
        format = format_of(split, attempt.plan.input)
        self.format = attempt.fresh(format, advance=attempt.advance, note=result.facts.add, shared=operators.shared)
        self.mapper = attempt.fresh(self.step.mapper, split=split)
        self.skip_bad = attempt.plan.skip_bad
        self.bad = result.bad.get(split.path) or BadRecords()
        self.records_before = result.records
        self.batch: Batch | None = None  # the one whose rows are being mapped

    def run(self) -> None:
        self.attempt.split = self.split
        self.is_watched = self.attempt.watcher.split(self.split, self.records_before)
        self._hook("setup")
        with blaming("the input format", self.format, f" on {self.split.path}"):
            if isinstance(self.mapper, BulkMapper):
                self.mapper.map_split(self, self.sink)
            else:
                function = self.mapper.map if isinstance(self.mapper, Mapper) else self.mapper
                self.map_all(self.attempt.watcher.mapper(function), compilable(self.mapper))
        self._hook("cleanup")
        if self.skip_bad and (self.bad.count or self.split.start or self.split.end is not None):
            self.result.bad[self.split.path] = self.bad

    def _hook(self, name: str) -> None:
        if isinstance(self.mapper, Mapper):
            with blaming("the mapper", self.mapper, f" in {name}, on {self.split.path}"):
                self.sink.drain(self.attempt.watcher.hook(name, getattr(self.mapper, name)()))

    def map_all(self, function: Function | None, twin: Compilable | None = None) -> None:
        shape = shape_of(self.format)
        # Only an operator sees lines run on, so a trace cannot do without it.
        is_plain = self.is_watched and shape is not Shape.RUNNING_LINE
        operator = None if is_plain else self.operators.for_split(shape, self.split, twin)
        for batch in self.format.batches(self.split) if operator else [self.format.read(self.split)]:
            if not isinstance(batch, Batch):
                self.map(batch, self.sink, function)
                continue
            assert operator
            self.batch, batch.detail, batch.counts_blanks = batch, self.format.detail, self.skip_bad
            self.map(operator.run(batch), self.sink, function)
            self.batch, taken = None, batch.rows - batch.left
            self.result.records += taken - batch.blanks * (shape in (Shape.JSON, Shape.CSV))  # those are no records
            self.bad.good += max(taken - batch.blanks, 0)
        if operator:
            operator.end()

    def map(self, records: RecordStream, sink: Sink, function: Function | None = None) -> None:
        bad_before, self.first = self.bad.count, self.result.records - self.records_before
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
