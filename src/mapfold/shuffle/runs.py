"""Sorted runs: write them, divide their keys into ranges, and merge a range.

Reduce tasks each take a range of keys from every run. Their outputs are then in order, and need only be joined.
"""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

from ..kernels import Merge, first_group
from .blocks import BlockFile, Extent

FAN_IN = 256
_LEAST_MERGE_MEMORY = 1 << 20
# A mark is the start of a group's bytes. No range ends inside a group, since all its keys are on one side of any mark.
_MARK_BYTES = 512


class KeyLayout(NamedTuple):
    """What comes before the key itself in a step's shuffle."""

    partitioned: bool = False
    grouped: bool = False


class Run(NamedTuple):
    path: str
    marks: list[bytes]  # for some blocks, the group that they start with
    offsets: list[int]  # where those blocks start, and then the size of the file
    widest: int

    def between(self, start: bytes, stop: bytes | None) -> Extent:
        """The blocks that may hold keys from `start` up to `stop`."""
        first = max(bisect_left(self.marks, start) - 1, 0)
        last = len(self.marks) if stop is None else bisect_left(self.marks, stop)
        return Extent(self.path, self.offsets[first], self.offsets[last], self.widest)


def block_size(budget: int) -> int:
    """A merge holds one block of each run."""
    return min(max(budget // FAN_IN, 16), 1 << 17)


def write_run(blocks: Iterable[bytes], folder: str, layout: KeyLayout, marks_wanted: int, compress: bool) -> Run:
    marks, offsets, widest = [], [], 0
    with closing(BlockFile(folder, compress)) as file:
        for block in blocks:
            marks.append(first_group(block, *layout)[:_MARK_BYTES])
            offsets.append(file.size)
            file.write_block(block)
            widest = max(widest, len(block))
    stride = max(len(marks) // marks_wanted, 1)
    return Run(file.path, marks[::stride], [*offsets[::stride], file.size], widest)


def segments_of(runs: Iterable[Run]) -> list[tuple[bytes, int]]:
    """Every mark in order, with the bytes from it to the next of its run."""
    return sorted(
        (mark, end - start) for run in runs for mark, (start, end) in zip(run.marks, pairwise(run.offsets), strict=True)
    )


def range_starts(runs: Sequence[Run], count: int) -> list[bytes]:
    """Where each of at most `count` ranges starts, so that they hold about as many bytes each."""
    segments = segments_of(runs)
    total = sum(size for _, size in segments)
    starts, before = [b""], 0
    for mark, size in segments:
        if before * count >= total * len(starts) and mark > max(starts[-1], segments[0][0]):
            starts.append(mark)
        before += size
    return starts


def merge_range(
    extents: Sequence[Extent],
    layout: KeyLayout,
    folder: str,
    budget: int,
    stop: bytes | None = None,
    start: bytes = b"",
    advance: Callable[[int], None] | None = None,
) -> Merge:
    """Merge the runs' keys from `start` up to `stop`, in several passes if they are too many for one."""

    def merged(some: Sequence[Extent]) -> Merge:
        merge = Merge([extent.blocks(advance) for extent in some], start, *layout)
        merge.stop = stop
        return merge

    extents = list(extents)
    own: set[str] = set()
    place = 0
    # Very large values make large blocks, and then fewer runs fit in memory at once.
    widest = max([1, *(extent.widest for extent in extents)])
    fan_in = min(max(max(budget // 2, _LEAST_MERGE_MEMORY) // widest, 2), FAN_IN)
    while len(extents) > fan_in:
        # Only neighbours are merged, which keeps values in input order, and no more of them than need be.
        width = min(fan_in, len(extents) - fan_in + 1)
        place = place if place + width <= len(extents) else 0
        some = extents[place : place + width]
        run = write_run(merged(some).as_run(block_size(budget)), folder, layout, 1, compress=True)
        extents[place : place + width] = [Extent(run.path, 0, run.offsets[-1])]
        for path in own.intersection(extent.path for extent in some):
            os.unlink(path)
        own.add(run.path)
        place += 1
    return merged(extents)
