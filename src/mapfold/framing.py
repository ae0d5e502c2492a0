"""The framing in which Hadoop keeps Snappy and LZ4 data. It is not the frame format of either.

A block is the size of its data, and then raw chunks, each after its own size, until that much has been given.
"""

from typing import Any

_LARGEST_CHUNK = 64 << 20  # Hadoop's are about 256 KiB
_BEST_RATIO = 256  # neither codec can do better, so a size that claims to is never allocated
_BLOCK_SIZE = 1 << 17


class FramedCompressor:
    """Has the methods of zlib's compressors."""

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


class FramedDecompressor:
    """Reads one block, with the attributes and the method of a BZ2Decompressor."""

    def __init__(self, suffix: str) -> None:
        self.suffix = suffix
        self.unused_data = bytearray()
        self.left: int | None = None
        self.ready = bytearray()
        self.needs_input, self.eof = True, False

    def decompress(self, data: bytes, max_length: int) -> bytearray:
        self.unused_data += data
        if self.left is None and len(self.unused_data) >= 4:
            self.left = int.from_bytes(self.unused_data[:4])
            del self.unused_data[:4]
        if self.left and not self.ready and len(self.unused_data) >= 4:
            size = int.from_bytes(self.unused_data[:4])
            if not 0 < size <= _LARGEST_CHUNK:
                raise ValueError(f"a chunk of {size:,} bytes is not in Hadoop's framing")
            if len(self.unused_data) >= 4 + size:
                room = min(self.left, _BEST_RATIO * size, _LARGEST_CHUNK)
                self.ready = self._unpack(bytes(self.unused_data[4 : 4 + size]), room)
                self.left -= len(self.ready)
                del self.unused_data[: 4 + size]
        plain = self.ready[:max_length]
        del self.ready[:max_length]
        self.eof = self.left == 0 and not self.ready
        self.needs_input = not plain
        return plain

    def _unpack(self, chunk: bytes, room: int) -> bytearray:
        import cramjam

        plain = bytearray(room)
        if self.suffix == ".snappy":
            size = cramjam.snappy.decompress_raw_into(chunk, plain)
        else:
            size = cramjam.lz4.decompress_block_into(chunk, plain, output_len=room)
        if not size:
            raise ValueError("a chunk is empty")
        del plain[size:]
        return plain
