"""Keys as bytes that are equal when the keys are, and that sort as the keys do.

A key starts with the tag of its kind. Inside a tuple, a string ends in a zero, so no key there is a prefix of another.
"""

import functools
import numbers
import reprlib
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    inline,
    longlong,
    p_char,
    p_uchar,
    pointer,
    uchar,
    ulonglong,
)
from cython.cimports.libc.math import floor, isinf, isnan
from cython.cimports.libc.string import memchr, memcpy
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8, swap_bytes

from mapfold import limits
from mapfold.errors import PairError
from mapfold.kernels.codec.exact import read_number, split_number

from ..bytes.buffer import Buffer, extend, load_word
from .values import NUMPY_TYPES, is_machine_int, utf8_of

KEY_END = declare(cython.const[uchar], 0)
KEY_NONE = declare(cython.const[uchar], 1)
KEY_NUMBER = declare(cython.const[uchar], 2)
KEY_STR = declare(cython.const[uchar], 3)
KEY_BYTES = declare(cython.const[uchar], 4)
KEY_TUPLE = declare(cython.const[uchar], 5)
KEY_TIME = declare(cython.const[uchar], 6)
ESCAPE = declare(cython.const[uchar], 1)
SIGN = declare(ulonglong, 0x8000000000000000)
EXACT_IN_FLOAT = declare(cython.const[longlong], 0x20000000000000)
MAX_DEPTH = declare(Py_ssize_t, limits.TUPLE_DEPTH)
MAX_KEY_BYTES = declare(Py_ssize_t, limits.KEY_BYTES)


@cfunc
def put_key(out: Buffer, key: Any, depth: Py_ssize_t) -> bint:
    """Write a key that lies inside `depth` tuples. True if `read_key` gives it back with the same types."""
    length: Py_ssize_t = 0
    number: longlong = 0
    if isinstance(key, str):
        text: p_uchar = utf8_of(key, address(length))
        if text:
            put_key_string(out, KEY_STR, text, length, depth)
            return type(key) is str
        with_surrogates: bytes = key.encode("utf-8", "surrogatepass")
        put_key_string(out, KEY_STR, with_surrogates, len(with_surrogates), depth)
        return False  # so that the bytes of a plain string key are always UTF-8
    if is_machine_int(key, address(number)) and -EXACT_IN_FLOAT <= number <= EXACT_IN_FLOAT:
        put_key_number(out, number, b"")
        return True
    if isinstance(key, tuple):
        check_depth(depth)
        plain: bint = type(key) is tuple
        start: Py_ssize_t = out.size
        out.put_byte(KEY_TUPLE)
        for item in key:
            plain &= put_key(out, item, depth + 1)
            check_key_size(out.size - start)  # at once: a tuple that holds another twice, and so on, is vast
        out.put_byte(KEY_END)
        return plain
    if type(key) is float:
        real: double = key
        put_key_number(out, real, b"")
        return floor(real) != real or bool(isinf(real))
    if key is None:
        out.put_byte(KEY_NONE)
        return True
    if isinstance(key, bytes):
        put_key_string(out, KEY_BYTES, key, len(key), depth)
        return type(key) is bytes
    known: Any = NUMPY_TYPES.get(type(key))
    if known is not None:
        put_key(out, known[1](key), depth)
        return False
    if is_number(key):
        below, rest = split_number(key)
        put_key_number(out, below, rest)
        return type(key) is int
    timed: Any = times_module().time_bytes(key)
    if timed is not None:
        ordered: bytes = timed[0]
        put_key_string(out, KEY_TIME, ordered, len(ordered), depth)
        return bool(timed[1])
    hint = "; use a tuple" if isinstance(key, (list, set, frozenset, dict)) else ""
    raise PairError(
        f"a {type(key).__name__} cannot be a key: {reprlib.repr(key)}. "
        f"A key is None, a number, a string, bytes, a date or time, or a tuple of those{hint}"
    )


@functools.cache
def times_module() -> Any:
    import mapfold.support.times  # most jobs never need datetime

    return mapfold.support.times


@cfunc
@inline
def check_depth(depth: Py_ssize_t) -> Py_ssize_t:
    """Compiled code has no recursion limit of its own."""
    if depth >= MAX_DEPTH:
        raise PairError(f"tuples are nested more than {limits.TUPLE_DEPTH} deep, which is the limit")
    return 0


@cfunc
@inline
def check_key_size(size: Py_ssize_t) -> Py_ssize_t:
    if size > MAX_KEY_BYTES:
        raise PairError(f"a key is over the limit of {limits.KEY_BYTES >> 20} MiB")
    return 0


def is_number(key: object) -> bool:
    """Bools, decimals, fractions and NumPy's scalars too, but not complex numbers, which have no order."""
    is_real = hasattr(key, "__index__") or hasattr(key, "as_integer_ratio")
    return is_real and isinstance(key, numbers.Number) and type(key).__name__ != "timedelta64"


@cfunc
@inline
def put_key_string(out: Buffer, tag: uchar, data: p_uchar, length: Py_ssize_t, depth: Py_ssize_t) -> Py_ssize_t:
    out.put_byte(tag)
    if not depth:
        return out.put(data, length)
    index: Py_ssize_t
    lowest: uchar = 0xFF
    for index in range(length):
        lowest = min(lowest, data[index])
    if lowest > ESCAPE:
        out.put(data, length)
    else:
        # 0 and 1 become (1, 1) and (1, 2). That keeps the order, and leaves 0 to end the string.
        for index in range(length):
            if data[index] <= ESCAPE:
                out.put_byte(ESCAPE)
            out.put_byte(data[index] + (data[index] <= ESCAPE))
    return out.put_byte(KEY_END)


@cfunc
def put_key_number(out: Buffer, real: double, rest: bytes) -> Py_ssize_t:
    if isnan(real):
        raise PairError("NaN cannot be a key or be ranked: it is not equal to itself, and has no place in an order")
    real += 0.0  # -0.0 becomes 0.0
    bits: ulonglong = load_word(cast(p_uchar, address(real)))
    # A float's bits order as its magnitude does. So flip all the bits of a negative one, and lift the others above it.
    bits = swap_bytes(~bits if bits & SIGN else bits | SIGN)
    data: p_uchar = extend(out, 10)
    data[0] = KEY_NUMBER
    memcpy(data + 1, address(bits), 8)
    data[9] = len(rest) > 0
    return out.put_bytes(rest) if len(rest) else 0


@cfunc
def read_key(at: pointer[p_uchar], end: p_uchar, depth: Py_ssize_t) -> Any:
    """Read what `put_key` wrote, and move `at` past it."""
    tag: uchar = at[0][0]
    data: p_uchar = at[0] + 1
    at[0] = data
    if tag == KEY_NONE:
        return None
    if tag == KEY_NUMBER:
        return read_key_number(at, end)
    if tag == KEY_TUPLE:
        items = []
        while at[0][0] != KEY_END:
            items.append(read_key(at, end, depth + 1))
        at[0] += 1
        return tuple(items)
    length: Py_ssize_t = end - data
    if depth:
        length = cast(p_uchar, memchr(data, KEY_END, length)) - data
    at[0] += length + (depth > 0)
    if tag == KEY_TIME or (depth and memchr(data, ESCAPE, length)):
        raw: bytes = cast(p_char, data)[:length]
        if depth:
            raw = raw.replace(b"\x01\x01", b"\x00").replace(b"\x01\x02", b"\x01")
        if tag == KEY_TIME:
            return times_module().read_time(raw)
        return raw.decode("utf-8", "surrogatepass") if tag == KEY_STR else raw
    if tag == KEY_STR:
        return PyUnicode_DecodeUTF8(cast(p_char, data), length, b"surrogatepass")
    return cast(p_char, data)[:length]


@cfunc
def read_key_number(at: pointer[p_uchar], end: p_uchar) -> Any:
    bits: ulonglong = swap_bytes(load_word(at[0]))
    inexact: bint = at[0][8]
    at[0] += 9
    if inexact:
        number, length = read_number(cast(p_char, at[0])[: end - at[0]])
        at[0] += cast(Py_ssize_t, length)
        return number
    bits = bits ^ SIGN if bits & SIGN else ~bits
    real: double = 0
    memcpy(address(real), address(bits), 8)
    if floor(real) != real or isinf(real):
        return real
    if -EXACT_IN_FLOAT <= real <= EXACT_IN_FLOAT:
        return cast(longlong, real)
    return int(real)


def key_bytes(key: object) -> bytes:
    """The bytes by which a key is ordered: use it as the `key` of `sorted` to get the shuffle's order."""
    out: Buffer = Buffer()
    put_key(out, key, 0)
    return out.take()
