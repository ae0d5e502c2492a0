"""Cutting blocks of UTF-8 into rows, and rows into cells: delimited text, web access logs and JSON Lines."""

from collections.abc import Callable, Sequence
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
    void,
)
from cython.cimports.libc.string import memchr, memcmp
from cython.cimports.mapfold.kernels.c import PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8

from .buffer import Buffer, extend
from .lines import start_of_next_line
from .writers import CR, LF, TAB

# `data` is NULL if the row lacks this cell.
Cell: Any = cython.struct(data=p_uchar, length=Py_ssize_t, is_escaped=bint)

CELL_QUOTE = declare(cython.const[uchar], 34)
CELL_SPACE = declare(cython.const[uchar], 32)
CELL_BACKSLASH = declare(cython.const[uchar], 92)
RUNAWAY_QUOTE = "a quote opens here and is not properly closed, so the rows after it cannot be told apart"
NOT_AN_ACCESS_LOG = 'it is not in the common or combined log format: IP - USER [TIME] "REQUEST" STATUS SIZE'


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
def seek_text(at: p_uchar, end: p_uchar, text: p_uchar, length: Py_ssize_t) -> p_uchar:
    at = seek_byte(at, end, text[0])
    while length > 1 and at < end and not begins_with(at, end, text, length):
        at = seek_byte(at + 1, end, text[0])
    return at


@cfunc
@inline
@exceptval(check=False)
def begins_with(at: p_uchar, end: p_uchar, text: p_uchar, length: Py_ssize_t) -> bint:
    return end - at >= length and at[0] == text[0] and (length == 1 or not memcmp(at, text, length))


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


@cclass
class Splitter:
    """Reads a block row by row. Both the records of a table and its fast path come from here, so they agree."""

    cells: Buffer
    cell_count: Py_ssize_t
    is_blank: bint
    problem: str | None
    continued: Py_ssize_t  # the line breaks found inside rows
    at: p_uchar
    end: p_uchar
    next_lf: p_uchar
    next_cr: p_uchar

    def __cinit__(self) -> None:
        self.cells = Buffer()

    @cfunc
    @exceptval(-1)
    def split(self, at: p_uchar, line_end: p_uchar) -> Py_ssize_t:
        """Add the cells of the row at `at`. If it goes on past `line_end`, call `finish_line` where it ends."""
        raise NotImplementedError

    @cfunc
    def unescape(self, raw: bytes) -> bytes:
        raise NotImplementedError

    @cfunc
    @final
    @exceptval(-1)
    def begin(self, block: bytearray) -> Py_ssize_t:
        self.at = block
        self.end = self.at + len(block)
        self.next_lf, self.next_cr = seek_byte(self.at, self.end, LF), seek_byte(self.at, self.end, CR)
        self.continued = 0
        return 0

    @cfunc
    @final
    @inline
    @exceptval(check=False)
    def finish_line(self, at: p_uchar) -> p_uchar:
        """The end of the line that holds `at`; the next row starts after it. No byte is searched twice."""
        if self.next_lf < at:
            self.next_lf = seek_byte(at, self.end, LF)
        if self.next_cr < at:
            self.next_cr = seek_byte(at, self.end, CR)
        line_end: p_uchar = self.next_lf if self.next_lf < self.next_cr else self.next_cr
        self.at = start_of_next_line(line_end, self.end)
        return line_end

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def next_row(self) -> Py_ssize_t:
        at: p_uchar = self.at
        line_end: p_uchar = self.finish_line(at)
        self.cells.size = self.cell_count = 0
        self.problem = None
        first: p_uchar = at
        while first < line_end and first[0] in (CELL_SPACE, TAB):
            first += 1
        self.is_blank = first == line_end
        return 0 if self.is_blank else self.split(at, line_end)

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def add(self, data: p_uchar, length: Py_ssize_t, is_escaped: bint) -> Py_ssize_t:
        cell: pointer[Cell] = cast(pointer[Cell], extend(self.cells, sizeof(Cell)))
        cell.data, cell.length, cell.is_escaped = data, length, is_escaped
        self.cell_count += 1
        return 0

    @cfunc
    @final
    @inline
    @exceptval(check=False)
    def cell(self, column: Py_ssize_t) -> pointer[Cell]:
        """NULL if the row lacks it."""
        cell: pointer[Cell] = cast(pointer[Cell], self.cells.data) + column
        return cell if column < self.cell_count and cell.data else cython.NULL

    @cfunc
    @final
    def text_of(self, cell: pointer[Cell]) -> str:
        if cell.is_escaped:
            return self.unescape(cast(p_char, cell.data)[: cell.length]).decode()
        return PyUnicode_DecodeUTF8(cast(p_char, cell.data), cell.length, cython.NULL)

    def rows(self, block: bytearray, offset: Py_ssize_t, columns: Sequence[int] | None) -> list[tuple[int, Any]]:
        """Each row's offset, and: these cells or all, with None for a missing one; () if it is blank; or its fault."""
        self.begin(block)
        start: p_uchar = self.at
        rows: list[tuple[int, Any]] = []
        column: Py_ssize_t
        while self.at < self.end:
            place: Py_ssize_t = offset + (self.at - start)
            self.next_row()
            if self.problem is not None or self.is_blank:
                rows.append((place, self.problem or ()))
                continue
            texts: list[str | None] = []
            for column in range(self.cell_count) if columns is None else columns:
                cell: pointer[Cell] = self.cell(column)
                texts.append(self.text_of(cell) if cell else None)
            rows.append((place, tuple(texts)))
        return rows


@cfunc
@inline
@exceptval(check=False)
def closing_quote(opening: p_uchar, end: p_uchar, is_escaped: pointer[bint]) -> p_uchar:
    """The next quote that is not one of a pair, or `end`."""
    at: p_uchar = seek_byte(opening + 1, end, CELL_QUOTE)
    while end - at >= 2 and at[1] == CELL_QUOTE:
        is_escaped[0] = True
        at = seek_byte(at + 2, end, CELL_QUOTE)
    return at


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

    def __init__(self, delimiter: str, is_quoted: bint, trims: bint, needed: int, width: int) -> None:
        self.delimiter, self.is_quoted, self.trims = delimiter.encode(), is_quoted, trims
        self.needed, self.width = needed, width
        self.padding = -1 if delimiter == " " else CELL_SPACE

    @cfunc
    def unescape(self, raw: bytes) -> bytes:
        return raw.replace(b'""', b'"')

    @cfunc
    @exceptval(-1)
    def split(self, at: p_uchar, line_end: p_uchar) -> Py_ssize_t:
        delimiter: p_uchar = self.delimiter
        length: Py_ssize_t = len(self.delimiter)
        first_line_end: p_uchar = line_end
        is_filled: bint = False
        is_broken: bint = False
        count: Py_ssize_t = 0
        cell = declare(Cell)
        stop: p_uchar
        while True:
            cell.data, cell.is_escaped = at, False
            while self.is_quoted and at < line_end and at[0] == self.padding:
                at += 1
            if self.is_quoted and at < line_end and at[0] == CELL_QUOTE:
                closing: p_uchar = closing_quote(at, self.end, address(cell.is_escaped))
                cell.data, cell.length = at + 1, closing - at - 1
                while line_end < closing and self.at < self.end:
                    line_end = self.finish_line(self.at)
                    self.continued += 1
                at = closing + 1 if closing < self.end else line_end
                while at < line_end and at[0] == self.padding:
                    at += 1
                stop = (
                    at if begins_with(at, line_end, delimiter, length) else seek_text(at, line_end, delimiter, length)
                )
                is_broken |= stop != at or closing == self.end
            else:
                stop = seek_text(at, line_end, delimiter, length)
                cell.length = stop - cell.data
            if count < self.needed and not self.trims:
                self.add(cell.data, cell.length, cell.is_escaped)
            trim_cell(address(cell))
            if count < self.needed and self.trims:
                self.add(cell.data, cell.length, cell.is_escaped)
            count += 1
            is_filled |= cell.length > 0
            if cell.length and count > self.width > 0:
                self.problem = f"it has more cells than the header's {self.width}; a value may hold the delimiter"
            if stop == line_end or (count >= self.needed and is_filled and not self.is_quoted and not self.width):
                break
            at = stop + length
        if is_broken:
            self.problem = 'a quote is out of place: in "quotes", write " twice'
            if line_end != first_line_end:
                self.problem = RUNAWAY_QUOTE
        self.is_blank = not is_filled and not is_broken
        return 0

    def last_row_start(self, block: bytearray, stop: Py_ssize_t) -> int:
        """The last start of a line, up to the one at `stop`, that is not inside quotes. Only quotes are visited."""
        start: p_uchar = block
        end: p_uchar = start + stop
        delimiter: p_uchar = self.delimiter
        length: Py_ssize_t = len(self.delimiter)
        is_escaped: bint = False
        row: p_uchar = start
        outside: p_uchar = start
        at: p_uchar = seek_byte(start, end, CELL_QUOTE)
        while at < end:
            before: p_uchar = at
            while before > outside and (before - 1)[0] == self.padding:
                before -= 1
            follows_delimiter: bint = before - outside >= length and begins_with(
                before - length, end, delimiter, length
            )
            if follows_delimiter or before == start or (before - 1)[0] in (LF, CR):
                while before > outside and (before - 1)[0] != LF and (before - 1)[0] != CR:
                    before -= 1
                if before > outside:
                    row = before
                at = closing_quote(at, end, address(is_escaped))
                if at == end:
                    return row - start
                outside = at + 1
            at = seek_byte(at + 1, end, CELL_QUOTE)
        return stop


@final
@cclass
class AccessLogSplitter(Splitter):
    """Gives ip, time, method, path, status and size, and then referer and agent if the line has them."""

    decode_escapes: Callable[[bytes], bytes]

    def __init__(self, decode_escapes: Callable[[bytes], bytes]) -> None:
        self.decode_escapes = decode_escapes

    @cfunc
    def unescape(self, raw: bytes) -> bytes:
        return self.decode_escapes(raw)

    @cfunc
    @exceptval(-1)
    def split(self, at: p_uchar, end: p_uchar) -> Py_ssize_t:
        self.problem = NOT_AN_ACCESS_LOG
        while at[0] in (CELL_SPACE, TAB):
            at += 1
        ip_end: p_uchar = seek_byte(at, end, CELL_SPACE)
        time: p_uchar = seek_text(ip_end, end, b" [", 2)
        time_end: p_uchar = seek_text(time, end, b'] "', 3)
        if time_end == end or time == ip_end:
            return 0
        # A user's name may hold spaces. Any other word here means that the line starts with something but the IP.
        user: p_uchar = seek_byte(ip_end + 1, time, CELL_SPACE) + 1
        if not begins_with(ip_end, time, b" - ", 3) and seek_byte(user, time, CELL_SPACE) != time:
            return 0
        self.add(at, ip_end - at, False)
        self.add(time + 2, time_end - time - 2, False)

        is_escaped: bint = False
        at = time_end + 3
        closing: p_uchar = unescaped_quote(at, end, address(is_escaped))
        if not begins_with(closing, end, b'" ', 2):
            return 0
        method_end: p_uchar = seek_byte(at, closing, CELL_SPACE)
        path: p_uchar = method_end + (method_end < closing)
        self.add(at, method_end - at, is_escaped)
        self.add(path, seek_text(path, closing, b" HTTP/", 6) - path, is_escaped)

        at = closing + 1
        for _ in range(2):
            if end - at < 2 or not (at[1] == ord("-") or ord("0") <= at[1] <= ord("9")):
                return 0
            closing = seek_byte(at + 1, end, CELL_SPACE)
            self.add(at + 1, closing - at - 1, False)
            at = closing
        while self.cell_count < 8 and begins_with(at, end, b' "', 2):
            closing = unescaped_quote(at + 2, end, address(is_escaped))
            if closing == end:
                return 0
            self.add(at + 2, closing - at - 2, is_escaped)
            at = closing + 1
        self.problem = None
        return 0


@cfunc
@inline
@exceptval(check=False)
def unescaped_quote(at: p_uchar, end: p_uchar, is_escaped: pointer[bint]) -> p_uchar:
    """The first quote that no backslash escapes, or `end`."""
    quote: p_uchar = seek_byte(at, end, CELL_QUOTE)
    at = seek_byte(at, quote, CELL_BACKSLASH)
    is_escaped[0] = at < quote
    while at < end and at[0] != CELL_QUOTE:
        at += 2 if at[0] == CELL_BACKSLASH else 1
    return at if at < end else end


@final
@cclass
class ParsedSplitter(Splitter):
    """A library parses each line: `pick(parse(line))` gives its values or, should that fail, `parse_fully(line)`."""

    parse: Callable[[bytes], Any]
    pick: Callable[[Any], tuple[Any, ...]]
    parse_fully: Callable[[bytes], tuple[str | None, ...]]
    as_text: Callable[[Any], str]
    texts: list[str]  # keeps alive what the cells point into

    def __init__(
        self,
        parse: Callable[[bytes], Any],
        pick: Callable[[Any], tuple[Any, ...]],
        parse_fully: Callable[[bytes], tuple[str | None, ...]],
        as_text: Callable[[Any], str],
    ) -> None:
        self.parse, self.pick, self.parse_fully, self.as_text, self.texts = parse, pick, parse_fully, as_text, []

    @cfunc
    @exceptval(-1)
    def split(self, at: p_uchar, line_end: p_uchar) -> Py_ssize_t:
        line: bytes = cast(p_char, at)[: line_end - at]
        length: Py_ssize_t = 0
        try:
            try:
                self.texts = [text if type(text) is str else self.as_text(text) for text in self.pick(self.parse(line))]
            except (ValueError, ArithmeticError, RecursionError):
                self.texts = list(cast(tuple, self.parse_fully(line)))
            for text in self.texts:
                data: p_uchar = cython.NULL
                if text is not None:
                    data = cast(p_uchar, PyUnicode_AsUTF8AndSize(text, address(length)))
                self.add(data, length, False)
        except ValueError as error:
            self.problem = str(error)
        return 0
