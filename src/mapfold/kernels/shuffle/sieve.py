"""A sketch that keeps rare keys out of a shuffle, when only the commonest are wanted."""

from collections.abc import Iterable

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
    inline,
    longlong,
    p_char,
    p_uchar,
    pointer,
    sizeof,
)
from cython.cimports.libc.limits import LLONG_MIN

from ..bytes.buffer import Buffer, zeroed
from .table import stable_hash

BIN_BITS = declare(cython.const[Py_ssize_t], 16)
BINS = declare(cython.const[Py_ssize_t], 65536)


@final
@cclass
class Sieve:
    """Keys fall into bins by hash. Those in an open bin pass. A closed bin keeps only the total of its keys' counts."""

    memory: Buffer
    totals: pointer[longlong]  # an open bin's starts far below zero, so its sign says that it is open

    def __init__(self, open_bins: Iterable[int] = ()) -> None:
        self.memory = zeroed(BINS * sizeof(longlong))
        self.totals = cast(pointer[longlong], self.memory.data)
        for number in open_bins:
            self.totals[number] = LLONG_MIN

    def __len__(self) -> int:
        return BINS

    @cfunc
    @inline
    @exceptval(check=False)
    def passes(self, key: p_uchar, length: Py_ssize_t, count: longlong) -> bint:
        """The key is without its tag. At least 16 bytes must be readable there."""
        assert count >= 0
        total: pointer[longlong] = self.totals + (stable_hash(key, length) >> 64 - BIN_BITS)
        total[0] += count
        return total[0] < 0

    def as_bytes(self) -> bytes:
        return cast(p_char, self.memory.data)[: self.memory.size]

    def add(self, other: bytes) -> None:
        """Add the totals of another's closed bins."""
        assert len(other) == self.memory.size
        totals: pointer[longlong] = cast(pointer[longlong], cast(p_uchar, other))
        number: Py_ssize_t
        for number in range(BINS):
            self.totals[number] += max(totals[number], 0)

    def held_back(self) -> tuple[int, int, int]:
        """The closed bins' total, how many of them hold anything, and how many hold just one."""
        total: longlong = 0
        filled: Py_ssize_t = 0
        single: Py_ssize_t = 0
        number: Py_ssize_t
        for number in range(BINS):
            total += max(self.totals[number], 0)
            filled += self.totals[number] > 0
            single += self.totals[number] == 1
        return total, filled, single

    def bins_from(self, least: longlong) -> dict[int, int]:
        """The bins that hold at least so much, with their totals."""
        found: dict[int, int] = {}
        number: Py_ssize_t
        for number in range(BINS):
            if self.totals[number] >= least:
                found[number] = self.totals[number]
        return found
