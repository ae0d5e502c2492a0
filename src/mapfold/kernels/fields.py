"""Counting the fields of a table straight from bytes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import cython
from cython import Py_ssize_t, address, bint, cast, cclass, cfunc, declare, exceptval, final, inline, pointer, sizeof
from cython.cimports.libc.string import memchr

from .buffer import Buffer, extend
from .cells import Cell, Splitter, cell_at
from .collector import Collector, Staged
from .conditions import ROW_COUNTS, ROW_IS_FILTERED_OUT, ROW_IS_LEFT, CellFilter
from .keys import KEY_END, KEY_STR, KEY_TUPLE, put_key_string
from .normal import is_surely_normal, may_pass_mark_limit
from .sink import Sink, count_pair
from .table import Probe
from .tally import Tally

ROWS_IN_A_BATCH = declare(cython.const[Py_ssize_t], 64)


@final
@cclass
class FieldTally(Tally):
    """A chunk is a row's chosen cells, joined by NUL. `conditions` holds the arguments of each CellFilter.

    With `plain_is_item`, cells that are surely normal are their own item. A sink that adds up counts then takes them
    directly, which saves keeping every distinct value in two tables.
    """

    splitter: Splitter
    columns: Buffer
    column_count: Py_ssize_t
    filters: list[CellFilter]
    collector: Collector | None
    chunks: Buffer
    chunk_count: Py_ssize_t
    edges = declare(cython.longlong[65])  # where each chunk of the batch starts

    def __init__(
        self,
        sink: Sink,
        budget: int,
        refine: Callable[[str], Iterable[Any]],
        make_splitter: Callable[[], Splitter],
        columns: Sequence[int],
        conditions: Iterable[tuple[Any, ...]],
        plain_is_item: bint,
    ) -> None:
        Tally.__init__(self, sink, budget, refine)
        self.splitter, self.columns, self.column_count = make_splitter(), Buffer(), len(columns)
        for column in columns:
            cast(pointer[Py_ssize_t], extend(self.columns, sizeof(Py_ssize_t)))[0] = column
        collector: Collector | None = cast(Collector, sink) if plain_is_item and isinstance(sink, Collector) else None
        self.collector = collector if collector is not None and collector.is_plain and collector.summing else None
        self.filters = [CellFilter(*arguments) for arguments in conditions]
        self.chunks = Buffer()

    def scan(self, block: Any) -> list[int]:
        """`block` is whatever the splitter reads."""
        splitter: Splitter = self.splitter
        splitter.begin(block)
        left: list[int] = []
        row: Py_ssize_t = 0
        while splitter.next_row():
            if self.take_row(splitter) == ROW_IS_LEFT:
                left.append(row)
            row += 1
        self.count_chunks()
        self.continued = splitter.continued
        return left

    @cfunc
    @inline
    @exceptval(-1)
    def take_row(self, splitter: Splitter) -> Py_ssize_t:
        if splitter.problem is not None:
            return ROW_IS_LEFT
        if splitter.is_blank:
            return ROW_IS_FILTERED_OUT
        index: Py_ssize_t
        for index in range(len(self.filters)):
            verdict: Py_ssize_t = cast(CellFilter, self.filters[index]).judge(splitter)
            if verdict != ROW_COUNTS:
                return verdict
        columns: pointer[Py_ssize_t] = cast(pointer[Py_ssize_t], self.columns.data)
        is_item: bint = self.collector is not None
        for index in range(self.column_count):
            cell: pointer[Cell] = cell_at(splitter, columns[index])
            if not cell:
                return ROW_IS_LEFT
            is_item = is_item and is_surely_normal(cell.data, cell.length, splitter.room(cell), False)
        cells: pointer[Cell] = splitter.cells
        if not is_item:
            return self.add_chunk(cells, columns)
        self.hand_over(cast(Collector, self.collector), cells, columns)
        return ROW_COUNTS

    @cfunc
    @inline
    @exceptval(-1)
    def hand_over(self, collector: Collector, cells: pointer[Cell], columns: pointer[Py_ssize_t]) -> Py_ssize_t:
        if self.column_count == 1:
            collector.stage_word(cells[columns[0]].data, cells[columns[0]].length, 1)
            return count_pair(collector, False)
        out: Buffer = collector.staged
        start: Py_ssize_t = out.size
        extend(out, sizeof(Staged))
        out.put_byte(KEY_TUPLE)
        index: Py_ssize_t
        for index in range(self.column_count):
            put_key_string(out, KEY_STR, cells[columns[index]].data, cells[columns[index]].length, 1)
        out.put_byte(KEY_END)
        collector.seal(start, out.size, out.size, 1)
        return count_pair(collector, False)

    @cfunc
    @exceptval(-1)
    def add_chunk(self, cells: pointer[Cell], columns: pointer[Py_ssize_t]) -> Py_ssize_t:
        index: Py_ssize_t
        for index in range(self.column_count):
            cell: pointer[Cell] = cells + columns[index]
            has_nul: bint = self.column_count > 1 and memchr(cell.data, 0, cell.length) != cython.NULL
            if has_nul or may_pass_mark_limit(cell.data, cell.length):
                self.chunks.size = self.edges[self.chunk_count]
                return ROW_IS_LEFT
            if index:
                self.chunks.put_byte(0)
            self.chunks.put(cell.data, cell.length)
        self.chunk_count += 1
        self.edges[self.chunk_count] = self.chunks.size
        if self.chunk_count == ROWS_IN_A_BATCH:
            self.count_chunks()
        return ROW_COUNTS

    @cfunc
    @exceptval(-1)
    def count_chunks(self) -> Py_ssize_t:
        """Only once the buffer has stopped growing can it be pointed into."""
        probes = declare(Probe[64])
        index: Py_ssize_t
        for index in range(self.chunk_count):
            start: Py_ssize_t = self.edges[index]
            self.table.aim(address(probes[index]), self.chunks.data + start, self.edges[index + 1] - start)
        self.count_probes(probes, self.chunk_count)
        self.chunks.size = self.chunk_count = 0
        return 0
