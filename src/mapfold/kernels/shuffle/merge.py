"""The reduce side of the shuffle: merge sorted runs, and hand each key's values to a reducer as a stream."""

from collections.abc import Callable, Iterator
from itertools import chain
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
    freelist,
    inline,
    longlong,
    p_char,
    p_uchar,
    pointer,
)
from cython.cimports.libc.string import memcmp
from cython.cimports.mapfold.kernels.c import add_overflows

from mapfold.errors import OutputError, PairError

from ..bytes.buffer import Buffer, read_varint, same_bytes
from ..codec.keys import KEY_STR, read_key
from ..codec.sink import Sink, drain_pairs, emit, emit_count
from ..codec.values import SHOWN_KEY, read_int, read_value, skip_value
from .accumulators import Adder, FoldAccumulator
from .cursors import KEY_IN_CURSOR, Cursor, SortedRecords, start_alike
from .partitions import prefix_length
from .table import Slot


@cfunc
def group_length(key: p_uchar, length: Py_ssize_t, partitioned: bint, grouped: bint) -> Py_ssize_t:
    """How much of a key decides its group. With `group_by` the key is (group, full key), and the first item does."""
    if not grouped:
        return length
    at: p_uchar = key + 1 + (prefix_length(key, length) if partitioned else 0)
    read_key(address(at), key + length, 1)
    return cast(Py_ssize_t, at - key)


@cfunc
@inline
@exceptval(check=False)
def rank_length(key: p_uchar) -> Py_ssize_t:
    """Of the prefix that a CountRanker puts before a key."""
    return 1 if key[0] else 9


def first_group(block: bytes, partitioned: bint, grouped: bint) -> bytes:
    """The bytes of the group that a block of a run starts with."""
    key: p_uchar = block
    length: Py_ssize_t = read_varint(address(key))
    group: bytes = cast(p_char, key)[: group_length(key, length, partitioned, grouped)]
    return group


@final
@cclass
class Merge(SortedRecords):
    """The records in groups."""

    partitioned: bint
    grouped: bint
    by_count: bint  # keys start with a CountRanker's prefix
    group: Buffer
    opening: Cursor  # as it was at the group's first record
    in_group: bint
    repeats: longlong  # how many more times the value in hand comes
    key = declare(object, visibility="readonly")
    groups = declare(Py_ssize_t, visibility="readonly")
    last_count = declare(longlong, visibility="readonly")  # that `unwrap_counts` passed on

    def __init__(self, runs: list[Iterator[bytes]], start: bytes, partitioned: bint, grouped: bint) -> None:
        SortedRecords.__init__(self, runs, start)
        self.partitioned, self.grouped, self.group = partitioned, grouped, Buffer()

    @cfunc
    @inline
    @exceptval(-1)
    def next_record(self) -> Py_ssize_t:
        """Move on to the next record in order, and see whether it still belongs to the group."""
        self.in_group = False
        self.advance()
        first: pointer[Cursor] = self.first
        size: Py_ssize_t = self.group.size
        if self.grouped:
            self.in_group = first.key_length >= size and not memcmp(first.key, self.group.data, size)
        elif start_alike(first, address(self.opening)):
            self.in_group = size <= KEY_IN_CURSOR or (
                first.key_length == size and same_bytes(first.key, self.group.data, size)
            )
        return 0

    @cfunc
    @inline
    @exceptval(check=False)
    def prefix_of(self, key: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
        if self.by_count:
            return rank_length(key)
        return prefix_length(key, length) if self.partitioned else 0

    @cfunc
    @exceptval(-1)
    def next_group(self, decode: bint) -> bint:
        """Pass over what is left of the group, and start the next. With `decode`, set `key`."""
        while self.in_group:
            self.next_record()
        self.repeats = 0
        if self.is_broken:
            raise OutputError("a temporary file could not be read, and the reducer hid the error")
        if not self.has_record():
            return False
        first: pointer[Cursor] = self.first
        self.group.size = 0
        self.group.put(first.key, group_length(first.key, first.key_length, self.partitioned, self.grouped))
        self.opening.high, self.opening.middle, self.opening.low = first.high, first.middle, first.low
        self.in_group = True
        self.groups += 1
        if decode:
            self.decode_key()
        return True

    @cfunc
    @exceptval(-1)
    def decode_key(self) -> Py_ssize_t:
        """Set `key`, at the start of a group."""
        first: pointer[Cursor] = self.first
        at: p_uchar = first.values + 1
        if first.values[0] == SHOWN_KEY:
            self.key = read_value(address(at))
        else:
            at = first.key + self.prefix_of(first.key, first.key_length)
            self.key = read_key(address(at), first.key + first.key_length, 0)
        if self.grouped:
            self.key = self.key[0]
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def has_value(self) -> bint:
        while self.in_group:
            first: pointer[Cursor] = self.first
            if first.values == first.values_end:
                self.next_record()
            elif first.values[0] < SHOWN_KEY:
                return True
            elif first.values[0] == SHOWN_KEY:
                first.values = skip_value(first.values)
            else:
                first.values += 1
                self.repeats = read_varint(address(first.values)) - 1
        return False

    @cfunc
    @inline
    @exceptval(check=False)
    def pass_value(self) -> p_uchar:
        at: p_uchar = self.first.values
        if self.repeats:
            self.repeats -= 1
        else:
            self.first.values = skip_value(at)
        return at

    @cfunc
    @inline
    def take_value(self) -> Any:
        at: p_uchar = self.pass_value()  # first, so that a value that fails to unpickle leaves the cursor sound
        return read_value(address(at))

    @cfunc
    @inline
    @exceptval(-1)
    def add_ints(self, total: pointer[longlong]) -> bint:
        """Add up the group's values for as long as they and their total are machine ints. True if that was all."""
        number: longlong = 0
        while self.has_value():
            at: p_uchar = self.first.values
            if self.repeats or not read_int(address(at), address(number)):
                return False
            if add_overflows(total[0], number, address(number)):
                return False
            total[0], self.first.values = number, at
        return True

    def reduce(self, reducer: Callable[[Any, Any], Any], sink: Sink, most_groups: Py_ssize_t = -1) -> None:
        while most_groups and self.next_group(True):
            drain_pairs(sink, reducer(self.key, self.values()), False)
            most_groups -= 1

    @cfunc
    @inline
    def values(self) -> Any:
        values: Values = Values.__new__(Values)
        values.stream = Stream.__new__(Stream)
        values.stream.merge, values.stream.group = self, self.groups
        return values

    def fold(self, accumulator: FoldAccumulator, sink: Sink, is_final: bint, whole_keys: bint = False) -> None:
        """Give each key's result or, unless it `is_final`, values that stand for all of its own.

        With `whole_keys`, each key is (group, key), of which only the second is given.
        """
        state: Buffer = Buffer()
        is_adder: bint = isinstance(accumulator, Adder)
        slot = declare(Slot)
        slot.serial = 0
        while self.next_group(False):
            slot.amount = 0
            key: p_uchar = self.group.data + self.prefix_of(self.group.data, self.group.size)
            end: p_uchar = self.group.data + self.group.size
            if key[0] != KEY_STR or self.first.values[0] == SHOWN_KEY:
                self.decode_key()
            elif is_adder and self.add_ints(address(slot.amount)):
                emit_count(sink, key + 1, end - key - 1, slot.amount)
                continue
            else:
                self.key = read_key(address(key), end, 0)
            accumulator.shape.size = accumulator.width = state.size = 0
            while not (is_adder and self.add_ints(address(slot.amount))) and self.has_value():
                if not accumulator.add(address(slot), self.first.values):
                    break
                self.pass_value()
            accumulator.take(address(slot), state, is_final and not self.in_group)
            self.give_folded(self.key[1] if whole_keys else self.key, accumulator, state, sink, is_final)

    @cfunc
    @exceptval(-1)
    def give_folded(
        self, key: Any, accumulator: FoldAccumulator, state: Buffer, sink: Sink, is_final: bint
    ) -> Py_ssize_t:
        """The fold's own Python takes over from the accumulator's state, if any values are left."""
        values: list[Any] = []
        at: p_uchar = state.data
        while at < state.data + state.size:
            values.append(read_value(address(at)))
        finish = accumulator.finish if is_final else None
        if self.in_group or (is_final and len(values) > 1):
            values = [accumulator.combine(chain(values, self.values()))]
        elif accumulator.adds_ints:
            finish = None  # plain numbers are their own total
        for value in values or [0]:
            emit(sink, key, value if finish is None else finish(value), False)
        return 0

    def unwrap(self, sink: Sink, limit: int | None) -> None:
        """Pass on values that are themselves pairs, as a Ranker and a Router store them."""
        left: Py_ssize_t = -1 if limit is None else min(limit, 2**60)
        while left and self.next_group(False):
            while left and self.has_value():
                key, value = self.take_value()
                emit(sink, key, value, False)
                left -= 1

    def unwrap_counts(self, sink: Sink, limit: int | None, by_value: bint) -> None:
        """Pass on the pairs of a CountRanker."""
        self.by_count = by_value
        left: Py_ssize_t = -1 if limit is None else min(limit, 2**60)
        while left and self.next_group(False):
            key: p_uchar = self.group.data + self.prefix_of(self.group.data, self.group.size)
            is_text: bint = key[0] == KEY_STR and self.first.values[0] != SHOWN_KEY
            if not is_text:
                self.decode_key()
            count: longlong = 0
            self.add_ints(address(count))
            self.last_count = count
            if is_text:
                emit_count(sink, key + 1, self.group.data + self.group.size - key - 1, count)
            else:
                emit(sink, self.key, count, False)
            left -= 1


@final
@freelist(4)
@cclass
class Stream:
    merge: Merge
    group: Py_ssize_t

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Any:
        if self.group != self.merge.groups:
            raise PairError("a key's values can be read only while it is being reduced; keep `list(values)` instead")
        if not self.merge.has_value():
            raise StopIteration
        return self.merge.take_value()


@final
@freelist(4)
@cclass
class Values:
    """The values of one key. They may not fit in memory, so there is only one pass over them."""

    stream: Stream
    started: bint

    def __iter__(self) -> Stream:
        if self.started and self.stream.group == self.stream.merge.groups:
            raise PairError("a key's values can be read only once; for a second pass, keep `list(values)` first")
        self.started = True
        return self.stream

    def __next__(self) -> Any:
        return next(self.stream)

    def __reduce__(self) -> Any:
        raise TypeError("a key's values are a stream; yield `list(values)` instead")

    def __str__(self) -> str:
        raise PairError("a key's values are a stream, and have no text; use `list(values)` instead")
