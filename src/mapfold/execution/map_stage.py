"""Divide a step's input into map tasks."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import IO

from ..components import Cutter, InputFormat, Mapper
from ..engines.base import Engine
from ..files import File, identity
from ..plan import BulkMapper, Step, is_stock
from ..scratch import unique_path, writing_temporary
from ..tasks.failures import blaming
from ..tasks.map_task import Input

_MIB = 1 << 20
# A Mapper may keep state, so its splits are the same on every machine, and as large as Hadoop's local ones.
_STATEFUL_SPLIT = 32 * _MIB
_LARGEST_STREAM_SPLIT = 32 * _MIB
_COST_OF_A_FILE = 4096  # opening one takes about as long as reading this many bytes
_COMPRESSION_RATIO = 4


def _work(input: Input, smallest_task: int) -> int:
    split = input.split
    if split.file is None:
        # Pairs in memory, or a split of the user's own: its size says little about how long it will take.
        return max(split.size, smallest_task)
    return split.size * (_COMPRESSION_RATIO if split.file.compression else 1) + _COST_OF_A_FILE


def map_inputs(
    inputs: Sequence[Input], step: Step, job_format: InputFormat, engine: Engine, folder: str
) -> Iterator[list[Input]]:
    """The inputs of each task, in input order."""
    if step.counting_mapper:
        # Each task has to sort and write its distinct keys, so the cheapest mappers are best served by few tasks.
        tasks_each, smallest, largest = 1, 4 * _MIB, 1024 * _MIB
    else:
        tasks_each, smallest, largest = 3, _MIB // 4 if step.is_stock else _MIB // 16, 256 * _MIB
    unknown = 1 if step.is_stock and is_stock(job_format) else smallest
    total = sum(_work(input, unknown) for input in inputs)
    rounds = max(tasks_each, -(-total // (largest * engine.workers)))
    task_size = engine.split_size or max(total // (rounds * engine.workers) + 1, smallest)
    fixed = engine.split_size or (
        _STATEFUL_SPLIT if isinstance(step.mapper, Mapper) and not is_stock(step.mapper) else 0
    )
    cutter = Cutter(
        size=fixed or max(task_size // 32, _MIB // 16),
        # A stream's length is unknown, so its pieces start small and grow.
        stream_size=lambda dealt: fixed or min(max(dealt // engine.workers, smallest), _LARGEST_STREAM_SPLIT),
        deal_from=max(total // (2 * engine.workers), fixed, task_size // 2) // _COMPRESSION_RATIO,
        spool=lambda fill: _spool(folder, fill),
    )
    if isinstance(step.mapper, BulkMapper):
        for number, input in enumerate(input for whole in inputs for input in _cut(whole, job_format, cutter)):
            yield [input._replace(split=input.split._replace(number=number))]
        return
    task: list[Input] = []
    room = task_size
    for whole in inputs:
        for input in _cut(whole, job_format, cutter):
            task.append(input)
            work = _work(input, unknown) - (_COST_OF_A_FILE if input.split.file and input.split.start else 0)
            room -= work
            if room <= 0 or (input.split.lines_before is not None and input.split.size >= cutter.stream_size(0)):
                yield task
                task, room = [], task_size + (room if -task_size < room < 0 else 0)
    if task:
        yield task


def _cut(input: Input, job_format: InputFormat, cutter: Cutter) -> Iterator[Input]:
    format = input.format(job_format)
    splits = format.cut(input.split, cutter)
    if not is_stock(format):
        with blaming("the input format", format, f" on {input.split.path}"):
            splits = iter(list(splits))
    return (Input(split, input.is_stored) for split in splits)


def _spool(folder: str, fill: Callable[[IO[bytes]], object]) -> File:
    path = unique_path(folder)
    with writing_temporary(path):
        with open(path, "xb") as file:
            fill(file)
        status = os.stat(path)
    return File(path, status.st_size, identity(status))
