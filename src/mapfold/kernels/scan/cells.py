"""Cutting a block of UTF-8 into rows, and rows into cells: what the splitters of all table formats share."""

from collections.abc import Sequence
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
    pointer,
    sizeof,
    uchar,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memchr, memcmp, memcpy, memset
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8, trailing_zeros

from ..bytes.buffer import Buffer, extend, load_word
from ..bytes.flags import gather_flags
from ..codec.writers import CR, LF, TAB
from .lines import start_of_next_line

# `data` is NULL if the row lacks this cell. Unless `rawness` is 0, it is not yet text: it may hold escapes, say.
Cell: Any = cython.struct(data=p_uchar, length=Py_ssize_t, rawness=cython.int)

CELL_QUOTE = declare(cython.const[uchar], 34)
CELL_SPACE = declare(cython.const[uchar], 32)
CELL_BACKSLASH = declare(cython.const[uchar], 92)


@cfunc
@inline
@exceptval(check=False)
def seek_byte(at: p_uchar, end: p_uchar, byte: uchar) -> p_uchar:
    """The first such byte, or `end`."""
    found: p_uchar = cast(p_uchar, memchr(at, byte, end - at)) if at < end else cython.NULL
    return found if found else end


@cfunc
@inline
@exceptval(check=False)
def begins_with(at: p_uchar, end: p_uchar, text: p_uchar, length: Py_ssize_t) -> bint:
    return end - at >= length and at[0] == text[0] and (length == 1 or not memcmp(at, text, length))


@cfunc
@inline
@exceptval(check=False)
def skip_blanks(at: p_uchar) -> p_uchar:
    while at[0] in (CELL_SPACE, TAB):
        at += 1
    return at


@cfunc
@inline
@exceptval(check=False)
def mark_bits(data: p_uchar, one: uchar, other: uchar) -> ulonglong:
    """A bit for each of 64 bytes, set for these two and for control characters."""
    flags = declare(uchar[64])
    index: Py_ssize_t
    for index in range(64):
        flags[index] = (data[index] == one) | (data[index] == other) | (data[index] < CELL_SPACE)
    return gather_flags(flags)


@cclass
class LineCutter:
    """Goes through a text line by line."""

    start: p_uchar
    at: p_uchar
    end: p_uchar
    line_end: p_uchar
    next_lf: p_uchar
    next_cr: p_uchar

    @cfunc
    @final
    @exceptval(check=False)
    def open(self, start: p_uchar, length: Py_ssize_t) -> void:
        self.start, self.at, self.end = start, start, start + length
        self.next_lf, self.next_cr = seek_byte(start, self.end, LF), seek_byte(start, self.end, CR)

    @cfunc
    @final
    @inline
    @exceptval(check=False)
    def finish_line(self) -> void:
        """Find the end of the line at `at`, and move on to the next. No byte is searched twice."""
        at: p_uchar = self.at
        if self.next_lf < at:
            self.next_lf = seek_byte(at, self.end, LF)
        if self.next_cr < at:
            self.next_cr = seek_byte(at, self.end, CR)
        self.line_end = self.next_lf if self.next_lf < self.next_cr else self.next_cr
        self.at = start_of_next_line(self.line_end, self.end)


@cclass
class Splitter(LineCutter):
    """Reads a block row by row. Both the records of a table and its fast path come from here, so they agree.

    A line ends in a control character, since a bytearray has a NUL after its last byte. Scans rely on that to stop.
    """

    cells: pointer[Cell]
    cell_count: Py_ssize_t
    cell_room: Py_ssize_t
    cell_memory: Buffer
    is_blank: bint
    keeps_blanks: bint  # whether a blank row is a record like any other
    problem: str | None
    made: list[bytes]  # keeps alive what this row's cells point into, if that is not the block
    marks: Buffer  # a bit for each byte of the block, set for the two `marked` bytes and for control characters
    marked = declare(uchar[2])

    def __cinit__(self) -> None:
        self.cell_memory, self.marks, self.made = Buffer(), Buffer(), []
        self.marked[0], self.marked[1] = CELL_QUOTE, CELL_BACKSLASH

    @cfunc
    @exceptval(-1)
    def split(self, at: p_uchar) -> Py_ssize_t:
        """Add the cells of the row at `at`. If it goes on past `line_end`, call `finish_line` for each further line."""
        raise NotImplementedError

    @cfunc
    @exceptval(-1)
    def unescape(self, cell: pointer[Cell], column: Py_ssize_t) -> Py_ssize_t:
        """Turn a raw cell into text. This waits until the cell is asked for, which most never are."""
        raise NotImplementedError

    @cfunc
    @exceptval(-1)
    def begin(self, block: Any) -> Py_ssize_t:
        lines: bytearray = block
        length: Py_ssize_t = len(lines)
        start: p_uchar = lines
        self.open(start, length)
        self.marks.size = 0
        words: pointer[ulonglong] = cast(pointer[ulonglong], extend(self.marks, 8 * (length // 64 + 2)))
        one: uchar = self.marked[0]
        other: uchar = self.marked[1]
        index: Py_ssize_t
        for index in range(length // 64):
            words[index] = mark_bits(start + 64 * index, one, other)
        last = declare(uchar[64])
        memset(last, 0, 64)
        memcpy(last, self.end - length % 64, length % 64)
        words[length // 64], words[length // 64 + 1] = mark_bits(last, one, other), 0
        return 0

    @cfunc
    @exceptval(-1)
    def next_row(self) -> bint:
        """False if there is none."""
        at: p_uchar = self.at
        if at >= self.end:
            return False
        self.finish_line()
        self.cell_count = 0
        if self.problem is not None:
            self.problem = None
        if self.made:
            self.made = []
        self.is_blank = skip_blanks(at) == self.line_end
        if not self.is_blank:
            self.split(at)
        return True

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def add(self, data: p_uchar, length: Py_ssize_t, rawness: cython.int) -> Py_ssize_t:
        if self.cell_count == self.cell_room:
            self.make_room()
        cell: pointer[Cell] = self.cells + self.cell_count
        self.cell_count += 1
        cell.data, cell.length, cell.rawness = data, length, rawness
        return 0

    @cfunc
    @final
    @exceptval(-1)
    def make_room(self) -> Py_ssize_t:
        self.cell_memory.grow((2 * self.cell_room + 16) * sizeof(Cell))
        self.cells, self.cell_room = cast(pointer[Cell], self.cell_memory.data), 2 * self.cell_room + 16
        return 0

    @cfunc
    @final
    @exceptval(-1)
    def replace(self, cell: pointer[Cell], text: bytes) -> Py_ssize_t:
        self.made.append(text)
        cell.data, cell.length = text, len(text)
        return 0

    @cfunc
    @inline
    @final
    @exceptval(check=False)
    def room(self, cell: pointer[Cell]) -> Py_ssize_t:
        """How many bytes can be read from a cell's start, if it lies in the block; otherwise 0."""
        return self.end - cell.data if self.start <= cell.data < self.end else 0

    @cfunc
    @exceptval(-1)
    def is_nested(self, column: Py_ssize_t) -> bint:
        """Whether a cell that `cell_at` has given is the JSON of a list or an object."""
        return False

    @cfunc
    def text_at(self, column: Py_ssize_t) -> Any:
        cell: pointer[Cell] = cell_at(self, column)
        return text_of(cell) if cell else None

    def rows(self, block: bytearray, offset: Py_ssize_t, columns: Sequence[int] | None) -> list[tuple[int, Any]]:
        """Each row's offset, and: these cells or all, with None for a missing one; () if it is blank; or its fault."""
        self.begin(block)
        rows: list[tuple[int, Any]] = []
        place: Py_ssize_t = offset
        column: Py_ssize_t
        while self.next_row():
            if self.problem is not None or self.is_blank:
                rows.append((place, self.problem or ()))
            else:
                texts: list[Any] = []
                for column in range(self.cell_count) if columns is None else columns:
                    texts.append(self.text_at(column))
                rows.append((place, tuple(texts)))
            place = offset + (self.at - self.start)
        return rows


@cfunc
@inline
@exceptval(check=False)
def next_mark(splitter: Splitter, at: p_uchar) -> p_uchar:
    """The first marked byte from `at` on. One load covers 57 bytes or more, so most cells take no loop."""
    place: Py_ssize_t = at - splitter.start
    bits: ulonglong = load_word(splitter.marks.data + (place >> 3)) >> (place & 7)
    while not bits:
        at += 56
        place += 56
        bits = load_word(splitter.marks.data + (place >> 3)) >> (place & 7)
    return at + trailing_zeros(bits)


@cfunc
@inline
def cell_at(splitter: Splitter, column: Py_ssize_t) -> pointer[Cell]:
    """A cell of the present row as text, or NULL if the row lacks it."""
    if column >= splitter.cell_count:
        return cython.NULL
    cell: pointer[Cell] = splitter.cells + column
    if cell.rawness:
        splitter.unescape(cell, column)
        cell.rawness = 0
    return cell if cell.data else cython.NULL


@cfunc
@inline
def text_of(cell: pointer[Cell]) -> str:
    return PyUnicode_DecodeUTF8(cast(p_char, cell.data), cell.length, cython.NULL)


@cfunc
@inline
def bytes_of(cell: pointer[Cell]) -> bytes:
    return cast(p_char, cell.data)[: cell.length]
