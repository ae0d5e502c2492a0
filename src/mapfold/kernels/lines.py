"""Blocks of text: check them, count their lines and cut them into records. LF, CRLF and a lone CR end a line."""

from collections.abc import Callable
from typing import Any

import cython
from cython import (
    Py_ssize_t,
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
    uchar,
    ulonglong,
)
from cython.cimports.libc.string import memchr
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8

from .buffer import load_word
from .writers import CR, LF, TAB

HIGH_BITS = declare(cython.const[ulonglong], 0x8080808080808080)

# UTF-8 as a machine whose state is a multiple of 6. A byte's entry holds every state's successor, that many bits up,
# so one shift makes a step. State 0 is failure, which nothing leaves, and state 1 is between characters.
UTF8_STEPS = declare(ulonglong[256])
BETWEEN_CHARACTERS = declare(cython.const[ulonglong], 6)


def fill_utf8_steps() -> None:
    steps = [
        *[(1, 0x00, 0x7F, 1), (1, 0xC2, 0xDF, 2), (1, 0xE1, 0xEC, 3), (1, 0xEE, 0xEF, 3), (1, 0xF1, 0xF3, 4)],
        *[(2, 0x80, 0xBF, 1), (3, 0x80, 0xBF, 2), (4, 0x80, 0xBF, 3)],
        # These narrow the second byte, to rule out overlong forms, surrogates and all that is past U+10FFFF.
        *[(1, 0xE0, 0xE0, 5), (5, 0xA0, 0xBF, 2), (1, 0xED, 0xED, 6), (6, 0x80, 0x9F, 2)],
        *[(1, 0xF0, 0xF0, 7), (7, 0x90, 0xBF, 3), (1, 0xF4, 0xF4, 8), (8, 0x80, 0x8F, 3)],
    ]
    for state, first, last, successor in steps:
        for byte in range(first, last + 1):
            UTF8_STEPS[byte] |= cast(ulonglong, 6 * successor << 6 * state)


fill_utf8_steps()


def is_utf8(block: bytearray) -> bool:
    """Whether `block.decode()` would succeed, at a fraction of its cost."""
    data: p_uchar = block
    end: p_uchar = data + len(block)
    state: ulonglong = BETWEEN_CHARACTERS
    index: Py_ssize_t
    while end - data >= 32:
        seen: ulonglong = load_word(data) | load_word(data + 8) | load_word(data + 16) | load_word(data + 24)
        if seen & HIGH_BITS or state & 63 != BETWEEN_CHARACTERS:
            for index in range(32):
                state = UTF8_STEPS[data[index]] >> (state & 63)
        data += 32
    for index in range(end - data):
        state = UTF8_STEPS[data[index]] >> (state & 63)
    return state & 63 == BETWEEN_CHARACTERS


def count_lines(block: bytearray) -> int:
    data: p_uchar = block
    left: Py_ssize_t = len(block) - 1
    count: Py_ssize_t = left >= 0  # the last byte ends a line, whatever it is
    index: Py_ssize_t
    while left > 0:
        # The count is kept in one byte, which lets the compiler handle 16 bytes in each instruction.
        stride: Py_ssize_t = min(left, 240)
        ends: uchar = 0
        for index in range(stride):
            ends += (data[index] == LF) | ((data[index] == CR) & (data[index + 1] != LF))
        count += ends
        data += stride
        left -= stride
    return count


def count_filled_lines(block: bytearray) -> int:
    """The lines that hold anything but spaces and tabs."""
    data: p_uchar = block
    count: Py_ssize_t = 0
    filled: bint = False
    index: Py_ssize_t
    for index in range(len(block)):
        if data[index] in (LF, CR):
            count += filled
            filled = False
        elif data[index] not in (TAB, 32):
            filled = True
    return count + filled


@cfunc
@inline
@exceptval(check=False)
def end_of_line(at: p_uchar, end: p_uchar, has_cr: bint) -> p_uchar:
    if has_cr:
        while at < end and at[0] != LF and at[0] != CR:
            at += 1
        return at
    found: p_uchar = cast(p_uchar, memchr(at, LF, end - at))
    return found if found else end


@cfunc
@inline
@exceptval(check=False)
def start_of_next_line(line_end: p_uchar, end: p_uchar) -> p_uchar:
    if end - line_end >= 2 and line_end[0] == CR and line_end[1] == LF:
        return line_end + 2
    return line_end + (line_end < end)


@final
@cclass
class LineReader:
    """Gives (offset, line) for each line of a block, or what `on_bad` makes of a line that does not decode."""

    block: bytearray
    at: Py_ssize_t
    offset: Py_ssize_t
    bom: Py_ssize_t
    has_cr: bint
    decode: Callable[[bytes], tuple[str, int]] | None
    on_bad: Callable[[UnicodeDecodeError, int], object]

    def __init__(
        self,
        block: bytearray,
        offset: int,
        bom: int,
        decode: Callable[[bytes], tuple[str, int]] | None,
        on_bad: Callable[[UnicodeDecodeError, int], object],
    ) -> None:
        """`decode` is a codec's decoder, or None for UTF-8. `bom` bytes were cut from the start of the block."""
        self.block, self.offset, self.bom, self.decode, self.on_bad = block, offset, bom, decode, on_bad
        self.has_cr = b"\r" in block

    def __iter__(self) -> "LineReader":
        return self

    def __next__(self) -> Any:
        if self.at >= len(self.block):
            raise StopIteration
        data: p_uchar = self.block
        end: p_uchar = data + len(self.block)
        line: p_uchar = data + self.at
        line_end: p_uchar = end_of_line(line, end, self.has_cr)
        # A BOM counts towards offsets, but the line that follows it is still at 0, as in Hadoop.
        offset: Py_ssize_t = self.offset + self.at + (self.bom if self.at else 0)
        self.at = start_of_next_line(line_end, end) - data
        try:
            if self.decode is None:
                return offset, PyUnicode_DecodeUTF8(cast(p_char, line), line_end - line, cython.NULL)
            return offset, self.decode(cast(p_char, line)[: line_end - line])[0]
        except UnicodeDecodeError as error:
            return self.on_bad(error, offset)
