"""Blocks of text: check them, count their lines and cut them into records. LF, CRLF and a lone CR end a line."""

from collections.abc import Callable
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
    longlong,
    p_char,
    p_uchar,
    sizeof,
    uchar,
    ulonglong,
)
from cython.cimports.libc.string import memchr, memcpy, memset
from cython.cimports.mapfold.kernels.c import PyByteArray_Resize, PyUnicode_DecodeUTF8

from ..bytes.buffer import load_word
from ..bytes.flags import HIGH_BITS
from ..codec.writers import CR, LF, TAB

CHECK_STRIDE = declare(cython.const[Py_ssize_t], 64)
IS_BROKEN = declare(cython.const[uchar], 1)
MAY_HAVE_BOM = declare(cython.const[uchar], 2)


@cfunc
@inline
@exceptval(check=False)
def is_ascii_stride(data: p_uchar) -> bint:
    """With the three bytes before it."""
    seen: ulonglong = load_word(data - 3)
    index: Py_ssize_t
    for index in range(CHECK_STRIDE // 8):
        seen |= load_word(data + 8 * index)
    return not seen & HIGH_BITS


@cfunc
@inline
@exceptval(check=False)
def faults_in_stride(data: p_uchar) -> uchar:
    """What is wrong with CHECK_STRIDE bytes, given the three before them. With no branch, 16 are judged at once."""
    index: Py_ssize_t
    # Most text has only characters of two or three bytes with no special rule, and a shorter test shows that.
    wrong: uchar = (data - 3)[0] >= 0xF0 or (data - 2)[0] >= 0xF0
    byte: uchar
    last: uchar
    for index in range(CHECK_STRIDE):
        last = data[index - 1]
        wrong |= ((last >= 0xC0) | (data[index - 2] >= 0xE0)) ^ (cast(cython.schar, data[index]) < -64)
        wrong |= (last >= 0xF0) | (last == 0xE0) | (last == 0xED) | ((last & 0xFE) == 0xC0)
        wrong |= (last == 0xEF) & (data[index] == 0xBB)
    if not wrong:
        return 0
    wrong = 0
    bom: uchar = 0
    for index in range(CHECK_STRIDE):
        byte, last = data[index], data[index - 1]
        must_continue: uchar = (last >= 0xC0) | (data[index - 2] >= 0xE0) | (data[index - 3] >= 0xF0)
        wrong |= must_continue ^ ((byte & 0xC0) == 0x80) | ((last & 0xFE) == 0xC0) | (last >= 0xF5)
        # Overlong forms, surrogates, and all that is past U+10FFFF.
        wrong |= ((last == 0xE0) & (byte < 0xA0)) | ((last == 0xED) & (byte >= 0xA0))
        wrong |= ((last == 0xF0) & (byte < 0x90)) | ((last == 0xF4) & (byte >= 0x90))
        bom |= (data[index - 2] <= CR) & (last == 0xEF) & (byte == 0xBB)
    return wrong * IS_BROKEN | bom * MAY_HAVE_BOM


def is_utf8(block: bytearray) -> bool:
    """Whether `block.decode()` would succeed, at a fraction of its cost."""
    return not has_utf8_fault(block, IS_BROKEN)


def is_clean_utf8(block: bytearray) -> bool:
    """Whether it is UTF-8 in which surely no line starts with a BOM."""
    return not has_utf8_fault(block, IS_BROKEN | MAY_HAVE_BOM)


@cfunc
@exceptval(-1)
def has_utf8_fault(block: bytearray, faults: uchar) -> bint:
    data: p_uchar = block
    length: Py_ssize_t = len(block)
    last: Py_ssize_t = length - length % CHECK_STRIDE
    if (faults_at_edge(data, length, 0) | faults_at_edge(data, length, last)) & faults:
        return True
    # Which strides are ASCII cannot be foreseen, so each is written down, and kept only if it is not.
    others = declare(longlong[64])
    at: Py_ssize_t = CHECK_STRIDE
    index: Py_ssize_t
    while at < last:
        count: Py_ssize_t = 0
        stop: Py_ssize_t = min(last, at + 64 * CHECK_STRIDE)
        while at < stop:
            others[count] = at
            count += not is_ascii_stride(data + at)
            at += CHECK_STRIDE
        for index in range(count):
            if faults_in_stride(data + others[index]) & faults:
                return True
    return False


@cfunc
@exceptval(check=False)
def faults_at_edge(data: p_uchar, length: Py_ssize_t, at: Py_ssize_t) -> uchar:
    """The first stride and the last are checked in a copy, between zeros."""
    edge = declare(uchar[67])
    before: Py_ssize_t = 3 if at else 0
    memset(edge, 0, sizeof(edge))
    memcpy(address(edge[3 - before]), data + at - before, before + min(length - at, CHECK_STRIDE))
    return faults_in_stride(address(edge[3]))


def read_into(data: bytearray, file: Any, count: Py_ssize_t) -> int:
    """`data += file.read(count)` with one copy fewer. Returns the number of bytes read."""
    size: Py_ssize_t = len(data)
    PyByteArray_Resize(data, size + count)
    with memoryview(data) as whole, whole[size:] as room:
        count = file.readinto(room)
    PyByteArray_Resize(data, size + count)
    return count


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


def bytes_in_lines(block: bytearray, count: Py_ssize_t) -> int:
    """The length of the first `count` lines, with their ends."""
    start: p_uchar = block
    end: p_uchar = start + len(block)
    at: p_uchar = start
    while count > 0 and at < end:
        at = start_of_next_line(end_of_line(at, end, True), end)
        count -= 1
    return at - start


def end_of_last_blank_line(block: bytearray, end: Py_ssize_t, codec: str) -> int:
    """Among the lines up to `end`, but for the first, which may be only part of one. 0 if none is blank."""
    data: p_uchar = block
    while end:
        start: Py_ssize_t = end - 1 - (end > 1 and data[end - 2] == CR and data[end - 1] == LF)
        while start and data[start - 1] != LF and data[start - 1] != CR:
            start -= 1
        if start and not 32 < data[start] < 128 and block[start:end].decode(codec, "replace").isspace():
            return end
        end = start
    return 0


@final
@cclass
class LineReader:
    """Gives (offset, line) for each line of a block, or what `on_bad` makes of a line that does not decode.

    A line of text loses any BOM at its start, such as `cat` leaves there when it joins files.
    """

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
        text: Any
        try:
            if self.decode is None:
                text = PyUnicode_DecodeUTF8(cast(p_char, line), line_end - line, cython.NULL)
            else:
                text = self.decode(cast(p_char, line)[: line_end - line])[0]
        except UnicodeDecodeError as error:
            return self.on_bad(error, offset)
        # The first byte of a BOM, in UTF-8 and in GB18030.
        return offset, text.lstrip("\ufeff") if line[0] in (0xEF, 0x84) and isinstance(text, str) else text


def with_lf(text: Any) -> Any:
    """Bytes in which every line ends in LF."""
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
