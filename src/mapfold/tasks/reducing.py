"""Apply a reducer, a combiner or a fold to merged groups. Map tasks and reduce tasks both do."""

import os
import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

from ..components import Fold, Reducer
from ..kernels import BucketReader, Merge, Sink, copy_merged
from ..planning.plan import PhysicalStep
from ..planning.steps import Adapter, BulkReducer, compilable
from ..shuffle.pieces import Partition
from ..shuffle.runs import KeyLayout, Run, block_size, merge_range, write_run
from .attempt import Attempt
from .failures import blaming

_FEW_SHARES = 8


class Reduction:
    """The reduce side of one step, in one task. `merge_from` merges the task's runs again, from some key on."""

    def __init__(
        self, attempt: Attempt, planned: PhysicalStep, merge_from: Callable[[bytes], Merge], size: int, shares: int
    ) -> None:
        self.attempt, self.planned, self.step, self.merge_from = attempt, planned, planned.step, merge_from
        # Each partition has a program of its own, which many small ones would not repay.
        self.compiles = planned.reducer.applies_to(size) and (shares < _FEW_SHARES or size >> 20 >= shares)

    def pass_on(self, merge: Merge, sink: Sink) -> None:
        """For runs of whole pairs."""
        with blaming("the output format", self.attempt.plan.output):
            if self.planned.ranks_counts:
                merge.unwrap_counts(sink, self.step.limit, self.step.ranked == "value")
            elif self.step.order:
                merge.unwrap(self.step.order.limiter(sink, self.step.limit), None)
            else:
                merge.unwrap(sink, self.step.limit)

    def reduce(self, merge: Merge, sink: Sink, partition: Partition) -> None:
        reducer: Any = self.attempt.fresh(self.step.reducer, partition=partition)
        whole_keys = isinstance(reducer, BulkReducer) and self.step.group_by is not None
        with _applying(self.attempt, "the reducer", reducer, merge, sink, whole_keys):
            if isinstance(reducer, BulkReducer):
                reducer.reduce_all(partial(copy_merged, merge, whole_keys), sink)
            elif isinstance(reducer, Fold) and self.planned.aggregate.is_stock:
                merge.fold(self._accumulator(), sink, True)
            elif isinstance(reducer, Fold):
                merge.reduce(lambda key, states: [(key, reducer.finish(reduce(reducer.merge, states)))], sink)
            elif not self._reduce_compiled(reducer, merge, sink):
                merge.reduce(reducer.reduce if isinstance(reducer, Reducer) else reducer, sink)

    def _accumulator(self) -> Any:
        aggregate = self.planned.aggregate
        return aggregate.accumulator() if aggregate.accumulator else None

    def _reduce_compiled(self, reducer: Any, merge: Merge, sink: Sink) -> bool:
        if not self.compiles:
            return False
        from .compiled import reduce_compiled

        found, budget = compilable(reducer), self.attempt.context.budget // 3
        return found is not None and reduce_compiled(found, merge, sink, budget, self.merge_from)

    def reduce_buckets(self, merge: Merge, sink: Sink) -> int:
        """For a shuffle by hash. Returns the number of keys."""
        return self._each_bucket(
            merge, False, lambda reader: reader.give_counts(sink), partial(self.reduce, sink=sink, partition=0)
        )

    def rank_buckets(self, merge: Merge, sink: Sink) -> None:
        """For the runs of a RangeRanker."""
        by_value = self.step.ranked == "value"
        with blaming("the output format", self.attempt.plan.output):
            self._each_bucket(
                merge, True, lambda reader: reader.give_ranked(sink, by_value), partial(self.pass_on, sink=sink)
            )

    def _each_bucket(
        self, merge: Merge, all_differ: bool, give: Callable[[BucketReader], int], give_merged: Callable[[Merge], None]
    ) -> int:
        """`give` is the quick way, and gives the number of keys, or 0 if it cannot take the bucket."""
        folder, budget = self.attempt.context.folder, self.attempt.context.budget // 3
        runs: list[Run] = []
        keys = 0

        def spill(blocks: Iterator[bytes], can_combine: bool) -> None:
            runs.append(write_run(blocks, folder, KeyLayout(), 1, compress=True))

        reader = BucketReader(spill, budget, block_size(budget), self._accumulator(), all_differ)
        while reader.take_buckets(merge):
            if not runs and (count := give(reader)):
                keys += count
                continue
            if runs:
                reader.close()
                groups = merge_range([run.between(b"", None) for run in runs], KeyLayout(), folder, budget)
            else:
                groups = Merge([reader.blocks()], b"", False, False)
            give_merged(groups)
            keys += groups.groups
            while runs:
                os.unlink(runs.pop().path)
        return keys


def combine_groups(attempt: Attempt, planned: PhysicalStep, merge: Merge, sink: Sink) -> None:
    """A combiner sees whole keys, even under `group_by`. A reducer's states are finished only at the end."""
    aggregate, whole_keys = planned.aggregate, planned.layout.grouped
    combiner: Any = attempt.fresh(aggregate.combiner, partition=None)
    if isinstance(combiner, Adapter):
        combiner.split = attempt.split
    is_final = aggregate.combiner is not planned.step.reducer
    merge = attempt.watcher.groups(merge, None)

    def fold(key: Any, values: Iterator[Any]) -> list[tuple[Any, Any]]:
        state = reduce(combiner.add, values, combiner.start())
        return [(key, combiner.finish(state) if is_final else state)]

    with _applying(attempt, "the combiner" if is_final else "the fold", combiner, merge, sink, whole_keys):
        if isinstance(combiner, BulkReducer):
            combiner.reduce_all(partial(copy_merged, merge, whole_keys), sink)
        elif aggregate.is_stock and aggregate.accumulator:
            merge.fold(aggregate.accumulator(), sink, is_final, whole_keys)
        else:
            function = (
                fold if isinstance(combiner, Fold) else combiner.reduce if isinstance(combiner, Reducer) else combiner
            )
            merge.reduce((lambda key, values: function(key[1], values)) if whole_keys else function, sink)


@contextmanager
def _applying(attempt: Attempt, role: str, part: Any, merge: Merge, sink: Sink, whole_keys: bool) -> Iterator[None]:
    """Runs a Reducer's hooks, and says on which key anything failed."""

    def hook(name: str) -> None:
        if isinstance(part, Reducer) and not isinstance(part, BulkReducer):
            with blaming(role, part, f" in {name}"):
                sink.drain(attempt.watcher.hook(name, getattr(part, name)()))

    def where() -> str:
        return (
            ""
            if isinstance(part, BulkReducer)
            else f" on the key {reprlib.repr(merge.key[1] if whole_keys else merge.key)}"
        )

    hook("setup")
    with blaming(role, part, where):
        yield
    hook("cleanup")
