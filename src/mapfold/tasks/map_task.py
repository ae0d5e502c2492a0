"""The map task: scan some splits, map their records, and hand the pairs to a sink."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..components import Split
from ..kernels import Sieve, WordNeedsLine
from .attempt import Attempt, Reads, Writes
from .map_result import MapResult
from .operators import Operators
from .pacing import Pace
from .packing import packed, unpacked
from .sinks import open_sink
from .split_mapper import SplitMapper
from .temporary_splits import as_given, reads_of

_MOST_SPLITS_TO_SHARE = 64  # a task has more only if there are files enough for every worker


class MapTask(NamedTuple):
    step: int
    splits: Sequence[Split]
    writes: Writes
    may_share: bool = False  # if it turns out slow, it may leave records to other tasks
    weight: int | None = None  # its size, if it has only a share of its splits
    open_bins: Sequence[int] = ()  # if there are any, its pairs go through a sieve
    by_hash: bool = False  # its runs are for fold tasks

    @property
    def size(self) -> int:
        return sum(split.size for split in self.splits) if self.weight is None else self.weight

    @property
    def reads(self) -> Reads:
        return reads_of(self.splits)

    def __str__(self) -> str:
        more = len({split.path for split in self.splits}) - 1
        return f"the map task for {self.splits[0].path}" + (f" and {more} more" if more else "")

    def __reduce__(self) -> Any:
        return _unpickled, (self.step, packed(self.splits), *self[2:])

    def run(self, attempt: Attempt) -> MapResult:
        try:
            return self._run(attempt, by_words=not attempt.watcher.sees_each_split)
        except WordNeedsLine:
            attempt.start_again()
        return self._run(attempt, by_words=False)  # out here, so that an error is not chained to that one

    def _run(self, attempt: Attempt, by_words: bool) -> MapResult:
        planned, splits = attempt.plan.steps[self.step], as_given(self.splits, attempt.reads)
        result, budget = MapResult(), attempt.context.budget
        own_budget = budget // 3 if planned.operators or planned.mapper.applies_to(self.size) else 0
        sieve = Sieve(self.open_bins) if self.open_bins else None
        with open_sink(attempt, planned, self.writes, budget - own_budget, sieve=sieve, by_hash=self.by_hash) as opened:
            operators = Operators(attempt, planned, opened.sink, own_budget, self.size, by_words, result)
            may_share = self.may_share and len(splits) <= _MOST_SPLITS_TO_SHARE
            pace = Pace(attempt.advance, attempt.context.workers, may_share)
            for place in operators.places_left(splits):
                SplitMapper(attempt, planned, splits[place], place, operators, pace).run()
            operators.close()
        result.pairs += opened.pairs
        result.partition_names = opened.partition_names
        result.held_back = sieve.as_bytes() if sieve else b""
        return result


def _unpickled(step: int, splits: list[Any], *rest: Any) -> MapTask:
    return MapTask(step, unpacked(splits), *rest)
