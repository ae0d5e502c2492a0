"""Divide a job's result into part files."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ..components import OutputFormat
from ..errors import OutputError
from ..formats.output.base import TableOutput
from ..planning.plan import PhysicalStep, Shuffle
from ..planning.steps import BulkMapper
from ..shuffle.blocks import Extent
from ..shuffle.pieces import Partition, Piece
from ..storage.files import NOT_INPUT, is_marker
from ..tasks.attempt import Reads
from ..tasks.failures import blaming
from ..tasks.write_task import WriteTask

_MAP_ONLY_PART_SIZE = 128 << 20


class Part(NamedTuple):
    """`rows` rows of some pieces, after the first `skip`."""

    name: str
    pieces: list[Piece]
    skip: int
    rows: int

    def write_tasks(self, piece_by_piece: bool) -> list[WriteTask]:
        parts = [self]
        if piece_by_piece:
            starts = accumulate((piece.rows for piece in self.pieces), initial=-self.skip)
            parts = [
                _slice([piece], max(-at, 0), min(self.rows - at, piece.rows))
                for at, piece in zip(starts, self.pieces, strict=False)
            ]
        return [part._write_task() for part in parts]

    def _write_task(self) -> WriteTask:
        extents = [Extent(piece.path, 0, piece.size) for piece in self.pieces]
        is_whole = self.rows == sum(piece.rows for piece in self.pieces)
        return WriteTask(Reads(extents, range(self.skip, self.skip + self.rows)), is_whole)


def whole(pieces: Sequence[Piece]) -> Part:
    return Part("", list(pieces), 0, sum(piece.rows for piece in pieces))


def parts_of(planned: PhysicalStep, pieces: Sequence[Piece], output: OutputFormat) -> list[Part]:
    step = planned.step
    kind = "m" if step.reducer is None and not step.ranked else "r"
    parts = []
    for partition, part in _divide(planned, pieces).items():
        folder, number = (f"{partition}/", 0) if isinstance(partition, str) else ("", partition)
        with blaming("the output format", output, " in part_name"):
            name = output.part_name(kind, number, part.rows)
        if name:
            parts.append(part._replace(name=folder + _checked(name)))
    _check_distinct([part.name for part in parts])
    if isinstance(output, TableOutput) and not output.writes_empty_parts:
        return [part for part in parts if part.rows] or parts[:1]
    return parts


def _checked(name: object) -> str:
    """A part must lie inside the output, and be neither hidden from its readers nor replaced by a marker."""
    markers = {marker.casefold() for marker in NOT_INPUT}
    if (
        not isinstance(name, str)
        or any(
            not step or step.startswith(".") or "\0" in step or step.casefold() in markers for step in name.split("/")
        )
        or is_marker(name.rpartition("/")[2])
    ):
        raise OutputError(f"part_name gave {name!r}, which cannot name a file of data inside the output")
    return name


def _check_distinct(names: Sequence[str]) -> None:
    taken = {name[:at] for name in names for at, character in enumerate(name) if character == "/"}
    for name in names:
        if name in taken:
            raise OutputError(f"two parts of the output would be at {name}; part_name must use the part's number")
        taken.add(name)


def _divide(planned: PhysicalStep, pieces: Sequence[Piece]) -> dict[Partition, Part]:
    step = planned.step
    if step.ranked:
        # Equal shares of the rows, in order, so that the parts are the same however the work was divided.
        total = whole(pieces).rows
        ends = [-(-total * index // step.partitions) for index in range(step.partitions + 1)]
        return {index: _slice(pieces, ends[index], ends[index + 1]) for index in range(step.partitions)}
    groups: dict[Partition, list[Piece]] = {}
    size = 0
    for piece in pieces:
        if planned.shuffle is not Shuffle.NONE:
            groups.setdefault(piece.partition, []).append(piece)
        else:
            if not groups or size >= _MAP_ONLY_PART_SIZE or isinstance(step.mapper, BulkMapper):
                groups[len(groups)], size = [], 0
            groups[len(groups) - 1].append(piece)
            size += piece.size
    return {partition: whole(group) for partition, group in (groups or {0: []}).items()}


def _slice(pieces: Sequence[Piece], start: int, stop: int) -> Part:
    chosen: list[Piece] = []
    skip = at = 0
    for piece in pieces:
        if max(at, start) < min(at + piece.rows, stop):
            skip = skip if chosen else start - at
            chosen.append(piece)
        at += piece.rows
    return Part("", chosen, skip, stop - start)
