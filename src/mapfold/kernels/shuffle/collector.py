"""The map side of the shuffle: group pairs by hash, and spill them as a sorted run when memory is full.

A run is a series of blocks. A block holds records: a key and some of its values, each preceded by its size.
"""

from collections.abc import Callable, Iterator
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
    sizeof,
)
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.c import (
    add_overflows,
    prefetch,
)

from ..bytes.buffer import Buffer, copy_bytes, extend
from ..codec.keys import KEY_STR, MAX_KEY_BYTES, check_key_size, put_key
from ..codec.sink import Sink
from ..codec.values import SHOWN_KEY, is_machine_int, put_value, skip_value, utf8_of
from .accumulators import BARE_NUMBERS, Accumulator, FoldAccumulator, fetch_lanes
from .emptying import EmptyingRule
from .partitions import Partitioner, routing_error
from .sieve import Sieve
from .sorting import LOOKAHEAD, Item, next_slot, sorted_items
from .table import CACHED_BYTES, SHORT_KEY, Probe, Slot, Table, slot_for
from .value_log import end_of_record, gather_values

# Is given the blocks of each run, and whether a combiner could make the run smaller.
Spill = Callable[[Iterator[bytes], bool], None]
# A staged pair. Its key, its shown key if it needs one, and its value unless that is the `amount`, follow it.
Staged: Any = cython.struct(amount=longlong, key_length=Py_ssize_t, shown_length=Py_ssize_t, value_length=Py_ssize_t)

BATCH_SIZE = declare(cython.const[Py_ssize_t], 8192)
FEWEST_BLOCKS = declare(cython.const[Py_ssize_t], 64)


@cfunc
@inline
@exceptval(check=False)
def staged_size(pair: pointer[Staged]) -> Py_ssize_t:
    return (sizeof(Staged) + pair.key_length + pair.shown_length + pair.value_length + 7) & ~7


@cclass
class Collector(Sink):
    """The accumulator takes what values it can. If it `rounds`, a reducer will see its totals as they are."""

    table: Table
    log: Buffer  # the other values in the order in which they came, each after its key's serial number and its size
    state: Buffer  # the values that one key's state stands for
    spill: Spill
    rule: EmptyingRule
    block_size: Py_ssize_t
    accumulator: Accumulator
    partitioner: Partitioner | None
    group_by: Callable[[Any], Any] | None
    sieve: Sieve | None  # only for counts
    rounds: bint
    is_plain: bint  # a key is shuffled as it is, with nothing before it
    adds_ints: bint

    def __init__(
        self,
        spill: Spill,
        rule: EmptyingRule,
        block_size: int,
        accumulator: Accumulator | None = None,
        partitioner: Partitioner | None = None,
        group_by: Callable[[Any], Any] | None = None,
        rounds: bint = False,
    ) -> None:
        self.table, self.log, self.state = Table(), Buffer(), Buffer()
        self.spill, self.rule, self.block_size = spill, rule, block_size
        self.accumulator, self.rounds = accumulator or Accumulator(), rounds
        self.partitioner, self.group_by = partitioner, group_by
        self.is_plain = partitioner is None and group_by is None
        self.adds_ints = self.is_plain and self.accumulator.adds_ints
        self.batch_size = min(BATCH_SIZE, rule.budget // 8)

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        amount: longlong = 0
        if type(key) is str and is_machine_int(value, address(amount)) and self.takes_as_word(amount):
            length: Py_ssize_t = 0
            text: p_uchar = utf8_of(key, address(length))
            if text and length < SHORT_KEY:
                return self.stage_word(text, length, amount)
        return self.stage_any(key, value)

    @cfunc
    @exceptval(-1)
    def stage_count(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        if self.takes_as_word(count):
            return self.stage_word(text, length, count)
        return Sink.stage_count(self, text, length, count)

    @cfunc
    @final
    @exceptval(-1)
    def calls_python(self) -> bint:
        return self.group_by is not None or (self.partitioner is not None and self.partitioner.function is not None)

    @cfunc
    @final
    @inline
    @exceptval(check=False)
    def takes_as_word(self, number: longlong) -> bint:
        """Whether a string with this value may go to `stage_word`."""
        return self.is_plain and self.accumulator.is_amount(number)

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def stage_word(self, word: p_uchar, length: Py_ssize_t, amount: longlong) -> Py_ssize_t:
        """`stage_any` for a string and an amount."""
        assert self.takes_as_word(amount) and length < MAX_KEY_BYTES
        data: p_uchar = extend(self.staged, (sizeof(Staged) + 1 + length + 7) & ~7)
        pair: pointer[Staged] = cast(pointer[Staged], data)
        pair.amount, pair.key_length, pair.shown_length, pair.value_length = amount, 1 + length, 0, 0
        data += sizeof(Staged)
        data[0] = KEY_STR
        copy_bytes(data + 1, word, length)
        return 0

    @cfunc
    @final
    @exceptval(-1)
    def stage_any(self, key: Any, value: Any) -> Py_ssize_t:
        out: Buffer = self.staged
        start: Py_ssize_t = out.size
        extend(out, sizeof(Staged))
        group = key if self.group_by is None else group_of(self.group_by, key)
        if self.partitioner is not None:
            self.partitioner.put_prefix(out, key, group)
        if self.group_by is not None:
            key = group, key
        plain: bint = put_key(out, key, 0)
        key_end: Py_ssize_t = out.size
        if not plain:
            put_shown(out, key)
        shown_end: Py_ssize_t = out.size
        amount: longlong = 0
        self.accumulator.stage(out, value, address(amount))
        return self.seal(start, key_end, shown_end, amount)

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def seal(self, start: Py_ssize_t, key_end: Py_ssize_t, shown_end: Py_ssize_t, amount: longlong) -> Py_ssize_t:
        """Fill in the header of the pair that has just been staged."""
        out: Buffer = self.staged
        key_length: Py_ssize_t = key_end - start - sizeof(Staged)
        check_key_size(key_length)
        value_length: Py_ssize_t = out.size - shown_end
        extend(out, -out.size & 7)  # aligns the next header
        pair: pointer[Staged] = cast(pointer[Staged], out.data + start)
        pair.amount, pair.key_length = amount, key_length
        pair.shown_length, pair.value_length = shown_end - key_end, value_length
        return 0

    @cfunc
    @exceptval(-1)
    def deliver(self) -> Py_ssize_t:
        table: Table = self.table
        self.make_room(self.staged.size // sizeof(Staged))
        probes = declare(Probe[128])
        at: p_uchar = self.staged.data
        end: p_uchar = at + self.staged.size
        index: Py_ssize_t
        while at < end:
            count: Py_ssize_t = 0
            while at < end and count < 128:
                pair: pointer[Staged] = cast(pointer[Staged], at)
                key: p_uchar = at + sizeof(Staged)
                at += staged_size(pair)
                assert self.sieve is None or not pair.value_length
                if self.sieve is None or self.sieve.passes(key + 1, pair.key_length - 1, pair.amount):
                    table.aim(address(probes[count]), key, pair.key_length)
                    count += 1
            table.fetch_long_keys(probes, count)
            for index in range(count if self.accumulator.states.size > CACHED_BYTES and table.hashed else 0):
                fetch_lanes(cast(FoldAccumulator, self.accumulator), table.likely_slot(address(probes[index])))
            for index in range(count):
                self.enter(table, address(probes[index]))
        self.staged.size = 0
        return 0

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def make_room(self, more: Py_ssize_t) -> Py_ssize_t:
        if self.table.count and self.is_full(more):
            self.empty()
            self.clear()
        return self.table.make_room(more)

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def is_full(self, more: Py_ssize_t) -> bint:
        return self.rule.is_due(self.table, more, self.log.size, 2 * self.accumulator.states.size)

    @cfunc
    @final
    @exceptval(-1)
    def clear(self) -> Py_ssize_t:
        self.accumulator.states.size = 0
        return self.table.clear()

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def enter(self, table: Table, probe: pointer[Probe]) -> Py_ssize_t:
        pair: pointer[Staged] = cast(pointer[Staged], probe.data) - 1
        known: Py_ssize_t = table.count
        slot: pointer[Slot] = slot_for(table, probe)
        shown: p_uchar = probe.data + probe.length
        if pair.shown_length and table.count > known:
            self.add_to_log(slot, shown, pair.shown_length)
        if pair.value_length:
            return self.add_value(slot, shown + pair.shown_length, pair.value_length)
        return self.add_amount(slot, pair.amount)

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def add_amount(self, slot: pointer[Slot], amount: longlong) -> Py_ssize_t:
        total: longlong = 0
        if add_overflows(slot.amount, amount, address(total)):
            self.log_state(slot)
            total = amount
        slot.amount = total
        return 0

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def add_value(self, slot: pointer[Slot], value: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
        if self.accumulator.add(slot, value):
            return 0
        if (slot.amount or self.accumulator.states.size) and self.log_state(slot) and self.accumulator.add(slot, value):
            return 0
        if value[0] != BARE_NUMBERS:
            return self.add_to_log(slot, value, length)
        fold: FoldAccumulator = cast(FoldAccumulator, self.accumulator)
        self.state.size = 0
        fold.read_numbers(value)
        fold.write_lanes(self.state, fold.numbers)
        return self.add_to_log(slot, self.state.data, self.state.size)

    @cfunc
    @final
    @exceptval(-1)
    def log_state(self, slot: pointer[Slot]) -> bint:
        """Move a key's state to the log. False if it had none."""
        self.state.size = 0
        self.accumulator.take(slot, self.state, False)
        if self.state.size:
            self.add_to_log(slot, self.state.data, self.state.size)
        return self.state.size > 0

    @cfunc
    @exceptval(-1)
    def expect(self, keys: Py_ssize_t) -> Py_ssize_t:
        if not self.rule.stays_in_cache and not self.is_full(keys):
            self.table.make_room(keys)
        return 0

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def add_to_log(self, slot: pointer[Slot], data: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
        memcpy(extend(self.log, 4), address(slot.serial), 4)
        return self.log.put_sized(data, length)

    def close(self) -> int:
        self.flush()
        self.empty()
        self.table = Table(self.table.hashed)
        self.accumulator.states.release()
        return self.pairs

    @cfunc
    @final
    @exceptval(-1)
    def is_combined(self) -> bint:
        return not self.log.size and isinstance(self.accumulator, FoldAccumulator)

    @cfunc
    @exceptval(-1)
    def empty(self) -> Py_ssize_t:
        """Pass on all that is in the table."""
        if self.table.count:
            self.spill(self.blocks(), not self.is_combined())
        return 0

    @cfunc
    @exceptval(-1)
    def keys_to_keep(self, items: pointer[Item]) -> Py_ssize_t:
        return self.table.count

    def blocks(self) -> Iterator[bytes]:
        """The run, in order. It uses up the log."""
        table: Table = self.table
        order: Buffer = sorted_items(table)
        items: pointer[Item] = cast(pointer[Item], order.data)
        ends: Buffer = Buffer()
        values: Buffer = gather_values(self.log, items, table.count, ends)
        self.log.size = 0
        if 8 * self.log.capacity > self.rule.budget:
            self.log.release()  # a smaller one is kept, since fresh pages are slow to come
        # Reduce tasks divide the keys where blocks start, so even a small run gets a fair number.
        block_size: Py_ssize_t = min(self.block_size, 1 + (16 * table.count + values.size) // FEWEST_BLOCKS)
        block: Buffer = Buffer()
        state: Buffer = self.state
        start: p_uchar = values.data
        end: p_uchar = start
        index: Py_ssize_t
        for index in range(self.keys_to_keep(items)):
            slot: pointer[Slot] = next_slot(table, items + index, table.count - index)
            if values.size:
                places: pointer[Py_ssize_t] = cast(pointer[Py_ssize_t], ends.data)
                prefetch(places + items[min(index + LOOKAHEAD, table.count - 1)].slot.serial)
                end = values.data + places[slot.serial]
            has_value: bint = start < end and (start[0] != SHOWN_KEY or skip_value(start) < end)
            while start < end:
                cut: p_uchar = end_of_record(start, end, block_size)
                block.put_sized(table.key_of(slot), slot.length)
                block.put_sized(start, cut - start)
                start = cut
                if block.size >= block_size:
                    yield block.take()
            state.size = 0
            self.accumulator.take(slot, state, self.rounds)
            if not state.size and not has_value:
                state.put_byte(0)  # its amounts came to nothing
            if state.size:
                block.put_sized(table.key_of(slot), slot.length)
                block.put_sized(state.data, state.size)
                if block.size >= block_size:
                    yield block.take()
        if block.size:
            yield block.take()


@cfunc
def group_of(group_by: Any, key: Any) -> Any:
    try:
        return group_by(key)
    except Exception as error:
        raise routing_error(error, "group_by", group_by, key)  # noqa: B904 (it sets the cause)


@cfunc
def put_shown(out: Buffer, key: Any) -> Py_ssize_t:
    out.put_byte(SHOWN_KEY)
    return put_value(out, key, 0)
