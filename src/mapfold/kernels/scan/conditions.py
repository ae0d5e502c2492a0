"""Testing a cell against a `--where` condition."""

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
    double,
    exceptval,
    final,
    inline,
    longlong,
    p_uchar,
    pointer,
)
from cython.cimports.libc.string import memcmp

from mapfold.errors import BadRecord

from ..bytes.buffer import Buffer, compare_bytes
from ..bytes.characters import is_all_ascii
from ..bytes.digits import read_decimal
from ..bytes.flags import is_between
from ..bytes.normal import is_surely_normal
from ..machine.regex import Regex
from ..shuffle.table import Probe, Slot, Table, find_slot
from .cells import Cell, Splitter, cell_at, text_of

VERDICT_BYTES = declare(cython.const[Py_ssize_t], 1 << 22)
DAY_BYTES = declare(cython.const[Py_ssize_t], 10)
ROW_COUNTS = declare(cython.const[Py_ssize_t], 1)
ROW_IS_FILTERED_OUT = declare(cython.const[Py_ssize_t], 2)
ROW_IS_LEFT = declare(cython.const[Py_ssize_t], 3)  # to the mapper, which says what is wrong with it


@cfunc
@inline
@exceptval(check=False)
def starts_with_day(text: p_uchar, length: Py_ssize_t) -> bint:
    """Such as 2024-01-31, with nothing after it or a time, in ASCII."""
    if length < DAY_BYTES or (length > DAY_BYTES and text[DAY_BYTES] not in (ord("T"), ord(" "))):
        return False
    fits: bint = is_all_ascii(text, length)
    index: Py_ssize_t
    for index in range(DAY_BYTES):
        fits &= text[index] == ord("-") if index in (4, 7) else is_between(text[index], ord("0"), ord("9"))
    return fits


@final
@cclass
class CellFilter:
    """`holds` is the condition. A plain cell is judged without it, by comparing it with `bound` or by `regex`.

    `outcomes` says whether it holds below, at and above the bound, or without and with a match. Other
    verdicts are remembered.
    """

    column: Py_ssize_t
    holds: Callable[[str], bool]
    text: bytes | None
    regex: Regex | None
    number: double
    is_numeric: bint
    is_date: bint  # the bound starts with a day or a month, as ISO writes it
    by_order = declare(longlong[3])
    verdicts: Table
    value: Buffer

    def __init__(
        self,
        column: int,
        holds: Callable[[str], bool],
        outcomes: tuple[bool, ...],
        bound: Any = None,
        regex: Regex | None = None,
        is_date: bint = False,
    ) -> None:
        self.column, self.holds, self.regex, self.verdicts, self.value = column, holds, regex, Table(), Buffer()
        self.is_date = is_date
        if isinstance(bound, str):
            self.text = bound.encode("utf-8", "surrogatepass")
        elif bound is not None:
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
        order: Py_ssize_t
        if self.is_numeric:
            # Rounding may make two numbers equal, but never swaps them.
            if read_decimal(cell.data, cell.data + cell.length, address(number)) and number != self.number:
                return self.by_order[2 * (number > self.number)]
        elif self.is_date:
            if starts_with_day(cell.data, cell.length):
                day: bytes = cast(bytes, self.text)
                order = memcmp(cell.data, cast(p_uchar, day), min(len(day), DAY_BYTES))
                if order:
                    return self.by_order[2 * (order > 0)]
        elif cell.length and is_surely_normal(cell.data, cell.length, splitter.room(cell), False):
            if self.text is not None:
                order = compare_bytes(cell.data, cell.length, self.text, len(self.text))
                return self.by_order[(order >= 0) + (order > 0)]
            if self.regex is not None:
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
