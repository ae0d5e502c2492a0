"""Pieces: what a task has written of a partition's output. Stored pairs keep their types, and are read as input."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from ..components import Cutter, InputFormat, Shape, Split, built_in
from ..kernels import Batch, PairSplitter, PairWriter, read_pairs
from ..storage.files import File
from .blocks import BlockFile, Extent

Partition = int | str


class Piece(NamedTuple):
    partition: Partition
    path: str
    size: int
    rows: int


def store_pairs(pairs: Iterable[tuple[Any, Any]], folder: str) -> Piece:
    file = BlockFile(folder)
    writer = PairWriter(file.write_block)
    writer.drain(pairs)
    rows = writer.close()
    file.close()
    return Piece(0, file.path, file.size, rows)


def blocks_of(pieces: Iterable[Piece]) -> Iterator[bytes]:
    return chain.from_iterable(Extent(piece.path, 0, piece.size).blocks() for piece in pieces)


def pairs_of(pieces: Iterable[Piece]) -> Iterator[tuple[Any, Any]]:
    return chain.from_iterable(map(read_pairs, blocks_of(pieces)))


class PieceStore:
    """Where a result's pieces lie. On this one they are files, which go with the job's scratch folder."""

    def pairs(self, pieces: Sequence[Piece]) -> Iterator[tuple[Any, Any]]:
        return pairs_of(pieces)

    def as_files(self, pieces: Sequence[Piece], folder: str) -> list[Piece]:
        """The same pairs on this machine, copied into `folder` if they are not here yet."""
        return list(pieces)

    def close(self) -> None:
        pass


@built_in
class StoredPairs(InputFormat):
    """Reads Items, a Result or the step before."""

    shape = Shape.PAIR

    def read(self, split: Split) -> Iterator[tuple[Any, Any]]:
        return chain.from_iterable(map(read_pairs, extent_of(split).blocks(self.advance)))

    def batches(self, split: Split) -> Iterator[Batch]:
        for block in extent_of(split).blocks(self.advance):
            yield Batch(block, PairSplitter(), partial(_pairs_between, block))

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        return (split._replace(start=part.start, end=part.end) for part in extent_of(split).cut(cutter.size))

    def locate(self, split: Split, key: Any, index: int) -> str:
        import reprlib

        return f"the key {reprlib.repr(key)} of {split.path}"


def _pairs_between(block: bytes, start: int, end: int, *rows: int) -> Iterator[tuple[Any, Any]]:
    return read_pairs(block[start:end])


def format_of(split: Split, job_format: InputFormat) -> InputFormat:
    return StoredPairs() if split.is_stored else job_format.for_file(split)


def extent_of(split: Split) -> Extent:
    """For a split whose file is a temporary one."""
    assert split.file and (split.is_stored or split.is_copy)
    start, end = (split.start, split.start + split.size) if split.is_stored else (0, split.file.size)
    return Extent(split.file.location, start, end)


def splits_of(pieces: Iterable[Piece], label: str) -> list[Split]:
    files = (File(piece.path, piece.size, (0, 0)) for piece in pieces if piece.rows)
    return [Split(label, 0, file.size, file=file, is_stored=True) for file in files]
