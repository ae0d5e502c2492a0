"""Divide a shuffle into reduce tasks: each gets a range of keys, which may cover several partitions or part of one."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from ..components import is_built_in
from ..kernels import check_partition_names, partition_prefix
from ..planning.plan import Compiling, PhysicalStep
from ..planning.steps import Step, keeps_state
from ..shuffle.pieces import Partition
from ..shuffle.runs import Run, range_starts
from ..tasks.attempt import Reads, Writes
from ..tasks.fold_task import FoldTask
from ..tasks.reduce_task import ReduceTask, Share

_SMALLEST_CHEAP_TASK = 1 << 20
_EVEN_CHEAP_TASK = 32 << 20  # beyond this, more tasks repay their cost by ending closer together
_LARGEST_TASK = 4 << 30  # an executor keeps a task's input on its disk, and a retry does it all again


def partitions_of(step: Step, runs: Sequence[Run], names: set[str]) -> list[Partition]:
    """In the order of the shuffle. Numbered partitions exist even when empty, unless all keys went to named ones."""
    check_partition_names(len(names))
    only_names = names and all(run.marks[0] >= partition_prefix("") for run in runs)
    return [*([] if only_names else range(step.partitions)), *sorted(names, key=partition_prefix)]


def _cheap_task_count(size: int, workers: int) -> int:
    return min(2 * workers + size // _EVEN_CHEAP_TASK, 4 * workers, 1 + size // _SMALLEST_CHEAP_TASK)


def _reads(runs: Sequence[Run], start: bytes, stop: bytes | None) -> Reads:
    return Reads([extent for run in runs if (extent := run.between(start, stop)).start < extent.end], first_key=start)


def fold_tasks(index: int, runs: Sequence[Run], workers: int) -> list[FoldTask]:
    starts = range_starts(runs, _cheap_task_count(sum(run.offsets[-1] for run in runs), workers))
    return [
        FoldTask(index, _reads(runs, start, stop), stop)
        for start, stop in zip(starts, [*starts[1:], None], strict=True)
    ]


def reduce_tasks(
    index: int,
    planned: PhysicalStep,
    runs: Sequence[Run],
    partitions: Sequence[Partition] | None,
    writes: Writes,
    workers: int,
) -> Iterator[ReduceTask]:
    """`partitions` is None for the runs of a ranking."""
    step, is_ranking = planned.step, partitions is None
    prefixes = [partition_prefix(each) for each in partitions] if partitions and planned.layout.partitioned else [b""]
    size = sum(run.offsets[-1] for run in runs)
    is_cheap = is_ranking or is_built_in(step.reducer) or planned.reducer.when is Compiling.ALWAYS
    count = _cheap_task_count(size, workers) if is_cheap else 4 * workers
    is_single = workers == 1 or (is_ranking and step.limit is not None)
    starts = range_starts(runs, 1 if is_single else max(count, size // _LARGEST_TASK))
    if keeps_state(step.reducer) and not is_ranking:
        # One copy of it must see the whole of a partition.
        places = sorted({bisect_right(prefixes, start) - 1 for start in starts})
        starts = [b"", *(prefixes[place] for place in places if place > 0)]
    for start, stop in zip(starts, [*starts[1:], None], strict=True):
        first = max(bisect_right(prefixes, start) - 1, 0)
        last = len(prefixes) if stop is None else bisect_left(prefixes, stop)
        stops = [*prefixes[first + 1 : last], stop]
        shares = [Share(*share) for share in zip((partitions or [0])[first:last], stops, strict=True)]
        yield ReduceTask(index, _reads(runs, start, stop), shares, writes, is_ranking)
