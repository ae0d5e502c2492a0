"""Hadoop's common Writables, as bytes and as Python values. Bytes that do not fit their type raise a ValueError."""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

PACKAGE = "org.apache.hadoop.io."
_SMALL = [bytes([number]) for number in range(128)]


def vint(number: int) -> bytes:
    """One byte from -112 to 127. Otherwise a byte for the sign and the size, and then the magnitude."""
    if 0 <= number < 128:
        return _SMALL[number]
    if -112 <= number < 0:
        return bytes([256 + number])
    magnitude = number if number > 0 else ~number
    size = (magnitude.bit_length() + 7) // 8
    return bytes([(144 if number > 0 else 136) - size]) + magnitude.to_bytes(size)


def vint_size(first: int) -> int:
    return 1 if not 128 <= first < 144 else 1 + (144 if first >= 136 else 136) - first


def read_vint(data: bytes, at: int = 0) -> tuple[int, int]:
    """The number, and where it ends."""
    if at >= len(data) or (end := at + vint_size(first := data[at])) > len(data):
        raise ValueError("a number is cut short")
    if end == at + 1:
        return first - 256 * (first >= 128), end
    magnitude = int.from_bytes(data[at + 1 : end])
    return magnitude if first >= 136 else ~magnitude, end


class Writable(NamedTuple):
    name: str
    takes: tuple[type, ...]
    read: Callable[[bytes], Any]
    write: Callable[[Any], bytes]  # raises OverflowError or struct.error for a number that does not fit


def text_bytes(data: bytes) -> bytes:
    """A Text's bytes, not decoded."""
    size, start = (data[0], 1) if data and data[0] < 128 else read_vint(data)
    if start + size != len(data):
        raise ValueError("a Text is not as long as it says")
    return data[start:]


def _write_text(text: str | bytes) -> bytes:
    data = text.encode() if isinstance(text, str) else text
    return vint(len(data)) + data


def _read_bytes(data: bytes) -> bytes:
    if len(data) != 4 + int.from_bytes(data[:4]):
        raise ValueError("a BytesWritable is not as long as it says")
    return data[4:]


def _read_null(data: bytes) -> None:
    if data:
        raise ValueError("a NullWritable is not empty")


def _fixed(name: str, code: str, *takes: type) -> Writable:
    layout = struct.Struct(f">{code}")

    def read(data: bytes) -> Any:
        if len(data) != layout.size:
            raise ValueError(f"a {name} has {len(data):,} bytes")
        return layout.unpack(data)[0]

    def write_exactly(number: float) -> bytes:
        if isinstance(number, int) and layout.unpack(layout.pack(number))[0] != number:
            raise OverflowError
        return layout.pack(number)

    return Writable(name, takes, read, write_exactly if float in takes else layout.pack)


def _variable(name: str, bits: int) -> Writable:
    def read(data: bytes) -> int:
        number, end = read_vint(data)
        if end != len(data) or not -(1 << bits) <= number < 1 << bits:
            raise ValueError(f"a {name} is too long")
        return number

    def write(number: int) -> bytes:
        if not -(1 << bits) <= number < 1 << bits:
            raise OverflowError
        return vint(number)

    return Writable(name, (int,), read, write)


# A value that comes with no type named is written as the first of these that takes it.
WRITABLES = {
    writable.name: writable
    for writable in (
        Writable("NullWritable", (type(None),), _read_null, lambda _: b""),
        Writable("BytesWritable", (bytes, bytearray), _read_bytes, lambda data: len(data).to_bytes(4) + data),
        Writable("Text", (str, bytes), lambda data: text_bytes(data).decode(), _write_text),
        _fixed("BooleanWritable", "?", bool),
        _fixed("LongWritable", "q", int),
        _fixed("DoubleWritable", "d", float, int),
        _fixed("IntWritable", "i", int),
        _fixed("ShortWritable", "h", int),
        _fixed("ByteWritable", "b", int),
        _fixed("FloatWritable", "f", float, int),
        _variable("VIntWritable", 31),
        _variable("VLongWritable", 63),
    )
}
