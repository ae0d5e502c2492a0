"""Cutting rows of CSV and TSV into cells."""

import cython
from cython import (
    Py_ssize_t,
    address,
    bint,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    p_uchar,
    pointer,
    void,
)

from .cells import CELL_QUOTE, CELL_SPACE, Cell, Splitter, begins_with, bytes_of, next_mark, seek_byte
from .writers import CR, LF, TAB

RUNAWAY_QUOTE = "a quote opens here and is not properly closed, so the rows after it cannot be told apart"
# As a cell's `rawness`, where 1 says only that it is to be trimmed.
HAS_DOUBLED_QUOTES = declare(cython.const[cython.int], 2)


@cfunc
@inline
@exceptval(check=False)
def trim_cell(cell: pointer[Cell]) -> void:
    """Drop the spaces, tabs and no-break spaces (C2 A0) at either end."""
    at: p_uchar = cell.data
    end: p_uchar = at + cell.length
    while at < end and (at[0] in (CELL_SPACE, TAB) or (at[0] == 0xC2 and at[1] == 0xA0)):
        at += 1 + (at[0] >> 7)
    while at < end and ((end - 1)[0] in (CELL_SPACE, TAB) or ((end - 1)[0] == 0xA0 and (end - 2)[0] == 0xC2)):
        end -= 1 + ((end - 1)[0] >> 7)
    cell.data, cell.length = at, end - at


@cfunc
@inline
@exceptval(check=False)
def has_text(data: p_uchar, length: Py_ssize_t) -> bint:
    if length and data[0] > CELL_SPACE and data[0] != 0xC2:
        return True
    cell = declare(Cell)
    cell.data, cell.length = data, length
    trim_cell(address(cell))
    return cell.length > 0


@final
@cclass
class DelimitedSplitter(Splitter):
    """Cells past the first `needed` may be left out. With a `width`, a row that has text past that many is bad."""

    delimiter: bytes
    is_quoted: bint
    trims: bint
    needed: Py_ssize_t
    width: Py_ssize_t
    padding: cython.int  # the byte that may lie between a delimiter and a quote
    lone_delimiter: cython.int  # the delimiter if it is one byte, and otherwise -1

    def __init__(self, delimiter: str, is_quoted: bint, trims: bint, needed: int, width: int) -> None:
        self.delimiter, self.is_quoted, self.trims = delimiter.encode(), is_quoted, trims
        self.needed, self.width = needed, width
        self.padding = -1 if delimiter == " " else CELL_SPACE
        self.marked[1] = self.delimiter[0]
        self.lone_delimiter = self.delimiter[0] if len(self.delimiter) == 1 else -1

    @cfunc
    @exceptval(-1)
    def cook(self, cell: pointer[Cell], column: Py_ssize_t) -> Py_ssize_t:
        if self.trims:
            trim_cell(cell)
        if cell.rawness == HAS_DOUBLED_QUOTES:
            self.replace(cell, bytes_of(cell).replace(b'""', b'"'))
        return 0

    @cfunc
    @inline
    @exceptval(check=False)
    def next_delimiter(self, at: p_uchar, line_end: p_uchar) -> p_uchar:
        at = next_mark(self, at)
        while at[0] != self.lone_delimiter and at < line_end:
            if self.lone_delimiter < 0 and begins_with(at, line_end, self.delimiter, len(self.delimiter)):
                break
            at = next_mark(self, at + 1)
        return at

    @cfunc
    @inline
    @exceptval(check=False)
    def closing_quote(self, at: p_uchar, rawness: pointer[cython.int]) -> p_uchar:
        """The next quote after this one that is not one of a pair, or the block's end."""
        while True:
            at = next_mark(self, at + 1)
            if at[0] == CELL_QUOTE:
                if at[1] != CELL_QUOTE:
                    return at
                rawness[0] = HAS_DOUBLED_QUOTES
                at += 1
            elif at == self.end:
                return at

    @cfunc
    @exceptval(-1)
    def split(self, at: p_uchar, line_end: p_uchar) -> Py_ssize_t:
        step: Py_ssize_t = len(self.delimiter)
        is_quoted: bint = self.is_quoted
        padding: cython.int = self.padding
        needed: Py_ssize_t = self.needed
        # After this many cells nothing more can be wrong with the row.
        enough: Py_ssize_t = -1 if is_quoted or self.width else needed
        first_line_end: p_uchar = line_end
        is_filled: bint = False
        is_broken: bint = False
        count: Py_ssize_t = 0
        length: Py_ssize_t
        stop: p_uchar
        while True:
            data: p_uchar = at
            rawness: cython.int = self.trims
            while is_quoted and at[0] == padding:
                at += 1
            if is_quoted and at[0] == CELL_QUOTE:
                closing: p_uchar = self.closing_quote(at, address(rawness))
                data, length = at + 1, closing - at - 1
                stop = closing + 1
                if closing >= line_end or (stop[0] != self.lone_delimiter and stop != line_end):
                    while line_end < closing and self.at < self.end:
                        line_end = self.finish_line(self.at)
                        self.continued += 1
                    at = stop if closing < self.end else line_end
                    while at[0] == padding:
                        at += 1
                    stop = self.next_delimiter(at, line_end)
                    is_broken |= stop != at or closing == self.end
            else:
                stop = self.next_delimiter(at, line_end)
                length = stop - data
            if count < needed:
                self.add(data, length, rawness)
            count += 1
            if not is_filled:
                is_filled = has_text(data, length)
            if count > self.width > 0 and has_text(data, length):
                self.problem = f"it has more cells than the header's {self.width}; a value may hold the delimiter"
            if stop == line_end or (count >= enough > 0 and is_filled):
                break
            at = stop + step
        if is_broken:
            self.problem = 'a quote is out of place: in "quotes", write " twice'
            if line_end != first_line_end:
                self.problem = RUNAWAY_QUOTE
        self.is_blank = not is_filled and not is_broken
        return 0

    def last_row_start(self, lines: bytearray) -> int:
        """The last start of a line that is not inside quotes, which may be the end. Only quotes are visited."""
        self.begin(lines)
        start: p_uchar = self.start
        end: p_uchar = self.end
        length: Py_ssize_t = len(self.delimiter)
        rawness: cython.int = 0
        row: p_uchar = start
        outside: p_uchar = start
        at: p_uchar = seek_byte(start, end, CELL_QUOTE)
        while at < end:
            before: p_uchar = at
            while before > outside and (before - 1)[0] == self.padding:
                before -= 1
            follows_delimiter: bint = before - outside >= length and begins_with(
                before - length, end, self.delimiter, length
            )
            if follows_delimiter or before == start or (before - 1)[0] in (LF, CR):
                while before > outside and (before - 1)[0] != LF and (before - 1)[0] != CR:
                    before -= 1
                if before > outside:
                    row = before
                at = self.closing_quote(at, address(rawness))
                if at == end:
                    return row - start
                outside = at + 1
            at = seek_byte(at + 1, end, CELL_QUOTE)
        return end - start
