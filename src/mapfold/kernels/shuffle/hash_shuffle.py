"""A shuffle with no sort, for a fold whose results a ranking will put in an order of its own.

Map tasks deal their keys into buckets by hash, and reduce tasks fold one bucket at a time. So both work in tables that
stay in the processor's cache. In a run, a record's key is the number of a bucket, and its values are entries:

    key, count << 1 | has_values, and if it has them, values as in any other run

A large ranking uses the same buckets, with a range of keys in each. Sorting each then takes the place of a merge.
"""

from collections.abc import Iterator, Sequence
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
    p_uchar,
    pointer,
    uchar,
)
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.c import prefetch

from ..bytes.buffer import SLACK, Buffer, extend, read_varint, write_varint
from ..codec.keys import KEY_STR, put_key, read_key
from ..codec.sink import Sink, emit, emit_count
from ..codec.values import SHOWN_KEY, put_value, skip_value
from .accumulators import Accumulator, Adder
from .collector import FEWEST_BLOCKS, Collector, Spill, put_shown
from .cursors import Cursor
from .emptying import KEYS_IN_A_RUN, EmptyingRule
from .key_ranges import KeyRanges
from .merge import Merge, rank_length
from .sieve import Sieve
from .sorting import Item, next_slot, sorted_items
from .table import Probe, Slot, Table, fetch_listed, slot_for, slots_in_use, stable_hash

BUCKET_BITS = declare(cython.const[Py_ssize_t], 9)
BUCKETS = declare(cython.const[Py_ssize_t], 512)
BUCKET_COUNT = BUCKETS  # for Python
TRAY_BYTES = declare(cython.const[Py_ssize_t], 448)
FULL_TRAY = declare(cython.const[Py_ssize_t], 256)
LONGEST_ON_TRAY = declare(cython.const[Py_ssize_t], 160)
MOST_BUFFERED = declare(cython.const[Py_ssize_t], 32 << 20)
LARGEST_COUNT = declare(cython.const[longlong], 0x3FFFFFFFFFFFFFFF)
FEWEST_GATHERED = declare(cython.const[Py_ssize_t], 4096)
# Ends a record: no key is empty, and `aim` may read 16 bytes from the start of the last.
END_OF_ENTRIES = bytes(16)


@final
@cclass
class BucketWriter(Sink):
    """Makes an entry of each pair at once, and spills the buckets as a run when they are full.

    Given where ranges of keys start, it deals by those rather than by hash.
    """

    spill: Spill
    block_size: Py_ssize_t
    buckets: list[Buffer]
    trays: Buffer  # the latest entries of each bucket
    fills = declare(cython.uint[512])
    held: Py_ssize_t
    most_held: Py_ssize_t
    ranges: KeyRanges | None

    def __init__(self, spill: Spill, budget: int, block_size: int, starts: Sequence[bytes] = ()) -> None:
        self.spill, self.block_size, self.ranges = spill, block_size, KeyRanges(starts, BUCKETS) if starts else None
        self.most_held = min(budget // 2, MOST_BUFFERED)  # a buffer may be twice the size of what it holds
        self.buckets, self.trays = [Buffer() for _ in range(BUCKETS)], Buffer()
        extend(self.trays, BUCKETS * TRAY_BYTES)

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        pair: Buffer = self.staged
        is_plain: bint = put_key(pair, key, 0)
        key_length: Py_ssize_t = pair.size
        if not is_plain:
            put_shown(pair, key)
        put_value(pair, value, 0)
        return self.add_values(pair.data, key_length, pair.data + key_length, pair.size - key_length)

    @cfunc
    @exceptval(-1)
    def deliver(self) -> Py_ssize_t:
        self.staged.size = 0
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def add_count(self, tag: uchar, rest: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        assert 0 <= count <= LARGEST_COUNT
        self.deal(tag, rest, length, count << 1)
        return self.spill_if_full()

    @cfunc
    @exceptval(-1)
    def add_values(self, key: p_uchar, key_length: Py_ssize_t, values: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
        self.settle(self.deal(key[0], key + 1, key_length - 1, 1)).put_sized(values, length)
        self.held += length + 1
        return self.spill_if_full()

    @cfunc
    @inline
    @exceptval(-1)
    def deal(self, tag: uchar, rest: p_uchar, length: Py_ssize_t, header: longlong) -> Py_ssize_t:
        """Add an entry to its bucket's tray, and return the bucket's number."""
        number: Py_ssize_t
        if self.ranges is None:
            number = stable_hash(rest, length) >> 64 - BUCKET_BITS
        else:
            number = self.ranges.range_of(tag, rest, length)
        tray: p_uchar = self.trays.data + number * TRAY_BYTES
        at: p_uchar = write_varint(tray + self.fills[number], 1 + length)
        at[0] = tag
        at += 1
        if length <= SLACK:
            memcpy(at, rest, SLACK)  # a fixed size costs no branch
            at += length
        elif length <= LONGEST_ON_TRAY:
            memcpy(at, rest, length)
            at += length
        else:
            self.fills[number] = at - tray
            self.settle(number).put(rest, length)
            self.held += length
            at = tray
        self.fills[number] = write_varint(at, header) - tray
        if self.fills[number] > FULL_TRAY:
            self.settle(number)
        return number

    @cfunc
    def settle(self, number: Py_ssize_t) -> Buffer:
        """Empty a tray into its bucket. Small writes to so many buckets would each wait for memory."""
        bucket: Buffer = cast(Buffer, self.buckets[number])
        bucket.put(self.trays.data + number * TRAY_BYTES, self.fills[number])
        self.held += self.fills[number]
        self.fills[number] = 0
        ahead: Py_ssize_t
        for ahead in range(64, FULL_TRAY + 128, 64):
            prefetch(bucket.data + bucket.size + ahead)
        return bucket

    @cfunc
    @inline
    @exceptval(-1)
    def spill_if_full(self) -> Py_ssize_t:
        if self.held > self.most_held:
            self.spill(self.bucket_blocks(), False)
        return 0

    def add_run(self, merge: Merge) -> None:
        """Make an entry of each record, as it is."""
        while merge.has_record():
            first: pointer[Cursor] = merge.first
            self.staged.put(first.key, first.key_length)  # a buffer, unlike a block, can be read past its end
            self.add_values(self.staged.data, first.key_length, first.values, first.values_end - first.values)
            self.staged.size = 0
            merge.advance()

    def close(self) -> int:
        if self.held or any([self.fills[number] for number in range(BUCKETS)]):
            self.spill(self.bucket_blocks(), False)
        return self.pairs

    def bucket_blocks(self) -> Iterator[bytes]:
        for number in range(BUCKETS):
            self.settle(number)
        block_size: Py_ssize_t = min(self.block_size, 1 + self.held // FEWEST_BLOCKS)
        block: Buffer = Buffer()
        bucket: Buffer
        for number, bucket in enumerate(self.buckets):
            if bucket.size:
                name: bytes = number.to_bytes(2)
                block.put_sized(name, 2)
                block.put_varint(bucket.size + len(END_OF_ENTRIES))
                block.put(bucket.data, bucket.size)
                block.put_bytes(END_OF_ENTRIES)
                if bucket.capacity > 8 * self.held >> BUCKET_BITS:  # or skew could make them all large in turn
                    bucket.release()
                bucket.size = 0
                if block.size >= block_size:
                    yield block.take()
        self.held = 0
        if block.size:
            yield block.take()


@final
@cclass
class HashCollector(Collector):
    """Empties its table into buckets. What must be combined first goes to `combine`, which fills the same ones."""

    writer: BucketWriter

    def __init__(
        self, combine: Spill, budget: int, accumulator: Accumulator | None, writer: BucketWriter, sieve: Sieve | None
    ) -> None:
        Collector.__init__(self, combine, EmptyingRule(budget, stays_in_cache=True), writer.block_size, accumulator)
        self.writer, self.sieve = writer, sieve

    @cfunc
    @exceptval(-1)
    def stage_total(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        assert self.adds_ints
        if self.sieve is not None and not self.sieve.passes(text, length, count):
            return 0
        return self.writer.add_count(KEY_STR, text, length, count)

    @cfunc
    @exceptval(-1)
    def empty(self) -> Py_ssize_t:
        if not self.is_combined():
            return Collector.empty(self)
        table: Table = self.table
        has_states: bint = self.accumulator.states.size > 0
        slots: pointer[pointer[Slot]] = slots_in_use(table)
        index: Py_ssize_t
        for index in range(table.count):
            slot: pointer[Slot] = fetch_listed(table, slots + index, table.count - index)
            key: p_uchar = table.key_of(slot)
            if has_states or not 0 <= slot.amount <= LARGEST_COUNT:
                self.state.size = 0
                self.accumulator.take(slot, self.state, False)
                self.writer.add_values(key, slot.length, self.state.data, self.state.size)
            else:
                self.writer.add_count(key[0], key + 1, slot.length - 1, slot.amount)
        return 0


@final
@cclass
class BucketReader(Collector):
    """Groups the entries of buckets. One that does not fit in memory is spilled, as in any other shuffle."""

    def __init__(
        self, spill: Spill, budget: int, block_size: int, accumulator: Accumulator | None, all_differ: bint
    ) -> None:
        Collector.__init__(self, spill, EmptyingRule(budget), block_size, accumulator)
        self.table = Table(hashed=not all_differ)

    def spill_all(self, merge: Merge) -> None:
        """As sorted runs. Small ones are sorted within the cache, but they grow, so that there are never too many."""
        keys: Py_ssize_t = KEYS_IN_A_RUN
        while self.take_buckets(merge, keys):
            self.empty()
            keys += keys // 16

    def take_buckets(self, merge: Merge, keys: Py_ssize_t = FEWEST_GATHERED) -> bool:
        """Take them until there are this many keys. False if there was none left."""
        self.clear()
        before: Py_ssize_t = merge.groups
        while self.table.count < keys and merge.next_group(False):
            while merge.in_group:
                self.take_entries(merge.first.values)
                merge.next_record()
        return merge.groups > before

    @cfunc
    @exceptval(-1)
    def take_entries(self, at: p_uchar) -> Py_ssize_t:
        table: Table = self.table
        probes = declare(Probe[64])
        counts = declare(longlong[64])
        values = declare(p_uchar[64])  # type: ignore[misc, type-arg, valid-type]
        index: Py_ssize_t
        while at[0]:
            self.make_room(64)
            count: Py_ssize_t = 0
            while at[0] and count < 64:
                length: Py_ssize_t = read_varint(address(at))
                table.aim(address(probes[count]), at, length)
                at += length
                counts[count] = read_varint(address(at))
                if counts[count] & 1:
                    values[count] = at
                    length = read_varint(address(at))
                    at += length
                count += 1
            table.fetch_long_keys(probes, count)
            for index in range(count):
                known: Py_ssize_t = table.count
                slot: pointer[Slot] = slot_for(table, address(probes[index]))
                if counts[index] & 1:
                    self.take_values(slot, values[index], table.count > known)
                else:
                    self.add_amount(slot, counts[index] >> 1)
        return 0

    @cfunc
    @exceptval(-1)
    def take_values(self, slot: pointer[Slot], at: p_uchar, is_new: bint) -> Py_ssize_t:
        length: Py_ssize_t = read_varint(address(at))
        end: p_uchar = at + length
        while at < end:
            length = skip_value(at) - at
            if at[0] != SHOWN_KEY:
                self.add_value(slot, at, length)
            elif is_new:
                self.add_to_log(slot, at, length)
            at += length
        return 0

    def give_counts(self, sink: Sink) -> int:
        """If the table holds only sums of ints, hand them on in any order. Returns how many there were."""
        table: Table = self.table
        if self.log.size or self.accumulator.states.size or not isinstance(self.accumulator, Adder):
            return 0
        slots: pointer[pointer[Slot]] = slots_in_use(table)
        index: Py_ssize_t
        for index in range(table.count):
            if slots[index].amount >= sink.least:
                give_slot(table, fetch_listed(table, slots + index, table.count - index), False, sink)
        return table.count

    def give_ranked(self, sink: Sink, by_value: bint) -> int:
        """The same for the pairs of a CountRanker, in order."""
        table: Table = self.table
        if self.log.size:
            return 0
        order: Buffer = sorted_items(table)
        index: Py_ssize_t
        for index in range(table.count):
            give_slot(
                table, next_slot(table, cast(pointer[Item], order.data) + index, table.count - index), by_value, sink
            )
        return table.count


@cfunc
@inline
def give_slot(table: Table, slot: pointer[Slot], has_rank: bint, sink: Sink) -> Py_ssize_t:
    key: p_uchar = table.key_of(slot)
    end: p_uchar = key + slot.length
    key += rank_length(key) if has_rank else 0
    if key[0] == KEY_STR:
        return emit_count(sink, key + 1, end - key - 1, slot.amount)
    return emit(sink, read_key(address(key), end, 0), slot.amount, False)
