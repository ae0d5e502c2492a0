"""Call a batched mapper. A batch that fails is halved until the record at fault is alone."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from ..batches import Batching, Columns
from ..components import InputFormat, Split
from ..errors import BadRecord
from ..folds import Mean, Sum
from ..formats.row_views import row_view
from ..kernels import Folded, Sink, map_records, may_hold_pairs
from ..planning.plan import ColumnPath, PhysicalStep
from ..planning.steps import Function
from .failures import is_fatal

Chunk = tuple[Any, Any] | BadRecord  # keys and values, of one length
OnBad = Callable[[BaseException, Any, int], None]


def chunks_of(format: InputFormat, split: Split, batching: Batching) -> Iterator[Chunk]:
    """The records that `split.rows` chooses, or all."""
    size = batching.size
    if batching.arrow and not row_view(format):
        from ..formats.arrow import arrow_chunks

        chunks = arrow_chunks(format, split, size)
    else:
        chunks = _listed(format.read(split), size)
    at, rows = 0, split.rows
    for chunk in chunks:
        length = length_of(chunk)
        first, last = (0, length) if rows is None else (max(rows.start - at, 0), min(rows.stop - at, length))
        for start in range(first, last, size):
            stop = min(start + size, last)
            yield chunk if isinstance(chunk, BadRecord) else (chunk[0][start:stop], chunk[1][start:stop])
        at += length
        if rows is not None and at >= rows.stop:
            return


def _listed(records: Iterable[Any], size: int) -> Iterator[Chunk]:
    for is_bad, run in groupby(records, lambda record: isinstance(record, BadRecord)):
        while some := list(islice(run, size)):
            yield from some if is_bad else [([key for key, _ in some], [value for _, value in some])]


def length_of(chunk: Chunk) -> int:
    return 1 if isinstance(chunk, BadRecord) else len(chunk[0])


def as_list(side: Any) -> list[Any]:
    return side if isinstance(side, list) else list(side.to_pylist())


def on_chosen_rows(function: Function, view: Callable[[Any], Any], is_arrow: bool) -> Function:
    """For `Records`, which gives None for a row that its conditions leave out."""

    def call(keys: list[Any], values: list[Any]) -> Iterator[Any]:
        keys = [key for key, value in zip(keys, values, strict=True) if value]
        chunks: Iterable[Chunk] = [(keys, [view(value) for value in values if value])] if keys else []
        if is_arrow:
            from ..formats.arrow import converted

            chunks = (each for chunk in chunks for each in converted(*chunk))  # type: ignore[misc]
        for chunk in chunks:
            if isinstance(chunk, BadRecord):
                raise chunk
            yield from _given(function(*chunk))

    return call


def _given(pairs: Any) -> Iterable[Any]:
    if pairs is not None and not may_hold_pairs(pairs):
        Sink().drain(pairs)  # raises, and says what is wrong with them
    return () if pairs is None else [pairs] if isinstance(pairs, Columns) else pairs


class BatchMapper:
    def __init__(self, planned: PhysicalStep, function: Function, sink: Sink, counters: Counter[Any]) -> None:
        self.planned, self.function, self.sink, self.counters = planned, function, sink, counters
        self.saved = 0  # how many more pairs there were than the sink was given

    def pairs(self, keys: Any, values: Any, path: ColumnPath = ColumnPath.PAIRS) -> Iterator[Any]:
        for given in _given(self.function(keys, values)):
            if type(given) is not Columns:
                yield given
            elif (fewer := self._shortened(given, path)) is None:
                yield from given
            else:
                self.saved += len(given) - len(fewer)
                yield from fewer

    def _shortened(self, columns: Columns, path: ColumnPath) -> list[tuple[Any, Any]] | None:
        if path is ColumnPath.KEPT:
            return [(None, columns)] if len(columns) else []
        if path is ColumnPath.PAIRS or getattr(columns.values, "ndim", 0) != 2:
            return None
        from ..shuffle.sums import totals_by_key

        totals, fold = totals_by_key(columns.keys, columns.values), self.planned.aggregate.combiner
        assert type(fold) in (Sum, Mean)
        if totals is None:
            return None
        return [(key, Folded((total, n) if type(fold) is Mean else total)) for key, total, n in totals]

    def attempt(self, call: Function, keys: Any, values: Any) -> BaseException | None:
        """A batch that fails leaves no pair and no count behind."""
        errors: list[BaseException] = []
        counted, saved = dict(self.counters), self.saved

        def on_bad(error: BaseException, *_: object) -> None:
            if is_fatal(error):
                raise error
            errors.append(error)

        map_records([(keys[:], values)], call, self.sink, True, on_bad)
        if errors:
            self.saved = saved
            if len(keys) > 1:
                self.counters.clear()
                self.counters.update(counted)
        return errors[0] if errors else None

    def divide(self, call: Function, keys: Any, values: Any, first: int, on_bad: OnBad) -> None:
        """For a batch that has failed. Each half is a copy, because the mapper may change what it is given."""
        half = len(keys) // 2
        for start, stop in (0, half), (half, len(keys)):
            some = keys[start:stop], values[start:stop]
            error = self.attempt(call, some[0], copy.deepcopy(some[1]) if isinstance(values, list) else some[1])
            if error and stop - start > 1:
                self.divide(call, *some, first + start, on_bad)
            elif error:
                on_bad(error, as_list(some[0])[0], first + start)
