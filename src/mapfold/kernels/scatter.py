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
    uchar,
    ulonglong,
)
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.c import prefetch

from .buffer import SLACK, Buffer, extend, load_word, read_varint, write_varint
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
BUCKETS = declare(cython.const[Py_ssize_t], 512)
TRAY_BYTES = declare(cython.const[Py_ssize_t], 448)
FULL_TRAY = declare(cython.const[Py_ssize_t], 256)
LONGEST_ON_TRAY = declare(cython.const[Py_ssize_t], 160)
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
    trays: Buffer  # the latest entries of each bucket
    fills = declare(cython.uint[512])
    held: Py_ssize_t
    most_held: Py_ssize_t

    def __init__(self, spill: Spill, budget: int, block_size: int) -> None:
        Collector.__init__(self, spill, budget // 2, block_size, summing=True)
        self.most_held = min(budget // 4, SCATTER_BYTES)  # a buffer may be twice the size of what it holds
        self.buckets, self.trays = [Buffer() for _ in range(BUCKETS)], Buffer()
        extend(self.trays, BUCKETS * TRAY_BYTES)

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
        self.deal(KEY_STR, text, length, count, False)
        return self.spill_if_full()

    @cfunc
    @inline
    @exceptval(-1)
    def deal(self, tag: uchar, rest: p_uchar, length: Py_ssize_t, count: longlong, is_shown: bint) -> Py_ssize_t:
        """Add an entry to its bucket's tray, and return the bucket's number."""
        number: Py_ssize_t = bucket_of(rest, length)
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
        self.fills[number] = write_varint(at, 2 * count + is_shown) - tray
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
        slots: pointer[pointer[Slot]] = slots_in_use(table)
        index: Py_ssize_t
        for index in range(table.count):
            slot: pointer[Slot] = fetch_listed(table, slots + index, table.count - index)
            key: p_uchar = table.key_of(slot)
            first_seen: bytes | None = shown.get(slot.serial) if shown else None
            number: Py_ssize_t = self.deal(key[0], key + 1, slot.length - 1, slot.amount, first_seen is not None)
            if first_seen is not None:
                self.settle(number).put_sized(first_seen, len(first_seen))
                self.held += len(first_seen)
            self.spill_if_full()
        return 0

    def close(self) -> int:
        Collector.close(self)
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
class Gather(Collector):
    """Adds up the buckets of a Scatter. One that does not fit in memory is spilled, as in any other shuffle."""

    def __init__(self, spill: Spill, budget: int, block_size: int) -> None:
        Collector.__init__(self, spill, budget, block_size, summing=True)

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
        slots: pointer[pointer[Slot]] = slots_in_use(table)
        index: Py_ssize_t
        if self.log.size:
            Merge([self.blocks()], b"", False, False).add_up(sink)
        else:
            for index in range(count):
                if slots[index].amount >= sink.least:
                    give_slot(table, fetch_listed(table, slots + index, count - index), sink)
        table.clear()
        return count


@cfunc
@inline
def give_slot(table: Table, slot: pointer[Slot], sink: Sink) -> Py_ssize_t:
    key: p_uchar = table.key_of(slot)
    if key[0] == KEY_STR:
        return emit_count(sink, key + 1, slot.length - 1, slot.amount)
    return emit(sink, read_key(address(key), key + slot.length, 0), slot.amount, False)
