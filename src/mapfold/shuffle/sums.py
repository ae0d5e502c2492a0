"""The arithmetic of `Sum`. Nothing wraps, and nothing is rounded before the end, so any order gives the same total.

The table adds plain ints and floats by itself (kernels/accumulators.py). All else is added here.
"""

import math
import reprlib
import sys
from collections import Counter
from itertools import repeat
from typing import Any, NamedTuple

from ..errors import PairError
from ..kernels import add_rows

_SCALE = 1074  # every float is a whole number of 2 ** -1074
_DECIMAL_DIGITS = 10_000


class ExactFloat(NamedTuple):
    """A total of floats that no one float holds, in units of 2 ** -1074."""

    units: int

    def rounded(self) -> float:
        try:
            return self.units / (1 << _SCALE)
        except OverflowError:
            return math.inf if self.units > 0 else -math.inf


class ExactArray(NamedTuple):
    """A total of float arrays. Each layer holds what rounding left out of the one before."""

    layers: list[Any]

    def rounded(self) -> Any:
        import numpy as np

        first, *rest = np.broadcast_arrays(*self.layers)
        if len(rest) < 2:
            return first + sum(rest)  # one addition rounds once
        return np.vectorize(lambda *parts: math.fsum(parts))(first, *rest)


def add(total: Any, value: Any, is_exact: bool = True) -> Any:
    """`total` may be changed in place; `value` is not. Zero, which a sum starts from, can be added to anything."""
    if type(total) is int and type(value) is int:
        return total + value
    is_first = type(total) is int and total == 0
    if type(value) is int and value == 0:
        return total
    if _is_tuple(value) or _is_tuple(total):
        if not _is_tuple(value) or not (is_first or (_is_tuple(total) and len(total) == len(value))):
            raise PairError(f"Sum cannot add {_shown(value)} to {_shown(total)}: their shapes differ")
        return _like(value, map(add, repeat(0) if is_first else total, value, repeat(is_exact)))
    if _is_counter(value) and (is_first or _is_counter(total)):
        total = type(value)() if is_first else total
        for key, count in value.items():  # `+` would copy the total each time, and drop what is not above zero
            total[key] = add(total[key], count, is_exact)
        return total
    value = _widened(value)
    if is_first:
        return value
    if not is_exact or type(total) is type(value) is int:
        return total + value
    if {type(total), type(value)} <= {int, float, ExactFloat}:
        return _add_floats(total, value)
    if _is_array(total) or _is_array(value):
        return _add_arrays(total, value)
    if _is_decimal(total) or _is_decimal(value):
        with sys.modules["decimal"].localcontext(prec=_DECIMAL_DIGITS):
            return total + value
    return finished(total) + finished(value) if ExactFloat in (type(total), type(value)) else total + value


def finished(total: Any) -> Any:
    """A total as the user sees it."""
    if type(total) in (int, float):
        return total
    if isinstance(total, (ExactFloat, ExactArray)):
        return total.rounded()
    if isinstance(total, tuple):
        return _like(total, map(finished, total))
    if _is_counter(total):
        return type(total)({key: finished(count) for key, count in total.items()})
    return +total if _is_decimal(total) else total  # the sign rounds to the precision of the context


def totals_by_key(keys: Any, rows: Any) -> list[tuple[Any, Any, int]] | None:
    """Each key, the exact total of its rows of a matrix, and their count. None if they must be added one by one."""
    import numpy as np

    if type(rows) is not np.ndarray or not rows.size or isinstance(keys, (tuple, list)) or keys is None:
        return None
    if getattr(keys, "null_count", 0) or hasattr(keys, "mask") or (keys := np.asarray(keys)).ndim != 1:
        return None
    if keys.dtype.kind in "iu" and keys.min() >= 0 and keys.max() < len(keys):
        distinct, groups = np.arange(int(keys.max()) + 1), keys
    elif keys.dtype.kind in "iubU" or set(map(type, keys)) == {str}:
        distinct, groups = np.unique(keys, return_inverse=True)
    else:
        return None
    groups = np.ascontiguousarray(groups, "i8")
    if _kind(rows) == "f" and rows.itemsize <= 8:
        totals = np.zeros((len(distinct), 3, rows.shape[1]))
        if not add_rows(groups, np.ascontiguousarray(rows, "f8"), totals):
            return None
    elif _kind(rows) in "biu" and max(int(rows.max()), -int(rows.min())) * len(rows) < 1 << 63:
        totals = np.zeros((len(distinct), 1, rows.shape[1]), "i8")
        np.add.at(totals[:, 0], groups, rows.astype("i8"))
    else:
        return None
    return [
        (key, ExactArray(list(layers[: 2 + layers[-1].any()])) if len(layers) > 1 else layers[0], count)
        for key, layers, count in zip(distinct.tolist(), totals, np.bincount(groups).tolist(), strict=True)
        if count
    ]


def _shown(total: Any) -> str:
    return reprlib.repr(finished(total))


def _is_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and not isinstance(value, (ExactFloat, ExactArray))


def _like(model: Any, items: Any) -> Any:
    return model._make(items) if hasattr(model, "_make") else tuple(items)


def _is_counter(value: Any) -> bool:
    return getattr(type(value), "__add__", None) is Counter.__add__


def _is_decimal(value: Any) -> bool:
    return type(value) is getattr(sys.modules.get("decimal"), "Decimal", None)


def _is_array(value: Any) -> bool:
    return type(value) in (ExactArray, getattr(sys.modules.get("numpy"), "ndarray", None))


def _kind(value: Any) -> str:
    """NumPy's letter for a type of number; o for anything else."""
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    return kind if kind in ("b", "i", "u", "f", "c") else "o"


def _widened(value: Any) -> Any:
    """NumPy's small ints wrap, its bools stop at True, and its small floats lose what is added to a large one."""
    if (kind := _kind(value)) == "o":
        return int(value) if type(value) is bool else value
    if not value.ndim:
        return _widened(item) if (item := value.item()) is not value and _kind(item) == "o" else value
    if kind in "fc":
        return (
            value
            if value.dtype.itemsize >= (8 if kind == "f" else 16)
            else value.astype("f8" if kind == "f" else "c16")
        )
    return value.astype(object if kind == "u" and (value >= 1 << 63).any() else "i8")


def _add_floats(*numbers: Any) -> float | ExactFloat:
    units, unbounded = 0, 0.0
    for number in numbers:
        if type(number) is ExactFloat:
            units += number.units
        elif type(number) is float and not math.isfinite(number):
            unbounded += number
        else:
            numerator, denominator = number.as_integer_ratio()
            units += numerator << _SCALE + 1 - denominator.bit_length()
    return unbounded or ExactFloat(units)


def _add_arrays(total: Any, value: Any) -> Any:
    import numpy as np

    layers, more = (each.layers if type(each) is ExactArray else [finished(each)] for each in (total, value))
    kinds = {_kind(np.asarray(each[0])) for each in (layers, more)}
    if kinds == {"i"}:
        result = np.add(total, value)
        has_wrapped = ((total ^ result) & (value ^ result) < 0).any()
        return np.add(total, value, dtype=object) if has_wrapped else result
    if not kinds <= {"i", "f"}:
        return finished(total) + finished(value)
    layers = list(layers)
    with np.errstate(invalid="ignore"):
        for rest in more:
            for place, layer in enumerate(layers):
                # Knuth's two-sum: `rest` becomes exactly what the addition rounded away.
                layers[place] = rounded = np.add(layer, rest, dtype="f8")
                share = rounded - layer
                rest = np.where(np.isfinite(rounded), layer - (rounded - share) + (rest - share), 0)
            if rest.any():
                layers.append(rest)
    return ExactArray(layers)
