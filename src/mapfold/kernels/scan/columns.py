"""Reading columns of text, laid out as Arrow has them, row by row."""

from typing import Any

import cython
from cython import Py_ssize_t, bint, cast, cclass, cfunc, exceptval, final, p_uchar, pointer, sizeof, uint

from ..bytes.buffer import Buffer, extend
from .cells import Splitter
from .lines import is_utf8

# The text of row n lies between `edges[n]` and `edges[n + 1]`. Unless `filled` is NULL, its bit n is 0 for a null.
TextColumn: Any = cython.struct(text=p_uchar, edges=pointer[uint], filled=p_uchar)


def holds_utf8(text: bytearray, edges: bytes) -> bool:
    """Whether each value decodes: all together do, and none starts inside a character."""
    data: p_uchar = text
    places: pointer[uint] = cast(pointer[uint], cast(p_uchar, edges))
    length: Py_ssize_t = len(text)
    is_cut: bint = False
    index: Py_ssize_t
    for index in range(len(edges) // 4):
        if places[index] > length or (index and places[index] < places[index - 1]):
            return False
        is_cut |= data[places[index]] & 0xC0 == 0x80
    return not is_cut and is_utf8(text)


@final
@cclass
class ColumnSplitter(Splitter):
    """Its block is a list with (text, edges, filled) for each column. A null is an empty cell, and no row is blank."""

    columns: Buffer
    row: Py_ssize_t
    row_count: Py_ssize_t

    def __init__(self) -> None:
        self.columns = Buffer()

    @cfunc
    @exceptval(-1)
    def begin(self, block: Any) -> Py_ssize_t:
        self.columns.size = self.row = 0
        text: bytearray
        edges: bytes
        filled: bytes
        for text, edges, filled in block:
            column: pointer[TextColumn] = cast(pointer[TextColumn], extend(self.columns, sizeof(TextColumn)))
            column.text, column.edges, column.filled = text, cast(pointer[uint], cast(p_uchar, edges)), cython.NULL
            if filled:
                column.filled = filled
            self.start, self.end = column.text, column.text + len(text)  # so there is `room` in the last, a chosen one
            self.row_count = len(edges) // 4 - 1
        return 0

    @cfunc
    @exceptval(-1)
    def next_row(self) -> bint:
        row: Py_ssize_t = self.row
        if row >= self.row_count:
            return False
        self.row, self.cell_count = row + 1, 0
        index: Py_ssize_t
        for index in range(self.columns.size // sizeof(TextColumn)):
            column: pointer[TextColumn] = cast(pointer[TextColumn], self.columns.data) + index
            is_null: bint = column.filled != cython.NULL and not column.filled[row >> 3] >> (row & 7) & 1
            self.add(column.text + column.edges[row], 0 if is_null else column.edges[row + 1] - column.edges[row], 0)
        return True
