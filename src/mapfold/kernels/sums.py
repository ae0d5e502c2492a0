"""The arithmetic of `Sum`."""

import reprlib
from collections.abc import Sequence
from typing import Any

from cython import Py_ssize_t, cfunc

from mapfold.errors import PairError

from .keys import check_depth


@cfunc
def check_summable(value: Any, depth: Py_ssize_t) -> Py_ssize_t:
    if isinstance(value, tuple):
        check_depth(depth)
        for item in value:
            check_summable(item, depth + 1)
    elif not isinstance(value, (int, float)) and (isinstance(value, Sequence) or not hasattr(value, "__add__")):
        raise PairError(f"Sum adds numbers and tuples of numbers, not a {type(value).__name__}: {reprlib.repr(value)}")
    return 0


def add_values(total: Any, value: Any) -> Any:
    """One step of `Sum`. Zero, which a sum starts from, can be added to anything."""
    check_summable(value, 0)
    return add_checked(total, value)


@cfunc
def add_checked(total: Any, value: Any) -> Any:
    if isinstance(value, tuple):
        if type(total) is int and total == 0:
            total = (0,) * len(value)
        if not isinstance(total, tuple) or len(total) != len(value):
            raise PairError(f"Sum cannot add {reprlib.repr(value)} to {reprlib.repr(total)}: their shapes differ")
        items = [add_checked(left, right) for left, right in zip(total, value, strict=True)]
        return value._make(items) if hasattr(value, "_make") else tuple(items)
    if type(value) is not float and getattr(value, "ndim", None) == 0:
        value = value.item()  # NumPy's own ints wrap, and its bools stop at True
    if type(total) is int and total == 0:
        return int(value) if type(value) is bool else value
    if type(value) is int and value == 0:
        return total
    if isinstance(total, tuple):
        raise PairError(f"Sum cannot add {reprlib.repr(value)} to {reprlib.repr(total)}: their shapes differ")
    return total + value
