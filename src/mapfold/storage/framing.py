"""The framings that cut Snappy or LZ4 data into raw chunks.

Each reader takes the file's first four bytes as `head`, and the file after them. In Hadoop's framing, a block is its
uncompressed size and then one or more chunks, each preceded by its compressed size.
"""

from collections.abc import Iterator
from typing import IO, Any

SNAPPY_STREAM = b"\xff\x06\0\0sNaPpY"
LEGACY_LZ4 = b"\x02\x21\x4c\x18"  # as `lz4 -l` writes
_LEGACY_LZ4_BLOCK = 8 << 20
_LARGEST_CHUNK = 64 << 20  # Hadoop's are about 256 KiB
_BEST_RATIO = 256  # neither codec compresses more, so a damaged size cannot make a reader allocate more
_BLOCK_SIZE = 1 << 17


class FramedCompressor:
    """Writes Hadoop's framing, which has no place for a checksum. Has the methods of zlib's compressors."""

    def __init__(self, suffix: str) -> None:
        self.suffix = suffix
        self.waiting = bytearray()
        self.is_empty = True

    def compress(self, data: bytes) -> bytes:
        self.waiting += data
        return self._blocks(len(self.waiting) - len(self.waiting) % _BLOCK_SIZE)

    def flush(self) -> bytes:
        return bytes(4) if self.is_empty and not self.waiting else self._blocks(len(self.waiting))

    def _blocks(self, end: int) -> bytes:
        import cramjam

        parts: list[Any] = []
        for at in range(0, end, _BLOCK_SIZE):
            plain = bytes(self.waiting[at : at + _BLOCK_SIZE])
            if self.suffix == ".snappy":
                chunk = cramjam.snappy.compress_raw(plain)
            else:
                chunk = cramjam.lz4.compress_block(plain, store_size=False)
            parts += len(plain).to_bytes(4), len(chunk).to_bytes(4), bytes(chunk)
            self.is_empty = False
        del self.waiting[:end]
        return b"".join(parts)


def hadoop_chunks(head: bytes, file: IO[bytes], suffix: str) -> Iterator[bytes]:
    while head:
        left = int.from_bytes(_whole(head, 4))
        while left:
            plain = _unpack(_take(file, int.from_bytes(_take(file, 4))), suffix, left)
            left -= len(plain)
            yield plain
        head = file.read(4)


def snappy_chunks(head: bytes, file: IO[bytes]) -> Iterator[bytes]:
    """Snappy's own framing. A chunk starts with its kind and size; the library checks its kind and its checksum."""
    import cramjam

    while head:
        chunk = _take(file, int.from_bytes(_whole(head, 4)[1:], "little"))
        yield bytes(cramjam.snappy.decompress(SNAPPY_STREAM + head + chunk))
        head = file.read(4)


def legacy_lz4_chunks(head: bytes, file: IO[bytes]) -> Iterator[bytes]:
    while head:
        if head != LEGACY_LZ4:
            yield _unpack(_take(file, int.from_bytes(_whole(head, 4), "little")), ".lz4", _LEGACY_LZ4_BLOCK)
        head = file.read(4)


def _take(file: IO[bytes], size: int) -> bytes:
    if size > _LARGEST_CHUNK:
        raise ValueError(f"no framing has a chunk of {size:,} bytes")
    return _whole(file.read(size), size)


def _whole(data: bytes, size: int) -> bytes:
    if len(data) < size:
        raise EOFError
    return data


def _unpack(chunk: bytes, suffix: str, most: int) -> bytes:
    import cramjam

    plain = bytearray(min(most, _BEST_RATIO * len(chunk), _LARGEST_CHUNK))
    if suffix == ".snappy":
        size = cramjam.snappy.decompress_raw_into(chunk, plain)
    else:
        size = cramjam.lz4.decompress_block_into(chunk, plain, output_len=len(plain))
    if not size:
        raise ValueError("a chunk is empty")
    return bytes(memoryview(plain)[:size])
