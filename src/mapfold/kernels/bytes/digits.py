"""Reading plain numbers."""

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
    longlong,
    p_uchar,
    pointer,
    uint,
    ulonglong,
)

from ..codec.keys import EXACT_IN_FLOAT
from .buffer import load_word
from .flags import HIGH_BITS, LOW_BITS, is_between

MOST_DIGITS = declare(cython.const[Py_ssize_t], 18)
POWERS_OF_TEN = declare(double[19])  # type: ignore[misc, valid-type]
POWERS_OF_TEN[:] = [float(10**power) for power in range(19)]


@cfunc
@inline
@exceptval(check=False)
def read_digits(at: p_uchar, end: p_uchar, number: pointer[longlong]) -> p_uchar:
    """Add digits to the end of a number, and return where they stop. Too many make it wrap."""
    digits: ulonglong = number[0]
    while at < end and is_between(at[0], ord("0"), ord("9")):
        digits = digits * 10 + (at[0] - ord("0"))
        at += 1
    number[0] = digits
    return at


@cfunc
@inline
@exceptval(check=False)
def read_few_digits(at: p_uchar, length: Py_ssize_t, number: pointer[longlong]) -> bint:
    """Whether it is one to eight digits. Eight bytes must be readable. A loop's end could not be foreseen.

    Each step joins neighbours: digits into numbers of two, those into numbers of four, and those into one.
    """
    if not 0 < length <= 8:
        return False
    digits: ulonglong = (load_word(at) ^ LOW_BITS * ord("0")) << 8 * (8 - length)
    if (digits | digits + LOW_BITS * (0x80 - 10)) & HIGH_BITS:
        return False
    digits = (digits * 10 + (digits >> 8)) & cast(ulonglong, 0x00FF00FF00FF00FF)
    digits = (digits * 100 + (digits >> 16)) & cast(ulonglong, 0x0000FFFF0000FFFF)
    number[0] = cast(uint, digits * 10000 + (digits >> 32))
    return True


@cfunc
@inline
@exceptval(check=False)
def read_integer(at: p_uchar, end: p_uchar, number: pointer[longlong]) -> bint:
    """Whether it is a plain one, such as -12, that surely fits."""
    is_negative: bint = at < end and at[0] == ord("-")
    at += is_negative
    number[0] = 0
    if not 0 < end - at <= MOST_DIGITS or read_digits(at, end, number) != end:
        return False
    number[0] = -number[0] if is_negative else number[0]
    return True


@cfunc
@inline
@exceptval(check=False)
def read_decimal(at: p_uchar, end: p_uchar, real: pointer[double]) -> bint:
    """Whether it is a short plain number, such as -12.5. Its digits fit a double, so one division rounds it rightly."""
    is_negative: bint = at < end and at[0] == ord("-")
    at += is_negative
    digits: longlong = 0
    point: p_uchar = read_digits(at, end, address(digits))
    if point == at or end - at > MOST_DIGITS:
        return False
    if point < end and (point[0] != ord(".") or read_digits(point + 1, end, address(digits)) != end):
        return False
    real[0] = digits / POWERS_OF_TEN[max(end - point - 1, 0)]
    real[0] = -real[0] if is_negative else real[0]
    return digits <= EXACT_IN_FLOAT
