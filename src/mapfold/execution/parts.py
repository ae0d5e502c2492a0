"""Divide a job's result into part files."""

from collections.abc import Sequence
from typing import NamedTuple

from ..plan import Step
from ..shuffle.pieces import Partition, Piece
from ..tasks.write_task import WriteTask

_MAP_ONLY_PART_SIZE = 128 << 20


class Part(NamedTuple):
    """`rows` rows of some pieces, after the first `skip`."""

    name: str
    pieces: list[Piece]
    skip: int
    rows: int

    def write_tasks(self, piece_by_piece: bool) -> list[WriteTask]:
        if not piece_by_piece:
            return [WriteTask(self.pieces, self.skip, self.rows)]
        tasks, skip, rows = [], self.skip, self.rows
        for piece in self.pieces:
            tasks.append(WriteTask([piece], skip, min(rows, piece.rows - skip)))
            skip, rows = 0, rows - tasks[-1].rows
        return tasks


def whole(pieces: Sequence[Piece], name: str = "") -> Part:
    return Part(name, list(pieces), 0, sum(piece.rows for piece in pieces))


def parts_of(step: Step, pieces: Sequence[Piece]) -> list[Part]:
    kind = "m" if step.reducer is None and not step.ranked else "r"

    def name(partition: Partition) -> str:
        return f"{partition}/part-{kind}-00000" if isinstance(partition, str) else f"part-{kind}-{partition:05}"

    if step.ranked:
        # Equal shares of the rows, in order, so that the parts are the same however the work was divided.
        total = whole(pieces).rows
        ends = [-(-total * index // step.partitions) for index in range(step.partitions + 1)]
        return [_slice(name(index), pieces, ends[index], ends[index + 1]) for index in range(step.partitions)]
    groups: dict[Partition, list[Piece]] = {}
    size = 0
    for piece in pieces:
        if step.shuffles:
            groups.setdefault(piece.partition, []).append(piece)
        else:
            if not groups or size >= _MAP_ONLY_PART_SIZE:
                groups[len(groups)], size = [], 0
            groups[len(groups) - 1].append(piece)
            size += piece.size
    return [whole(group, name(partition)) for partition, group in (groups or {0: []}).items()]


def _slice(name: str, pieces: Sequence[Piece], start: int, stop: int) -> Part:
    chosen: list[Piece] = []
    skip = at = 0
    for piece in pieces:
        if max(at, start) < min(at + piece.rows, stop):
            skip = skip if chosen else start - at
            chosen.append(piece)
        at += piece.rows
    return Part(name, chosen, skip, stop - start)
