"""Counting the fields of a table straight from bytes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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
    longlong,
    p_char,
    p_uchar,
    pointer,
    sizeof,
)
from cython.cimports.libc.string import memchr
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8

from ..bytes.buffer import Buffer, extend
from ..bytes.normal import is_surely_normal, may_pass_mark_limit
from ..codec.keys import KEY_END, KEY_STR, KEY_TUPLE, MAX_KEY_BYTES, put_key_string
from ..codec.sink import Sink, count_pair, emit
from ..machine.regex import Regex
from ..scan.batch import Batch
from ..scan.cells import Cell, Splitter, cell_at
from ..scan.conditions import ROW_COUNTS
from ..shuffle.collector import Collector, Staged
from ..shuffle.table import Probe
from .counters import ByteCounter

CHUNKS_AT_ONCE = declare(cython.const[Py_ssize_t], 64)


@final
@cclass
class FieldCounter(ByteCounter):
    """A chunk is a row's cells, joined by NUL, and `items_of` gives its items. Lines are cut by `cutting`.

    With `plain_is_item`, cells that are surely normal are their own item. The sink then takes them directly, which
    saves keeping every distinct value in two tables. With a `regex`, that goes for the first token of a lone cell.
    """

    items_of: Callable[[list[str]], Iterable[Any]]
    cutting: tuple[Splitter, Sequence[int]] | None
    regex: Regex | None
    collector: Collector | None
    chunks: Buffer
    chunk_count: Py_ssize_t
    edges = declare(cython.longlong[65])  # where each chunk starts

    def __init__(
        self,
        sink: Sink,
        budget: int,
        items_of: Callable[[list[str]], Iterable[Any]],
        cutting: tuple[Splitter, Sequence[int]] | None,
        plain_is_item: bint,
        regex: Regex | None,
    ) -> None:
        ByteCounter.__init__(self, sink, budget)
        self.items_of, self.cutting, self.regex, self.chunks = items_of, cutting, regex, Buffer()
        if plain_is_item and isinstance(sink, Collector) and cast(Collector, sink).adds_ints:
            self.collector = cast(Collector, sink)

    def run(self, batch: Batch) -> Iterator[Any]:
        if self.cutting is not None:
            batch.cut_by(*self.cutting)
        batch.rewind()
        while self.count_until_left(batch):
            yield from batch.leave(batch.place())

    @cfunc
    @exceptval(-1)
    def count_until_left(self, batch: Batch) -> bint:
        verdict: Py_ssize_t = batch.next_record()
        while verdict == ROW_COUNTS and self.take_row(batch):
            verdict = batch.next_record()
        self.count_waiting()
        return verdict != 0

    @cfunc
    @inline
    @exceptval(-1)
    def take_row(self, batch: Batch) -> bint:
        splitter: Splitter = batch.splitter
        is_item: bint = self.collector is not None
        size: Py_ssize_t = 0
        place: Py_ssize_t
        for place in range(batch.width()):
            cell: pointer[Cell] = cell_at(splitter, batch.column(place))
            if not cell:
                return False
            size += cell.length + 4
            is_item = is_item and is_surely_normal(cell.data, cell.length, splitter.room(cell), False)
        if not 0 < size < MAX_KEY_BYTES // 4:
            return False
        if is_item and self.regex is not None:
            found: Py_ssize_t = self.regex.narrow(cell) if batch.width() == 1 else -1
            if not found:
                return True
            if found < 0:
                self.collector, is_item = None, False  # from now on, Python is asked once for each distinct row
        return self.give_cells(cast(Collector, self.collector), batch) if is_item else self.add_chunk(batch)

    @cfunc
    @inline
    @exceptval(-1)
    def give_cells(self, collector: Collector, batch: Batch) -> bint:
        cell: pointer[Cell] = batch.splitter.cells + batch.column(0)
        if batch.width() == 1:
            collector.stage_word(cell.data, cell.length, 1)
        else:
            out: Buffer = collector.staged
            start: Py_ssize_t = out.size
            extend(out, sizeof(Staged))
            out.put_byte(KEY_TUPLE)
            place: Py_ssize_t
            for place in range(batch.width()):
                cell = batch.splitter.cells + batch.column(place)
                put_key_string(out, KEY_STR, cell.data, cell.length, 1)
            out.put_byte(KEY_END)
            collector.seal(start, out.size, out.size, 1)
        count_pair(collector, False)
        return True

    @cfunc
    @exceptval(-1)
    def add_chunk(self, batch: Batch) -> bint:
        place: Py_ssize_t
        for place in range(batch.width()):
            cell: pointer[Cell] = batch.splitter.cells + batch.column(place)
            if memchr(cell.data, 0, cell.length) or may_pass_mark_limit(cell.data, cell.length):
                self.chunks.size = self.edges[self.chunk_count]
                return False
            if place:
                self.chunks.put_byte(0)
            self.chunks.put(cell.data, cell.length)
        self.chunk_count += 1
        self.edges[self.chunk_count] = self.chunks.size
        if self.chunk_count == CHUNKS_AT_ONCE:
            self.count_waiting()
        return True

    @cfunc
    @exceptval(-1)
    def count_waiting(self) -> Py_ssize_t:
        """Only once the buffer has stopped growing can it be pointed into."""
        probes = declare(Probe[64])
        index: Py_ssize_t
        for index in range(self.chunk_count):
            start: Py_ssize_t = self.edges[index]
            self.table.aim(address(probes[index]), self.chunks.data + start, self.edges[index + 1] - start)
        self.count_probes(probes, self.chunk_count)
        self.chunks.size = self.chunk_count = 0
        return 0

    @cfunc
    @exceptval(-1)
    def give(self, chunk: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        for item in self.items_of(PyUnicode_DecodeUTF8(cast(p_char, chunk), length, cython.NULL).split("\0")):
            emit(self.sink, item, count, False)
            self.saved += count - 1
        return 0
