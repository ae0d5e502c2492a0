"""Run a compiled mapper on batches."""

from collections.abc import Iterator
from typing import Any

import cython
from cython import (
    NULL,
    Py_ssize_t,
    address,
    bint,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    longlong,
    p_uchar,
    pointer,
)
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.machine.layout import Collection, Value

from ..codec.sink import Sink
from ..codec.writers import PairWriter
from ..scan.batch import Batch
from ..scan.cells import Cell, Splitter, cell_at, skip_blanks
from ..scan.conditions import ROW_COUNTS, ROW_IS_LEFT
from ..shuffle.accumulators import FoldAccumulator
from ..shuffle.table import Table
from .collections import MAY_REPEAT, ORDINARY, new_collection
from .json_values import load_json_value, skip_json_spaces
from .machine import Machine
from .objects import load_object
from .stored import load_stored
from .strings import find_text
from .workspace import IS_DICT, IS_INT, IS_LIST, TEXT_SLACK, copy_value, set_text, set_whole, take_bytes, take_values

# What a row is to the mapper. The numbers are those of `Shape` in components.py.
ROW_AS_LINE = declare(cython.const[cython.int], 1)
ROW_AS_PARAGRAPH = declare(cython.const[cython.int], 2)
ROW_AS_FILE = declare(cython.const[cython.int], 3)
ROW_AS_KEY_AND_VALUE = declare(cython.const[cython.int], 4)
ROW_AS_JSON = declare(cython.const[cython.int], 5)
ROW_AS_CSV = declare(cython.const[cython.int], 6)
ROW_AS_PAIR = declare(cython.const[cython.int], 7)


@final
@cclass
class MapMachine(Machine):
    shape: cython.int
    reads_key: bint
    detail: Value  # the batch's: a file's path, a separator, or the names of the columns
    loaded_detail: Any

    def __init__(self, program: Any, sink: Sink, room: int, shape: int) -> None:
        Machine.__init__(self, program, sink, room)
        self.shape, self.reads_key = shape, any([program.key in step.operands for step in program.instructions])

    def takes_any_order(self, gives_only_ones: bint) -> bool:
        """For a mapper that gives ints: whether the order of its pairs cannot show."""
        if self.collector is None:
            return False
        return gives_only_ones or isinstance(self.collector.accumulator, FoldAccumulator)

    def run(self, batch: Batch) -> Iterator[Any]:
        batch.rewind()
        while self.run_until_left(batch):
            self.left += 1
            yield from batch.leave(batch.place())

    @cfunc
    @exceptval(-1)
    def run_until_left(self, batch: Batch) -> bint:
        if self.shape == ROW_AS_LINE and (batch.offset >= 0 or not self.reads_key) and self.run_lines(batch):
            return True
        floor: p_uchar = self.floor
        self.forget_record()
        has_detail: bint = load_object(self, batch.detail, address(self.detail), None, 0)
        self.floor = self.top
        try:
            while True:
                verdict: Py_ssize_t = batch.next_record()
                if not verdict:
                    return False
                if self.shape == ROW_AS_JSON and batch.splitter.is_blank and verdict == ROW_COUNTS:
                    continue
                self.records += 1
                self.forget_record()
                if verdict == ROW_IS_LEFT or not has_detail or not self.load_record(batch) or not self.execute():
                    return True
        finally:
            self.floor = floor

    @cfunc
    @exceptval(-1)
    def run_lines(self, batch: Batch) -> bint:
        """`run_until_left` for the commonest rows. It stops short of the last, which have no slack after them."""
        splitter: Splitter = batch.splitter
        while batch.is_valid and splitter.at < splitter.end:
            start: p_uchar = splitter.at
            splitter.finish_line()
            if splitter.end - splitter.at < TEXT_SLACK or splitter.at - start >= self.room:
                splitter.at, splitter.next_lf, splitter.next_cr = start, NULL, NULL
                break
            batch.row_start = start - splitter.start
            batch.rows += 1
            batch.blanks += batch.counts_blanks and skip_blanks(start) == splitter.line_end
            self.records += 1
            self.forget_record()
            set_whole(self.key, IS_INT, batch.offset + batch.row_start + (batch.bom if batch.row_start else 0))
            set_text(self.value, start, splitter.line_end - start)
            if not self.execute():
                return True
        return False

    @cfunc
    @inline
    @exceptval(-1)
    def load_record(self, batch: Batch) -> bint:
        splitter: Splitter = batch.splitter
        if self.shape == ROW_AS_PAIR:
            is_loaded: bint = load_stored(self, splitter.cells[0].data, self.key, False) != NULL
            return is_loaded and load_stored(self, splitter.cells[1].data, self.value, False) != NULL
        if self.shape == ROW_AS_FILE:
            copy_value(self.key, address(self.detail))
        elif self.reads_key and self.shape != ROW_AS_KEY_AND_VALUE:
            start: Py_ssize_t = (
                splitter.cells.data - splitter.start if self.shape == ROW_AS_PARAGRAPH else batch.row_start
            )
            set_whole(self.key, IS_INT, batch.offset + start + (batch.bom if start else 0))
            if batch.offset < 0:
                return False
        if self.shape == ROW_AS_CSV:
            return self.load_row(splitter)
        if not self.load_cell(splitter, 0, self.value):
            return False
        if self.shape < ROW_AS_KEY_AND_VALUE:
            return True
        at: p_uchar = self.value.data.text
        end: p_uchar = at + self.value.length
        if self.shape == ROW_AS_JSON:
            at = load_json_value(self, skip_json_spaces(at, end), end, self.value, 0)
            return at != NULL and skip_json_spaces(at, end) == end
        cut: p_uchar = find_text(at, end, address(self.detail)) or end
        set_text(self.key, at, cut - at)
        cut += self.detail.length if cut < end else 0
        set_text(self.value, cut, end - cut)
        return True

    @cfunc
    @inline
    @exceptval(-1)
    def load_cell(self, splitter: Splitter, column: Py_ssize_t, out: pointer[Value]) -> bint:
        cell: pointer[Cell] = cell_at(splitter, column)
        return self.load_text(cell.data, cell.length, splitter.room(cell), out)

    @cfunc
    @inline
    @exceptval(check=False)
    def load_text(self, text: p_uchar, length: Py_ssize_t, readable: Py_ssize_t, out: pointer[Value]) -> bint:
        kept: p_uchar = text if readable >= length + TEXT_SLACK and length < self.room else take_bytes(self, length)
        if kept and kept != text:
            memcpy(kept, text, length)
        set_text(out, kept, length)
        return kept != NULL

    @cfunc
    @exceptval(-1)
    def load_row(self, splitter: Splitter) -> bint:
        """A dict, if it has a cell for each name; or a list, if there are no names."""
        is_dict: bint = self.detail.length > 0
        made: pointer[Collection] = new_collection(self, MAY_REPEAT if is_dict else ORDINARY)
        if not made or (is_dict and splitter.cell_count != self.detail.length):
            return False
        made.count = made.capacity = splitter.cell_count
        item: pointer[Value] = take_values(self, made.count * (1 + is_dict))
        self.value.data.collection, self.value.kind = made, IS_DICT if is_dict else IS_LIST
        column: Py_ssize_t
        for column in range(made.count):
            if not item or not self.load_cell(splitter, column, item + is_dict):
                return False
            if is_dict:
                copy_value(item, self.detail.data.items + column)
            item += 1 + is_dict
        return True

    @cfunc
    @exceptval(-1)
    def run_word(self, word: p_uchar, length: Py_ssize_t, count: longlong) -> bint:
        self.forget_record()
        self.weight = count
        is_run: bint = self.load_text(word, length, 0, self.value) and self.execute()
        self.weight = 0
        return is_run

    def gives_nothing_for(self, text: bytes) -> bool:
        """A trial, which leaves no trace."""
        sink, collector, totals = self.sink, self.collector, self.totals
        assert not self.is_writing
        self.sink, self.collector, self.totals = PairWriter(len), None, Table()
        is_idle = self.run_word(text, len(text), 1) and not self.sink.close() and not self.totals.count
        self.sink, self.collector, self.totals = sink, collector, totals
        return is_idle
