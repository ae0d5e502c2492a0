"""The reduce side of the shuffle: merge sorted runs, and hand each key's values to a reducer as a stream."""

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
    freelist,
    inline,
    longlong,
    p_char,
    p_uchar,
    pointer,
    sizeof,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.mapfold.kernels.c import add_overflows

from mapfold.errors import OutputError, PairError

from .buffer import Buffer, compare_bytes, extend, load_word, read_varint, sort_word
from .keys import KEY_STR, read_key
from .partitions import prefix_length
from .sink import Sink, drain_pairs, emit, emit_count
from .sums import add_checked
from .values import SHOWN_KEY, read_count, read_counted, read_value, skip_value

# The record that a run has reached. `values` moves towards `values_end` as they are read.
Cursor: Any = cython.struct(
    word=ulonglong,
    key=p_uchar,
    key_length=Py_ssize_t,
    values=p_uchar,
    values_end=p_uchar,
    block_end=p_uchar,
    run=Py_ssize_t,
)


@cfunc
def group_length(key: p_uchar, length: Py_ssize_t, partitioned: bint, grouped: bint) -> Py_ssize_t:
    """How much of a key decides its group. With `group_by` the key is (group, full key), and the first item does."""
    if not grouped:
        return length
    at: p_uchar = key + 1 + (prefix_length(key, length) if partitioned else 0)
    read_key(address(at), key + length, 1)
    return cast(Py_ssize_t, at - key)


def first_group(block: bytes, partitioned: bint, grouped: bint) -> bytes:
    """The bytes of the group that a block of a run starts with."""
    key: p_uchar = block
    length: Py_ssize_t = read_varint(address(key))
    group: bytes = cast(p_char, key)[: group_length(key, length, partitioned, grouped)]
    return group


@cfunc
@inline
@exceptval(check=False)
def cursor_precedes(left: pointer[Cursor], right: pointer[Cursor]) -> bint:
    if left.word != right.word:
        return bool(left.word < right.word)
    order: Py_ssize_t = compare_bytes(left.key, left.key_length, right.key, right.key_length)
    # Equal keys come in the order of their runs, which keeps values in input order.
    return bool(order < 0 if order else left.run < right.run)


@final
@cclass
class Merge:
    """The groups of some runs, from `start` on. Set `stop` to the bytes before which to pause, or to None."""

    runs: list[Iterator[bytes]]
    blocks: list[bytes]  # keeps alive what the cursors point into
    cursors: Buffer
    heap_memory: Buffer
    heap: pointer[pointer[Cursor]]
    live: Py_ssize_t
    partitioned: bint
    grouped: bint
    group: Buffer
    in_group: bint
    stop = declare(bytes, visibility="public")
    key = declare(object, visibility="readonly")
    groups = declare(Py_ssize_t, visibility="readonly")

    def __init__(self, runs: list[Iterator[bytes]], start: bytes, partitioned: bint, grouped: bint) -> None:
        self.runs, self.blocks = runs, [b""] * len(runs)
        self.partitioned, self.grouped = partitioned, grouped
        self.group, self.cursors, self.heap_memory = Buffer(), Buffer(), Buffer()
        cursors: pointer[Cursor] = cast(pointer[Cursor], extend(self.cursors, len(runs) * sizeof(Cursor)))
        memset(cursors, 0, self.cursors.size)
        self.heap = cast(pointer[pointer[Cursor]], extend(self.heap_memory, len(runs) * sizeof(p_uchar)))
        index: Py_ssize_t
        for index in range(len(runs)):
            cursor: pointer[Cursor] = cursors + index
            cursor.run = index
            while self.read_record(cursor):
                if compare_bytes(cursor.key, cursor.key_length, start, len(start)) >= 0:
                    self.heap[self.live] = cursor
                    self.live += 1
                    break
        for index in range(self.live - 1, -1, -1):
            self.sift_down(index)

    @cfunc
    @inline
    @exceptval(-1)
    def read_record(self, cursor: pointer[Cursor]) -> bint:
        at: p_uchar = cursor.values_end
        if at == cursor.block_end:
            block: bytes = next(self.runs[cursor.run], b"")
            self.blocks[cursor.run] = block
            if not block:
                return False
            at = block
            cursor.block_end = at + len(block)
        cursor.key_length = read_varint(address(at))
        cursor.key = at
        head: ulonglong = 0
        if cursor.block_end - at >= 8:
            head = load_word(at)
        else:  # a block has no slack after it
            memcpy(address(head), at, cursor.key_length)
        cursor.word = sort_word(cast(p_uchar, address(head)), cursor.key_length)
        at += cursor.key_length
        length: Py_ssize_t = read_varint(address(at))
        cursor.values, cursor.values_end = at, at + length
        return True

    @cfunc
    @exceptval(check=False)
    def sift_down(self, place: Py_ssize_t) -> void:
        heap: pointer[pointer[Cursor]] = self.heap
        cursor: pointer[Cursor] = heap[place]
        while 2 * place + 1 < self.live:
            child: Py_ssize_t = 2 * place + 1
            if child + 1 < self.live:
                child += cursor_precedes(heap[child + 1], heap[child])
            if not cursor_precedes(heap[child], cursor):
                break
            heap[place] = heap[child]
            place = child
        heap[place] = cursor

    @cfunc
    @exceptval(-1)
    def next_record(self) -> Py_ssize_t:
        """Move on to the next record in order, and see whether it still belongs to the group."""
        self.in_group = False
        live: Py_ssize_t = self.live
        self.live = -1  # if reading fails, the cursors must not be used again
        if not self.read_record(self.heap[0]):
            live -= 1
            self.heap[0] = self.heap[live]
        self.live = live
        if live:
            self.sift_down(0)
            first: pointer[Cursor] = self.heap[0]
            if first.key_length == self.group.size or (self.grouped and first.key_length > self.group.size):
                self.in_group = not memcmp(first.key, self.group.data, self.group.size)
        return 0

    @cfunc
    @inline
    @exceptval(check=False)
    def has_record(self) -> bint:
        if self.live <= 0 or self.stop is None:
            return self.live > 0
        return compare_bytes(self.heap[0].key, self.heap[0].key_length, self.stop, len(cast(bytes, self.stop))) < 0

    @cfunc
    @exceptval(-1)
    def next_group(self, decode: bint) -> bint:
        """Pass over what is left of the group, and start the next. With `decode`, set `key`."""
        while self.in_group:
            self.next_record()
        if self.live < 0:
            raise OutputError("a temporary file could not be read, and the reducer hid the error")
        if not self.has_record():
            return False
        first: pointer[Cursor] = self.heap[0]
        self.group.size = 0
        self.group.put(first.key, group_length(first.key, first.key_length, self.partitioned, self.grouped))
        self.in_group = True
        self.groups += 1
        if decode:
            self.decode_key()
        return True

    @cfunc
    @exceptval(-1)
    def decode_key(self) -> Py_ssize_t:
        """Set `key`, at the start of a group."""
        first: pointer[Cursor] = self.heap[0]
        at: p_uchar = first.values + 1
        if first.values[0] == SHOWN_KEY:
            self.key = read_value(address(at))
        else:
            at = first.key + (prefix_length(first.key, first.key_length) if self.partitioned else 0)
            self.key = read_key(address(at), first.key + first.key_length, 0)
        if self.grouped:
            self.key = self.key[0]
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def has_value(self) -> bint:
        while self.in_group:
            first: pointer[Cursor] = self.heap[0]
            if first.values == first.values_end:
                self.next_record()
            elif first.values[0] == SHOWN_KEY:
                first.values = skip_value(first.values)
            else:
                return True
        return False

    @cfunc
    @inline
    def take_value(self) -> Any:
        first: pointer[Cursor] = self.heap[0]
        at: p_uchar = first.values
        first.values = skip_value(at)  # first, so that a value that fails to unpickle leaves the cursor sound
        return read_value(address(at))

    @cfunc
    @inline
    @exceptval(-1)
    def add_counts(self, total: pointer[longlong]) -> bint:
        """Add up the group's values for as long as they are counts. True if they all were."""
        while self.has_value():
            at: p_uchar = self.heap[0].values
            count: longlong = read_count(address(at))
            if count < 0 or add_overflows(total[0], count, address(count)):
                return False
            total[0], self.heap[0].values = count, at
        return True

    def reduce(self, reducer: Callable[[Any, Any], Any], sink: Sink) -> None:
        while self.next_group(True):
            values: Values = Values.__new__(Values)
            values.stream = Stream.__new__(Stream)
            values.stream.merge, values.stream.group = self, self.groups
            drain_pairs(sink, reducer(self.key, values), False)

    def add_up(self, sink: Sink) -> None:
        """Reduce by `Sum`."""
        while self.next_group(False):
            key: p_uchar = self.group.data
            end: p_uchar = key + self.group.size
            key += prefix_length(key, self.group.size) if self.partitioned else 0
            count: longlong = 0
            if key[0] != KEY_STR or self.heap[0].values[0] == SHOWN_KEY:
                self.decode_key()
            elif self.add_counts(address(count)):
                emit_count(sink, key + 1, end - key - 1, count)
                continue
            else:
                self.key = read_key(address(key), end, 0)
            total: Any = count
            while self.has_value():
                value = self.take_value()
                total = total + value if type(total) is int and type(value) is int else add_checked(total, value)
            emit(sink, self.key, total, False)

    def unwrap(self, sink: Sink, limit: int | None) -> None:
        """Pass on values that are themselves pairs, as a Ranker stores them."""
        left: Py_ssize_t = -1 if limit is None else min(limit, 2**60)
        while left and self.next_group(False):
            while left and self.has_value():
                text: p_uchar = cython.NULL
                length: Py_ssize_t = 0
                count: longlong = read_counted(address(self.heap[0].values), address(text), address(length))
                if count >= 0:
                    emit_count(sink, text, length, count)
                else:
                    key, value = self.take_value()
                    emit(sink, key, value, False)
                left -= 1

    def as_run(self, block_size: Py_ssize_t) -> Iterator[bytes]:
        block: Buffer = Buffer()
        while self.has_record():
            first: pointer[Cursor] = self.heap[0]
            block.put_sized(first.key, first.key_length)
            block.put_sized(first.values, first.values_end - first.values)
            self.next_record()
            if block.size >= block_size:
                yield block.take()
        if block.size:
            yield block.take()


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
