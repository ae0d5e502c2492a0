"""Pieces: what a task has written of a partition's output. Stored pairs keep their types, and are read as input."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from ..components import Cutter, InputFormat, Split
from ..kernels import PairWriter, read_pairs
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


class Shelf:
    """Where a result's pieces lie. On this one they are files, which go with the job's scratch folder."""

    def pairs(self, pieces: Sequence[Piece]) -> Iterator[tuple[Any, Any]]:
        return pairs_of(pieces)

    def as_files(self, pieces: Sequence[Piece], folder: str) -> list[Piece]:
        """The same pairs on this machine, copied into `folder` if they are not here yet."""
        return list(pieces)

    def close(self) -> None:
        pass


class StoredPairs(InputFormat):
    """Reads Items, a Result or the step before. A split's `data` is the path of a piece."""

    def read(self, split: Split) -> Iterator[tuple[Any, Any]]:
        return chain.from_iterable(map(read_pairs, self._extent(split).blocks(self.advance)))

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        return (split._replace(start=part.start, end=part.end) for part in self._extent(split).cut(cutter.size))

    def locate(self, split: Split, key: Any, index: int) -> str:
        import reprlib

        return f"the key {reprlib.repr(key)} of {split.path}"

    def _extent(self, split: Split) -> Extent:
        return Extent(split.data, split.start, split.start + split.size)


def splits_of(pieces: Iterable[Piece], label: str) -> list[Split]:
    return [Split(label, 0, piece.size, piece.path) for piece in pieces if piece.rows]
