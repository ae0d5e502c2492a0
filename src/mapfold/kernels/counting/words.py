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
from cython.cimports.libc.string import memchr, memmove
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8, trailing_zeros

from ..bytes.buffer import Buffer, extend
from ..bytes.flags import PADDING, gather_flags
from ..codec.keys import MAX_KEY_BYTES
from ..codec.sink import Sink, count_pair
from ..codec.writers import LF
from ..shuffle.table import Probe, Table
from .counters import TextCounter
from .normalizer import LONGEST_SPELLED, SPACE, Normalizer, as_line, without_codes

PORTION = 4 * LONGEST_SPELLED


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

    @cfunc
    @inline
    @exceptval(-1)
    def give_word(self, word: p_uchar, length: Py_ssize_t, count: longlong, is_most_of_chunk: bint) -> Py_ssize_t:
        self.saved += count - 1
        if self.path is not None:
            self.sink.stage(PyUnicode_DecodeUTF8(cast(p_char, word), length, cython.NULL), (self.path, count))
        elif is_most_of_chunk:
            self.sink.stage_total(word, length, count)
        else:
            self.sink.stage_count(word, length, count)
        return count_pair(self.sink, False)

    def as_one_line(self, text: bytes) -> bytes | bytearray:
        return text if text.isascii() else TokenCounter.as_one_line(self, text)  # a line break ends a word anyway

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


@final
@cclass
class NgramCounter(TokenCounter):
    n: Py_ssize_t
    starts: Buffer

    def __init__(self, sink: Sink, budget: int, by_path: bint, normalizer: Normalizer, n: int) -> None:
        TokenCounter.__init__(self, sink, budget, by_path, normalizer)
        self.n, self.starts = n, Buffer()

    @cfunc
    @exceptval(-1)
    def give(self, chunk: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        self.saved += count - 1
        if self.path is None:
            self.sink.stage_total(chunk, length, count)
        else:
            self.sink.stage(PyUnicode_DecodeUTF8(cast(p_char, chunk), length, cython.NULL), (self.path, count))
        return count_pair(self.sink, False)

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
        self.starts.size = 0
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
        self.text.size = length - starts[max(count - n, 0)]
        memmove(text, text + length - self.text.size, self.text.size)
        return 0
