"""The machine's values in the forms of the shuffle: as `put_key` and `put_value` write them."""

from typing import Any

from cython import NULL, Py_ssize_t, address, bint, cfunc, double, exceptval, inline, p_uchar, pointer, uchar, ulonglong
from cython.cimports.libc.math import floor, isinf, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.machine.layout import Value

from mapfold.errors import PairError

from ..bytes.buffer import Buffer, copy_bytes, extend, load_word, read_varint
from ..bytes.flags import HIGH_BITS, LOW_BITS
from ..codec.keys import ESCAPE, KEY_END, KEY_NONE, KEY_STR, KEY_TUPLE, put_key, put_key_number, put_key_string
from ..codec.values import (
    UNPICKLED_DEPTH,
    VALUE_FLOAT,
    VALUE_LIST,
    VALUE_STR,
    VALUE_TUPLE,
    put_float,
    put_int,
    put_value,
    read_int,
    read_value,
)
from ..shuffle.table import KEEP, SHORT_KEY
from .comparing import count_of, is_sequence, items_of, read_real
from .objects import NeedsInterpreter, has_lost_order, load_object, object_of
from .workspace import (
    DEEPEST_VALUE,
    IS_BOOL,
    IS_FLOAT,
    IS_INT,
    IS_LIST,
    IS_NONE,
    IS_STR,
    IS_TUPLE,
    Workspace,
    set_text,
    take_bytes,
    take_values,
)


@cfunc
@inline
@exceptval(check=False)
def has_byte_below(text: pointer[Value], limit: uchar) -> bint:
    """For a short string. Such a byte borrows when the limit is taken from it."""
    low: ulonglong = load_word(text.data.text) | ~KEEP[2 * text.length]
    high: ulonglong = load_word(text.data.text + 8) | ~KEEP[2 * text.length + 1]
    return ((low - LOW_BITS * limit) & ~low | (high - LOW_BITS * limit) & ~high) & HIGH_BITS != 0


@cfunc
@inline
@exceptval(-2)
def write_key(out: Buffer, key: pointer[Value], depth: Py_ssize_t) -> Py_ssize_t:
    """1 if `read_key` gives it back with the same types, 0 if not, and -1 if it is left to `put_key`."""
    real: double = 0
    if key.kind == IS_STR and depth and key.length <= SHORT_KEY and not has_byte_below(key, ESCAPE + 1):
        at: p_uchar = extend(out, key.length + 2)
        memcpy(at + 1, key.data.text, 16)
        at[0], at[key.length + 1] = KEY_STR, KEY_END
    elif key.kind == IS_STR:
        put_key_string(out, KEY_STR, key.data.text, key.length, depth)
    elif key.kind == IS_NONE:
        out.put_byte(KEY_NONE)
    elif key.kind == IS_TUPLE and depth < UNPICKLED_DEPTH:
        return write_tuple_key(out, key, depth)
    elif read_real(key, address(real)):
        put_key_number(out, real, b"")
        return key.kind == IS_INT or (key.kind == IS_FLOAT and (floor(real) != real or isinf(real) != 0))
    else:
        return -1
    return 1


@cfunc
@exceptval(-2)
def write_tuple_key(out: Buffer, key: pointer[Value], depth: Py_ssize_t) -> Py_ssize_t:
    is_plain: Py_ssize_t = 1
    index: Py_ssize_t
    out.put_byte(KEY_TUPLE)
    for index in range(key.length):
        is_plain = min(is_plain, write_key(out, key.data.items + index, depth + 1))
    out.put_byte(KEY_END)
    return is_plain


@cfunc
@exceptval(-2)
def write_key_as_object(out: Buffer, key: pointer[Value]) -> Py_ssize_t:
    """As `write_key`, with -1 if it is left to the interpreter."""
    try:
        return put_key(out, given_object(key), 0)
    except (NeedsInterpreter, PairError):
        return -1


@cfunc
@inline
@exceptval(-1)
def write_value(out: Buffer, value: pointer[Value], depth: Py_ssize_t) -> bint:
    """False if it is left to the interpreter."""
    if value.kind == IS_INT:
        put_int(out, value.data.whole)
    elif value.kind == IS_FLOAT:
        put_float(out, value.data.real)
    elif value.kind == IS_STR:
        out.put_byte(VALUE_STR)
        out.put_sized(value.data.text, value.length)
    elif is_sequence(value) and depth < UNPICKLED_DEPTH and not (depth and value.kind == IS_LIST):
        return write_sequence(out, value, depth)
    else:
        return write_value_as_object(out, value, depth)
    return True


@cfunc
@exceptval(-1)
def write_sequence(out: Buffer, value: pointer[Value], depth: Py_ssize_t) -> bint:
    out.put_byte(VALUE_TUPLE if value.kind == IS_TUPLE else VALUE_LIST)
    out.put_varint(count_of(value))
    index: Py_ssize_t
    for index in range(count_of(value)):  # noqa: SIM110 (a generator would not compile to a loop)
        if not write_value(out, items_of(value) + index, depth + 1):
            return False
    return True


@cfunc
@exceptval(-1)
def write_value_as_object(out: Buffer, value: pointer[Value], depth: Py_ssize_t) -> bint:
    try:
        put_value(out, given_object(value), depth)
    except (NeedsInterpreter, PairError):
        return False
    return True


@cfunc
def given_object(value: pointer[Value]) -> Any:
    """For a value that leaves the machine."""
    if value.kind >= IS_TUPLE and has_lost_order(value, 0):
        raise NeedsInterpreter
    return object_of(value, None, 0)


@cfunc
@exceptval(check=False)
def holds_only_numbers(value: pointer[Value], depth: Py_ssize_t) -> bint:
    if value.kind != IS_TUPLE or depth > DEEPEST_VALUE:
        return IS_BOOL <= value.kind <= IS_FLOAT
    index: Py_ssize_t
    for index in range(value.length):  # noqa: SIM110 (a generator would not compile to a loop)
        if not holds_only_numbers(value.data.items + index, depth + 1):
            return False
    return True


@cfunc
def load_stored(m: Workspace, at: p_uchar, out: pointer[Value], stays: bint) -> p_uchar:
    """Returns where the value ends, or NULL. Strings are copied, unless the stored value `stays` where it is."""
    if read_int(address(at), address(out.data.whole)):
        out.kind = IS_INT
        return at
    tag: uchar = at[0]
    if tag == VALUE_FLOAT:
        out.kind = IS_FLOAT
        memcpy(address(out.data.real), at + 1, 8)
        return NULL if isnan(out.data.real) else at + 9
    if tag != VALUE_STR and tag != VALUE_TUPLE:
        thing = read_value(address(at))
        return at if load_object(m, thing, out, {}, 0) else NULL
    at += 1
    count: Py_ssize_t = read_varint(address(at))
    if tag == VALUE_STR:
        text: p_uchar = at if stays else take_bytes(m, count)
        if text and not stays:
            copy_bytes(text, at, count)
        set_text(out, text, count)
        return at + count if text else NULL
    items: pointer[Value] = take_values(m, count)
    out.data.items, out.length, out.kind = items, count, IS_TUPLE
    index: Py_ssize_t
    for index in range(count):
        at = load_stored(m, at, items + index, stays) if items and at else NULL
    return at
