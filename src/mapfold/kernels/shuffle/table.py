"""The hash table: distinct strings of bytes, each with a number."""

import os
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    address,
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
    sizeof,
    uint,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memset
from cython.cimports.mapfold.kernels.c import prefetch, uint128

from ..bytes.buffer import Buffer, extend, load_word, same_bytes

# A key of up to 15 bytes lies in `low` and `high`, under a top byte of its length plus one. For a longer key, `low` is
# its place among the long keys, from 1, and `high` its hash, under a top byte of 0xFF. An empty slot has `high` 0.
Slot: Any = cython.struct(low=ulonglong, high=ulonglong, amount=longlong, serial=uint, length=uint)
# A key on its way in. Making many probes before finding any lets their cache misses overlap.
Probe: Any = cython.struct(low=ulonglong, high=ulonglong, hash=ulonglong, data=p_uchar, length=Py_ssize_t)

SHORT_KEY = declare(cython.const[Py_ssize_t], 15)
LONG_KEY = declare(ulonglong, 0xFF00000000000000)
CACHED_BYTES = declare(cython.const[Py_ssize_t], 1 << 19)
CACHED_SLOTS = declare(cython.const[Py_ssize_t], 1 << 16)
FEWEST_SLOTS = declare(cython.const[Py_ssize_t], 64)
# Random, so that nobody can prepare keys that collide. No result depends on the order of the slots.
SEED = declare(ulonglong, int.from_bytes(os.urandom(8)) | 1 << 63)
STABLE_SEED = declare(cython.const[ulonglong], 0x56E8FEB86659FD93)
SCRAMBLE = declare(cython.const[ulonglong], 0x61C8864680B583EB)

# For each length, masks that keep that many bytes of two words.
KEEP = declare(ulonglong[32])


def fill_masks() -> None:
    for length in range(16):
        KEEP[2 * length + 1], KEEP[2 * length] = divmod(int.from_bytes(b"\xff" * length), 2**64)


fill_masks()


@cfunc
@inline
@exceptval(check=False)
def mix(left: ulonglong, right: ulonglong) -> ulonglong:
    """Fold a 128-bit product in half: each bit of the result depends on every bit of both words."""
    product: uint128 = cast(uint128, left) * right
    return cast(ulonglong, cast(ulonglong, product) ^ cast(ulonglong, product >> 64))


@cfunc
@exceptval(check=False)
def hash_long_key(data: p_uchar, length: Py_ssize_t, seed: ulonglong) -> ulonglong:
    code: ulonglong = mix(seed ^ length, SCRAMBLE)
    last: p_uchar = data + length - 16
    while data < last:
        code = mix(load_word(data) ^ seed, load_word(data + 8) ^ code)
        data += 16
    return mix(load_word(last) ^ seed, load_word(last + 8) ^ code)


@cfunc
@inline
@exceptval(check=False)
def stable_hash(data: p_uchar, length: Py_ssize_t) -> ulonglong:
    """Unlike a table's hash, this is the same in every process. Use its top bits."""
    if length > SHORT_KEY:
        return hash_long_key(data, length, STABLE_SEED) * SCRAMBLE
    low: ulonglong = load_word(data) & KEEP[2 * length]
    return mix(low ^ STABLE_SEED, load_word(data + 8) & KEEP[2 * length + 1] ^ SCRAMBLE) * SCRAMBLE


@final
@cclass
class Table:
    """Unless it is `hashed`, it is only a list: keys take the slots in turn, even if they are equal."""

    hashed: cython.bint
    memory: Buffer
    long_keys: Buffer
    listed: Buffer  # what `slots_in_use` last gave
    slots: pointer[Slot]
    capacity: Py_ssize_t
    count: Py_ssize_t
    lookups: Py_ssize_t
    salt_low: ulonglong
    salt_high: ulonglong

    def __init__(self, hashed: cython.bint = True) -> None:
        self.hashed = hashed
        self.long_keys, self.listed = Buffer(), Buffer()
        # Keys taken in the slot order of one table would pile up in another that placed them the same way.
        self.salt_low, self.salt_high = int.from_bytes(os.urandom(8)), int.from_bytes(os.urandom(8))
        self.allocate(FEWEST_SLOTS)

    @cfunc
    @exceptval(-1)
    def allocate(self, capacity: Py_ssize_t) -> Py_ssize_t:
        memory: Buffer = Buffer()
        start: p_uchar = extend(memory, (capacity + 1) * sizeof(Slot))
        memset(start, 0, memory.size)
        # Aligned, no slot lies across two cache lines.
        self.slots = cast(pointer[Slot], start + -cast(ulonglong, start) % sizeof(Slot))
        self.memory, self.capacity = memory, capacity
        return 0

    @cfunc
    @exceptval(-1)
    def clear(self) -> Py_ssize_t:
        """Empty the table, and keep its size only if the last keys needed it."""
        if self.count * 8 < self.capacity:
            self.allocate(FEWEST_SLOTS)
        else:
            memset(self.slots, 0, self.capacity * sizeof(Slot))
        self.count = self.lookups = self.long_keys.size = 0
        return 0

    @cfunc
    @inline
    @exceptval(check=False)
    def is_crowded(self, more: Py_ssize_t) -> cython.bint:
        return self.capacity_for(more) > self.capacity

    @cfunc
    @inline
    @exceptval(check=False)
    def capacity_for(self, more: Py_ssize_t) -> Py_ssize_t:
        capacity: Py_ssize_t = self.capacity
        while (self.count + more) * 10 > capacity * (10 if not self.hashed else 5 if capacity <= CACHED_SLOTS else 7):
            capacity *= 2
        return capacity

    @cfunc
    @inline
    @exceptval(check=False)
    def size(self) -> Py_ssize_t:
        return self.memory.size + self.long_keys.size

    @cfunc
    @inline
    @exceptval(check=False)
    def footprint(self, more: Py_ssize_t) -> Py_ssize_t:
        """The most bytes in use while room is made for `more` keys: to grow, it holds the old slots and the new."""
        return self.size() + (self.capacity_for(more) * sizeof(Slot) if self.is_crowded(more) else 0)

    @cfunc
    @exceptval(-1)
    def make_room(self, more: Py_ssize_t) -> Py_ssize_t:
        if not self.is_crowded(more):
            return 0
        old_memory: Buffer = self.memory
        old: pointer[Slot] = self.slots
        old_capacity: Py_ssize_t = self.capacity
        self.allocate(self.capacity_for(more))
        index: Py_ssize_t
        for index in range(old_capacity):
            if old[index].high:
                place: Py_ssize_t = self.hash_of(old + index) & (self.capacity - 1) if self.hashed else index
                while self.slots[place].high:
                    place = (place + 1) & (self.capacity - 1)
                self.slots[place] = old[index]
        old_memory.release()
        return 0

    @cfunc
    @inline
    @exceptval(check=False)
    def hash_words(self, low: ulonglong, high: ulonglong) -> ulonglong:
        return mix(low ^ self.salt_low, high ^ self.salt_high)

    @cfunc
    @inline
    @exceptval(check=False)
    def hash_of(self, slot: pointer[Slot]) -> ulonglong:
        return self.hash_words(slot.low if slot.length <= SHORT_KEY else 0, slot.high)

    @cfunc
    @inline
    @exceptval(check=False)
    def aim(self, probe: pointer[Probe], data: p_uchar, length: Py_ssize_t) -> void:
        """Hash a key and start fetching its slot. At least 16 bytes must be readable at `data`."""
        low: ulonglong = 0
        high: ulonglong
        if length <= SHORT_KEY:
            low = load_word(data) & KEEP[2 * length]
            high = load_word(data + 8) & KEEP[2 * length + 1] | cast(ulonglong, length + 1) << 56
        else:
            high = hash_long_key(data, length, SEED) | LONG_KEY
        code: ulonglong = self.hash_words(low, high)
        prefetch(self.slots + (code & (self.capacity - 1)))
        probe.low, probe.high, probe.hash, probe.data, probe.length = low, high, code, data, length

    @cfunc
    @inline
    @exceptval(check=False)
    def fetch_long_keys(self, probes: pointer[Probe], count: Py_ssize_t) -> void:
        """A long key is compared through its slot, which is a second cache miss: let those overlap too."""
        self.lookups += count
        index: Py_ssize_t
        for index in range(count if self.long_keys.size > CACHED_BYTES and self.hashed else 0):
            if probes[index].length > SHORT_KEY:
                slot: pointer[Slot] = self.likely_slot(probes + index)
                prefetch(self.key_of(slot))
                prefetch(self.key_of(slot) + slot.length)  # its end is often on the next cache line

    @cfunc
    @inline
    @exceptval(check=False)
    def likely_slot(self, probe: pointer[Probe]) -> pointer[Slot]:
        """The key's, or an empty one, as far as can be told without reading a long key."""
        place: Py_ssize_t = probe.hash & (self.capacity - 1)
        while self.slots[place].high and (
            self.slots[place].high != probe.high or (probe.low and self.slots[place].low != probe.low)
        ):
            place = (place + 1) & (self.capacity - 1)
        return self.slots + place

    @cfunc
    @inline
    @exceptval(check=False)
    def key_of(self, slot: pointer[Slot]) -> p_uchar:
        if slot.length <= SHORT_KEY:
            return cast(p_uchar, address(slot.low))
        return self.long_keys.data + slot.low - 1


@cfunc
@inline
def find_slot(table: Table, probe: pointer[Probe]) -> pointer[Slot]:
    """The slot of a key, which is added if it is new. There must be room."""
    slot: pointer[Slot] = table.slots + (probe.hash & (table.capacity - 1))
    # Most keys are short, and in the first slot tried. A long key's `low` is 0 in its probe, and never in its slot.
    return slot if (slot.low ^ probe.low) | (slot.high ^ probe.high) == 0 else search_slots(table, probe)


@cfunc
@inline
def slot_for(table: Table, probe: pointer[Probe]) -> pointer[Slot]:
    """As `find_slot`, for a table that may be only a list."""
    return find_slot(table, probe) if table.hashed else occupy(table, table.slots + table.count, probe)


@cfunc
def search_slots(table: Table, probe: pointer[Probe]) -> pointer[Slot]:
    home: pointer[Slot] = table.slots + (probe.hash & (table.capacity - 1))
    place: Py_ssize_t = home - table.slots
    while True:
        slot: pointer[Slot] = table.slots + place
        if slot.high == probe.high:
            if probe.length <= SHORT_KEY:
                if slot.low == probe.low:
                    if slot.amount <= home.amount:
                        return slot
                    # The commoner key gets the first slot. The other is still found: no slot between them is empty.
                    home[0], slot[0] = slot[0], home[0]
                    return home
            elif slot.length == probe.length and same_bytes(table.key_of(slot), probe.data, probe.length):
                return slot
        elif not slot.high:
            return occupy(table, slot, probe)
        place = (place + 1) & (table.capacity - 1)


@cfunc
def occupy(table: Table, slot: pointer[Slot], probe: pointer[Probe]) -> pointer[Slot]:
    slot.low = probe.low
    if probe.length > SHORT_KEY:
        slot.low = table.long_keys.size + 1
        table.long_keys.put(probe.data, probe.length)
    slot.high, slot.length, slot.serial = probe.high, probe.length, table.count
    table.count += 1
    return slot


@cfunc
def slots_in_use(table: Table) -> pointer[pointer[Slot]]:
    """Each slot is written down, and kept only if it is in use, which saves a branch that cannot be foreseen."""
    room: Buffer = table.listed
    room.size = 0
    slots: pointer[pointer[Slot]] = cast(pointer[pointer[Slot]], extend(room, (table.count + 1) * sizeof(p_uchar)))
    count: Py_ssize_t = 0
    index: Py_ssize_t
    for index in range(table.capacity):
        slots[count] = table.slots + index
        count += table.slots[index].high != 0
    return slots


@cfunc
@inline
@exceptval(check=False)
def fetch_listed(table: Table, slots: pointer[pointer[Slot]], left: Py_ssize_t) -> pointer[Slot]:
    """The first of some slots. Long keys lie in another order than they do, so one further on is fetched ahead."""
    if left > 16:
        prefetch(table.key_of(slots[16]))
        prefetch(table.key_of(slots[16]) + slots[16].length)
    return slots[0]
