"""Add up the rows of a matrix by group, with nothing rounded away."""

from typing import Any

from cython import Py_ssize_t, bint, cast, double, longlong, pointer, size_t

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
    is_exact: bint = True
    row: Py_ssize_t
    column: Py_ssize_t
    layer: Py_ssize_t
    for row in range(count):
        for column in range(width):
            total: pointer[double] = first + 3 * width * group[row] + column
            rest: double = number[row * width + column]
            for layer in range(3):
                before: double = total[layer * width]
                total[layer * width] = before + rest
                rest = rounding_error(before, rest, total[layer * width])
                if layer and rest == 0:
                    break
            is_exact &= rest == 0
    return is_exact
