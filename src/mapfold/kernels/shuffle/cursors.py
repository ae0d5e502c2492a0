"""Read several sorted runs as one, record by record."""

from collections.abc import Iterator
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
    p_uchar,
    pointer,
    sizeof,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.mapfold.kernels.c import prefetch, swap_bytes, uint128

from ..bytes.buffer import Buffer, compare_bytes, extend, load_word, read_varint

# The record that a run has reached. `values` moves towards `values_end` as they are read. `high`, `middle` and `low`
# order as the first 23 bytes of the key do, and the last byte of `low` is its length, up to 24.
Cursor: Any = cython.struct(
    high=ulonglong,
    middle=ulonglong,
    low=ulonglong,
    key=p_uchar,
    key_length=Py_ssize_t,
    values=p_uchar,
    values_end=p_uchar,
    block_end=p_uchar,
    run=Py_ssize_t,
)


KEY_IN_CURSOR = declare(cython.const[Py_ssize_t], 23)
# Read from `23 - length` on, it keeps that many bytes.
CURSOR_MASK = declare(bytes, b"\xff" * 23 + bytes(24))


@cfunc
@inline
@exceptval(check=False)
def point_at(cursor: pointer[Cursor], key: p_uchar, length: Py_ssize_t, readable: Py_ssize_t) -> void:
    cursor.key, cursor.key_length = key, length
    kept: Py_ssize_t = min(length, KEY_IN_CURSOR)
    padded = declare(cython.uchar[24])
    if readable < 24:
        memset(padded, 0, 24)
        memcpy(padded, key, kept)
        key = padded
    mask: p_uchar = cast(p_uchar, CURSOR_MASK) + KEY_IN_CURSOR - kept
    cursor.high = swap_bytes(load_word(key) & load_word(mask))
    cursor.middle = swap_bytes(load_word(key + 8) & load_word(mask + 8))
    cursor.low = swap_bytes(load_word(key + 16) & load_word(mask + 16)) | min(length, 24)


@cfunc
@inline
@exceptval(check=False)
def point_past_all(cursor: pointer[Cursor]) -> void:
    """No key starts with eight bytes of 0xFF."""
    cursor.high, cursor.middle, cursor.low = ~cast(ulonglong, 0), 0, 0
    cursor.key, cursor.key_length = cast(p_uchar, cursor), 0


@cfunc
@inline
@exceptval(check=False)
def start_alike(left: pointer[Cursor], right: pointer[Cursor]) -> bint:
    return not (left.high ^ right.high) | (left.middle ^ right.middle) | (left.low ^ right.low)


@cfunc
@inline
@exceptval(check=False)
def cursor_precedes(left: pointer[Cursor], right: pointer[Cursor]) -> Py_ssize_t:
    """1 or 0. Equal keys come in the order of their runs, which keeps values in input order."""
    if not start_alike(left, right):
        # As in a subtraction, the last word counts only as a borrow from those before it.
        borrow: ulonglong = left.low < right.low
        return (cast(uint128, left.high) << 64 | left.middle) < (
            cast(uint128, right.high) << 64 | right.middle
        ) + borrow
    order: Py_ssize_t = 0
    if left.key_length > KEY_IN_CURSOR:
        order = compare_bytes(left.key, left.key_length, right.key, right.key_length)
    return order < 0 if order else left.run < right.run


@cclass
class SortedRecords:
    """The records of some runs, from `start` on. Set `stop` to the bytes before which to pause, or to None.

    The runs play a tournament. Each node of its tree keeps the loser there, so a run that moves on need only play those
    on its way to the root.
    """

    runs: list[Iterator[bytes]]
    blocks: list[bytes]  # keeps alive what the cursors point into
    memory: Buffer
    cursors: pointer[Cursor]  # one for each run, and then one for `stop`
    losers: pointer[Py_ssize_t]
    count: Py_ssize_t
    first: pointer[Cursor]
    bound: bytes | None
    is_broken: bint

    def __init__(self, runs: list[Iterator[bytes]], start: bytes) -> None:
        self.runs = runs or [iter(())]
        self.count = len(self.runs)
        self.blocks, self.memory = [b""] * self.count, Buffer()
        extend(self.memory, (self.count + 1) * (sizeof(Cursor) + sizeof(Py_ssize_t)))
        memset(self.memory.data, 0, self.memory.size)
        self.cursors = cast(pointer[Cursor], self.memory.data)
        self.losers = cast(pointer[Py_ssize_t], self.cursors + self.count + 1)
        self.cursors[self.count].run = -1
        self.stop = start
        index: Py_ssize_t
        for index in range(self.count):
            cursor: pointer[Cursor] = self.cursors + index
            cursor.run = index
            self.read_record(cursor)
            while cursor_precedes(cursor, self.cursors + self.count):
                self.read_record(cursor)
        self.stop = None
        self.first = self.cursors + self.winner_under(1)

    @property
    def stop(self) -> bytes | None:
        return self.bound

    @stop.setter
    def stop(self, bound: bytes | None) -> None:
        self.bound = bound
        if bound is None:
            point_past_all(self.cursors + self.count)
        else:
            point_at(self.cursors + self.count, bound, len(bound), len(bound))

    @cfunc
    @final
    @exceptval(check=False)
    def winner_under(self, node: Py_ssize_t) -> Py_ssize_t:
        if node >= self.count:
            return node - self.count
        left: Py_ssize_t = self.winner_under(2 * node)
        right: Py_ssize_t = self.winner_under(2 * node + 1)
        left_wins: Py_ssize_t = cursor_precedes(self.cursors + left, self.cursors + right)
        self.losers[node] = right if left_wins else left
        return left if left_wins else right

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def read_record(self, cursor: pointer[Cursor]) -> Py_ssize_t:
        at: p_uchar = cursor.values_end
        if at == cursor.block_end:
            self.is_broken = True  # if reading fails, the cursors must not be used again
            block: bytes = next(self.runs[cursor.run], b"")
            self.blocks[cursor.run] = block
            self.is_broken = False
            if not block:
                point_past_all(cursor)
                return 0
            at = block
            cursor.block_end = at + len(block)
        prefetch(at + 256)  # the processor follows only a few streams by itself
        length: Py_ssize_t = read_varint(address(at))
        point_at(cursor, at, length, cursor.block_end - at)
        at += length
        length = read_varint(address(at))
        cursor.values, cursor.values_end = at, at + length
        return 0

    @cfunc
    @final
    @exceptval(-1)
    def advance(self) -> Py_ssize_t:
        self.read_record(self.first)
        cursors: pointer[Cursor] = self.cursors
        losers: pointer[Py_ssize_t] = self.losers
        winner: Py_ssize_t = self.first.run
        node: Py_ssize_t = (self.count + winner) >> 1
        while node:
            other: Py_ssize_t = losers[node]
            # Who wins cannot be foreseen, so the two change places by a mask rather than a branch.
            swap: Py_ssize_t = (other ^ winner) & -cursor_precedes(cursors + other, cursors + winner)
            losers[node] = other ^ swap
            winner ^= swap
            node >>= 1
        self.first = cursors + winner
        return 0

    @cfunc
    @final
    @inline
    @exceptval(check=False)
    def has_record(self) -> Py_ssize_t:
        return cursor_precedes(self.first, self.cursors + self.count)

    def as_run(self, block_size: Py_ssize_t) -> Iterator[bytes]:
        block: Buffer = Buffer()
        while self.has_record():
            block.put_sized(self.first.key, self.first.key_length)
            block.put_sized(self.first.values, self.first.values_end - self.first.values)
            self.advance()
            if block.size >= block_size:
                yield block.take()
        if block.size:
            yield block.take()
