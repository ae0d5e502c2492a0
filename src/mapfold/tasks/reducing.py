"""Apply a reducer, a combiner or a fold to merged groups. Map tasks and reduce tasks both do."""

import os
import reprlib
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from ..components import Fold, Reducer
from ..folds import Count, Sum
from ..kernels import Gather, Merge, Sink, copy_merged
from ..plan import BulkReducer, Function, Step
from ..shuffle.pieces import Partition
from ..shuffle.runs import KeyLayout, Run, block_size, merge_range, write_run
from .attempt import Attempt
from .failures import blaming


def _fresh(attempt: Attempt, part: object, partition: Partition | None) -> Any:
    part = attempt.fresh(part)
    if isinstance(part, Reducer):
        part.partition = partition
        if part.runs_user_code:
            part.scratch = attempt.context.folder
    return part


def reduce_groups(attempt: Attempt, step: Step, merge: Merge, sink: Sink, partition: Partition) -> None:
    reducer: Any = _fresh(attempt, step.reducer, partition)
    if isinstance(reducer, Fold) and type(reducer) not in (Sum, Count):
        fold = reducer

        def reducer(key: Any, states: Iterator[Any]) -> list[tuple[Any, Any]]:
            return [(key, fold.finish(reduce(fold.merge, states)))]

    whole_keys = isinstance(reducer, BulkReducer) and step.group_by is not None
    _apply(attempt, "the reducer", step.reducer, reducer, merge, sink, whole_keys)


def add_up_buckets(attempt: Attempt, merge: Merge, sink: Sink) -> None:
    """Reduce what a Scatter shuffled."""
    folder, budget = attempt.context.folder, attempt.context.budget // 3
    runs: list[Run] = []

    def spill(blocks: Iterator[bytes], _: bool) -> None:
        runs.append(write_run(blocks, folder, KeyLayout(), 1, compress=True))

    gather = Gather(spill, budget, block_size(budget))
    while gather.take_buckets(merge):
        if runs:
            gather.close()
            extents = [run.between(b"", None) for run in runs]
            spilled = merge_range(extents, b"", None, KeyLayout(), folder, budget, lambda _: None)
            spilled.add_up(sink)
            attempt.outcome.groups += spilled.groups
            while runs:
                os.unlink(runs.pop().path)
        else:
            attempt.outcome.groups += gather.give(sink)


def combine_groups(attempt: Attempt, step: Step, merge: Merge, sink: Sink) -> None:
    """A combiner sees whole keys, even under `group_by`."""
    combiner: Any = _fresh(attempt, step.combining, None)
    if isinstance(combiner, Fold) and (not step.sums or step.group_by):
        fold = combiner
        # The table has already counted or summed what it could. A reducer's states are finished only at the end.
        add = fold.merge if step.sums else fold.add
        finish = fold.finish if step.combining is not step.reducer else lambda state: state

        def combiner(key: Any, values: Iterator[Any]) -> list[tuple[Any, Any]]:
            return [(key, finish(reduce(add, values, fold.start())))]

    _apply(
        attempt,
        "the fold" if step.combining is step.reducer else "the combiner",
        step.combining,
        combiner,
        attempt.watcher.groups(merge, None),
        sink,
        whole_keys=step.group_by is not None,
    )


def _apply(
    attempt: Attempt,
    role: str,
    part: object,
    reducer: Reducer | Sum | Function,
    merge: Merge,
    sink: Sink,
    whole_keys: bool,
) -> None:
    if isinstance(reducer, BulkReducer):
        with blaming(role, part):
            reducer.reduce_all(partial(copy_merged, merge, whole_keys), sink)
        return
    if isinstance(reducer, Reducer):
        with blaming(role, part, " in setup"):
            sink.drain(attempt.watcher.hook("setup", reducer.setup()))
    with blaming(role, part, lambda: f" on the key {reprlib.repr(merge.key[1] if whole_keys else merge.key)}"):
        if isinstance(reducer, Sum):
            merge.add_up(sink)
        else:
            function = reducer.reduce if isinstance(reducer, Reducer) else reducer
            merge.reduce((lambda key, values: function(key[1], values)) if whole_keys else function, sink)
    if isinstance(reducer, Reducer):
        with blaming(role, part, " in cleanup"):
            sink.drain(attempt.watcher.hook("cleanup", reducer.cleanup()))
