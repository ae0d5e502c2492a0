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
    p_char,
    p_uchar,
    pointer,
    uchar,
    ulonglong,
)
from cython.cimports.libc.string import memchr
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8, trailing_zeros

from .buffer import Buffer, extend
from .normalizer import SPACE, Normalizer, without_codes
from .sink import Sink, count_pair
from .table import Probe, Table
from .tally import PADDING, Tally, gather_flags, non_space_bits, word_bits
from .writers import LF

STRIDE = declare(cython.const[Py_ssize_t], 512)


@final
@cclass
class WordTally(Tally):
    """Counts the normalizer's chunks, 64 bytes at a time, so that it has to see each distinct one only once."""

    normalizer: Normalizer
    text: Buffer

    def __init__(self, sink: Sink, budget: int, normalizer: Normalizer) -> None:
        Tally.__init__(self, sink, budget, list)
        self.normalizer, self.text = normalizer, Buffer()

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

    @cfunc
    @inline
    @exceptval(-1)
    def give_word(self, word: p_uchar, length: Py_ssize_t, count: longlong, is_most_of_chunk: bint) -> Py_ssize_t:
        self.saved += count - 1
        if self.label is not None:
            self.sink.stage(PyUnicode_DecodeUTF8(cast(p_char, word), length, cython.NULL), (self.label, count))
        elif is_most_of_chunk:
            self.sink.stage_total(word, length, count)
        else:
            self.sink.stage_count(word, length, count)
        return count_pair(self.sink, False)

    def can_take(self, block: bytearray) -> bool:
        return self.normalizer.can_take(block)

    def scan(self, block: bytearray) -> list[int]:
        block = without_codes(block, self.normalizer.words)
        length: Py_ssize_t = len(block)
        block += PADDING  # ends the last chunk, and lets every read be a whole one
        data: p_uchar = block
        table: Table = self.table
        words: bint = self.normalizer.words
        case_bit: uchar = self.normalizer.case_bit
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
        return []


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


@final
@cclass
class NgramTally(Tally):
    normalizer: Normalizer
    n: Py_ssize_t
    text: Buffer
    starts: Buffer

    def __init__(self, sink: Sink, budget: int, normalizer: Normalizer, n: int) -> None:
        Tally.__init__(self, sink, budget, list)
        self.normalizer, self.n = normalizer, n
        self.text, self.starts = Buffer(), Buffer()

    @cfunc
    @exceptval(-1)
    def give(self, chunk: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        self.saved += count - 1
        if self.label is None:
            self.sink.stage_total(chunk, length, count)
        else:
            self.sink.stage(PyUnicode_DecodeUTF8(cast(p_char, chunk), length, cython.NULL), (self.label, count))
        return count_pair(self.sink, False)

    def can_take(self, block: bytearray) -> bool:
        return Tally.can_take(self, block) and self.normalizer.can_take(block)

    def scan(self, block: bytearray) -> list[int]:
        self.text.size = self.starts.size = 0
        block = without_codes(block, self.normalizer.words)
        block += PADDING
        self.normalizer.write(self.text, block, len(block) - len(PADDING), True)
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
            for index in range(found):
                table.aim(address(probes[index]), text + edges[2 * index], edges[2 * index + 1] - edges[2 * index])
            self.count_probes(probes, found)
        return []
