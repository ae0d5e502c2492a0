"""Divide a job's result into part files."""

from collections.abc import Sequence
from typing import NamedTuple

from ..components import OutputFormat
from ..errors import OutputError
from ..files import NOT_INPUT, is_marker
from ..formats.output import TableOutput
from ..plan import BulkMapper, Step
from ..shuffle.pieces import Partition, Piece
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
        if not piece_by_piece:
            return [WriteTask(self.pieces, self.skip, self.rows)]
        tasks, skip, rows = [], self.skip, self.rows
        for piece in self.pieces:
            tasks.append(WriteTask([piece], skip, min(rows, piece.rows - skip)))
            skip, rows = 0, rows - tasks[-1].rows
        return tasks


def whole(pieces: Sequence[Piece]) -> Part:
    return Part("", list(pieces), 0, sum(piece.rows for piece in pieces))


def parts_of(step: Step, pieces: Sequence[Piece], output: OutputFormat) -> list[Part]:
    kind = "m" if step.reducer is None and not step.ranked else "r"
    parts = []
    for partition, part in _divide(step, pieces).items():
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


def _divide(step: Step, pieces: Sequence[Piece]) -> dict[Partition, Part]:
    if step.ranked:
        # Equal shares of the rows, in order, so that the parts are the same however the work was divided.
        total = whole(pieces).rows
        ends = [-(-total * index // step.partitions) for index in range(step.partitions + 1)]
        return {index: _slice(pieces, ends[index], ends[index + 1]) for index in range(step.partitions)}
    groups: dict[Partition, list[Piece]] = {}
    size = 0
    for piece in pieces:
        if step.shuffles:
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
