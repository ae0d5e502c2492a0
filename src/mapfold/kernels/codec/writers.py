"""Sinks that write pairs out in the order in which they come: as text, or in a form that keeps their types."""

from collections.abc import Callable, Iterator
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
    double,
    exceptval,
    final,
    longlong,
    p_uchar,
    pointer,
    uchar,
)
from cython.cimports.libc.math import isfinite
from cython.cimports.libc.string import memchr, memcpy

from ..bytes.buffer import Buffer, extend, read_varint
from .keys import check_depth
from .sink import Sink, count_pair
from .values import (
    VALUE_FLOAT,
    VALUE_LIST,
    VALUE_NONE,
    VALUE_STR,
    VALUE_TUPLE,
    is_machine_int,
    put_int,
    put_value,
    read_int,
    read_value,
    skip_value,
    utf8_of,
)

WRITE_SIZE = declare(cython.const[Py_ssize_t], 1 << 17)
TAB = declare(cython.const[uchar], 9)
LF = declare(cython.const[uchar], 10)
CR = declare(cython.const[uchar], 13)


@cclass
class Writer(Sink):
    write: Callable[[bytes], object]

    def __init__(self, write: Callable[[bytes], object], block_size: int | None = None) -> None:
        self.write = write
        self.batch_size = min(block_size, WRITE_SIZE) if block_size else WRITE_SIZE

    @cfunc
    @exceptval(-1)
    def deliver(self) -> Py_ssize_t:
        if self.staged.size:
            self.write(self.staged.take())
        return 0

    @cfunc
    def stage_stored(self, at: p_uchar) -> p_uchar:
        """Stage a pair as `PairWriter` writes it, and return where it ends."""
        key = read_value(address(at))
        self.stage(key, read_value(address(at)))
        return at


@final
@cclass
class PairWriter(Writer):
    """Writes blocks of whole pairs, for `read_pairs`."""

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        put_value(self.staged, key, 0)
        return put_value(self.staged, value, 0)

    @cfunc
    @exceptval(-1)
    def stage_count(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        self.staged.put_byte(VALUE_STR)
        self.staged.put_sized(text, length)
        return put_int(self.staged, count)

    @cfunc
    def stage_stored(self, at: p_uchar) -> p_uchar:
        end: p_uchar = skip_value(skip_value(at))
        self.staged.put(at, end - at)
        return end


def copy_pairs(block: bytes, writer: Writer) -> None:
    """`writer.drain(read_pairs(block))`, without making objects of plain values."""
    at: p_uchar = block
    end: p_uchar = at + len(block)
    while at < end:
        at = writer.stage_stored(at)
        count_pair(writer, False)


def read_pairs(block: bytes) -> Iterator[tuple[Any, Any]]:
    at: p_uchar = block
    end: p_uchar = at + len(block)
    while at < end:
        yield read_value(address(at)), read_value(address(at))


@final
@cclass
class TextWriter(Writer):
    """Writes `key<TAB>value` lines. `simplify` turns what is not a string, an int or a tuple into those, or bytes.

    `escape` is as for `Text`.
    """

    simplify: Callable[[Any], Any]
    separator: bytes
    escapes_all: bint
    escapes_rows: bint  # line breaks, in a line of several fields

    def __init__(
        self, write: Callable[[bytes], object], simplify: Callable[[Any], Any], separator: bytes, escape: bool | None
    ) -> None:
        Writer.__init__(self, write)
        self.simplify, self.separator = simplify, separator
        self.escapes_all, self.escapes_rows = bool(escape), escape is None

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        if key is None and value is None:
            return 0
        in_row: bint = key is not None and value is not None
        self.put_field(key, 0, in_row)
        if in_row:
            self.staged.put_bytes(self.separator)
        self.put_field(value, 0, in_row)
        return self.staged.put_byte(LF)

    @cfunc
    @exceptval(-1)
    def stage_count(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        self.put_text(text, length, True)
        self.staged.put_bytes(self.separator)
        self.put_digits(count)
        return self.staged.put_byte(LF)

    @cfunc
    def stage_stored(self, pair: p_uchar) -> p_uchar:
        size: Py_ssize_t = self.staged.size
        at: p_uchar = pair
        value: p_uchar = skip_value(pair)
        in_row: bint = pair[0] != VALUE_NONE and value[0] != VALUE_NONE
        if (pair[0] != VALUE_NONE or value[0] != VALUE_NONE) and self.put_stored(address(at), in_row, False):
            if in_row:
                self.staged.put_bytes(self.separator)
            if self.put_stored(address(at), in_row, False):
                self.staged.put_byte(LF)
                return at
        self.staged.size = size
        return Writer.stage_stored(self, pair)

    @cfunc
    @exceptval(-1)
    def put_stored(self, at: pointer[p_uchar], in_row: bint, is_json: bint) -> bint:
        """`put_field` for a stored value, which `at` is moved past. False if it is not a plain one."""
        out: Buffer = self.staged
        number: longlong = 0
        real: double = 0
        if read_int(at, address(number)):
            return self.put_digits(number) == 0
        tag: uchar = at[0][0]
        at[0] += 1
        if tag == VALUE_NONE:
            return not is_json or out.put_bytes(b"null") == 0
        if tag == VALUE_FLOAT:
            memcpy(address(real), at[0], 8)
            at[0] += 8
            return isfinite(real) and self.put_real(real) == 0
        if tag not in (VALUE_STR, VALUE_TUPLE, VALUE_LIST):
            return False
        count: Py_ssize_t = read_varint(at)
        if tag == VALUE_STR:
            at[0] += count
            return (
                self.put_json_text(at[0] - count, count)
                if is_json
                else self.put_text(at[0] - count, count, in_row) == 0
            )
        is_json |= tag == VALUE_LIST
        if is_json:
            out.put_byte(ord("["))
        index: Py_ssize_t
        for index in range(count):
            if index:
                out.put_bytes(b", " if is_json else self.separator)
            if not self.put_stored(at, True, is_json):
                return False
        return not is_json or out.put_byte(ord("]")) == 0

    @cfunc
    @exceptval(-1)
    def put_json_text(self, text: p_uchar, length: Py_ssize_t) -> bint:
        """False if it needs an escape."""
        out: p_uchar = extend(self.staged, length + 2)
        needs_escape: uchar = 0
        index: Py_ssize_t
        for index in range(length):
            out[index + 1] = text[index]
            needs_escape |= (text[index] < 32) | (text[index] == ord('"')) | (text[index] == ord("\\"))
        out[0] = out[length + 1] = ord('"')
        return not needs_escape

    @cfunc
    @exceptval(-1)
    def put_real(self, real: double) -> Py_ssize_t:
        """Its repr. Of all decimals with 15 digits or fewer, only one can give a float, so that is the shortest."""
        millionths: longlong = cast(longlong, real * 1e6 + 0.5) if 1e-4 <= real < 1e9 else 0
        if not millionths or millionths / 1e6 != real:
            return self.staged.put_bytes(repr(real).encode())
        self.put_digits(millionths // 1_000_000)
        self.put_digits(millionths % 1_000_000 + 1_000_000)
        out: Buffer = self.staged
        out.data[out.size - 7] = ord(".")
        while out.data[out.size - 1] == ord("0") and out.data[out.size - 2] != ord("."):
            out.size -= 1
        return 0

    @cfunc
    @exceptval(-1)
    def put_field(self, field: Any, depth: Py_ssize_t, in_row: bint) -> Py_ssize_t:
        length: Py_ssize_t = 0
        number: longlong = 0
        if type(field) is str:
            text: p_uchar = utf8_of(field, address(length))
            if text:
                return self.put_text(text, length, in_row)
        elif is_machine_int(field, address(number)):
            return self.put_digits(number)
        elif type(field) is float and isfinite(field):
            return self.put_real(field)
        elif type(field) is tuple:
            check_depth(depth)
            index: Py_ssize_t
            for index in range(len(field)):
                if index:
                    self.staged.put_bytes(self.separator)
                self.put_field(field[index], depth + 1, True)
            return 0
        elif type(field) is bytes:
            return self.put_text(field, len(field), in_row)
        elif field is None:
            return 0
        return self.put_field(self.simplify(field), depth, in_row)

    @cfunc
    @exceptval(-1)
    def put_text(self, text: p_uchar, length: Py_ssize_t, in_row: bint) -> Py_ssize_t:
        index: Py_ssize_t
        lowest: uchar = 0xFF
        if self.escapes_all or (self.escapes_rows and in_row):
            for index in range(length):
                lowest = min(lowest, text[index])
        if lowest > CR or not (self.escapes_all or memchr(text, LF, length) or memchr(text, CR, length)):
            return self.staged.put(text, length)
        raw: bytes = cast(p_uchar, text)[:length]
        if self.escapes_all:
            raw = raw.replace(b"\t", b"\\t")
        return self.staged.put_bytes(raw.replace(b"\n", b"\\n").replace(b"\r", b"\\r"))

    @cfunc
    @exceptval(-1)
    def put_digits(self, number: longlong) -> Py_ssize_t:
        if number < 0:
            return self.staged.put_bytes(b"%d" % cast(object, number))
        count: Py_ssize_t = 1
        rest: longlong = number
        while rest >= 10:
            rest //= 10
            count += 1
        digits: p_uchar = extend(self.staged, count)
        while count:
            count -= 1
            digits[count] = ord("0") + number % 10
            number //= 10
        return 0
