"""Operations that round numbers, and the few functions of `math` that are worth more than a call."""

from cython import (
    NULL,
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
    p_void,
    pointer,
    ulonglong,
)
from cython.cimports.libc.math import fabs, floor, isfinite, pow, rint, sqrt
from cython.cimports.mapfold.kernels.c import product_overflows
from cython.cimports.mapfold.kernels.machine.layout import Instruction

from ..bytes.digits import MOST_DIGITS, POWERS_OF_TEN
from .comparing import read_real
from .objects import call_python
from .workspace import IS_FLOAT, IS_INT, Workspace, define, give_float, give_int, give_text, take_bytes

LARGEST_SCALED = declare(double, 2.0**40)
NEAR_A_TIE = declare(double, 0.499)


@cfunc
@inline
@exceptval(check=False)
def round_to_digits(real: double, digits: longlong, scaled: pointer[double]) -> bint:
    """`real * 10 ** digits` as a whole number. False if the error of that product could decide which."""
    if not 0 <= digits <= MOST_DIGITS:
        return False
    product: double = real * POWERS_OF_TEN[digits]
    scaled[0] = rint(product)
    return fabs(product) < LARGEST_SCALED and fabs(product - scaled[0]) < NEAR_A_TIE


@cfunc
def op_round(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    scaled: double = 0
    if s.a.kind == IS_FLOAT and s.count == 1 and fabs(s.a.data.real) < LARGEST_SCALED:
        return give_int(s, cast(longlong, rint(s.a.data.real)))
    if s.a.kind == IS_FLOAT and s.count == 2 and s.b.kind == IS_INT:
        is_sure: bint = round_to_digits(s.a.data.real, s.b.data.whole, address(scaled))
        return give_float(s, scaled / POWERS_OF_TEN[s.b.data.whole]) if is_sure else call_python(s, m)
    return call_python(s, m)


@cfunc
def op_to_fixed(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """The format `.2f`, with `option` for the 2."""
    scaled: double = 0
    if s.a.kind != IS_FLOAT or s.a.data.real <= 0 or not round_to_digits(s.a.data.real, s.option, address(scaled)):
        return call_python(s, m)
    end: p_uchar = take_bytes(m, 32)
    if not end:
        return NULL
    end += 32
    at: p_uchar = end
    number: ulonglong = cast(ulonglong, scaled)
    while number or end - at <= s.option:
        if end - at == s.option:
            at -= 1
            at[0] = ord(".")
        at -= 1
        at[0] = ord("0") + number % 10
        number //= 10
    return give_text(s, at, end - at)


@cfunc
def op_floor(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind != IS_FLOAT or fabs(s.a.data.real) >= LARGEST_SCALED:
        return call_python(s, m)
    return give_int(s, cast(longlong, floor(s.a.data.real)))


@cfunc
def op_square_root(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    real: double = 0
    return give_float(s, sqrt(real)) if read_real(s.a, address(real)) and real >= 0 else call_python(s, m)


@cfunc
def op_power(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """For floats, Python calls the same function of C's."""
    if s.a.kind == IS_INT and s.b.kind == IS_INT:
        square: longlong = 0
        is_square: bint = s.b.data.whole == 2 and not product_overflows(s.a.data.whole, s.a.data.whole, address(square))
        return give_int(s, square) if is_square else call_python(s, m)
    base: double = 0
    exponent: double = 0
    if IS_FLOAT in (s.a.kind, s.b.kind) and read_real(s.a, address(base)) and read_real(s.b, address(exponent)):
        result: double = pow(fabs(base), exponent)
        if (base > 0 or exponent == 2) and isfinite(base + exponent + result):
            return give_float(s, result)
    return call_python(s, m)


define("round", cast(p_void, op_round))
define("to_fixed", cast(p_void, op_to_fixed))
define("power", cast(p_void, op_power))
define("floor", cast(p_void, op_floor))
define("square_root", cast(p_void, op_square_root))
