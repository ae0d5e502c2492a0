"""Add up the rows of a matrix by group, with nothing rounded away."""

from typing import Any

from cython import (
    Py_ssize_t,
    address,
    cast,
    cfunc,
    double,
    exceptval,
    inline,
    longlong,
    p_uchar,
    pointer,
    size_t,
    ulonglong,
)

from ..bytes.buffer import load_word
from .lanes import rounding_error


def add_rows(groups: Any, rows: Any, totals: Any) -> bool:
    """All are contiguous NumPy arrays: int64 (n), float64 (n, width), and float64 (groups, 3, width).

    Each of a group's three layers takes what rounding left out of the one before. False if three were too few.
    """
    group: pointer[longlong] = cast(pointer[longlong], cast(size_t, groups.ctypes.data))
    number: pointer[double] = cast(pointer[double], cast(size_t, rows.ctypes.data))
    first: pointer[double] = cast(pointer[double], cast(size_t, totals.ctypes.data))
    count: Py_ssize_t = len(rows)
    width: Py_ssize_t = rows.shape[1]
    lost: ulonglong = 0
    row: Py_ssize_t
    column: Py_ssize_t
    for row in range(count):
        total: pointer[double] = first + 3 * width * group[row]
        for column in range(width):  # with no branch, the compiler takes several columns at once
            rest: double = add_to_layer(total + column, number[row * width + column])
            rest = add_to_layer(total + 2 * width + column, add_to_layer(total + width + column, rest))
            lost |= load_word(cast(p_uchar, address(rest))) << 1  # all but its sign
    return not lost


@cfunc
@inline
@exceptval(check=False)
def add_to_layer(total: pointer[double], number: double) -> double:
    """Returns what rounding left out."""
    before: double = total[0]
    total[0] = before + number
    return rounding_error(before, number, before + number)
