"""Which of many ranges a key falls in, by its first 16 bytes."""

from collections.abc import Sequence

from cython import Py_ssize_t, cast, cclass, cfunc, exceptval, final, inline, p_uchar, pointer, sizeof, uchar, ulonglong
from cython.cimports.libc.string import memset
from cython.cimports.mapfold.kernels.c import swap_bytes, uint128

from ..bytes.buffer import Buffer, extend, load_word
from .table import KEEP, SHORT_KEY


@cfunc
@inline
@exceptval(check=False)
def leading_number(first: uchar, rest: p_uchar, length: Py_ssize_t) -> uint128:
    """It orders as a key's first 16 bytes do. That many must be readable at `rest`."""
    kept: Py_ssize_t = min(length, SHORT_KEY)
    high: ulonglong = swap_bytes(load_word(rest) & KEEP[2 * kept])
    low: ulonglong = swap_bytes(load_word(rest + 8) & KEEP[2 * kept + 1])
    return cast(uint128, first) << 120 | cast(uint128, high) << 56 | low >> 8


@final
@cclass
class KeyRanges:
    """`starts` are those of all ranges but the first, in order. `room` is a power of two that exceeds their number."""

    memory: Buffer
    starts: pointer[uint128]
    room: Py_ssize_t

    def __init__(self, starts: Sequence[bytes], room: Py_ssize_t) -> None:
        assert len(starts) < room
        self.memory, self.room = Buffer(), room
        self.starts = cast(pointer[uint128], extend(self.memory, room * sizeof(uint128)))
        memset(self.starts, 0xFF, self.memory.size)
        place: Py_ssize_t
        for place in range(len(starts)):
            padded: bytes = starts[place] + bytes(17)
            self.starts[place + 1] = leading_number(padded[0], cast(p_uchar, padded) + 1, SHORT_KEY)

    @cfunc
    @inline
    @exceptval(check=False)
    def range_of(self, first: uchar, rest: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
        """A binary search, which takes each step by a mask, since a branch could not be foreseen."""
        key: uint128 = leading_number(first, rest, length)
        number: Py_ssize_t = 0
        step: Py_ssize_t = self.room >> 1
        while step:
            number += step & -cast(Py_ssize_t, self.starts[number + step] <= key)
            step >>= 1
        return number
