"""Testing a cell against a `--where` condition."""

from collections.abc import Callable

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
    pointer,
)

from mapfold.errors import BadRecord

from ..bytes.buffer import Buffer, compare_bytes
from ..bytes.digits import read_decimal
from ..bytes.normal import is_surely_normal
from ..shuffle.table import Probe, Slot, Table, find_slot
from .cells import Cell, Splitter, cell_at, text_of

VERDICT_BYTES = declare(cython.const[Py_ssize_t], 1 << 22)
ROW_COUNTS = declare(cython.const[Py_ssize_t], 1)
ROW_IS_FILTERED_OUT = declare(cython.const[Py_ssize_t], 2)
ROW_IS_LEFT = declare(cython.const[Py_ssize_t], 3)  # to the mapper, which says what is wrong with it


@final
@cclass
class CellFilter:
    """`holds` is the condition. A plain cell is judged without it, if it is a comparison with `bound`.

    `outcomes` says whether it holds below, at and above that bound. Other verdicts are remembered.
    """

    column: Py_ssize_t
    holds: Callable[[str], bool]
    text: bytes | None
    number: double
    is_numeric: bint
    by_order = declare(longlong[3])
    verdicts: Table
    value: Buffer

    def __init__(
        self, column: int, holds: Callable[[str], bool], bound: str | float | None, outcomes: tuple[bool, ...]
    ) -> None:
        self.column, self.holds, self.verdicts, self.value = column, holds, Table(), Buffer()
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
        if self.is_numeric:
            # Rounding may make two numbers equal, but never swaps them.
            if read_decimal(cell.data, cell.data + cell.length, address(number)) and number != self.number:
                return self.by_order[2 * (number > self.number)]
        elif (
            self.text is not None
            and cell.length
            and is_surely_normal(cell.data, cell.length, splitter.room(cell), False)
        ):
            order: Py_ssize_t = compare_bytes(cell.data, cell.length, self.text, len(self.text))
            return self.by_order[(order >= 0) + (order > 0)]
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
