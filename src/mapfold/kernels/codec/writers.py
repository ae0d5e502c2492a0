"""Sinks that write pairs out in the order in which they come: as text, or in a form that keeps their types."""

from collections.abc import Callable, Iterator
from typing import Any

import cython
from cython import Py_ssize_t, address, bint, cast, cclass, cfunc, declare, exceptval, final, longlong, p_uchar, uchar
from cython.cimports.libc.string import memchr

from ..bytes.buffer import extend, read_varint
from .keys import check_depth
from .sink import Sink, emit, emit_count
from .values import VALUE_STR, is_machine_int, put_int, put_value, read_int, read_value, utf8_of

WRITE_SIZE = declare(cython.const[Py_ssize_t], 1 << 17)
TAB = declare(cython.const[uchar], 9)
LF = declare(cython.const[uchar], 10)
CR = declare(cython.const[uchar], 13)


@cclass
class Writer(Sink):
    write: Callable[[bytes], object]

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self.write = write
        self.batch_size = WRITE_SIZE

    @cfunc
    @exceptval(-1)
    def deliver(self) -> Py_ssize_t:
        if self.staged.size:
            self.write(self.staged.take())
        return 0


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


def copy_pairs(block: bytes, sink: Sink) -> None:
    """`sink.drain(read_pairs(block))`, without making objects of a string and its count."""
    at: p_uchar = block
    end: p_uchar = at + len(block)
    while at < end:
        if at[0] == VALUE_STR:
            text: p_uchar = at + 1
            length: Py_ssize_t = read_varint(address(text))
            value: p_uchar = text + length
            count: longlong = 0
            if read_int(address(value), address(count)):
                emit_count(sink, text, length, count)
                at = value
                continue
        key = read_value(address(at))
        emit(sink, key, read_value(address(at)), False)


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
