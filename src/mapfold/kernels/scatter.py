"""A shuffle of counts with no sort, for when a ranking will put them in an order of its own.

Map tasks deal their keys into buckets by hash, and reduce tasks add up one bucket at a time. So both work in tables
that stay in the processor's cache. In a run, a record's key is the number of a bucket, and its values are entries:
a key, twice its count, and if that has 1 added, the key as it was first seen.
"""

from collections.abc import Iterator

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
    ulonglong,
)
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.c import prefetch

from .buffer import Buffer, extend, load_word, read_varint
from .collector import FEWEST_BLOCKS, Collector, Spill, read_note
from .keys import KEY_STR, read_key
from .merge import Merge
from .sink import Sink, emit, emit_count
from .table import (
    KEEP,
    SCRAMBLE,
    SHORT_KEY,
    Probe,
    Slot,
    Table,
    fetch_listed,
    find_slot,
    hash_long_key,
    mix,
    slots_in_use,
)

BUCKET_BITS = declare(cython.const[Py_ssize_t], 9)
BUCKET_SEED = declare(cython.const[ulonglong], 0x56E8FEB86659FD93)
SCATTER_BYTES = declare(cython.const[Py_ssize_t], 32 << 20)
FEWEST_GATHERED = declare(cython.const[Py_ssize_t], 4096)
# Ends a record: no key is empty, and `aim` may read 16 bytes from the start of the last.
END_OF_ENTRIES = bytes(16)


@cfunc
@inline
@exceptval(check=False)
def bucket_of(data: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
    """Unlike a table's hash, this is the same in every process."""
    code: ulonglong
    if length > SHORT_KEY:
        code = hash_long_key(data, length, BUCKET_SEED)
    else:
        low: ulonglong = load_word(data) & KEEP[2 * length]
        code = mix(low ^ BUCKET_SEED, load_word(data + 8) & KEEP[2 * length + 1] ^ SCRAMBLE)
    return code * SCRAMBLE >> 64 - BUCKET_BITS


@final
@cclass
class Scatter(Collector):
    buckets: list[Buffer]
    held: Py_ssize_t
    most_held: Py_ssize_t
    listed: Buffer

    def __init__(self, spill: Spill, budget: int, block_size: int) -> None:
        Collector.__init__(self, spill, budget // 2, block_size, summing=True)
        self.most_held = min(budget // 4, SCATTER_BYTES)  # a buffer may be twice the size of what it holds
        self.buckets, self.listed = [Buffer() for _ in range(1 << BUCKET_BITS)], Buffer()

    @cfunc
    @exceptval(-1)
    def is_full(self, more: Py_ssize_t) -> bint:
        return self.table.is_spent(more) or Collector.is_full(self, more)

    @cfunc
    @exceptval(-1)
    def expect(self, keys: Py_ssize_t) -> Py_ssize_t:
        return 0

    @cfunc
    @exceptval(-1)
    def stage_total(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        return self.deal(KEY_STR, text, length, count, None)

    @cfunc
    @inline
    @exceptval(-1)
    def deal(
        self, tag: cython.uchar, rest: p_uchar, length: Py_ssize_t, count: longlong, shown: bytes | None
    ) -> Py_ssize_t:
        bucket: Buffer = cast(Buffer, self.buckets[bucket_of(rest, length)])
        before: Py_ssize_t = bucket.size
        bucket.put_varint(1 + length)
        key: p_uchar = extend(bucket, 1 + length)
        key[0] = tag
        memcpy(key + 1, rest, 32)  # both buffers have the slack, and a fixed size costs no branch
        if length > 32:
            memcpy(key + 33, rest + 32, length - 32)
        prefetch(key + 128)  # there are too many buckets for the processor to foresee this
        bucket.put_varint(2 * count + (shown is not None))
        if shown is not None:
            bucket.put_sized(shown, len(shown))
        self.held += bucket.size - before
        if self.held > self.most_held:
            self.spill(self.bucket_blocks(), False)
        return 0

    @cfunc
    @exceptval(-1)
    def empty(self) -> Py_ssize_t:
        table: Table = self.table
        # Counts are added up in the table, so the log holds only keys as they were first seen.
        shown: dict[int, bytes] = {}
        serial: cython.uint = 0
        at: p_uchar = self.log.data
        while at < self.log.data + self.log.size:
            length: Py_ssize_t = read_note(address(at), address(serial))
            shown[serial] = cast(cython.p_char, at - length)[:length]
        self.log.size = 0
        slots: pointer[pointer[Slot]] = slots_in_use(table, self.listed)
        index: Py_ssize_t
        for index in range(table.count):
            slot: pointer[Slot] = fetch_listed(table, slots + index, table.count - index)
            key: p_uchar = table.key_of(slot)
            self.deal(key[0], key + 1, slot.length - 1, slot.amount, shown.get(slot.serial) if shown else None)
        return 0

    def close(self) -> int:
        Collector.close(self)
        if self.held:
            self.spill(self.bucket_blocks(), False)
        return self.pairs

    def bucket_blocks(self) -> Iterator[bytes]:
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
class Gather(Collector):
    """Adds up the buckets of a Scatter. One that does not fit in memory is spilled, as in any other shuffle."""

    listed: Buffer

    def __init__(self, spill: Spill, budget: int, block_size: int) -> None:
        Collector.__init__(self, spill, budget, block_size, summing=True)
        self.listed = Buffer()

    def take_buckets(self, merge: Merge) -> bool:
        """Take one, or several if they are small. False if there was none left."""
        before: Py_ssize_t = merge.groups
        while self.table.count < FEWEST_GATHERED and merge.next_group(False):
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
        slot: pointer[Slot] = cython.NULL
        known: Py_ssize_t = 0
        index: Py_ssize_t
        while at[0]:
            self.make_room(64)
            count: Py_ssize_t = 0
            is_shown: bint = False
            while at[0] and count < 64 and not is_shown:
                length: Py_ssize_t = read_varint(address(at))
                table.aim(address(probes[count]), at, length)
                at += length
                counts[count] = read_varint(address(at))
                is_shown = counts[count] & 1
                count += 1
            table.fetch_long_keys(probes, count)
            for index in range(count):
                known = table.count
                slot = find_slot(table, address(probes[index]))
                slot.amount += counts[index] >> 1
            if is_shown:
                length = read_varint(address(at))
                if table.count > known:
                    self.note(slot, at, length)
                at += length
        return 0

    def give(self, sink: Sink) -> int:
        """Hand on the sums in any order, and return their number."""
        table: Table = self.table
        count: Py_ssize_t = table.count
        slots: pointer[pointer[Slot]] = slots_in_use(table, self.listed)
        index: Py_ssize_t
        if self.log.size:
            Merge([self.blocks()], b"", False, False).add_up(sink)
        else:
            for index in range(count):
                if slots[index].amount >= sink.least:
                    give_slot(table, slots[index], sink)
        table.clear()
        return count


@cfunc
@inline
def give_slot(table: Table, slot: pointer[Slot], sink: Sink) -> Py_ssize_t:
    key: p_uchar = table.key_of(slot)
    if key[0] == KEY_STR:
        return emit_count(sink, key + 1, slot.length - 1, slot.amount)
    return emit(sink, read_key(address(key), key + slot.length, 0), slot.amount, False)
