"""Counting the fields of a table straight from bytes."""

from collections.abc import Callable, Iterable, Sequence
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
    pointer,
)
from cython.cimports.libc.string import memchr

from mapfold.errors import BadRecord

from .buffer import Buffer
from .cells import RUNAWAY_QUOTE as RUNAWAY_QUOTE
from .cells import AccessLogSplitter as AccessLogSplitter
from .cells import Cell
from .cells import DelimitedSplitter as DelimitedSplitter
from .cells import ParsedSplitter as ParsedSplitter
from .cells import Splitter as Splitter
from .sink import Sink
from .table import Probe, Slot, Table, find_slot
from .tally import Tally

ROWS_IN_A_BATCH = declare(cython.const[Py_ssize_t], 64)
VERDICT_BYTES = declare(cython.const[Py_ssize_t], 1 << 20)
ROW_COUNTS = declare(cython.const[Py_ssize_t], 1)
ROW_IS_FILTERED_OUT = declare(cython.const[Py_ssize_t], 2)
ROW_IS_LEFT = declare(cython.const[Py_ssize_t], 3)


@final
@cclass
class CellFilter:
    """A condition on one column. It remembers its verdicts, since most columns that are tested have few values."""

    column: Py_ssize_t
    holds: Callable[[str], bool]
    verdicts: Table
    value: Buffer

    def __init__(self, column: int, holds: Callable[[str], bool]) -> None:
        self.column, self.holds, self.verdicts, self.value = column, holds, Table(), Buffer()

    @cfunc
    @exceptval(-1)
    def judge(self, splitter: Splitter) -> Py_ssize_t:
        cell: pointer[Cell] = splitter.cell(self.column)
        if not cell:
            return ROW_IS_LEFT
        if self.verdicts.size() > VERDICT_BYTES:
            self.verdicts = Table()
        self.verdicts.make_room(1)
        self.value.size = 0
        self.value.put(cell.data, cell.length)  # a buffer, unlike a block, can be read past its end
        self.value.put_byte(cell.is_escaped)
        probe = declare(Probe)
        self.verdicts.aim(address(probe), self.value.data, self.value.size)
        slot: pointer[Slot] = find_slot(self.verdicts, address(probe))
        if not slot.amount:
            try:
                slot.amount = ROW_COUNTS if self.holds(splitter.text_of(cell)) else ROW_IS_FILTERED_OUT
            except BadRecord:
                slot.amount = ROW_IS_LEFT
        return slot.amount


@final
@cclass
class FieldTally(Tally):
    """A chunk is a row's chosen cells, joined by NUL. With `plain_is_item`, most chunks need no refining."""

    splitter: Splitter
    columns: list[int]
    filters: list[CellFilter]
    plain_is_item: bint
    chunks: Buffer

    def __init__(
        self,
        sink: Sink,
        budget: int,
        refine: Callable[[str], Iterable[Any]],
        make_splitter: Callable[[], Splitter],
        columns: Sequence[int],
        conditions: Iterable[tuple[int, Callable[[str], bool]]],
        plain_is_item: bint,
    ) -> None:
        Tally.__init__(self, sink, budget, refine)
        self.splitter, self.columns, self.plain_is_item = make_splitter(), list(columns), plain_is_item
        self.filters = [CellFilter(column, holds) for column, holds in conditions]
        self.chunks = Buffer()

    @cfunc
    @exceptval(-1)
    def is_item(self, chunk: str) -> bint:
        """Latin letters and common Han characters are NFC in any order."""
        if not self.plain_is_item:
            return False
        for letter in chunk:
            code: cython.uint = ord(letter)
            if code == 0xA0 or (code >= 0x300 and not 0x4E00 <= code <= 0x9FFF):
                return False
        return True

    @cfunc
    @inline
    @exceptval(-1)
    def add_row(self) -> Py_ssize_t:
        splitter: Splitter = self.splitter
        if splitter.problem is not None:
            return ROW_IS_LEFT
        if splitter.is_blank:
            return ROW_IS_FILTERED_OUT
        index: Py_ssize_t
        for index in range(len(self.filters)):
            verdict: Py_ssize_t = cast(CellFilter, self.filters[index]).judge(splitter)
            if verdict != ROW_COUNTS:
                return verdict
        for index in range(len(self.columns)):
            cell: pointer[Cell] = splitter.cell(self.columns[index])
            if not cell:
                return ROW_IS_LEFT
            if index:
                self.chunks.put_byte(0)
            start: Py_ssize_t = self.chunks.size
            if cell.is_escaped:
                self.chunks.put_bytes(splitter.unescape(cast(p_char, cell.data)[: cell.length]))
            else:
                self.chunks.put(cell.data, cell.length)
            if len(self.columns) > 1 and memchr(self.chunks.data + start, 0, self.chunks.size - start):
                return ROW_IS_LEFT
        return ROW_COUNTS

    def scan(self, block: bytearray) -> list[int]:
        splitter: Splitter = self.splitter
        splitter.begin(block)
        edges = declare(cython.longlong[65])
        probes = declare(Probe[64])
        left: list[int] = []
        row: Py_ssize_t = 0
        index: Py_ssize_t
        edges[0] = 0
        while splitter.at < splitter.end:
            count: Py_ssize_t = 0
            self.chunks.size = 0
            while count < ROWS_IN_A_BATCH and splitter.at < splitter.end:
                splitter.next_row()
                verdict: Py_ssize_t = self.add_row()
                if verdict == ROW_COUNTS:
                    count += 1
                    edges[count] = self.chunks.size
                elif verdict == ROW_IS_LEFT:
                    self.chunks.size = edges[count]
                    left.append(row)
                row += 1
            # Only now that the buffer has stopped growing can it be pointed into.
            for index in range(count):
                self.table.aim(address(probes[index]), self.chunks.data + edges[index], edges[index + 1] - edges[index])
            self.count_probes(probes, count)
        self.continued = splitter.continued
        return left
