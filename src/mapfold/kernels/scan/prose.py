"""Splitters for which a row is one text: a line, a paragraph or a whole block. And one for stored pairs."""

from typing import Any

from cython import NULL, Py_ssize_t, bint, cast, cclass, cfunc, exceptval, final, p_char, p_uchar, pointer
from cython.cimports.libc.string import memchr
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8

from ..codec.values import skip_value
from ..codec.writers import CR
from .cells import Cell, Splitter, bytes_of, skip_blanks
from .lines import with_lf


@cclass
class LineSplitter(Splitter):
    @cfunc
    @exceptval(-1)
    def begin(self, block: Any) -> Py_ssize_t:
        lines: bytearray = block
        self.open(lines, len(lines))
        self.keeps_blanks = True
        return 0

    @cfunc
    @exceptval(-1)
    def next_row(self) -> bint:
        start: p_uchar = self.at
        if start >= self.end:
            return False
        self.finish_line()
        self.cell_count, self.is_blank = 0, skip_blanks(start) == self.line_end
        self.add(start, self.line_end - start, 0)
        return True


@final
@cclass
class WholeSplitter(LineSplitter):
    @cfunc
    @exceptval(-1)
    def next_row(self) -> bint:
        if self.at >= self.end:
            return False
        self.cell_count, self.at = 0, self.end
        self.add(self.start, self.end - self.start, 0)
        return True


@final
@cclass
class ParagraphSplitter(LineSplitter):
    """A row is a paragraph with the blank lines before it."""

    @cfunc
    @exceptval(-1)
    def next_row(self) -> bint:
        first: p_uchar = NULL
        last: p_uchar = NULL
        while self.at < self.end:
            start: p_uchar = self.at
            self.finish_line()
            if 32 < start[0] < 128 or (start < self.line_end and not is_white(start, self.line_end - start)):
                first, last = first or start, self.line_end
            elif first:
                break
        self.cell_count, self.made = 0, []
        if first:
            self.add(first, last - first, memchr(first, CR, last - first) != NULL)
        return first != NULL

    @cfunc
    @exceptval(-1)
    def unescape(self, cell: pointer[Cell], column: Py_ssize_t) -> Py_ssize_t:
        return self.replace(cell, with_lf(bytes_of(cell)))


@cfunc
@exceptval(-1)
def is_white(text: p_uchar, length: Py_ssize_t) -> bint:
    return PyUnicode_DecodeUTF8(cast(p_char, text), min(length, 4), b"ignore")[:1].isspace() and (
        PyUnicode_DecodeUTF8(cast(p_char, text), length, b"replace").isspace()
    )


@final
@cclass
class PairSplitter(Splitter):
    """Its two cells are a key and a value, as `put_value` wrote them."""

    @cfunc
    @exceptval(-1)
    def begin(self, block: Any) -> Py_ssize_t:
        pairs: bytes = block
        self.start = self.at = pairs
        self.end = self.start + len(pairs)
        return 0

    @cfunc
    @exceptval(-1)
    def next_row(self) -> bint:
        self.cell_count = 0
        while self.cell_count < 2 and self.at < self.end:
            start: p_uchar = self.at
            self.at = skip_value(start)
            self.add(start, self.at - start, 0)
        return self.cell_count > 0
