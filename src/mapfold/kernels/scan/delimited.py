"""Cutting rows of CSV and TSV into cells."""

import sys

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
from cython.cimports.libc.string import memcpy

from ..codec.writers import CR, LF, TAB
from .cells import (
    CELL_BACKSLASH,
    CELL_QUOTE,
    CELL_SPACE,
    Cell,
    Splitter,
    begins_with,
    bytes_of,
    next_mark,
    seek_byte,
    skip_blanks,
)

STRAY_QUOTE = 'a quote is out of place: in "quotes", write " twice'
RUNAWAY_QUOTE = "a quote opens here and is not properly closed, so the rows after it cannot be told apart"
# As a cell's `rawness`, where 1 says only that it is to be trimmed.
HAS_DOUBLED_QUOTES = declare(cython.const[cython.int], 2)
HAS_BACKSLASHES = declare(cython.const[cython.int], 3)
BLANKS = "blanks"  # as a delimiter: any run of spaces and tabs between two cells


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
def has_text(cell: Cell) -> bint:
    trim_cell(address(cell))
    return cell.length > 0


@cfunc
def undouble_quotes(splitter: Splitter, cell: pointer[Cell]) -> Py_ssize_t:
    """For a cell whose quotes all come in pairs. It is several times as fast as `replace`."""
    at: p_uchar = cell.data
    end: p_uchar = at + cell.length
    splitter.replace(cell, bytes_of(cell))
    out: p_uchar = cell.data
    while at < end:
        stop: p_uchar = min(seek_byte(at, end, CELL_QUOTE) + 1, end)
        memcpy(out, at, stop - at)
        out += stop - at
        at = stop + 1
    cell.length = out - cell.data
    return 0


@cfunc
def without_backslashes(text: bytes) -> bytes:
    return b"\\".join([part.replace(b'""', b'"').replace(b'\\"', b'"') for part in text.split(b"\\\\")])


@cfunc
def without_needed_quotes(text: bytes) -> bytes:
    """If a spreadsheet would have put them there, because of a comma or a quote in the text."""
    inner: bytes = text[1 : len(text) - 1]
    is_needed: bint = b"," in inner or b'"' in inner
    return (
        inner.replace(b'""', b'"')
        if is_needed and text.endswith(b'"') and b'"' not in inner.replace(b'""', b"")
        else text
    )


@final
@cclass
class DelimitedSplitter(Splitter):
    r"""Cells past the first `needed` may be left out. With a `width`, a row that has text past that many is bad.

    `quotes` is one of:
    - none: they are ordinary characters.
    - needed: they do not affect the cutting, but a cell then loses those that a spreadsheet would have added.
    - doubled: a quoted cell may hold anything, with "" for a quote.
    - backslash: the same, with \" for a quote and \\ for a backslash, as Spark writes.
    """

    delimiter: bytes
    step: Py_ssize_t  # the delimiter's length
    lone_delimiter: cython.int  # the delimiter if it is one byte that cannot end a line, and otherwise -1
    padding: cython.int  # the byte that may lie between a delimiter and a quote
    cuts_at_blanks: bint
    is_quoted: bint
    has_backslashes: bint
    drops_needed_quotes: bint
    trims: bint
    needed: Py_ssize_t
    width: Py_ssize_t
    enough: Py_ssize_t  # after this many cells, nothing more can be wrong with a row
    is_broken: bint

    def __init__(self, delimiter: str, quotes: str, trims: bint, needed: int, width: int) -> None:
        self.cuts_at_blanks, self.trims = delimiter == BLANKS, trims
        self.is_quoted, self.has_backslashes = quotes in ("doubled", "backslash"), quotes == "backslash"
        self.drops_needed_quotes = quotes == "needed"
        self.delimiter = b" " if self.cuts_at_blanks else delimiter.encode()
        self.step, self.marked[1] = len(self.delimiter), self.delimiter[0]
        self.lone_delimiter = self.delimiter[0] if self.step == 1 and delimiter not in ("\n", "\0", BLANKS) else -1
        self.padding = -1 if self.delimiter == b" " else CELL_SPACE
        self.needed, self.width = needed, width or sys.maxsize
        self.enough = sys.maxsize if self.is_quoted or width else needed

    @cfunc
    @exceptval(-1)
    def unescape(self, cell: pointer[Cell], column: Py_ssize_t) -> Py_ssize_t:
        if self.trims:
            trim_cell(cell)
        if cell.rawness == HAS_DOUBLED_QUOTES:
            undouble_quotes(self, cell)
        elif cell.rawness == HAS_BACKSLASHES:
            self.replace(cell, without_backslashes(bytes_of(cell)))
        elif self.drops_needed_quotes and cell.length and cell.data[0] == CELL_QUOTE:
            self.replace(cell, without_needed_quotes(bytes_of(cell)))
            trim_cell(cell)
        return 0

    @cfunc
    @inline
    @exceptval(check=False)
    def is_delimiter(self, at: p_uchar, end: p_uchar) -> bint:
        return begins_with(at, end, self.delimiter, self.step) or (self.cuts_at_blanks and at[0] == TAB)

    @cfunc
    @inline
    @exceptval(check=False)
    def next_delimiter(self, at: p_uchar) -> p_uchar:
        at = next_mark(self, at)
        while at[0] != self.lone_delimiter and at < self.line_end:
            if self.lone_delimiter < 0 and self.is_delimiter(at, self.line_end):
                break
            at = next_mark(self, at + 1)
        return at

    @cfunc
    @exceptval(check=False)
    def is_escaped(self, quote: p_uchar, has_backslashes: bint) -> bint:
        """Whether it follows an odd number of backslashes, in a cell that has them or where it can be nothing else."""
        at: p_uchar = quote
        while (at - 1)[0] == CELL_BACKSLASH:  # the cell's opening quote stops this
            at -= 1
        if not (quote - at) & 1 or has_backslashes:
            return (quote - at) & 1
        at = quote + 1
        while at[0] == self.padding:
            at += 1
        return not (quote[1] == CELL_QUOTE or at == self.end or at[0] in (LF, CR) or self.is_delimiter(at, self.end))

    @cfunc
    @inline
    @exceptval(check=False)
    def closing_quote(self, at: p_uchar, rawness: pointer[cython.int]) -> p_uchar:
        r"""The next quote after this one that is not escaped or one of a pair, or the block's end.

        Even where quotes are doubled, a \" that can be nothing else shows that this cell has backslashes.
        """
        has_backslashes: bint = self.has_backslashes
        while True:
            at = next_mark(self, at + 1)
            if at[0] == CELL_QUOTE:
                if (at - 1)[0] == CELL_BACKSLASH and self.is_escaped(at, has_backslashes):
                    has_backslashes = True
                elif at[1] == CELL_QUOTE:
                    rawness[0] = HAS_DOUBLED_QUOTES
                    at += 1
                else:
                    if has_backslashes:
                        rawness[0] = HAS_BACKSLASHES
                    return at
            elif at == self.end:
                return at

    @cfunc
    @inline
    @exceptval(check=False)
    def read_cell(self, at: p_uchar, cell: pointer[Cell]) -> p_uchar:
        """Returns the place of the delimiter after it, or the end of its last line."""
        cell.data, cell.rawness = at, self.trims
        while self.is_quoted and at[0] == self.padding:
            at += 1
        if not self.is_quoted or at[0] != CELL_QUOTE:
            at = self.next_delimiter(at)
            cell.length = at - cell.data
            return at
        closing: p_uchar = self.closing_quote(at, address(cell.rawness))
        cell.data, cell.length = at + 1, closing - at - 1
        at = closing + 1
        if at == self.line_end or (at < self.line_end and at[0] == self.lone_delimiter):
            return at
        while self.line_end < closing and self.at < self.end:
            self.finish_line()
        if closing == self.end:
            self.is_broken, at = True, self.line_end
        while at[0] == self.padding:
            at += 1
        stop: p_uchar = self.next_delimiter(at)
        self.is_broken |= stop != at
        return stop

    @cfunc
    @exceptval(-1)
    def split(self, at: p_uchar) -> Py_ssize_t:
        first_line_end: p_uchar = self.line_end
        most_plain: Py_ssize_t = min(self.width, self.enough)
        if self.cuts_at_blanks:
            at = skip_blanks(at)
        is_filled: bint = at[0] > CELL_SPACE and at[0] not in (0xC2, CELL_QUOTE, self.marked[1])
        self.is_broken = False
        count: Py_ssize_t = 0
        cell = declare(Cell)
        stop: p_uchar
        while True:
            # Most cells hold no mark, and a delimiter follows them. This loop takes those.
            while is_filled and count < most_plain and (stop := next_mark(self, at))[0] == self.lone_delimiter:
                if count < self.needed:
                    self.add(at, stop - at, self.trims)
                count += 1
                at = stop + 1
            if is_filled and count >= self.enough:
                break
            stop = self.read_cell(at, address(cell))
            if count < self.needed:
                self.add(cell.data, cell.length, cell.rawness)
            count += 1
            is_filled = is_filled or has_text(cell)
            if count > self.width and has_text(cell):
                self.problem = f"it has more cells than the header's {self.width}; a value may hold the delimiter"
            at = skip_blanks(stop) if self.cuts_at_blanks else stop + self.step
            if stop == self.line_end or (self.cuts_at_blanks and at == self.line_end):
                break
        if self.is_broken:
            self.problem = RUNAWAY_QUOTE if self.line_end > first_line_end else STRAY_QUOTE
        self.is_blank = not is_filled and not self.is_broken
        return 0

    def last_row_start(self, lines: bytearray) -> int:
        """The last start of a line that is not inside quotes, which may be the end. Only quotes are visited."""
        self.begin(lines)
        start: p_uchar = self.start
        end: p_uchar = self.end
        length: Py_ssize_t = self.step
        rawness: cython.int = 0
        row: p_uchar = start
        outside: p_uchar = start
        at: p_uchar = seek_byte(start, end, CELL_QUOTE)
        while at < end:
            before: p_uchar = at
            while before > outside and (before - 1)[0] == self.padding:
                before -= 1
            follows_delimiter: bint = before - outside >= length and self.is_delimiter(before - length, end)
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
