"""Hadoop Streaming's loops: a command's lines as pairs, merged pairs for a command, and the fields of a key."""

from collections.abc import Sequence
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    p_char,
    p_uchar,
    pointer,
    sizeof,
    uchar,
    uint,
    void,
)
from cython.cimports.libc.string import memchr, memcmp

from ..bytes.buffer import Buffer, extend
from ..scan.lines import end_of_line, start_of_next_line
from ..shuffle.cursors import Cursor
from ..shuffle.merge import Merge
from .keys import KEY_BYTES, put_key_string, read_key
from .sink import Sink, emit
from .values import SHOWN_KEY

# Fields and their bytes count from 1. A `last_field` of 0 is the end of the key, and a `last_byte` of 0 of the field.
KeySpec: Any = cython.struct(
    first_field=Py_ssize_t,
    first_byte=Py_ssize_t,
    last_field=Py_ssize_t,
    last_byte=Py_ssize_t,
    numeric=bint,
    reverse=bint,
)
# What the order of a field starts with. A field of text starts with KEY_BYTES.
FIELD_MISSING = declare(cython.const[uchar], 0)
FIELD_NEGATIVE = declare(cython.const[uchar], 1)
FIELD_ZERO = declare(cython.const[uchar], 2)
FIELD_POSITIVE = declare(cython.const[uchar], 3)


@cfunc
@inline
@exceptval(check=False)
def nth_separator(at: p_uchar, end: p_uchar, separator: p_uchar, width: Py_ssize_t, count: Py_ssize_t) -> p_uchar:
    """Where the `count`th separator starts; NULL if there are fewer."""
    while end - at >= width:
        at = cast(p_uchar, memchr(at, separator[0], end - at - width + 1))
        if not at:
            break
        if width > 1 and memcmp(at, separator, width):
            at += 1
        elif count > 1:
            at += width
            count -= 1
        else:
            return at
    return cython.NULL


def drain_lines(sink: Sink, block: bytearray, separator: bytes, key_fields: Py_ssize_t) -> None:
    """Each line is a pair, cut after `key_fields` fields. With 0, the line is the key and the value is None."""
    at: p_uchar = block
    end: p_uchar = at + len(block)
    has_cr: bint = b"\r" in block
    width: Py_ssize_t = len(separator)
    while at < end:
        line_end: p_uchar = end_of_line(at, end, has_cr)
        cut: p_uchar = nth_separator(at, line_end, separator, width, key_fields) if key_fields else cython.NULL
        if cut:
            emit(sink, cast(p_char, at)[: cut - at], cast(p_char, cut + width)[: line_end - cut - width], False)
        else:
            emit(sink, cast(p_char, at)[: line_end - at], b"" if key_fields else None, False)
        at = start_of_next_line(line_end, end)


def copy_merged(merge: Merge, has_groups: bint, sink: Sink, with_values: bint) -> None:
    """Pass on every pair in order. With `has_groups`, each has its own key rather than that of its group."""
    while merge.next_group(not has_groups):
        key = merge.key
        is_new_record: bint = True
        while merge.has_value():
            first: pointer[Cursor] = merge.first
            if has_groups and is_new_record:
                at: p_uchar = first.key + merge.prefix_of(first.key, first.key_length)
                key = read_key(address(at), first.key + first.key_length, 0)[1]
            value = merge.take_value()
            is_new_record = first.values == first.values_end or first.values[0] >= SHOWN_KEY
            emit(sink, key, value if with_values else None, False)


@cclass
class KeyFields:
    """Some stretches of a key, each given as the six fields of a KeySpec."""

    given: tuple[Any, ...]
    memory: Buffer
    specs: pointer[KeySpec]
    count: Py_ssize_t
    separator: bytes

    def __init__(self, specs: Sequence[tuple[int, int, int, int, bool, bool]], separator: bytes) -> None:
        self.given, self.count, self.separator = tuple(specs), len(specs), separator
        self.memory = Buffer()
        self.specs = cast(pointer[KeySpec], extend(self.memory, self.count * sizeof(KeySpec)))
        spec: pointer[KeySpec] = self.specs
        for given in specs:
            spec.first_field, spec.first_byte, spec.last_field, spec.last_byte, spec.numeric, spec.reverse = given
            spec += 1

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.given, self.separator)

    @cfunc
    @final
    @exceptval(check=False)
    def start_of_field(self, key: p_uchar, end: p_uchar, field: Py_ssize_t) -> p_uchar:
        if field == 1:
            return key
        before: p_uchar = nth_separator(key, end, self.separator, len(self.separator), field - 1)
        return before + len(self.separator) if before else cython.NULL

    @cfunc
    @final
    @exceptval(check=False)
    def find(self, spec: pointer[KeySpec], key: bytes, stop: pointer[p_uchar]) -> p_uchar:
        """Where a stretch starts, or NULL if the key ends before it. `stop` is set to where it ends."""
        data: p_uchar = key
        end: p_uchar = data + len(key)
        start: p_uchar = self.start_of_field(data, end, spec.first_field)
        if not start or spec.first_byte > end - start:
            return cython.NULL
        start += spec.first_byte - 1
        last: p_uchar = self.start_of_field(data, end, spec.last_field) if spec.last_field else cython.NULL
        if last and spec.last_byte:
            last += min(spec.last_byte, end - last)  # as in Hadoop, this may reach into the next field
        elif last:
            last = nth_separator(last, end, self.separator, len(self.separator), 1)
        stop[0] = max(start, last) if last else end
        return start


@final
@cclass
class KeyFieldPartitioner(KeyFields):
    """A partitioner that chooses as Hadoop's KeyFieldBasedPartitioner does."""

    def __call__(self, key: Any, partitions: Py_ssize_t) -> int:
        code: uint = 0
        unit: uint
        # Hadoop first makes a Java string of the key.
        text: bytes = key if type(key) is bytes else str(key).encode()
        if not self.count:
            for unit in memoryview(text.decode("utf-8", "replace").encode("utf-16-le")).cast("H"):
                code = 31 * code + unit
        elif not text.isascii():
            text = text.decode("utf-8", "replace").encode()
        stop: p_uchar = cython.NULL
        index: Py_ssize_t
        for index in range(self.count):
            at: p_uchar = self.find(self.specs + index, text, address(stop))
            while at and at < stop:
                code = 31 * code + cast(uint, cast(cython.schar, at[0]))
                at += 1
        return (code & 0x7FFFFFFF) % partitions


@final
@cclass
class KeyFieldOrder(KeyFields):
    """Turns a key into bytes that sort as Hadoop's KeyFieldBasedComparator sorts the keys."""

    def __call__(self, key: Any) -> bytes:
        text: bytes = key if type(key) is bytes else str(key).encode()
        out: Buffer = Buffer()
        stop: p_uchar = cython.NULL
        index: Py_ssize_t
        for index in range(self.count):
            spec: pointer[KeySpec] = self.specs + index
            before: Py_ssize_t = out.size
            at: p_uchar = self.find(spec, text, address(stop))
            if not at:
                out.put_byte(FIELD_MISSING)
            elif spec.numeric:
                put_decimal(out, at, stop)
            else:
                put_key_string(out, KEY_BYTES, at, stop - at, 1)
            if spec.reverse:
                reverse_order(out, before)
        return out.take()


@cfunc
@inline
@exceptval(check=False)
def reverse_order(out: Buffer, start: Py_ssize_t) -> void:
    """No field's bytes are a prefix of another's, so flipping their bits reverses their order."""
    index: Py_ssize_t
    for index in range(start, out.size):
        out.data[index] ^= 0xFF


@cfunc
@inline
@exceptval(check=False)
def end_of_digits(at: p_uchar, end: p_uchar) -> p_uchar:
    while at < end and ord("0") <= at[0] <= ord("9"):
        at += 1
    return at


@cfunc
def put_decimal(out: Buffer, at: p_uchar, end: p_uchar) -> Py_ssize_t:
    """The number that some text starts with, at any precision: its sign, its count of whole digits, and its digits."""
    negative: bint = at < end and at[0] == ord("-")
    is_padded: bint = at < end and at[0] == ord("0")
    at += negative
    while at < end and at[0] == ord("0"):
        at += 1
    point: p_uchar = end_of_digits(at, end)
    last: p_uchar = end_of_digits(point + 1, end) if point < end and point[0] == ord(".") else point
    while last > point and (last - 1)[0] <= ord("0"):  # trailing zeros, and then the point
        last -= 1
    if last == at:
        return out.put_byte(FIELD_ZERO)
    out.put_byte(FIELD_NEGATIVE if negative else FIELD_POSITIVE)
    start: Py_ssize_t = out.size
    shift: Py_ssize_t
    for shift in range(24, -8, -8):
        out.put_byte((point - at) >> shift & 0xFF)
    out.put(at, last - at)
    out.put_byte(not (is_padded and point == end))  # Hadoop puts 007 before 7
    if negative:
        reverse_order(out, start)
    return 0
