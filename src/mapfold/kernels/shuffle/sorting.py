"""Sort the keys of a table by their bytes: a stable radix sort that takes seven bytes of each key at a time."""

from typing import Any

import cython
from cython import (
    Py_ssize_t,
    address,
    cast,
    cfunc,
    declare,
    exceptval,
    inline,
    p_uchar,
    pointer,
    sizeof,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.mapfold.kernels.c import leading_zeros, prefetch

from ..bytes.buffer import Buffer, extend, sort_word
from .table import Slot, Table

Item: Any = cython.struct(word=ulonglong, slot=pointer[Slot])
# Neighbouring items that are not yet in order among themselves.
Stretch: Any = cython.struct(items=pointer[Item], count=Py_ssize_t)

FEW_ITEMS = declare(cython.const[Py_ssize_t], 24)
LOOKAHEAD = declare(cython.const[Py_ssize_t], 24)


@cfunc
def sorted_items(table: Table) -> Buffer:
    """An Item for each key of the table, in order."""
    result: Buffer = Buffer()
    # One more than needed: each slot is written down, and kept only if it is in use, which saves a branch.
    items: pointer[Item] = cast(pointer[Item], extend(result, (table.count + 1) * sizeof(Item)))
    count: Py_ssize_t = 0
    index: Py_ssize_t
    for index in range(table.capacity if table.hashed else table.count):
        items[count].slot = table.slots + index
        count += table.slots[index].high != 0
    scratch: Buffer = Buffer()
    extend(scratch, count * sizeof(Item))
    # Each round sorts by words alone, and leaves the ties to the next. Keys, which lie all over memory, are then read
    # only in `load_words`, where they can be fetched ahead.
    unsorted: Buffer = Buffer()
    ties: Buffer = Buffer()
    push_stretch(ties, items, count)
    depth: Py_ssize_t = 0
    while ties.size:
        unsorted, ties = ties, unsorted
        load_words(table, cast(pointer[Stretch], unsorted.data), unsorted.size // sizeof(Stretch), depth)
        sort_by_words(unsorted, cast(pointer[Item], scratch.data), ties)
        depth += 7
    return result


@cfunc
def sort_by_words(unsorted: Buffer, scratch: pointer[Item], ties: Buffer | None) -> Py_ssize_t:
    """Put each stretch in the order of its items' words. `ties` gets those whose keys may still differ."""
    index: Py_ssize_t
    while unsorted.size:
        unsorted.size -= sizeof(Stretch)
        stretch: Stretch = cast(pointer[Stretch], unsorted.data + unsorted.size)[0]
        differing: ulonglong = 0
        for index in range(stretch.count):
            differing |= stretch.items[index].word ^ stretch.items[0].word
        if differing and stretch.count > FEW_ITEMS:
            distribute(address(stretch), max(0, 56 - leading_zeros(differing)), scratch, unsorted)
            continue
        if differing:
            sort_few(stretch.items, stretch.count)
        if ties is not None:
            push_ties(ties, stretch.items, stretch.count)
    return 0


@cfunc
@inline
def push_stretch(stack: Buffer, items: pointer[Item], count: Py_ssize_t) -> Py_ssize_t:
    if count > 1:
        stretch: pointer[Stretch] = cast(pointer[Stretch], extend(stack, sizeof(Stretch)))
        stretch.items, stretch.count = items, count
    return 0


@cfunc
def push_ties(ties: Buffer, items: pointer[Item], count: Py_ssize_t) -> Py_ssize_t:
    start: Py_ssize_t = 0
    end: Py_ssize_t
    for end in range(1, count + 1):
        if end == count or items[end].word != items[start].word:
            if items[start].word & 8:  # the keys go on past this word; if they did not, they would be equal
                push_stretch(ties, items + start, end - start)
            start = end
    return 0


@cfunc
@inline
@exceptval(check=False)
def next_slot(table: Table, items: pointer[Item], left: Py_ssize_t) -> pointer[Slot]:
    """The first item's slot. Later ones are fetched ahead, in two stages: a long key is found through its slot."""
    if left > 2 * LOOKAHEAD:
        prefetch(items[2 * LOOKAHEAD].slot)
        key: p_uchar = table.key_of(items[LOOKAHEAD].slot)
        prefetch(key)
        prefetch(key + items[LOOKAHEAD].slot.length)
    return items[0].slot


@cfunc
@exceptval(check=False)
def load_words(table: Table, stretches: pointer[Stretch], count: Py_ssize_t, depth: Py_ssize_t) -> void:
    place: Py_ssize_t
    index: Py_ssize_t
    for place in range(count):
        if place + LOOKAHEAD < count:
            ahead: pointer[Stretch] = stretches + place + LOOKAHEAD // 2
            for index in range(min(ahead.count, LOOKAHEAD)):
                prefetch(ahead.items[index].slot)
            prefetch(stretches[place + LOOKAHEAD].items)
            ahead = stretches + place + LOOKAHEAD // 4
            for index in range(min(ahead.count, LOOKAHEAD)):
                prefetch(table.key_of(ahead.items[index].slot) + depth)
        items: pointer[Item] = stretches[place].items
        for index in range(stretches[place].count):
            slot: pointer[Slot] = next_slot(table, items + index, stretches[place].count - index)
            items[index].word = sort_word(table.key_of(slot) + depth, slot.length - depth)


@cfunc
def distribute(stretch: pointer[Stretch], shift: Py_ssize_t, scratch: pointer[Item], unsorted: Buffer) -> Py_ssize_t:
    """Order the items by the eight bits at `shift`, and leave the rest of the work in `unsorted`."""
    places = declare(cython.longlong[256])
    memset(places, 0, sizeof(places))
    items: pointer[Item] = stretch.items
    index: Py_ssize_t
    for index in range(stretch.count):
        places[items[index].word >> shift & 0xFF] += 1
    start: Py_ssize_t = 0
    for index in range(256):
        count: Py_ssize_t = places[index]
        push_stretch(unsorted, items + start, count)
        places[index] = start
        start += count
    for index in range(stretch.count):
        bucket: Py_ssize_t = items[index].word >> shift & 0xFF
        scratch[places[bucket]] = items[index]
        places[bucket] += 1
    memcpy(items, scratch, stretch.count * sizeof(Item))
    return 0


@cfunc
@exceptval(check=False)
def sort_few(items: pointer[Item], count: Py_ssize_t) -> void:
    """An item's place is the number that come before it. That takes more steps than inserting, but no guesses."""
    copy = declare(Item[24])
    index: Py_ssize_t
    other: Py_ssize_t
    if count == 2:
        copy[0], copy[1] = items[0], items[1]
        index = copy[1].word < copy[0].word
        items[index], items[1 - index] = copy[0], copy[1]
        return
    memcpy(copy, items, count * sizeof(Item))
    for index in range(count):
        word: ulonglong = copy[index].word
        place: Py_ssize_t = 0
        for other in range(count):
            place += copy[other].word < word + (other < index)  # of equal words the earlier is first; none is all ones
        items[place] = copy[index]
