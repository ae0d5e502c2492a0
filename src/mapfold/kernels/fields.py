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
    p_uchar,
    pointer,
    sizeof,
    uchar,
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
from .collector import Collector, Staged
from .sink import Sink, count_pair
from .table import Probe, Slot, Table, find_slot
from .tally import Tally, is_between

ROWS_IN_A_BATCH = declare(cython.const[Py_ssize_t], 64)
VERDICT_BYTES = declare(cython.const[Py_ssize_t], 1 << 20)
ROW_COUNTS = declare(cython.const[Py_ssize_t], 1)
ROW_IS_FILTERED_OUT = declare(cython.const[Py_ssize_t], 2)
ROW_IS_LEFT = declare(cython.const[Py_ssize_t], 3)
ROW_IS_HANDED_OVER = declare(cython.const[Py_ssize_t], 4)


@cfunc
@inline
@exceptval(check=False)
def is_surely_normal(text: p_uchar, length: Py_ssize_t) -> bint:
    """Whether first bytes show only ASCII, Latin letters (C3 to CB) and common Han (E4 to E9): NFC in any order.

    It looks at 32 bytes at a time, which a buffer's slack allows, so that the compiler can compare them at once.
    """
    doubt: uchar = 0
    index: uchar
    while length > 0:
        inside: uchar = min(length, 32)
        for index in range(32):
            byte: uchar = text[index]
            is_sure: uchar = (byte < 0xC2) | is_between(byte, 0xC3, 0xCB) | is_between(byte, 0xE4, 0xE9)
            doubt |= (is_sure ^ 1) & (index < inside)
        text += 32
        length -= 32
    return not doubt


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
    """A chunk is a row's chosen cells, joined by NUL.

    With `plain_is_item`, a chunk that is surely NFC is its own item. A sink that adds up counts then takes it directly,
    which saves keeping every distinct value in two tables.
    """

    splitter: Splitter
    columns: list[int]
    first_column: Py_ssize_t
    filters: list[CellFilter]
    collector: Collector | None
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
        self.splitter, self.columns, self.first_column = make_splitter(), list(columns), columns[0]
        collector: Collector | None = cast(Collector, sink) if plain_is_item and type(sink) is Collector else None
        self.collector = collector if collector is not None and collector.is_plain and collector.summing else None
        self.filters = [CellFilter(column, holds) for column, holds in conditions]
        self.chunks = Buffer()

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
        cell: pointer[Cell] = splitter.cell(self.first_column)
        if cell and self.collector is not None and self.hand_over(self.collector, cell):
            return ROW_IS_HANDED_OVER
        for index in range(len(self.columns)):
            cell = splitter.cell(self.columns[index])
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

    @cfunc
    @inline
    @exceptval(-1)
    def hand_over(self, collector: Collector, cell: pointer[Cell]) -> bint:
        """Give a cell to the collector, if it can go as it is."""
        start: Py_ssize_t = collector.staged.size
        collector.stage_word(cell.data, cell.length, 1)
        if cell.is_escaped or not is_surely_normal(collector.staged.data + start + sizeof(Staged) + 1, cell.length):
            collector.staged.size = start
            return False
        count_pair(collector, False)
        return True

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
