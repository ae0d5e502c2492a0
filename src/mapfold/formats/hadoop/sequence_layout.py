"""The bytes of a SequenceFile, version 6: a header, then records or blocks of records, with sync marks between.

Keys and values are bytes here. Whatever is wrong with a file raises a ValueError. No size in it is believed before
its bytes have been read, so what is allocated is bounded by the file and by the limit on a record.
"""

import hashlib
import io
import os
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple

from ... import limits
from ...storage.compression import HADOOP_CODECS, compressor, decompressed_pieces
from .writables import PACKAGE, read_vint, vint, vint_size

MAGIC = b"SEQ\x06"
_CODECS = f"{PACKAGE}compress."
_ESCAPE = b"\xff" * 4  # a sync mark is this and the file's marker
_MARKER_SIZE = 16
_SYNC_INTERVAL = 102_400
_BLOCK_SIZE = 1_000_000
_READ_SIZE = 1 << 18
_LONGEST_NAME = 1 << 16
# The format has no trailer, so mapfold notes a file's size in its metadata, to know when records are missing.
_SIZE_KEY = b"mapfold.size"
_SIZE_DIGITS = 20
_SIZES = struct.Struct(">ii")

RawPair = tuple[bytes, bytes]


class Header(NamedTuple):
    key_class: str
    value_class: str
    codec: str  # its suffix, or empty
    has_blocks: bool


class Reader:
    """Reads the header at once. `size` is the file's, if it is known."""

    def __init__(self, file: IO[bytes], size: int | None, advance: Callable[[int], None]) -> None:
        self.file, self.size, self.advance = file, size, advance
        self.data = b""
        self.at = 0  # in `data`
        self.offset = 0  # of `data` in the file
        if not self._has(4) or not self.data.startswith(MAGIC[:3]):
            raise ValueError("it is not a SequenceFile, which starts with SEQ")
        if (version := self._take(4)[3]) != MAGIC[3]:
            raise ValueError(f"it is a SequenceFile of version {version}, and mapfold reads only version 6")
        key_class, value_class = self._name(), self._name()
        if (flags := self._take(2)) not in (b"\0\0", b"\1\0", b"\1\1"):
            raise ValueError("its header is damaged")
        codec = self._name() if flags[0] else ""
        if flags[0] and not (codec.startswith(_CODECS) and codec.removeprefix(_CODECS) in HADOOP_CODECS):
            raise ValueError(f"its codec {codec} is not one of {', '.join(HADOOP_CODECS)}")
        self.written_size = 0
        for _ in range(int.from_bytes(self._take(4))):
            key, value = self._take(self._vint()), self._take(self._vint())
            self.written_size = int(value) if key == _SIZE_KEY else self.written_size
        self._check_size(size)
        self.sync = _ESCAPE + self._take(_MARKER_SIZE)
        self.header = Header(key_class, value_class, HADOOP_CODECS.get(codec.removeprefix(_CODECS), ""), bool(flags[1]))

    @property
    def position(self) -> int:
        return self.offset + self.at

    def _check_size(self, size: int | None) -> None:
        if size is not None and size < self.written_size:
            raise ValueError(f"it is cut short: it has {size:,} of its {self.written_size:,} bytes")

    def _has(self, count: int) -> bool:
        """Whether that many more bytes are there. If so, they are now in `data`."""
        missing = self.at + count - len(self.data)
        if missing > 0:
            parts = [self.data[self.at :]]
            while missing > 0 and (more := self.file.read(_READ_SIZE)):
                self.advance(len(more))
                parts.append(more)
                missing -= len(more)
            self.offset, self.at, self.data = self.position, 0, b"".join(parts)
        return missing <= 0

    def _take(self, count: int) -> bytes:
        if count < 0 or self.at + count > len(self.data):
            if not 0 <= count <= limits.RECORD_BYTES:
                raise ValueError(f"it gives a size of {count:,} bytes; the limit is {limits.RECORD_BYTES >> 20:,} MiB")
            if (self.size is not None and self.position + count > self.size) or not self._has(count):
                raise ValueError("it is cut short")
        self.at += count
        return self.data[self.at - count : self.at]

    def _vint(self) -> int:
        first = self._take(1)
        return read_vint(first + self._take(vint_size(first[0]) - 1))[0]

    def _name(self) -> str:
        if (size := self._vint()) > _LONGEST_NAME:
            raise ValueError("its header is damaged")
        return self._take(size).decode("utf-8", "replace")

    def pairs(self, start: int, end: int | None) -> Iterator[RawPair]:
        """Those from the first sync mark at or after `start` to the first at or after `end`. 0 is the very start."""
        if start and not self._find_sync(max(start, self.position), end):
            return
        has_blocks, codec = self.header.has_blocks, self.header.codec
        while self.at < len(self.data) or self._has(1):
            size, key_size = _SIZES.unpack(self._take(8))
            if size == -1:
                if key_size.to_bytes(4, signed=True) + self._take(_MARKER_SIZE - 4) != self.sync[4:]:
                    raise ValueError("a sync mark is wrong")
                if end is not None and self.position - len(self.sync) >= end:
                    return
                if has_blocks:
                    yield from self._block()
            elif has_blocks or not 0 <= key_size <= size:
                raise ValueError("a sync mark is missing" if has_blocks else "a record's sizes are impossible")
            else:
                record = self._take(size)
                yield record[:key_size], _unpack(record[key_size:], codec) if codec else record[key_size:]
        self._check_size(self.position)

    def _find_sync(self, start: int, end: int | None) -> bool:
        self.file.seek(start)
        self.offset, self.at, self.data = start, 0, b""
        while (end is None or self.position < end) and self._has(len(self.sync)):
            if (found := self.data.find(self.sync, self.at)) >= 0:
                self.at = found
                return end is None or self.position < end
            self.at = len(self.data) - len(self.sync) + 1
        return False

    def _block(self) -> Iterator[RawPair]:
        count = self._vint()
        buffers: list[bytes] = []
        for _ in range(4):
            buffers.append(_unpack(self._take(self._vint()), self.header.codec, sum(map(len, buffers))))
        key_sizes, keys, value_sizes, values = buffers
        return zip(_cut(keys, key_sizes, count), _cut(values, value_sizes, count), strict=True)


def _unpack(data: bytes, codec: str, size: int = 0) -> bytes:
    """`size` is how much of the limit has been used."""
    parts: list[bytes] = []
    try:
        for part in decompressed_pieces(io.BytesIO(data), codec):
            parts.append(part)
            if (size := size + len(part)) > limits.RECORD_BYTES:
                raise ValueError(f"a record or block unpacks to over the limit of {limits.RECORD_BYTES >> 20:,} MiB")
    except OSError:
        raise ValueError(f"its {codec[1:]} data is damaged") from None
    return b"".join(parts)


def _cut(data: bytes, sizes: bytes, count: int) -> Iterator[bytes]:
    start = at = 0
    for _ in range(count):
        size, at = (sizes[at], at + 1) if at < len(sizes) and sizes[at] < 128 else read_vint(sizes, at)
        if not 0 <= size <= len(data) - start:
            break
        yield data[start : start + size]
        start += size
    else:
        if count >= 0 and start == len(data) and at == len(sizes):
            return
    raise ValueError("a block's sizes do not add up")


def write_file(file: IO[bytes], header: Header, pairs: Iterable[RawPair]) -> None:
    """The marker must not occur in the data. Hadoop's is random; this is a hash of all else, so a job is repeatable."""
    digest = hashlib.sha256()
    is_seekable = file.seekable()
    start = file.tell() if is_seekable else 0
    marker = os.urandom(_MARKER_SIZE)
    places = []
    for data, then_marker in _stretches(header, pairs):
        digest.update(data)
        file.write(data)
        if then_marker:
            places += [file.tell()] if is_seekable else []
            file.write(marker)
    if is_seekable:
        end = file.tell()
        file.seek(places[0] - _SIZE_DIGITS)  # the header ends in the size and the marker
        file.write(b"%0*d" % (_SIZE_DIGITS, end - start))
        for place in places:
            file.seek(place)
            file.write(digest.digest()[:_MARKER_SIZE])
        file.seek(end)


def _stretches(header: Header, pairs: Iterable[RawPair]) -> Iterator[tuple[bytes | bytearray, bool]]:
    """What lies between the markers, each with whether one follows it."""
    codec = next((_CODECS + name for name, suffix in HADOOP_CODECS.items() if suffix == header.codec), "")
    names = [vint(len(name)) + name.encode() if name else b"" for name in (header.key_class, header.value_class, codec)]
    metadata = [(1).to_bytes(4), vint(len(_SIZE_KEY)), _SIZE_KEY, vint(_SIZE_DIGITS), b"0" * _SIZE_DIGITS]
    yield b"".join([MAGIC, *names[:2], bytes([bool(codec), header.has_blocks]), names[2], *metadata]), True
    if header.has_blocks:
        for block in _blocks(pairs, header.codec):
            yield _ESCAPE, True
            yield block, False
        return
    records = bytearray()
    for key, value in pairs:
        if len(records) >= _SYNC_INTERVAL:
            yield records + _ESCAPE, True
            records = bytearray()
        value = _pack(value, header.codec) if codec else value
        records += _SIZES.pack(len(key) + len(value), len(key)) + key + value
    yield records, False


def _blocks(pairs: Iterable[RawPair], codec: str) -> Iterator[bytes]:
    pairs = iter(pairs)
    while True:
        key_sizes, keys, value_sizes, values = buffers = [bytearray() for _ in range(4)]
        count = 0
        for key, value in pairs:
            count += 1
            key_sizes += vint(len(key))
            keys += key
            value_sizes += vint(len(value))
            values += value
            if len(keys) + len(values) >= _BLOCK_SIZE or count >= _BLOCK_SIZE:
                break
        if not count:
            return
        packed = [_pack(buffer, codec) for buffer in buffers]
        yield vint(count) + b"".join(vint(len(data)) + data for data in packed)


def _pack(data: bytes | bytearray, codec: str) -> bytes:
    packer = compressor(codec)
    packed: bytes = packer.compress(data) + packer.flush()
    return packed
