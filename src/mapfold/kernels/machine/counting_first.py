"""For a mapper that takes each word or character of a line on its own: count those, and run it once for each."""

from collections.abc import Iterator
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    longlong,
    p_uchar,
    pointer,
    sizeof,
    uchar,
    uint,
    ulonglong,
)
from cython.cimports.libc.stdlib import calloc, free

from ..bytes.buffer import load_word
from ..bytes.characters import code_at, width_at
from ..bytes.flags import HIGH_BITS
from ..codec.writers import CR, LF
from ..counting.counters import ByteCounter
from ..scan.batch import Batch
from ..scan.json_scalars import write_utf8
from ..shuffle.emptying import EmptyingRule
from ..shuffle.table import Table
from .mapping import MapMachine

CODES = declare(cython.const[Py_ssize_t], 0x110000)
BUDGET_FOR_A_WORD = 256  # a table is judged when it is about a third full
BYTES_FOR_A_RARE_MATCH = 32
CAPITAL_SIGMA = "Σ".encode()


class WordNeedsLine(BaseException):
    """The machine could not run a word on its own, and by then nobody knows which lines held it."""


@cclass
class WordMapper(ByteCounter):
    """A mapper that `searches` the line for its words may pass over most of them, faster than they can be counted."""

    machine: MapMachine
    searches: bint
    is_futile: bint

    def __init__(self, machine: MapMachine, budget: int, searches: bint) -> None:
        ByteCounter.__init__(self, machine.sink, budget)
        self.machine, self.searches = machine, searches
        self.rule = EmptyingRule(budget, is_sorted=False)  # running a word again costs more than a cache miss

    def suits(self, lines: bytearray) -> bool:
        """If words seldom come again, counting them first only adds a table."""
        table: Table = self.table
        self.is_futile |= table.count > self.rule.budget // BUDGET_FOR_A_WORD and 4 * table.lookups < 5 * table.count
        return not self.is_futile

    def try_searching(self, batch: Batch) -> Iterator[Any]:
        self.searches, before = False, self.sink.pairs + self.sink.staged_pairs
        yield from self.machine.run(batch)
        self.is_futile = (self.sink.pairs + self.sink.staged_pairs - before) * BYTES_FOR_A_RARE_MATCH < len(batch.block)

    def take_lines(self, lines: bytearray) -> bool:
        self.count_chunks(lines, False, 0)
        return True

    def run(self, batch: Batch) -> Iterator[Any]:
        if self.searches:
            return self.try_searching(batch)
        lines = batch.lines()
        if lines is None or len(lines) > self.machine.room or not self.suits(lines):
            return self.machine.run(batch)
        batch.take_lines()
        self.machine.records += batch.rows
        self.take_lines(lines)
        return iter(())

    @cfunc
    @exceptval(-1)
    def give(self, chunk: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        if not self.machine.run_word(chunk, length, count):
            raise WordNeedsLine
        return 0


@final
@cclass
class CharacterMapper(WordMapper):
    """With `maps_characters`, the mapper changes the line's characters before it goes through them."""

    maps_characters: bint
    counts: pointer[longlong]  # by code
    highest: uint

    def __init__(self, machine: MapMachine, maps_characters: bint) -> None:
        WordMapper.__init__(self, machine, 0, False)
        self.maps_characters, self.counts = maps_characters, cast(pointer[longlong], calloc(CODES, sizeof(longlong)))
        if not self.counts:
            raise MemoryError

    def __dealloc__(self) -> None:
        free(self.counts)

    def suits(self, lines: bytearray) -> bool:
        """The lower case of one letter depends on its neighbours."""
        return not (self.maps_characters and CAPITAL_SIGMA[0] in lines and CAPITAL_SIGMA in lines)

    def take_lines(self, lines: bytearray) -> bool:
        at: p_uchar = lines
        end: p_uchar = at + len(lines)
        counts: pointer[longlong] = self.counts
        highest: uint = max(self.highest, 0x7F)
        index: Py_ssize_t
        while at < end:
            word: ulonglong = load_word(at) if end - at >= 8 else HIGH_BITS
            if word & HIGH_BITS:
                code: uint = code_at(at)
                counts[code] += 1
                highest = max(highest, code)
                at += width_at(at)
            else:
                for index in range(8):
                    counts[word >> 8 * index & 0xFF] += 1
                at += 8
        self.highest, counts[LF], counts[CR] = highest, 0, 0
        return True

    def close(self) -> None:
        character = declare(uchar[4])
        code: uint
        for code in range(self.highest + 1):
            if self.counts[code]:
                self.give(character, write_utf8(character, code) - character, self.counts[code])
                self.counts[code] = 0
