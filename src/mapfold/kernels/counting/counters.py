"""Counting straight from bytes: the operators of the built-in mappers.

A counter cuts text into chunks by ASCII rules alone, and counts the distinct ones. The mapper's own rules then turn
each distinct chunk into items, once instead of at every occurrence.
"""

from collections.abc import Iterator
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
    uchar,
    ulonglong,
)
from cython.cimports.libc.string import memchr
from cython.cimports.mapfold.kernels.c import PyByteArray_FromStringAndSize, PyUnicode_DecodeUTF8, trailing_zeros

from ..bytes.buffer import Buffer
from ..bytes.flags import PADDING, non_space_bits, word_bits
from ..codec.keys import MAX_KEY_BYTES
from ..codec.sink import Sink, count_pair
from ..codec.writers import CR, LF
from ..scan.batch import Batch, Operator
from ..scan.cells import Cell, bytes_of, cell_at
from ..scan.conditions import ROW_COUNTS
from ..shuffle.emptying import EmptyingRule
from ..shuffle.table import Probe, Slot, Table, fetch_listed, find_slot, slots_in_use

STRIDE = declare(cython.const[Py_ssize_t], 512)
BYTES_FOR_A_BYTE = 32  # about the most that tokens take, for each byte of their text
ALWAYS_HELD = 1 << 20


@cclass
class ByteCounter(Operator):
    """Gives its sink (item, count) or, `by_path`, (item, (path, count))."""

    table: Table
    rule: EmptyingRule
    by_path: bint
    path = declare(object, visibility="readonly")  # None unless it counts by path

    def __init__(self, sink: Sink, budget: int, by_path: bint = False) -> None:
        self.sink, self.table, self.by_path = sink, Table(), by_path
        self.rule = EmptyingRule(budget, is_sorted=False, stays_in_cache=True)

    def begin(self, split: Any, mapper: Any) -> bool:
        self.path = split.path if self.by_path else None
        return True

    def end(self) -> None:
        if self.by_path:
            self.close()

    def close(self) -> None:
        self.empty()

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def count_probes(self, probes: pointer[Probe], count: Py_ssize_t) -> Py_ssize_t:
        table: Table = self.table
        index: Py_ssize_t
        if self.rule.bypass > 0:
            self.rule.bypass -= count
            for index in range(count):
                self.give(probes[index].data, probes[index].length, 1)
            return 0
        if self.rule.is_due(table, count, 0, 0):
            self.empty()
        table.make_room(count)
        table.fetch_long_keys(probes, count)
        for index in range(count):
            find_slot(table, probes + index).amount += 1
        return 0

    @cfunc
    @final
    @exceptval(-1)
    def count_chunks(self, block: bytearray, words: bint, case_bit: uchar) -> Py_ssize_t:
        """Count what lies between spaces or, with `words`, what may be a word. This uses the block up."""
        length: Py_ssize_t = len(block)
        block += PADDING  # ends the last chunk
        data: p_uchar = block
        table: Table = self.table
        # Where chunks start and end, in turn. A stride has at most 512, and may begin with a start left from the last.
        edges = declare(cython.longlong[520])
        probes = declare(Probe[260])
        edge_count: Py_ssize_t = 0
        probe_count: Py_ssize_t = 0
        inside: ulonglong = 0
        at: Py_ssize_t = 0
        index: Py_ssize_t
        while at <= length:
            stride_end: Py_ssize_t = min(at + STRIDE, length + 1)
            while at < stride_end:
                bits: ulonglong = word_bits(data + at, case_bit) if words else non_space_bits(data + at)
                changes: ulonglong = bits ^ (bits << 1 | inside)
                inside = bits >> 63
                while changes:
                    edges[edge_count] = at + trailing_zeros(changes)
                    edge_count += 1
                    changes &= changes - 1  # clears the lowest bit
                at += 64
            # The last stride's slots have been arriving while this one was cut.
            self.count_probes(probes, probe_count)
            probe_count = edge_count >> 1
            for index in range(probe_count):
                table.aim(address(probes[index]), data + edges[2 * index], edges[2 * index + 1] - edges[2 * index])
            if inside:
                edges[0] = edges[edge_count - 1]
            edge_count = inside
        self.count_probes(probes, probe_count)
        return 0

    @cfunc
    @exceptval(-1)
    def give(self, chunk: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        """Give the sink the items of a chunk that was seen `count` times."""
        raise NotImplementedError

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def give_word(self, word: p_uchar, length: Py_ssize_t, count: longlong, is_total: bint) -> Py_ssize_t:
        """With `is_total`, it lies in a Buffer, and will not come again soon."""
        self.saved += count - 1
        if self.path is not None:
            self.sink.stage(PyUnicode_DecodeUTF8(cast(p_char, word), length, cython.NULL), (self.path, count))
        elif is_total:
            self.sink.stage_total(word, length, count)
        else:
            self.sink.stage_count(word, length, count)
        return count_pair(self.sink, False)

    @cfunc
    @final
    @exceptval(-1)
    def empty(self) -> Py_ssize_t:
        table: Table = self.table
        self.sink.expect(table.count)
        slots: pointer[pointer[Slot]] = slots_in_use(table)
        index: Py_ssize_t
        for index in range(table.count):
            slot: pointer[Slot] = fetch_listed(table, slots + index, table.count - index)
            self.give(table.key_of(slot), slot.length, slot.amount)
        return table.clear()


@cclass
class TextCounter(ByteCounter):
    """Counts in many records at once: in a block of lines as it is, or in the cells of any other batch, joined."""

    joined: Buffer
    separator = declare(bytes, visibility="public")  # ends each cell
    row_end: bytes  # follows the last cell's separator
    gap = declare(bytes, visibility="public")  # takes the place of a row that is left to the mapper

    def __cinit__(self) -> None:
        self.joined, self.separator, self.row_end, self.gap = Buffer(), b"\n", b"", b""

    def can_take(self, text: bytearray) -> bool:
        """False if the mapper might refuse some record of it."""
        raise NotImplementedError

    def count(self, text: bytearray) -> None:
        """Count in valid UTF-8, and use it up."""
        raise NotImplementedError

    def can_hold_tokens_of(self, text: bytearray) -> bool:
        """Whether the budget has room for all of them at once."""
        return len(text) <= min(max(self.rule.budget // BYTES_FOR_A_BYTE, ALWAYS_HELD), MAX_KEY_BYTES // 4)

    def as_one_line(self, text: bytes) -> bytes | bytearray:
        """For a cell with a line break in it."""
        return text

    def take_lines(self, lines: bytearray) -> bool:
        if can_take := not self.by_path and self.can_take(lines):
            self.count(lines)
        return can_take

    def run(self, batch: Batch) -> Iterator[Any]:
        text = batch.lines()
        left: list[list[int]] = []
        if text is not None and self.can_take(text):
            batch.take_lines()
        else:
            text = self.join(batch, left, False)
            if not self.can_take(text):
                text = self.join(batch, left, True)
        self.count(text)
        for place in left:
            yield from batch.leave(place)

    @cfunc
    @final
    def join(self, batch: Batch, left: list[list[int]], tries_each: bint) -> bytearray:
        joined: Buffer = self.joined
        joined.size = 0
        left.clear()
        batch.rewind()
        while True:
            verdict: Py_ssize_t = batch.next_record()
            if not verdict:
                return PyByteArray_FromStringAndSize(cast(p_char, joined.data), joined.size)
            start: Py_ssize_t = joined.size
            is_taken: bint = verdict == ROW_COUNTS and self.add_cells(batch, 0)
            if is_taken and tries_each:
                is_taken = self.can_take(bytearray(cast(p_char, joined.data)[start : joined.size]))
            if not is_taken:
                joined.size, place = start, batch.place()
                joined.put_bytes(self.gap)
                if left and left[len(left) - 1][3] == place[2]:  # neighbours are read again together
                    left[len(left) - 1][1::2] = place[1::2]
                else:
                    left.append(place)

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def add_cells(self, batch: Batch, first: Py_ssize_t) -> bint:
        place: Py_ssize_t
        for place in range(first, batch.width()):
            cell: pointer[Cell] = cell_at(batch.splitter, batch.column(place))
            if not cell or batch.splitter.is_nested(batch.column(place)):
                return False
            if memchr(cell.data, LF, cell.length) or memchr(cell.data, CR, cell.length):
                line = self.as_one_line(bytes_of(cell))
                self.joined.put(line, len(line))
            else:
                self.joined.put(cell.data, cell.length)
            self.joined.put_bytes(self.separator)
        self.joined.put_bytes(self.row_end)
        return True
