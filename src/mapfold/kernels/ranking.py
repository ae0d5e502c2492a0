"""Collectors of whole pairs, which put them in an order rather than in groups."""

from collections.abc import Callable, Iterator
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
    inline,
    longlong,
    p_char,
    p_uchar,
    pointer,
    sizeof,
)

from mapfold.errors import PairError

from .buffer import Buffer, compare_bytes, extend
from .collector import Collector, Staged
from .keys import EXACT_IN_FLOAT, KEY_STR, put_key, put_key_number, put_key_string
from .sorting import Item
from .table import Slot, Table
from .values import put_counted, put_value

KEYS_BETWEEN_CUTOFFS = declare(cython.const[Py_ssize_t], 1 << 14)
KEYS_BETWEEN_LANDMARKS = declare(cython.const[Py_ssize_t], 1 << 14)


@final
@cclass
class Router(Collector):
    """Groups whole pairs by partition alone, so that each partition has its own in the order in which they came."""

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        out: Buffer = self.staged
        start: Py_ssize_t = out.size
        extend(out, sizeof(Staged))
        self.partitioner.put_prefix(out, key, key)
        key_end: Py_ssize_t = out.size
        put_value(out, (key, value), 0)
        return self.seal(start, key_end, key_end, 0)


@final
@cclass
class Ranker(Collector):
    """Orders whole pairs by key or `by_value`, highest first. With a `limit`, each run keeps only that many.

    `keys_ascend` promises that each key is above all those before it, in this task and in earlier ones.
    """

    by_value: bint
    limit: Py_ssize_t
    landmark: bytes | None
    until_landmark: Py_ssize_t
    cutoff: bytes  # the last key of a run that reached the limit: nothing after it can be among the first

    def __init__(
        self,
        spill: Callable[[Iterator[bytes], bool, bool], None],
        budget: int,
        block_size: int,
        by_value: bint,
        limit: int | None,
        keys_ascend: bint,
    ) -> None:
        Collector.__init__(self, spill, budget, block_size)
        self.limit = -1 if limit is None else min(limit, 2**60)
        self.landmark = b"" if keys_ascend and by_value and limit is None else None
        self.table = Table(hashed=self.landmark is not None)  # whole pairs are seldom equal, and need no grouping
        self.by_value, self.cutoff = by_value, b""

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        out: Buffer = self.staged
        start: Py_ssize_t = out.size
        extend(out, sizeof(Staged))
        try:
            if self.by_value:
                put_key(out, value, 1)
            value_end: Py_ssize_t = out.size
            put_key(out, key, 0)
        except PairError as error:
            raise PairError(f"`top` orders keys and values as it does keys, but {error}") from None
        if not self.make_rank(start, value_end):
            return 0
        key_end: Py_ssize_t = out.size
        put_value(out, (key, value), 0)
        return self.seal(start, key_end, key_end, 0)

    @cfunc
    @exceptval(-1)
    def stage_count(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        if count > EXACT_IN_FLOAT:
            return Collector.stage_count(self, text, length, count)
        out: Buffer = self.staged
        start: Py_ssize_t = out.size
        extend(out, sizeof(Staged))
        if self.by_value:
            put_key_number(out, count, b"")
        value_end: Py_ssize_t = out.size
        put_key_string(out, KEY_STR, text, length, 0)
        if not self.make_rank(start, value_end):
            return 0
        key_end: Py_ssize_t = out.size
        put_counted(out, text, length, count)
        return self.seal(start, key_end, key_end, 0)

    @cfunc
    @inline
    @exceptval(-1)
    def make_rank(self, start: Py_ssize_t, value_end: Py_ssize_t) -> bint:
        """Turn the staged value and key into the bytes to sort by. False if they are past the cutoff, and dropped."""
        out: Buffer = self.staged
        rank: Py_ssize_t = start + sizeof(Staged)
        data: p_uchar = out.data
        index: Py_ssize_t
        # No nested key is a prefix of another, so flipping the bits reverses the order.
        for index in range(rank, value_end):
            data[index] ^= 0xFF
        if len(self.cutoff) and compare_bytes(data + rank, out.size - rank, self.cutoff, len(self.cutoff)) > 0:
            out.size = start
            return False
        if self.landmark is not None:
            # Ascending keys need no sorting: it is enough to group them by value, since a group keeps its order.
            # Each stretch of keys goes under its first, so that the many with one value can be divided among tasks.
            if not self.until_landmark:
                self.landmark, self.until_landmark = cast(p_char, data)[value_end : out.size], KEYS_BETWEEN_LANDMARKS
            self.until_landmark -= 1
            out.size = value_end
            out.put_bytes(cast(bytes, self.landmark))
        return True

    @cfunc
    @exceptval(-1)
    def is_full(self, more: Py_ssize_t) -> bint:
        return 0 <= self.limit < (self.table.count - KEYS_BETWEEN_CUTOFFS) // 2 or Collector.is_full(self, more)

    @cfunc
    @exceptval(-1)
    def keys_to_keep(self, items: pointer[Item]) -> Py_ssize_t:
        if not 0 <= self.limit < self.table.count:
            return self.table.count
        last: pointer[Slot] = items[self.limit].slot
        self.cutoff = cast(p_char, self.table.key_of(last))[: last.length]
        return self.limit
