"""Cut whole files into splits. A cluster does that in tasks; one machine does it as its map tasks are drawn."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple

from ..components import Cutter, InputFormat, Split, is_built_in
from ..shuffle.pieces import Piece, format_of
from ..storage.files import File
from ..storage.scratch import unique_path, writing_temporary
from .attempt import Attempt, Outcome, Reads, Writes
from .failures import blaming
from .temporary_splits import copy_at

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
        return Cutter(self.size, self.stream_size, self.deal_from, partial(spooled, folder))


def cut_split(split: Split, job_format: InputFormat, cutter: Cutter) -> Iterator[Split]:
    format = format_of(split, job_format)
    if split.file and split.file.size > cutter.size and not split.is_stored:
        split = split._replace(file=split.file.fingerprinted())
    splits = format.cut(split, cutter)
    if is_built_in(format):
        return splits
    with blaming("the input format", format, f" on {split.path}"):
        return iter(list(splits))


class CutTask(NamedTuple):
    splits: list[Split]
    cutting: Cutting
    reads: Reads = Reads()
    writes: Writes = Writes.COPIES

    @property
    def size(self) -> int:
        return sum(split.size for split in self.splits)

    def run(self, attempt: Attempt) -> list[list[Split]]:
        cutter = self.cutting.cutter(attempt.context.folder)
        cuts = [list(cut_split(split, attempt.plan.input, cutter)) for split in self.splits]
        copies = (split.file for splits in cuts for split in splits if split.file and split.is_copy)
        attempt.pieces += (Piece(0, file.location, file.size, 0) for file in copies)
        return cuts


def cuts_of(outcome: Outcome) -> Iterator[list[Split]]:
    """What a CutTask made of each of its splits, with its copies where the engine keeps them."""
    copies = (File(piece.path, piece.size, (0, 0)) for piece in outcome.pieces)
    return ([each._replace(file=next(copies)) if each.is_copy else each for each in cut] for cut in outcome.result)


def spooled(folder: str, fill: Callable[[IO[bytes]], object]) -> File:
    path = unique_path(folder)
    with writing_temporary(path):
        with open(path, "xb") as file:
            fill(file)
        return copy_at(path)
