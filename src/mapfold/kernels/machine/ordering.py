"""Sorting a list, as stably as Python does."""

from cython import NULL, Py_ssize_t, bint, cast, cfunc, exceptval, inline, p_uchar, p_void, pointer, sizeof, ulonglong
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.machine.layout import Instruction, Value

from ..codec.keys import SIGN
from ..shuffle.sorting import Item, push_stretch, sort_by_words
from ..shuffle.table import Slot
from .comparing import UNSURE, count_of, items_of, order_of
from .workspace import IS_FLOAT, IS_INT, IS_LIST, Workspace, define, is_whole, take_values


@cfunc
def op_sort(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """Sort the list `a` by the list of keys `b`, which may be the same one. `c` says whether in reverse."""
    if s.a.kind != IS_LIST or not is_whole(s.c) or count_of(s.a) != count_of(s.b):
        return NULL
    assert not s.a.data.collection.original and sizeof(Item) == sizeof(Value)
    count: Py_ssize_t = count_of(s.a)
    keys: pointer[Value] = items_of(s.b)
    top: p_uchar = m.top
    order: pointer[Item] = cast(pointer[Item], take_values(m, 2 * count))  # the second half is spare
    if not order:
        return NULL
    index: Py_ssize_t
    for index in range(count):
        order[index].slot = cast(pointer[Slot], keys + index)
    if load_number_words(order, count, s.c.data.whole != 0):
        m.unsorted.size = 0
        push_stretch(m.unsorted, order, count)
        sort_by_words(m.unsorted, order + count, None)
    elif not merge_sort(order, order + count, count, -1 if s.c.data.whole else 1):
        return NULL
    copies: pointer[Value] = cast(pointer[Value], order + count)
    for index in range(count):
        copies[index] = items_of(s.a)[key_in(order + index) - keys]
    memcpy(items_of(s.a), copies, count * sizeof(Value))
    m.top = top
    return s + 1


@cfunc
@inline
@exceptval(check=False)
def key_in(item: pointer[Item]) -> pointer[Value]:
    return cast(pointer[Value], item.slot)


@cfunc
@exceptval(check=False)
def load_number_words(order: pointer[Item], count: Py_ssize_t, is_reversed: bint) -> bint:
    """If the keys are all ints or all floats, give each item a word that orders as its key does."""
    index: Py_ssize_t
    for index in range(count):
        key: pointer[Value] = key_in(order + index)
        if key.kind != key_in(order).kind or not IS_INT <= key.kind <= IS_FLOAT:
            return False
        word: ulonglong = cast(ulonglong, key.data.whole) ^ SIGN
        if key.kind == IS_FLOAT and not word & SIGN:  # its other bits rise as it falls, and -0.0 equals 0.0
            word = SIGN - word
        order[index].word = ~word if is_reversed else word
        if not ~order[index].word:
            return False  # `sort_few` cannot take it
    return True


@cfunc
@exceptval(check=False)
def merge_sort(order: pointer[Item], spare: pointer[Item], count: Py_ssize_t, sign: Py_ssize_t) -> bint:
    """False if two keys cannot be compared here."""
    half: Py_ssize_t = count // 2
    if not half:
        return True
    if not merge_sort(order, spare, half, sign) or not merge_sort(order + half, spare, count - half, sign):
        return False
    relation: Py_ssize_t = order_of(key_in(order + half - 1), key_in(order + half))
    if relation != sign:
        return relation != UNSURE
    memcpy(spare, order, half * sizeof(Item))
    left: Py_ssize_t = 0
    right: Py_ssize_t = half
    while left < half:
        relation = order_of(key_in(spare + left), key_in(order + right)) if right < count else 0
        if relation == UNSURE:
            return False
        order[left + right - half].slot = order[right].slot if relation == sign else spare[left].slot
        right += relation == sign
        left += relation != sign
    return True


define("sort", cast(p_void, op_sort))
