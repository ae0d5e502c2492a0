"""Equality, order and hashes of values, as Python has them."""

import cython
from cython import (
    Py_ssize_t,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    p_uchar,
    pointer,
    ulonglong,
)
from cython.cimports.mapfold.kernels.machine.layout import Value

from ..bytes.buffer import compare_bytes, load_word, same_bytes
from ..codec.keys import EXACT_IN_FLOAT
from ..shuffle.table import KEEP, SCRAMBLE, SEED, SHORT_KEY, hash_long_key, mix
from .workspace import DEEPEST_VALUE, IS_BOOL, IS_FLOAT, IS_INT, IS_LIST, IS_NONE, IS_SET, IS_STR, IS_TUPLE, is_whole

UNSURE = declare(cython.const[Py_ssize_t], 2)  # only Python can compare these


@cfunc
@inline
@exceptval(check=False)
def items_of(value: pointer[Value]) -> pointer[Value]:
    return value.data.items if value.kind == IS_TUPLE else value.data.collection.items


@cfunc
@inline
@exceptval(check=False)
def count_of(value: pointer[Value]) -> Py_ssize_t:
    return cast(Py_ssize_t, value.length) if value.kind == IS_TUPLE else value.data.collection.count


@cfunc
@inline
@exceptval(check=False)
def is_sequence(value: pointer[Value]) -> bint:
    return value.kind in (IS_TUPLE, IS_LIST)


@cfunc
@inline
@exceptval(check=False)
def read_real(value: pointer[Value], real: pointer[double]) -> bint:
    """False unless it is a number that a float holds exactly."""
    if value.kind == IS_FLOAT:
        real[0] = value.data.real
        return True
    real[0] = value.data.whole
    return is_whole(value) and -EXACT_IN_FLOAT <= value.data.whole <= EXACT_IN_FLOAT


@cfunc
@inline
@exceptval(check=False)
def same_text(left: p_uchar, right: p_uchar, length: Py_ssize_t) -> bint:
    if length > SHORT_KEY:
        return same_bytes(left, right, length)
    low: ulonglong = (load_word(left) ^ load_word(right)) & KEEP[2 * length]
    return not low | (load_word(left + 8) ^ load_word(right + 8)) & KEEP[2 * length + 1]


@cfunc
@inline
@exceptval(check=False)
def equality(left: pointer[Value], right: pointer[Value]) -> Py_ssize_t:
    """1, 0 or UNSURE."""
    if left.kind == IS_STR and right.kind == IS_STR:
        return left.length == right.length and same_text(left.data.text, right.data.text, left.length)
    if left.kind == IS_INT and right.kind == IS_INT:
        return left.data.whole == right.data.whole
    return deep_equality(left, right, 0)


@cfunc
@exceptval(check=False)
def deep_equality(left: pointer[Value], right: pointer[Value], depth: Py_ssize_t) -> Py_ssize_t:
    if IS_BOOL <= left.kind <= IS_FLOAT and IS_BOOL <= right.kind <= IS_FLOAT:
        order: Py_ssize_t = order_of_numbers(left, right)
        return UNSURE if order == UNSURE else order == 0
    if left.kind > IS_SET or right.kind > IS_SET or depth > DEEPEST_VALUE:
        return UNSURE
    if left.kind != right.kind:
        return 0
    if left.kind == IS_NONE:
        return 1
    if left.kind == IS_STR:
        return equality(left, right)
    if not is_sequence(left):
        return UNSURE
    if count_of(left) != count_of(right):
        return 0
    index: Py_ssize_t
    for index in range(count_of(left)):
        same: Py_ssize_t = deep_equality(items_of(left) + index, items_of(right) + index, depth + 1)
        if same != 1:
            return same
    return 1


@cfunc
@inline
@exceptval(check=False)
def order_of_numbers(left: pointer[Value], right: pointer[Value]) -> Py_ssize_t:
    if is_whole(left) and is_whole(right):
        return (left.data.whole > right.data.whole) - (left.data.whole < right.data.whole)
    one: double = 0
    other: double = 0
    if read_real(left, address(one)) and read_real(right, address(other)):
        return (one > other) - (one < other)
    return UNSURE


@cfunc
@inline
@exceptval(check=False)
def order_of(left: pointer[Value], right: pointer[Value]) -> Py_ssize_t:
    """-1, 0, 1 or UNSURE."""
    return order_of_numbers(left, right) if left.kind <= IS_FLOAT else deep_order(left, right, 0)


@cfunc
@exceptval(check=False)
def deep_order(left: pointer[Value], right: pointer[Value], depth: Py_ssize_t) -> Py_ssize_t:
    if left.kind <= IS_FLOAT:
        return order_of_numbers(left, right)
    if left.kind != right.kind or left.kind > IS_LIST or depth > DEEPEST_VALUE:
        return UNSURE
    order: Py_ssize_t
    if left.kind == IS_STR:  # UTF-8 sorts as code points do
        order = compare_bytes(left.data.text, left.length, right.data.text, right.length)
        return (order > 0) - (order < 0)
    index: Py_ssize_t
    for index in range(min(count_of(left), count_of(right))):
        one: pointer[Value] = items_of(left) + index
        other: pointer[Value] = items_of(right) + index
        order = 0 if one.kind == IS_NONE and other.kind == IS_NONE else deep_order(one, other, depth + 1)
        if order:
            return order
    return (count_of(left) > count_of(right)) - (count_of(left) < count_of(right))


@cfunc
@exceptval(check=False)
def hash_value(value: pointer[Value], depth: Py_ssize_t) -> ulonglong:
    """Equal for equal values. 0 for one that cannot be a key, or that only Python can compare."""
    code: ulonglong = value.kind
    real: double = 0
    index: Py_ssize_t
    if value.kind == IS_STR:
        if value.length > SHORT_KEY:
            return hash_long_key(value.data.text, value.length, SEED) | 1
        low: ulonglong = load_word(value.data.text) & KEEP[2 * value.length]
        return mix(low ^ SEED, load_word(value.data.text + 8) & KEEP[2 * value.length + 1] ^ SCRAMBLE) | 1
    if value.kind == IS_TUPLE and depth <= DEEPEST_VALUE:
        for index in range(value.length):
            item: ulonglong = hash_value(value.data.items + index, depth + 1)
            if not item:
                return 0
            code = mix(code ^ SEED, item)
    elif is_whole(value) or value.kind == IS_FLOAT:
        real = value.data.real if value.kind == IS_FLOAT else value.data.whole
        real += 0.0  # -0.0 becomes 0.0
        code = load_word(cast(p_uchar, address(real)))
        if is_whole(value) and not read_real(value, address(real)):
            code = value.data.whole  # no float is let in beside it
        elif not -EXACT_IN_FLOAT <= real <= EXACT_IN_FLOAT:
            return 0
    elif value.kind != IS_NONE:
        return 0
    return mix(code ^ SEED, SCRAMBLE) | 1
