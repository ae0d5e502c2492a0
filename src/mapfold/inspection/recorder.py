"""Take notes inside a task, in whichever process runs it, without changing what it does."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, cast

from ..batches import one_by_one
from ..components import Mapper, MaybePairs, Reducer, Split
from ..display.text import harmless
from ..errors import Error
from ..kernels import FoldAccumulator, Merge, PairWriter, Sink, Values, key_bytes, may_hold_pairs, read_pairs
from ..planning.steps import BulkReducer, Function
from ..shuffle.pieces import Partition
from ..shuffle.runs import merge_range
from ..tasks.attempt import Attempt
from ..tasks.failures import is_fatal, summarize
from ..tasks.map_result import MapResult
from ..tasks.map_task import MapTask
from ..tasks.reduce_task import ReduceTask
from ..tasks.watching import Watcher
from .brief import brief, brief_key, brief_pair
from .notes import Kind, Notes, Row, Section, Series

_BYTES_TO_WATCH = 1 << 18  # a task's later splits are only counted, and so keep their fast path
_PAIRS_TO_FOLLOW = 20_000


class Recorder(Watcher):
    """Notes up to `room` rows in each of up to `room` sections, and only counts the rest."""

    sees_each_split = True

    def __init__(self, room: int) -> None:
        self.room = room
        self.sections: list[Section] = []
        self.mapping = Section("map")
        self.combining = Section("combine")
        self.reducing: Section | None = None  # from a Reducer's setup to its cleanup, even in the middle of a split
        self.unfinished: list[Row] = []
        self.is_watching = False
        self.bytes = self.records = 0
        self.filled = 0  # earlier sections that have rows

    def run(self, run: Callable[[], Any], task: Any, attempt: Attempt) -> tuple[Any, Notes | None]:
        if not isinstance(task, (MapTask, ReduceTask)):
            return run(), None
        self.task, self.attempt, self.planned = task, attempt, attempt.plan.steps[task.step]
        self.step, folds_in_table = self.planned.step, self.planned.aggregate.is_stock and isinstance(task, MapTask)
        self.mapped_values = _MappedValues(self.room, is_wanted=folds_in_table)
        result = failure = None
        try:
            result = run()
            if folds_in_table:
                with suppress(Exception):  # what is wrong with a run is for the reduce task to say
                    self._read_sums()
        except Error as error:
            failure = error
            for row in self.unfinished[-1:]:
                row.problem = "failed"
        self._end_split(result.records if isinstance(result, MapResult) else 0)
        if isinstance(task, MapTask) and self.step.combining and (self.combining.rows or not failure):
            self.sections.append(self.combining)
        return result, Notes(task.step, self.sections, failure)

    def split(self, split: Split, records_before: int) -> bool:
        self._end_split(records_before)
        self.mapping = self._begin("map", _name_of(split))
        self.is_watching = self.filled < self.room and self.bytes < _BYTES_TO_WATCH
        self.bytes += split.size
        if not self.is_watching:
            self.mapped_values.give_up()
        return self.is_watching

    def _end_split(self, records: int) -> None:
        self.mapping.count = max(records - self.records, len(self.mapping.rows))
        self.records = records

    def _begin(self, kind: Kind, name: Partition = "") -> Section:
        self.filled += bool(self.sections and self.sections[-1].rows)
        self.sections.append(Section(kind, name))
        return self.sections[-1]

    def mapper(self, function: Function | None) -> Function | None:
        if not self.is_watching:
            return function
        rows, call = self.mapping.rows, function or Mapper().map

        def watched(key: Any, value: Any) -> Any:
            if len(rows) < self.room:
                rows.append(self.open_row(brief_pair((key, value))))
                return self.mapped_values.follow(self.noted(call(key, value), rows[-1]))
            return self.mapped_values.follow(call(key, value))

        return watched

    def bad_record(self, error: BaseException, key: Any) -> None:
        if is_fatal(error):
            return
        if self.is_watching and not self.unfinished and len(self.mapping.rows) < self.room:
            self.mapping.rows.append(self.open_row(f"({brief_key(key)}, ?)"))  # the input format could not read it
        if self.unfinished:
            row = self.unfinished.pop()
            row.problem = f"{'skipped' if self.attempt.plan.skip_bad else 'failed'}: {harmless(summarize(error)[:200])}"
            if self.attempt.plan.skip_bad:
                row.pairs = self._pairs()

    def hook(self, name: str, pairs: MaybePairs) -> MaybePairs:
        section = self.reducing or self.mapping
        if name == "cleanup":
            self.reducing = None
        part = {"map": self.step.mapper, "combine": self.step.combining}.get(section.kind, self.step.reducer)
        is_inherited = getattr(type(part), name) in (getattr(Mapper, name), getattr(Reducer, name))
        if not is_inherited and name not in section.hooks and self.filled < self.room:
            section.hooks[name] = self.open_row(f"{name}()")
            pairs = self.noted(pairs, section.hooks[name])
        return cast(MaybePairs, self.mapped_values.follow(pairs))

    def groups(self, merge: Merge, partition: Partition | None) -> Merge:
        part: object = self.step.combining
        if partition is None:
            if self.planned.aggregate.is_stock:
                return merge  # the hash table has done some of the adding; `_read_sums` sees the whole
            section = self.combining
        elif cast(ReduceTask, self.task).is_ranking:
            section, part = self._begin("top"), None
        else:
            section, part = self._begin("reduce" if self.step.reducer else "route", partition), self.step.reducer
        if isinstance(part, BulkReducer):
            return merge
        self.reducing = section if isinstance(part, Reducer) else None
        room = self.room if partition is None or self.filled < self.room else 0
        return cast(Merge, _WatchedMerge(merge, self, section, room))

    def _read_sums(self) -> None:
        """A stock fold works inside the hash table, with no call to watch. So read the runs that the table wrote."""
        context, layout = self.attempt.context, self.planned.layout._replace(grouped=False)
        extents = [run.between(b"", None) for run in self.attempt.runs]
        merge = merge_range(extents, layout, context.folder, context.budget)
        rows = self.combining.rows

        def note(key: Any, sums: Iterator[Any]) -> None:
            key, pairs = key[1] if self.step.group_by else key, self._pairs()
            for total in sums:
                pairs.add((key, total))
            rows.append(Row(brief_key(key), self.mapped_values.of(key), pairs))

        merge.reduce(note, Sink(), self.room)
        merge.reduce(lambda key, sums: None, Sink())
        self.combining.count = merge.groups

    def open_row(self, subject: str, values: Series | None = None) -> Row:
        """It is unfinished until all its pairs have been `noted`."""
        self.unfinished.append(Row(subject, values, self._pairs()))
        return self.unfinished[-1]

    def noted(self, pairs: Any, row: Row) -> Any:
        if pairs is None:
            self.unfinished.remove(row)
        return self._noting(pairs, row) if may_hold_pairs(pairs) else pairs

    def _noting(self, pairs: Any, row: Row) -> Iterator[Any]:
        yield from map(cast(Series, row.pairs).add, one_by_one(pairs))
        self.unfinished.remove(row)

    def _pairs(self) -> Series:
        return Series(self.room, brief_pair)


def _name_of(split: Split) -> str:
    if split.is_stored or (split.start, split.end) == (0, None):
        return split.path
    end = split.start + split.size if split.file else split.end
    return f"{split.path}, {'bytes' if split.file else 'from'} {brief(split.start)} to {brief(end)}"


class _MappedValues:
    """The values that a mapper gave for each key, as far as they could be followed."""

    def __init__(self, room: int, is_wanted: bool) -> None:
        self.room = room
        self.by_key: dict[bytes, Series] = {}
        self.left = _PAIRS_TO_FOLLOW if is_wanted else 0

    def give_up(self) -> None:
        self.left = 0

    def follow(self, pairs: Any) -> Any:
        return self._following(pairs) if self.left and may_hold_pairs(pairs) else pairs

    def _following(self, pairs: Any) -> Iterator[Any]:
        taken = []
        for pair in one_by_one(pairs):
            yield pair
            if self.left:
                self.left -= 1
                taken.append((key_bytes(pair[0]), brief(pair[1])))
        # Only now, because the pairs of a record that turns out to be bad are taken back.
        for key, text in taken:
            self.by_key.setdefault(key, Series(self.room, str)).add(text)

    def of(self, key: Any) -> Series:
        values = self.by_key.get(key_bytes(key), Series(0, str))
        values.is_counted = self.left > 0
        return values


class _WatchedMerge:
    """Stands in for a Merge. Once it has noted `room` rows, the real one takes over at full speed."""

    def __init__(self, merge: Merge, recorder: Recorder, section: Section, room: int) -> None:
        self.merge, self.recorder, self.section, self.room = merge, recorder, section, room

    def __getattr__(self, name: str) -> Any:
        return getattr(self.merge, name)

    def reduce(self, function: Function, sink: Sink) -> None:
        self._reduce(function, sink, partial(self.merge.reduce, function))

    def fold(self, accumulator: FoldAccumulator, sink: Sink, is_final: bool) -> None:
        def fold(key: Any, values: Iterator[Any]) -> list[tuple[Any, Any]]:
            state = accumulator.combine(values)
            return [(key, accumulator.finish(state) if accumulator.finish else state)]

        self._reduce(fold, sink, lambda sink: self.merge.fold(accumulator, sink, is_final))

    def _reduce(self, function: Function, sink: Sink, unwatched: Callable[[Sink], None]) -> None:
        before = self.merge.groups
        try:
            self.merge.reduce(partial(self._call, function), sink, max(self.room - len(self.section.rows), 0))
            unwatched(sink)
        finally:
            self.section.count += self.merge.groups - before

    def _call(self, function: Function, key: Any, values: Values) -> Any:
        recorder, seen = self.recorder, Series(self.room, brief)
        # Under `group_by`, a combiner's merge has (group, key) for a key.
        row = recorder.open_row(
            brief_key(key[1] if self.section.kind == "combine" and recorder.step.group_by else key), seen
        )
        self.section.rows.append(row)
        try:
            pairs = recorder.noted(function(key, _WatchedValues(values, seen)), row)
        except BaseException:
            _note_remaining(values, seen)
            raise
        if pairs is None or may_hold_pairs(pairs):
            return self._ending(pairs or (), values, seen)
        _note_remaining(values, seen)
        return pairs

    def _ending(self, pairs: Any, values: Values, seen: Series) -> Iterator[Any]:
        try:
            yield from pairs
        finally:
            _note_remaining(values, seen)

    def unwrap(self, sink: Sink, limit: int | None) -> None:
        rows = self.section.rows

        def pass_on(block: bytes) -> None:
            pairs = list(read_pairs(block))
            rows.extend(Row(brief_pair(pair)) for pair in pairs[: self.room - len(rows)])
            self.section.count += len(pairs)
            sink.drain(pairs)

        tee = PairWriter(pass_on)
        self.merge.unwrap(tee, limit)
        tee.close()


def _note_remaining(values: Values, seen: Series) -> None:
    """The shuffle brought these values, even if the reducer did not want them."""
    seen.is_counted = False
    with suppress(Exception):  # one that cannot be unpickled would have gone unnoticed
        while (value := next(values, seen)) is not seen:
            if seen.count >= seen.room:
                return
            seen.add(value)
        seen.is_counted = True


class _WatchedValues:
    """A key's values, with the same rule of one pass and the same complaints."""

    __slots__ = ("_seen", "_values")

    def __init__(self, values: Values, seen: Series) -> None:
        self._values, self._seen = values, seen

    def __iter__(self) -> Iterator[Any]:
        return map(self._seen.add, self._values)

    def __next__(self) -> Any:
        return self._seen.add(next(self._values))

    def __str__(self) -> str:
        return str(self._values)

    def __reduce__(self) -> Any:
        return self._values.__reduce__()


_WatchedValues.__name__ = f"{Values.__module__}.{Values.__name__}"  # as Python's own TypeErrors call it
