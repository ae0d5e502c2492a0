"""The numbers of an accumulator's state, and how to add them without rounding."""

from typing import Any

import cython
from cython import address, bint, cfunc, declare, double, exceptval, inline, longlong, p_uchar, pointer, uchar
from cython.cimports.libc.math import isfinite, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.c import add_overflows

from ..codec.keys import EXACT_IN_FLOAT
from ..codec.values import VALUE_BOX, VALUE_FALSE, VALUE_FLOAT, VALUE_TRUE, read_int

# One number of a state. The total of floats is exactly `real + rest`.
Lane: Any = cython.struct(kind=longlong, whole=longlong, real=double, rest=double)
LANE_EMPTY = declare(cython.const[longlong], 0)
LANE_INT = declare(cython.const[longlong], 1)
LANE_FLOAT = declare(cython.const[longlong], 2)


@cfunc
@inline
@exceptval(check=False)
def read_lane(at: pointer[p_uchar], lane: pointer[Lane], takes_bools: bint) -> bint:
    """Read a value, and move `at` past it. False unless it is a machine int, or a float other than NaN."""
    lane.kind, lane.whole, lane.real, lane.rest = LANE_INT, 0, 0, 0
    if at[0][0] == VALUE_BOX and takes_bools and at[0][1] == 2 and at[0][2] < 0x80:
        at[0] += 3  # a sum takes NumPy's numbers as Python's
    if read_int(at, address(lane.whole)):
        return True
    tag: uchar = at[0][0]
    at[0] += 1
    if tag == VALUE_FLOAT:
        lane.kind = LANE_FLOAT
        memcpy(address(lane.real), at[0], 8)
        at[0] += 8
        return not isnan(lane.real)
    lane.whole = tag == VALUE_TRUE
    return takes_bools and tag in (VALUE_FALSE, VALUE_TRUE)


@cfunc
@inline
@exceptval(check=False)
def rounding_error(left: double, right: double, total: double) -> double:
    """Knuth's two-sum: exactly what `total = left + right` rounded away."""
    share: double = total - left
    return (left - (total - share)) + (right - share)


@cfunc
@inline
@exceptval(check=False)
def add_lane(total: pointer[Lane], number: pointer[Lane], is_trial: bint) -> bint:
    """False, with nothing changed, if the result would not be exact."""
    whole: longlong = 0
    if number.kind == LANE_INT and total.kind != LANE_FLOAT:
        if add_overflows(number.whole, total.whole, address(whole)):
            return False
        if not is_trial:
            total.kind, total.whole = LANE_INT, whole
        return True
    whole = number.whole | total.whole  # one of them at most is an int
    left: double = total.real + total.whole
    right: double = number.real + number.whole
    error: double = rounding_error(left, right, left + right)
    is_exact: bint = isfinite(left + right) and rounding_error(total.rest, error, total.rest + error) == 0
    if not is_exact or not -EXACT_IN_FLOAT <= whole <= EXACT_IN_FLOAT:
        return False
    if not is_trial:
        total.kind, total.whole, total.real, total.rest = LANE_FLOAT, 0, left + right, total.rest + error
    return True
