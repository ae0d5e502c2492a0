"""Text as its tokens alone, and counting the n-grams of that.

In normal text each token is followed by a space, and an LF stands wherever an n-gram must stop.
"""

from collections.abc import Callable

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
    p_char,
    p_uchar,
    pointer,
    uchar,
)
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8

from .buffer import Buffer, extend
from .sink import Sink
from .table import Probe, Table
from .tally import APOSTROPHE, Tally, is_letter, is_space, is_word_byte
from .writers import CR, LF

SPACE = declare(cython.const[uchar], 32)
# What a byte is to a Normalizer. The last two are both part of a chunk.
BLANK = declare(cython.const[uchar], 0)
LINE_END = declare(cython.const[uchar], 1)
PUNCTUATION = declare(cython.const[uchar], 2)
PLAIN = declare(cython.const[uchar], 4)
ODD = declare(cython.const[uchar], 8)
LONGEST_REMEMBERED = declare(cython.const[Py_ssize_t], 48)
MOST_REMEMBERED = declare(cython.const[Py_ssize_t], 1 << 16)


@final
@cclass
class Normalizer:
    """Cuts text into chunks as a WordTally does. `refine` gives the normal text of a chunk that is not plain ASCII,
    or of every chunk unless `trusts_ascii`.
    """

    kinds = declare(uchar[256])
    folded = declare(uchar[256])
    refine: Callable[[str], str]
    remembered: dict[bytes, bytes]

    def __init__(self, refine: Callable[[str], str], words: bint, lower: bint, trusts_ascii: bint) -> None:
        self.refine, self.remembered = refine, {}
        byte: Py_ssize_t
        for byte in range(256):
            self.folded[byte] = byte | 32 if lower and is_letter(byte) else byte
            if is_space(byte):
                self.kinds[byte] = LINE_END if byte in (LF, CR) else BLANK
            elif words and not is_word_byte(byte):
                self.kinds[byte] = PUNCTUATION
            else:
                self.kinds[byte] = PLAIN if trusts_ascii and byte < 128 and not (words and byte == APOSTROPHE) else ODD

    def __call__(self, text: str) -> str:
        """The normal text of one record."""
        data: bytes = text.encode("utf-8", "surrogatepass")
        out: Buffer = Buffer()
        self.write(out, data, len(data), PUNCTUATION)
        return PyUnicode_DecodeUTF8(cast(p_char, out.data), out.size, b"surrogatepass")

    @cfunc
    @exceptval(-1)
    def write(self, out: Buffer, data: p_uchar, length: Py_ssize_t, stops: uchar) -> Py_ssize_t:
        """`stops` are the kinds of byte at which an n-gram stops."""
        end: p_uchar = data + length
        # Plain text at most doubles, so room is made only at the start and after a refined chunk.
        at: p_uchar = extend(out, 2 * length)
        while data < end:
            seen: uchar = self.kinds[data[0]]
            if seen < PLAIN:
                at[0] = LF
                at += (seen & stops) != 0
                data += 1
                continue
            chunk: p_uchar = data
            while data < end and self.kinds[data[0]] >= PLAIN:
                seen |= self.kinds[data[0]]
                at[0] = self.folded[data[0]]
                at += 1
                data += 1
            if seen & ODD:
                out.size = at - (data - chunk) - out.data
                out.put_bytes(self.refined(cast(p_char, chunk)[: data - chunk]))
                at = extend(out, 2 * (end - data))
            else:
                at[0] = SPACE
                at += 1
        out.size = at - out.data
        return 0

    @cfunc
    def refined(self, chunk: bytes) -> bytes:
        normal = self.remembered.get(chunk)
        if normal is None:
            normal = self.refine(chunk.decode("utf-8", "surrogatepass")).encode("utf-8", "surrogatepass")
            if len(self.remembered) >= MOST_REMEMBERED:
                self.remembered.clear()
            if len(chunk) <= LONGEST_REMEMBERED:
                self.remembered[chunk] = normal
        return normal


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
    def is_item(self, chunk: str) -> bint:
        return True

    def scan(self, block: bytearray) -> list[int]:
        self.text.size = self.starts.size = 0
        self.normalizer.write(self.text, block, len(block), PUNCTUATION | LINE_END)
        text: p_uchar = self.text.data
        # Where each token or stop starts, and then where the text ends. Every place is written down, and kept only
        # after a space or an LF, which saves a branch.
        starts: pointer[cython.uint] = cast(pointer[cython.uint], extend(self.starts, (self.text.size + 2) * 4))
        starts[0] = 0
        count: Py_ssize_t = 1
        index: Py_ssize_t
        for index in range(self.text.size):
            starts[count] = index + 1
            count += (text[index] == SPACE) | (text[index] == LF)
        table: Table = self.table
        probes = declare(Probe[128])
        aimed: Py_ssize_t = 0
        in_a_row: Py_ssize_t = 0
        for index in range(1, count):
            in_a_row = (in_a_row + 1) * (text[starts[index] - 1] == SPACE)
            if in_a_row >= self.n:
                first: Py_ssize_t = starts[index - self.n]
                table.aim(address(probes[aimed]), text + first, starts[index] - 1 - first)
                aimed += 1
                if aimed == 128:
                    self.count_probes(probes, aimed)
                    aimed = 0
        self.count_probes(probes, aimed)
        return []
