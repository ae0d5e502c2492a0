"""Collectors of whole pairs, which put them in an order rather than in groups."""

from typing import Any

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
    sizeof,
)
from cython.cimports.mapfold.kernels.c import swap_bytes

from mapfold.errors import PairError

from ..bytes.buffer import Buffer, compare_bytes, extend
from ..codec.keys import KEY_STR, put_key, put_key_string
from ..codec.values import is_machine_int, put_value
from .accumulators import Adder
from .collector import Collector, Spill, Staged, put_shown, staged_size
from .emptying import EmptyingRule
from .hash_shuffle import BucketWriter
from .partitions import Partitioner
from .sorting import Item
from .table import Slot, Table

KEYS_BETWEEN_CUTOFFS = declare(cython.const[Py_ssize_t], 1 << 14)
KEYS_IN_A_RANKED_RUN = declare(cython.const[Py_ssize_t], 1 << 18)  # more would be sorted outside the cache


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
        cast(Partitioner, self.partitioner).put_prefix(out, key, key)
        key_end: Py_ssize_t = out.size
        put_value(out, (key, value), 0)
        return self.seal(start, key_end, key_end, 0)


@cclass
class Ranker(Collector):
    """Orders whole pairs by key or `by_value`, highest first. With a `limit`, each run keeps only that many.

    Pairs whose value is an int below `least` are left out.
    """

    by_value: bint
    limit: Py_ssize_t
    cutoff: bytes  # the last key of a run that reached the limit: nothing after it can be among the first

    def __init__(
        self, spill: Spill, budget: int, block_size: int, by_value: bint, limit: int | None, least: int | None
    ) -> None:
        self.limit = -1 if limit is None else min(limit, 2**60)
        most_keys = KEYS_IN_A_RANKED_RUN if limit is None else 2 * self.limit + KEYS_BETWEEN_CUTOFFS
        Collector.__init__(self, spill, EmptyingRule(budget, most_keys=most_keys), block_size)
        self.table = Table(hashed=False)  # whole pairs are seldom equal, and need no grouping
        self.by_value, self.cutoff, self.is_plain = by_value, b"", False
        if least is not None:
            self.least = min(least, 2**62)

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        number: longlong = 0
        is_int: bint = is_machine_int(value, address(number))
        if is_int and number < self.least:
            return 0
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
        index: Py_ssize_t
        # No nested key is a prefix of another, so flipping the bits reverses the order.
        for index in range(start + sizeof(Staged), value_end):
            out.data[index] ^= 0xFF
        if self.drops(start):
            self.least = number if is_int and self.by_value else self.least  # lower ones are past the cutoff too
            return 0
        key_end: Py_ssize_t = out.size
        put_value(out, (key, value), 0)
        return self.seal(start, key_end, key_end, 0)

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def drops(self, start: Py_ssize_t) -> bint:
        """Take back the pair whose rank has just been staged, if that is past the cutoff."""
        out: Buffer = self.staged
        rank: Py_ssize_t = start + sizeof(Staged)
        if len(self.cutoff) and compare_bytes(out.data + rank, out.size - rank, self.cutoff, len(self.cutoff)) > 0:
            out.size = start
            return True
        return False

    @cfunc
    @exceptval(-1)
    def keys_to_keep(self, items: pointer[Item]) -> Py_ssize_t:
        if not 0 <= self.limit < self.table.count:
            return self.table.count
        last: pointer[Slot] = items[self.limit].slot
        self.cutoff = cast(p_char, self.table.key_of(last))[: last.length]
        return self.limit


@cclass
class CountRanker(Ranker):
    """For counts of keys that all differ. Such a pair is no more than a slot of the table."""

    def __init__(self, *arguments: Any) -> None:
        Ranker.__init__(self, *arguments)
        self.accumulator = Adder()

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        if value < self.least:
            return 0
        start: Py_ssize_t = self.begin(value)
        plain: bint = put_key(self.staged, key, 0)
        if self.drops(start):
            return 0
        key_end: Py_ssize_t = self.staged.size
        if not plain:
            put_shown(self.staged, key)
        return self.seal(start, key_end, self.staged.size, value)

    @cfunc
    @exceptval(-1)
    def stage_count(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        if count < self.least:
            return 0
        start: Py_ssize_t = self.begin(count)
        put_key_string(self.staged, KEY_STR, text, length, 0)
        if self.drops(start):
            self.least = count if self.by_value else self.least  # lower ones are past the cutoff too
            return 0
        return self.seal(start, self.staged.size, self.staged.size, count)

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def begin(self, count: longlong) -> Py_ssize_t:
        """Stage a prefix that puts high counts first: 255 less the count, or else 0 and the count's bits flipped."""
        assert count >= 0
        start: Py_ssize_t = self.staged.size
        extend(self.staged, sizeof(Staged))
        if self.by_value:
            self.staged.put_byte(255 - min(count, 255))
            if count >= 255:
                flipped: cython.ulonglong = swap_bytes(~count)
                self.staged.put(cast(p_uchar, cython.address(flipped)), 8)
        return start


@final
@cclass
class RangeRanker(CountRanker):
    """Sorts nothing, but deals its pairs into buckets that each hold a range."""

    writer: BucketWriter

    def __init__(self, writer: BucketWriter, *arguments: Any) -> None:
        CountRanker.__init__(self, *arguments)
        self.writer = writer

    @cfunc
    @exceptval(-1)
    def deliver(self) -> Py_ssize_t:
        at: p_uchar = self.staged.data
        while at < self.staged.data + self.staged.size:
            pair: pointer[Staged] = cast(pointer[Staged], at)
            key: p_uchar = at + sizeof(Staged)
            if pair.shown_length:
                self.state.size = 0
                self.state.put(key + pair.key_length, pair.shown_length)
                put_value(self.state, pair.amount, 0)
                self.writer.add_values(key, pair.key_length, self.state.data, self.state.size)
            else:
                self.writer.add_count(key[0], key + 1, pair.key_length - 1, pair.amount)
            at += staged_size(pair)
        self.staged.size = 0
        return 0

    def close(self) -> int:
        self.flush()
        self.writer.close()
        return self.pairs
