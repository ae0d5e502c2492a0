"""Divide a step's input into map tasks."""

from collections.abc import Iterator, Sequence
from itertools import repeat

from ..components import Mapper
from ..engines.base import Engine, Runner
from ..plan import BulkMapper, Step, is_stock
from ..tasks.cut_task import Cutting
from ..tasks.map_task import Input

_MIB = 1 << 20
# A Mapper may keep state, so its splits are the same on every machine, and as large as Hadoop's local ones.
_STATEFUL_SPLIT = 32 * _MIB
_COST_OF_A_FILE = 4096  # opening one takes about as long as reading this many bytes
_COMPRESSION_RATIO = 4
_MOST_SPLITS_IN_A_TASK = 1 << 14  # so that workers start while the driver is still going through the rest
_REMOTE_SPLITS_IN_A_TASK = 4  # each costs several requests


def _work(input: Input, smallest_task: int) -> int:
    split = input.split
    if split.file is None:
        # Pairs in memory, or a split of the user's own: its size says little about how long it will take.
        return max(split.size, smallest_task)
    return split.size * (_COMPRESSION_RATIO if split.file.compression else 1) + _COST_OF_A_FILE


def _rounds(share: int, smallest: int, smallest_last: int, largest: int) -> Iterator[int]:
    """The sizes of one worker's tasks. They shrink, so that workers of unequal speed still finish close together."""
    left = share
    while left > largest or left * 2 // 5 >= max(share // 7, smallest_last):
        size = min(left * 3 // 5, largest)
        yield size
        left -= size
    yield from repeat(max(left, smallest))


def map_inputs(inputs: Sequence[Input], step: Step, engine: Engine, runner: Runner) -> Iterator[list[Input]]:
    """The inputs of each task, in input order."""
    workers = runner.workers
    if step.counting_mapper:
        # Each task has to write its distinct keys, so the cheapest mappers are best served by few tasks.
        smallest, smallest_last, largest = 4 * _MIB, 24 * _MIB, 128 * _MIB
    else:
        smallest = smallest_last = _MIB // 4 if step.is_stock else _MIB // 16
        largest = 256 * _MIB
    unknown = 1 if step.is_stock and is_stock(runner.context.plan.input) else smallest
    total = sum(_work(input, unknown) for input in inputs)
    rounds = _rounds(total // workers + 1, smallest, smallest_last, largest)
    sizes = repeat(engine.split_size) if engine.split_size else (size for size in rounds for _ in range(workers))
    task_size = next(sizes)
    fixed = engine.split_size or (
        _STATEFUL_SPLIT if isinstance(step.mapper, Mapper) and not is_stock(step.mapper) else 0
    )
    is_remote = any(input.split.file and input.split.file.store for input in inputs)
    splits_each = min(engine.splits_in_a_task, _REMOTE_SPLITS_IN_A_TASK) if is_remote else engine.splits_in_a_task
    cutting = Cutting(
        size=fixed or max(task_size // splits_each, _MIB // 16),
        deal_from=max(total // (2 * workers), fixed, task_size // 2) // _COMPRESSION_RATIO,
        smallest=smallest,
        fixed=fixed,
        workers=workers,
    )
    if isinstance(step.mapper, BulkMapper):
        for number, input in enumerate(runner.cut(inputs, cutting)):
            yield [input._replace(split=input.split._replace(number=number))]
        return
    task: list[Input] = []
    room = task_size
    for input in runner.cut(inputs, cutting):
        task.append(input)
        work = _work(input, unknown) - (_COST_OF_A_FILE if input.split.file and input.split.start else 0)
        room -= work
        is_stream_split = input.split.is_copy and input.split.size >= cutting.stream_size(0)
        if room <= 0 or is_stream_split or len(task) == _MOST_SPLITS_IN_A_TASK:
            yield task
            task_size = next(sizes)
            task, room = [], task_size + (room if -task_size < room < 0 else 0)
    if task:
        yield task
