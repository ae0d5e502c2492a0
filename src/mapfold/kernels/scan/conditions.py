"""Testing a cell against a `--where` condition."""

from collections.abc import Callable
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    address,
    bint,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    longlong,
    p_uchar,
    pointer,
)

from mapfold.errors import BadRecord

from ..bytes.buffer import Buffer, compare_bytes
from ..bytes.digits import read_decimal
from ..bytes.normal import is_surely_normal
from ..machine.regex import Regex
from ..shuffle.table import Probe, Slot, Table, find_slot
from .cells import Cell, Splitter, cell_at, text_of

VERDICT_BYTES = declare(cython.const[Py_ssize_t], 1 << 22)
ROW_COUNTS = declare(cython.const[Py_ssize_t], 1)
ROW_IS_FILTERED_OUT = declare(cython.const[Py_ssize_t], 2)
ROW_IS_LEFT = declare(cython.const[Py_ssize_t], 3)  # to the mapper, which says what is wrong with it


@cfunc
@exceptval(check=False)
def is_printable_ascii(text: p_uchar, length: Py_ssize_t) -> bint:
    others: Py_ssize_t = 0
    index: Py_ssize_t
    for index in range(length):
        others += (text[index] < 0x20) | (text[index] > 0x7E)
    return not others


@final
@cclass
class CellFilter:
    """`holds` is the condition. A plain cell is judged without it, by comparing it with `bound` or searching for that.

    `outcomes` says whether it holds below, at and above the bound, or without and with a match. Other
    verdicts are remembered.
    """

    column: Py_ssize_t
    holds: Callable[[str], bool]
    text: bytes | None
    regex: Regex | None
    only_in_ascii: bint
    number: double
    is_numeric: bint
    by_order = declare(longlong[3])
    verdicts: Table
    value: Buffer

    def __init__(self, column: int, holds: Callable[[str], bool], bound: Any, outcomes: tuple[bool, ...]) -> None:
        self.column, self.holds, self.verdicts, self.value = column, holds, Table(), Buffer()
        if isinstance(bound, str):
            self.text = bound.encode("utf-8", "surrogatepass")
        elif isinstance(bound, tuple):
            self.regex, self.only_in_ascii = bound
        else:
            self.number, self.is_numeric = bound, True
        for order, outcome in enumerate(outcomes):
            self.by_order[order] = ROW_COUNTS if outcome else ROW_IS_FILTERED_OUT

    @cfunc
    @exceptval(-1)
    def judge(self, splitter: Splitter) -> Py_ssize_t:
        cell: pointer[Cell] = cell_at(splitter, self.column)
        if not cell:
            return ROW_IS_LEFT
        number: double = 0
        if self.is_numeric:
            # Rounding may make two numbers equal, but never swaps them.
            if read_decimal(cell.data, cell.data + cell.length, address(number)) and number != self.number:
                return self.by_order[2 * (number > self.number)]
        elif cell.length and is_surely_normal(cell.data, cell.length, splitter.room(cell), False):
            if self.text is not None:
                order: Py_ssize_t = compare_bytes(cell.data, cell.length, self.text, len(self.text))
                return self.by_order[(order >= 0) + (order > 0)]
            if self.regex is not None and (not self.only_in_ascii or is_printable_ascii(cell.data, cell.length)):
                self.regex.open(cell.data, cell.length, False)
                is_found: bint = self.regex.search(cell.data, False)
                if self.regex.choices_left >= 0:
                    return self.by_order[is_found]
                self.regex = None  # it gave up: remembered verdicts suit so slow a pattern
        return self.recall(cell)

    @cfunc
    @exceptval(-1)
    def recall(self, cell: pointer[Cell]) -> Py_ssize_t:
        if self.verdicts.size() > VERDICT_BYTES:
            self.verdicts = Table()
        self.verdicts.make_room(1)
        self.value.size = 0
        self.value.put(cell.data, cell.length)  # a buffer, unlike a block, can be read past its end
        probe = declare(Probe)
        self.verdicts.aim(address(probe), self.value.data, self.value.size)
        slot: pointer[Slot] = find_slot(self.verdicts, address(probe))
        if not slot.amount:
            try:
                slot.amount = ROW_COUNTS if self.holds(text_of(cell)) else ROW_IS_FILTERED_OUT
            except BadRecord:
                slot.amount = ROW_IS_LEFT
        return slot.amount
