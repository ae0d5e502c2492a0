"""Counting straight from bytes: the fast path of the stock mappers.

A scanner cuts text into chunks by ASCII rules alone and counts the distinct ones. The mapper's own Python code then
turns each distinct chunk into items, once instead of at every occurrence.
"""

from collections.abc import Callable, Iterable
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    cast,
    ccall,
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
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8

from .buffer import load_word
from .keys import MAX_KEY_BYTES
from .sink import Sink, emit
from .table import Probe, Slot, Table, fetch_listed, find_slot, slots_in_use

FIRST_TRIALS = declare(cython.const[Py_ssize_t], 16)  # enough to tell if there are under half a million keys
PASSED_FOR_ONE_TRIED = declare(cython.const[Py_ssize_t], 16)
APOSTROPHE = declare(cython.const[uchar], 39)
PADDING = b" " * 96


@cclass
class Tally:
    """Gives its sink (item, count) pairs, or (item, (label, count)) while it has a label."""

    table: Table
    sink: Sink
    budget: Py_ssize_t
    trials: Py_ssize_t  # how often the table has been spent
    passing: Py_ssize_t  # how many more chunks go straight to the sink
    refine: Callable[[str], Iterable[Any]]
    label = declare(object, visibility="public")
    continued = declare(Py_ssize_t, visibility="readonly")  # lines of the last block that only continue a record
    saved = declare(longlong, visibility="readonly")  # how many more pairs the mapper itself would have given

    def __init__(self, sink: Sink, budget: int, refine: Callable[[str], Iterable[Any]]) -> None:
        self.table, self.sink, self.budget, self.refine = Table(), sink, budget, refine

    def can_take(self, block: bytearray) -> bool:
        """False if the block might hold an item too long to be a key. The mapper can tell on which line that is."""
        return len(block) < MAX_KEY_BYTES // 4

    def scan(self, block: bytearray) -> list[int]:
        """Count a block of valid UTF-8, using it up. Returns the indexes of any lines that are left to the mapper."""
        raise NotImplementedError

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def count_probes(self, probes: pointer[Probe], count: Py_ssize_t) -> Py_ssize_t:
        table: Table = self.table
        index: Py_ssize_t
        if self.passing > 0:
            self.passing -= count
            for index in range(count):
                self.give(probes[index].data, probes[index].length, 1)
            return 0
        if table.is_spent(count):
            # If hardly any came twice, counting them here is wasted, so the table is left out for a while.
            is_wasted: cython.bint = 4 * table.lookups < 5 * table.count
            self.trials += 1
            self.passing = PASSED_FOR_ONE_TRIED * table.count if is_wasted and self.trials > FIRST_TRIALS else 0
            self.flush()
        elif table.footprint(count) > self.budget:
            self.flush()
        table.make_room(count)
        table.fetch_long_keys(probes, count)
        for index in range(count):
            find_slot(table, probes + index).amount += 1
        return 0

    @cfunc
    @exceptval(-1)
    def give(self, chunk: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        """Give the sink the items of a chunk that was seen `count` times."""
        for item in self.refine(PyUnicode_DecodeUTF8(cast(p_char, chunk), length, cython.NULL)):
            emit(self.sink, item, count if self.label is None else (self.label, count), False)
            self.saved += count - 1
        return 0

    @ccall
    @exceptval(-1)
    def flush(self) -> Py_ssize_t:
        table: Table = self.table
        self.sink.expect(table.count)
        slots: pointer[pointer[Slot]] = slots_in_use(table)
        index: Py_ssize_t
        for index in range(table.count):
            slot: pointer[Slot] = fetch_listed(table, slots + index, table.count - index)
            self.give(table.key_of(slot), slot.length, slot.amount)
        return table.clear()


@cfunc
@inline
@exceptval(check=False)
def gather_flags(flags: p_uchar) -> ulonglong:
    """64 bytes, each 0 or 1, as 64 bits. The product moves bit 0 of each of a word's bytes into its top byte."""
    bits: ulonglong = 0
    index: Py_ssize_t
    for index in range(8):
        bits |= (load_word(flags + 8 * index) * cast(ulonglong, 0x0102040810204080)) >> 56 << 8 * index
    return bits


@cfunc
@inline
@exceptval(check=False)
def is_between(byte: uchar, first: uchar, last: uchar) -> uchar:
    """One comparison does for two, because a byte below `first` wraps round to a large one."""
    return cast(uchar, cast(uchar, byte - first) <= cast(uchar, last - first))


@cfunc
@inline
@exceptval(check=False)
def is_space(byte: uchar) -> uchar:
    """As `str.split` has it."""
    return is_between(byte, 9, 13) | is_between(byte, 28, 32)


@cfunc
@inline
@exceptval(check=False)
def is_letter(byte: uchar) -> uchar:
    """A capital differs from its small letter by one bit."""
    return is_between(byte | 32, ord("a"), ord("z"))


@cfunc
@inline
@exceptval(check=False)
def is_word_byte(byte: uchar) -> uchar:
    """Whether it may be part of a word, as any byte past ASCII may."""
    return is_letter(byte) | is_between(byte, ord("0"), ord("9")) | (byte == APOSTROPHE) | byte >> 7


@cfunc
@inline
@exceptval(check=False)
def non_space_bits(data: p_uchar) -> ulonglong:
    """A bit for each of 64 bytes, set unless it is a space."""
    flags = declare(uchar[64])
    index: Py_ssize_t
    for index in range(64):
        flags[index] = is_space(data[index]) ^ 1
    return gather_flags(flags)


@cfunc
@inline
@exceptval(check=False)
def word_bits(data: p_uchar, case_bit: uchar) -> ulonglong:
    """A bit for each of 64 bytes, set if it may be part of a word. Capitals get `case_bit`, in place."""
    flags = declare(uchar[64])
    index: Py_ssize_t
    for index in range(64):
        byte: uchar = data[index]
        flags[index] = is_word_byte(byte)
        data[index] = byte | (-is_letter(byte) & case_bit)
    return gather_flags(flags)
