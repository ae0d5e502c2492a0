"""Divide a step's input into map tasks."""

from collections.abc import Iterator, Sequence
from itertools import repeat

from ..components import Split, is_built_in
from ..engines.base import Engine, Runner
from ..planning.plan import Compiling, PhysicalStep
from ..planning.steps import BulkMapper, keeps_state
from ..tasks.cut_task import Cutting
from ..tasks.map_task import MapTask
from .listing import COMPRESSION_RATIO, Listing, work_of

_MIB = 1 << 20
# A Mapper may keep state, so its splits are the same on every machine, and as large as Hadoop's local ones.
_STATEFUL_SPLIT = 32 * _MIB
_MOST_SPLITS_IN_A_TASK = 1 << 13  # so that workers start while the driver is still going through the rest
_SHARES_FOR_A_WORKER = 4
_REMOTE_SPLITS_IN_A_TASK = 4  # each costs several requests


def _rounds(share: int, smallest: int, smallest_last: int, largest: int) -> Iterator[int]:
    """The sizes of one worker's tasks. They shrink, so that workers of unequal speed still finish close together."""
    left = share
    while left > largest or left * 2 // 5 >= max(share // 7, smallest_last):
        size = min(left * 3 // 5, largest)
        yield size
        left -= size
    yield from repeat(max(left, smallest))


def splits_by_task(
    listing: Listing, planned: PhysicalStep, engine: Engine, runner: Runner, cuts_every_stream: bool
) -> Iterator[list[Split]]:
    """In input order."""
    workers, step = runner.workers, planned.step
    if planned.operators or planned.mapper.when is Compiling.ALWAYS:
        # Each task has to write its distinct keys, so the cheapest mappers are best served by few tasks.
        smallest, smallest_last, largest = (4 if planned.operators else 1) * _MIB, 24 * _MIB, 128 * _MIB
    else:
        smallest = smallest_last = _MIB // 4 if step.is_built_in else _MIB // 16
        largest = 256 * _MIB
    least = 1 if step.is_built_in and is_built_in(runner.context.plan.input) else smallest
    total = listing.work(least)
    rounds = _rounds(total // workers + 1, smallest, smallest_last, largest)
    sizes = repeat(engine.split_size) if engine.split_size else (size for size in rounds for _ in range(workers))
    task_size = next(sizes)
    fixed = engine.split_size or (_STATEFUL_SPLIT if keeps_state(step.mapper) and not is_built_in(step.mapper) else 0)
    splits_each = (
        min(engine.splits_in_a_task, _REMOTE_SPLITS_IN_A_TASK) if listing.has_remote else engine.splits_in_a_task
    )
    cutting = Cutting(
        size=fixed or max(task_size // splits_each, _MIB // 16),
        deal_from=0 if cuts_every_stream else max(total // (2 * workers), fixed, task_size // 2) // COMPRESSION_RATIO,
        smallest=smallest,
        fixed=fixed,
        workers=workers,
    )
    if isinstance(step.mapper, BulkMapper):
        yield from ([split._replace(number=number)] for number, split in enumerate(runner.cut(listing, cutting)))
        return
    task: list[Split] = []
    room = task_size
    for split in runner.cut(listing, cutting):
        task.append(split)
        room -= work_of(split, least)
        is_stream_split = split.is_copy and split.size >= cutting.stream_size(0)
        if room <= 0 or is_stream_split or len(task) == _MOST_SPLITS_IN_A_TASK:
            yield task
            task_size = next(sizes)
            task, room = [], task_size + (room if -task_size < room < 0 else 0)
    if task:
        yield task


def shared_out(left: Sequence[tuple[MapTask, list[tuple[int, range]]]], workers: int) -> Iterator[tuple[int, MapTask]]:
    """Tasks of equal length for the records that slow ones have left, each with the place of its own in `left`."""
    length = -(-sum(len(rows) for _, parts in left for _, rows in parts) // (_SHARES_FOR_A_WORKER * workers))
    for place, (task, parts) in enumerate(left):
        splits: list[Split] = []
        room, weight = length, 0
        for at, rows in parts:
            split, total = task.splits[at], rows.stop
            while rows:
                taken, rows = rows[:room], rows[room:]
                splits.append(split._replace(rows=taken) if total else split)  # it has no total if it is left whole
                room, weight = room - len(taken), weight + split.size * len(taken) // (total or 1)
                if not room:
                    yield place, task._replace(splits=splits, may_share=False, weight=weight)
                    splits, room, weight = [], length, 0
        if splits:
            yield place, task._replace(splits=splits, may_share=False, weight=weight)
