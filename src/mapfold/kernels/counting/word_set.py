"""A set of words that takes little more room than their text: a stop list or a dictionary."""

from collections.abc import Callable, Iterator
from typing import Any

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
    p_uchar,
    pointer,
    sizeof,
    uchar,
    ulonglong,
)
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.mapfold.kernels.c import uint128

from ..bytes.buffer import Buffer, load_word, zeroed
from ..bytes.characters import code_at, width_at
from ..shuffle.table import SCRAMBLE, SEED, hash_long_key, mix

WORD_END = b"\xff"  # not UTF-8, so it is in no word
ROOMY_SLOTS = 1 << 14  # a short list can afford to leave most slots empty, so that few words need comparing


@cfunc
@inline
@exceptval(check=False)
def hash_word(word: p_uchar, length: Py_ssize_t) -> ulonglong:
    """It reads nothing past the word: two loads that overlap cover any length between one's and both's."""
    first: ulonglong = 0
    last: ulonglong = 0
    if length >= 16:
        return hash_long_key(word, length, SEED)
    if length >= 8:
        first, last = load_word(word), load_word(word + length - 8)
    elif length >= 4:
        memcpy(address(first), word, 4)
        memcpy(address(last), word + length - 4, 4)
    elif length:
        first = word[0] << 16 | word[length >> 1] << 8 | word[length - 1]
    return mix(first ^ SEED, last ^ SCRAMBLE * (length + 1))


@final
@cclass
class WordSet:
    """`text` is the words in UTF-8, each followed by WORD_END."""

    text: bytes
    slots: Buffer  # for each word, where it starts in the text, plus one; else 0
    capacity: Py_ssize_t
    longest = declare(uchar[0x10000])  # the characters in the longest word, by the low bits of its first one

    def __init__(self, text: bytes) -> None:
        count = text.count(WORD_END)
        self.text, self.capacity = text, max(3 * count // 2, min(8 * count, ROOMY_SLOTS)) + 1
        self.slots = zeroed(self.capacity * sizeof(Py_ssize_t))
        data: p_uchar = text
        start: Py_ssize_t = 0
        while start < len(text):
            end: Py_ssize_t = start
            characters: Py_ssize_t = 0
            while data[end] != 0xFF:
                end += width_at(data + end)
                characters += 1
            self.slot_of(data + start, end - start)[0] = start + 1
            if characters:
                first: Py_ssize_t = code_at(data + start) & 0xFFFF
                self.longest[first] = max(self.longest[first], min(characters, 255))
            start = end + 1

    def __reduce__(self) -> Any:
        return WordSet, (self.text,)

    def __contains__(self, word: Any) -> bool:
        data: bytes = word.encode("utf-8", "surrogatepass")
        return self.holds(data, len(data))

    @cfunc
    @inline
    @exceptval(check=False)
    def holds(self, word: p_uchar, length: Py_ssize_t) -> bint:
        return self.slot_of(word, length)[0] != 0

    @cfunc
    @exceptval(check=False)
    def slot_of(self, word: p_uchar, length: Py_ssize_t) -> pointer[Py_ssize_t]:
        """The word's slot, or the empty one that it would take."""
        code: ulonglong = hash_word(word, length)
        data: p_uchar = self.text
        slots: pointer[Py_ssize_t] = cast(pointer[Py_ssize_t], self.slots.data)
        index: Py_ssize_t = cast(Py_ssize_t, cast(uint128, code) * self.capacity >> 64)  # quicker than a remainder
        while slots[index]:
            end: Py_ssize_t = slots[index] - 1 + length
            if end < len(self.text) and data[end] == 0xFF and not memcmp(data + end - length, word, length):
                break
            index = index + 1 if index + 1 < self.capacity else 0
        return slots + index

    def spans(self, text: str, fits: Callable[[int, int], bool] | None) -> Iterator[tuple[int, int]]:
        """Where words of up to 255 characters occur: from left to right, and at each place the longest that `fits`."""
        encoded: bytes = text.encode("utf-8", "surrogatepass")
        data: p_uchar = encoded
        start: Py_ssize_t
        taken: Py_ssize_t = 0  # where the last word ended
        for start in range(len(text)):
            if start >= taken:
                size: Py_ssize_t = 0
                end: Py_ssize_t
                longest: Py_ssize_t = self.longest[code_at(data) & 0xFFFF]
                for end in range(start + 1, min(start + longest, len(text)) + 1):
                    size += width_at(data + size)
                    if self.holds(data, size) and (fits is None or fits(start, end)):
                        taken = end
                if taken > start:
                    yield start, taken
            data += width_at(data)
