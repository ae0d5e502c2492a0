"""Temporary files as a series of blocks, each after a header that gives its size and whether it is compressed."""

import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..errors import OutputError
from ..storage.compression import zstd
from ..storage.scratch import unique_path, writing_temporary

_HEADER = struct.Struct("<Q?")
_BLOCKS_BETWEEN_TRIALS = 64


def frame(block: bytes, compressed: bool = False) -> bytes:
    """A block as it lies in a file."""
    return _HEADER.pack(len(block), compressed) + block


def unframe(data: bytes) -> bytes:
    """The block of one frame that is not compressed."""
    return data[_HEADER.size :]


class TemporaryFile:
    """A new file in a job's scratch folder."""

    def __init__(self, folder: str) -> None:
        self.path = unique_path(folder)
        self.size = 0
        with writing_temporary(self.path):
            self._file = open(self.path, "xb")  # noqa: SIM115 (closed by `close`)

    def write(self, data: bytes) -> None:
        with writing_temporary(self.path):
            self.size += self._file.write(data)

    def close(self) -> None:
        with writing_temporary(self.path):
            self._file.close()


class BlockFile(TemporaryFile):
    """With `compress`, blocks are compressed for as long as that at least halves them."""

    def __init__(self, folder: str, compress: bool = False) -> None:
        super().__init__(folder)
        self._compressor = zstd().ZstdCompressor(level=-1) if compress else None
        self._pause = 0

    def write_block(self, block: bytes) -> None:
        compressed = False
        self._pause -= 1
        if self._compressor and self._pause < 0:
            packed = self._compressor.compress(block, self._compressor.FLUSH_FRAME)
            if compressed := 2 * len(packed) <= len(block):
                block = packed
            else:
                self._pause = _BLOCKS_BETWEEN_TRIALS
        self.write(frame(block, compressed))


class Extent(NamedTuple):
    """Some whole blocks of a file."""

    path: str
    start: int
    end: int
    widest: int = 0  # the size of its largest block, where that is known

    def blocks(self, advance: Callable[[int], None] | None = None) -> Iterator[bytes]:
        for at, size, compressed in self._headers():
            block = self._read(at + _HEADER.size, size)
            if advance:
                advance(_HEADER.size + size)
            yield zstd().decompress(block) if compressed else block

    def measured(self) -> "Extent":
        """With its `widest`, for an extent whose blocks are not compressed."""
        return self._replace(widest=max((size for _, size, _ in self._headers()), default=0))

    def cut(self, size: int) -> Iterator["Extent"]:
        start = self.start
        if self.end - start > size:
            for at, _, _ in self._headers():
                if at - start >= size:
                    yield Extent(self.path, start, at)
                    start = at
        yield Extent(self.path, start, self.end)

    def _headers(self) -> Iterator[tuple[int, int, bool]]:
        at = self.start
        while at < self.end:
            size, compressed = _HEADER.unpack(self._read(at, _HEADER.size))
            yield at, size, compressed
            at += _HEADER.size + size

    def _read(self, at: int, size: int) -> bytes:
        """The file is open only during the read, so a merge of any width needs just one descriptor."""
        try:
            with open(self.path, "rb") as file:
                file.seek(at)
                data = file.read(size)
        except OSError as error:
            raise OutputError(f"cannot read the temporary file {self.path}: {error.strerror}") from None
        if len(data) < size:
            raise OutputError(f"the temporary file {self.path} was cut short by something else")
        return data
