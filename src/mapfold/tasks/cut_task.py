"""Cut whole files into splits. A cluster does that in tasks; one machine does it as its map tasks are drawn."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple

from ..components import Cutter, InputFormat, Split
from ..files import File, identity
from ..plan import is_stock
from ..scratch import unique_path, writing_temporary
from .attempt import Attempt
from .failures import blaming
from .map_task import Input

_LARGEST_STREAM_SPLIT = 32 << 20


class Cutting(NamedTuple):
    """The sizes that a step wants its splits to have."""

    size: int
    deal_from: int
    smallest: int
    fixed: int  # the size of a stream's splits too, unless it is 0
    workers: int

    def stream_size(self, dealt: int) -> int:
        """A stream's length is unknown, so its splits start small and grow."""
        return self.fixed or min(max(dealt // self.workers, self.smallest), _LARGEST_STREAM_SPLIT)

    def cutter(self, folder: str) -> Cutter:
        return Cutter(self.size, self.stream_size, self.deal_from, partial(_spool, folder))


def cut_input(input: Input, job_format: InputFormat, cutter: Cutter) -> Iterator[Split]:
    format = input.format(job_format)
    split = input.split
    if split.file and split.file.size > cutter.size:
        split = split._replace(file=split.file.fingerprinted())
    splits = format.cut(split, cutter)
    if is_stock(format):
        return splits
    with blaming("the input format", format, f" on {input.split.path}"):
        return iter(list(splits))


class CutTask(NamedTuple):
    inputs: list[Input]
    cutting: Cutting

    @property
    def size(self) -> int:
        return sum(input.split.size for input in self.inputs)

    def run(self, attempt: Attempt) -> None:
        cutter = self.cutting.cutter(attempt.context.folder)
        attempt.outcome.splits += [list(cut_input(input, attempt.plan.input, cutter)) for input in self.inputs]


def copy_at(path: str) -> File:
    status = os.stat(path)
    return File(path, status.st_size, identity(status))


def _spool(folder: str, fill: Callable[[IO[bytes]], object]) -> File:
    path = unique_path(folder)
    with writing_temporary(path):
        with open(path, "xb") as file:
            fill(file)
        return copy_at(path)
