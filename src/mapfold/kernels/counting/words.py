"""Counting words and n-grams straight from bytes."""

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
    p_uchar,
    pointer,
    sizeof,
    uchar,
    ulonglong,
)
from cython.cimports.libc.string import memchr, memmove
from cython.cimports.mapfold.kernels.c import trailing_zeros

from ..bytes.buffer import Buffer, extend
from ..bytes.flags import PADDING, gather_flags
from ..codec.keys import MAX_KEY_BYTES
from ..codec.sink import Sink
from ..codec.writers import LF
from ..scan.cells import seek_byte
from ..scan.lines import with_lf
from ..shuffle.collector import Collector
from ..shuffle.sieve import Sieve
from ..shuffle.table import Probe, Slot, Table, find_slot
from .counters import TextCounter
from .normalizer import LONGEST_SPELLED, SPACE, Normalizer, as_line, without_codes

PORTION = 4 * LONGEST_SPELLED
RECORDS_AT_ONCE = declare(cython.const[Py_ssize_t], 1 << 13)  # in bytes


@cclass
class TokenCounter(TextCounter):
    normalizer: Normalizer
    text: Buffer

    def __init__(self, sink: Sink, budget: int, by_path: bint, normalizer: Normalizer) -> None:
        TextCounter.__init__(self, sink, budget, by_path)
        self.normalizer, self.text = normalizer, Buffer()

    def can_take(self, text: bytearray) -> bool:
        return self.normalizer.can_take(text)

    def as_one_line(self, text: bytes) -> bytes | bytearray:
        return as_line(text, self.normalizer.words)


@final
@cclass
class WordCounter(TokenCounter):
    """Counts the normalizer's chunks, so that it has to see each distinct one only once."""

    @cfunc
    @exceptval(-1)
    def give(self, chunk: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        if self.normalizer.is_plain(chunk, length):
            return self.give_word(chunk, length, count, True)
        self.text.size = 0
        self.normalizer.write_chunk(self.text, chunk, length)
        word: p_uchar = self.text.data
        end: p_uchar = word + self.text.size
        while word < end:
            if word[0] == LF:
                word += 1
                continue
            size: Py_ssize_t = cast(p_uchar, memchr(word, SPACE, end - word)) - word
            self.give_word(word, size, count, 2 * size > length)
            word += size + 1
        return 0

    def as_one_line(self, text: bytes) -> bytes | bytearray:
        ends_word = text.isascii() and self.normalizer.refuses is None  # whatever a line break is taken for
        return text if ends_word else TokenCounter.as_one_line(self, text)

    def count(self, text: bytearray) -> None:
        self.count_chunks(without_codes(text, self.normalizer.words), self.normalizer.words, self.normalizer.case_bit)


@cfunc
@inline
@exceptval(check=False)
def ending_bits(text: p_uchar) -> ulonglong:
    """A bit for each of 64 bytes of normal text, set if it ends a token or is a stop."""
    flags = declare(uchar[64])
    index: Py_ssize_t
    for index in range(64):
        flags[index] = (text[index] == SPACE) | (text[index] == LF)
    return gather_flags(flags)


@cclass
class NgramCounter(TokenCounter):
    n: Py_ssize_t
    starts: Buffer
    sieve: Sieve | None  # the sink's, which is asked before the table is

    def __init__(self, sink: Sink, budget: int, by_path: bint, normalizer: Normalizer, n: int) -> None:
        TokenCounter.__init__(self, sink, budget, by_path, normalizer)
        self.n, self.starts = n, Buffer()
        self.sieve = cast(Collector, sink).sieve if isinstance(sink, Collector) else None

    @cfunc
    @exceptval(-1)
    def give(self, chunk: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        return self.give_word(chunk, length, count, True)

    def can_take(self, block: bytearray) -> bool:
        longest = min(len(block), self.n * PORTION)  # the normalizer takes no token that is longer than a portion
        return longest < MAX_KEY_BYTES // 4 and self.normalizer.can_take(block)

    def count(self, block: bytearray) -> None:
        self.text.size = 0
        block = without_codes(block, self.normalizer.words)
        start = 0
        while (end := block.find(b" ", start + PORTION)) >= 0:
            self.count_portion(block[start:end])
            start = end
        self.count_portion(block[start:] if start else block)

    @cfunc
    @exceptval(-1)
    def count_portion(self, block: bytearray) -> Py_ssize_t:
        """`text` holds the last tokens of the portion before, too few for an n-gram, and is left with this one's."""
        block += PADDING
        self.normalizer.write(self.text, block, len(block) - len(PADDING), True)
        return self.count_normal_text()

    @cfunc
    @exceptval(-1)
    def count_ngrams(self, probes: pointer[Probe], count: Py_ssize_t) -> Py_ssize_t:
        return self.count_probes(probes, count)

    @cfunc
    @final
    @exceptval(-1)
    def count_normal_text(self) -> Py_ssize_t:
        self.starts.size = 0
        length: Py_ssize_t = self.text.size
        self.text.put_bytes(bytes(64))
        text: p_uchar = self.text.data
        # Where each token or stop starts, and then where the text ends.
        starts: pointer[cython.uint] = cast(pointer[cython.uint], extend(self.starts, (length + 2) * 4))
        starts[0] = 0
        count: Py_ssize_t = 1
        index: Py_ssize_t
        for index in range(0, length, 64):
            endings: ulonglong = ending_bits(text + index)
            while endings:
                starts[count] = index + trailing_zeros(endings) + 1
                count += 1
                endings &= endings - 1
        # Where each n-gram starts and ends. Every place is written down, and kept only after n tokens in a row.
        edges = declare(cython.uint[258])
        probes = declare(Probe[128])
        table: Table = self.table
        n: Py_ssize_t = self.n
        in_a_row: Py_ssize_t = 0
        batch: Py_ssize_t
        for batch in range(1, count, 128):
            found: Py_ssize_t = 0
            for index in range(batch, min(batch + 128, count)):
                in_a_row = (in_a_row + 1) & -(starts[index] - starts[index - 1] > 1)
                edges[2 * found], edges[2 * found + 1] = starts[max(index - n, 0)], starts[index] - 1
                found += in_a_row >= n
                in_a_row &= -(text[starts[index] - 1] == SPACE)
            if self.sieve is not None:
                found = self.sift(self.sieve, edges, found)
            for index in range(found):
                table.aim(address(probes[index]), text + edges[2 * index], edges[2 * index + 1] - edges[2 * index])
            self.count_ngrams(probes, found)
        self.text.size = length - starts[max(count - n, 0)]
        memmove(text, text + length - self.text.size, self.text.size)
        return 0

    @cfunc
    @final
    @inline
    @exceptval(check=False)
    def sift(self, sieve: Sieve, edges: pointer[cython.uint], count: Py_ssize_t) -> Py_ssize_t:
        """Keep the edges of the n-grams that pass, and return their number."""
        text: p_uchar = self.text.data
        kept: Py_ssize_t = 0
        index: Py_ssize_t
        for index in range(count):
            start: cython.uint = edges[2 * index]
            end: cython.uint = edges[2 * index + 1]
            edges[2 * kept], edges[2 * kept + 1] = start, end
            kept += sieve.passes(text + start, end - start, 1)
        self.saved += count - kept
        return kept


@final
@cclass
class OnceCounter(NgramCounter):
    """Counts the records that hold each n-gram. A slot's `serial` is the last record that it was counted for.

    A record ends in LF, and with `has_cells` each of its cells in CR.
    """

    has_cells: bint
    ends: Buffer  # where each record ends in `text`
    next_end: pointer[Py_ssize_t]
    record: cython.uint

    def __init__(self, sink: Sink, budget: int, by_path: bint, normalizer: Normalizer, n: int, has_cells: bint) -> None:
        NgramCounter.__init__(self, sink, budget, by_path, normalizer, n)
        self.has_cells, self.ends = has_cells, Buffer()
        self.sieve = None  # a repeat within a record is no pair, and only the table can tell one
        if has_cells:
            self.separator, self.row_end = b"\r", b"\n"

    def can_take(self, block: bytearray) -> bool:
        """The table is emptied only between records, so it must have room for all of one."""
        return self.can_hold_tokens_of(block) and NgramCounter.can_take(self, block)

    def count(self, block: bytearray) -> None:
        block = without_codes(block if self.has_cells else with_lf(block), self.normalizer.words)
        length: Py_ssize_t = len(block)
        block += PADDING
        at: p_uchar = block
        end: p_uchar = at + length
        while at < end:
            self.text.size = self.ends.size = 0
            while at < end and self.text.size < RECORDS_AT_ONCE:
                stop: p_uchar = seek_byte(at, end, LF)
                self.normalizer.write(self.text, at, stop - at, True)
                cast(pointer[Py_ssize_t], extend(self.ends, sizeof(Py_ssize_t)))[0] = self.text.size
                at = stop + 1
            if self.rule.is_due(self.table, RECORDS_AT_ONCE // 2, 0, 0):
                self.empty()
            self.next_end = cast(pointer[Py_ssize_t], self.ends.data)
            self.record += 1
            self.count_normal_text()

    @cfunc
    @exceptval(-1)
    def count_ngrams(self, probes: pointer[Probe], count: Py_ssize_t) -> Py_ssize_t:
        table: Table = self.table
        table.make_room(count)
        table.fetch_long_keys(probes, count)
        index: Py_ssize_t
        for index in range(count):
            while probes[index].data - self.text.data >= self.next_end[0]:
                self.next_end += 1
                self.record += 1
            slot: pointer[Slot] = find_slot(table, probes + index)
            slot.amount += (slot.serial != self.record) | (slot.amount == 0)
            slot.serial = self.record
        return 0
