"""Find where two results differ, reading both as streams and forgiving the last digits of floats."""

import math
import re
import sys
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import zip_longest
from typing import Any, NamedTuple

from .brief import brief

Pair = tuple[Any, Any]
NO_PAIR = "no such pair"
_LEAST_ERROR = 1e-12
_FEWEST_ROUNDED_DIGITS = 3
_DECIMAL = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e-\d+)")


class Difference(NamedTuple):
    key: str
    first: str
    second: str


class Comparer:
    """`terms`, the most numbers that one sum can have, sets how far two floats may differ.

    `ranks` says that the job may order its pairs by value, so that near ties may come in either order.
    """

    def __init__(self, terms: int, ranks: bool) -> None:
        self.error = max(_LEAST_ERROR, terms * sys.float_info.epsilon)
        self.ranks = ranks

    def difference(self, first: Iterable[Pair], second: Iterable[Pair]) -> Difference | None:
        firsts, seconds = iter(first), iter(second)
        for one, other in zip_longest(firsts, seconds):
            if self.same(one, other) or (one and other and self._is_tie(one[1], other[1])):
                continue
            if one and other and self.same(one[0], other[0]):
                return Difference(brief(one[0]), brief(one[1]), brief(other[1]))
            # One side lacks a key, has one more, or has them in another order.
            later = self._find(one[0], seconds) if one else None
            if one and not (later and self.same(one[1], later[1])):
                return Difference(brief(one[0]), brief(one[1]), brief(later[1]) if later else NO_PAIR)
            later = self._find(other[0], firsts)
            moved = ", but later" if later and self.same(later[1], other[1]) else ""
            return Difference(brief(other[0]), brief(later[1]) + moved if later else NO_PAIR, brief(other[1]))
        return None

    def _find(self, key: Any, pairs: Iterable[Pair]) -> Pair | None:
        return next((pair for pair in pairs if self.same(key, pair[0])), None)

    def _is_tie(self, one: Any, other: Any) -> bool:
        """The last digits of two floats decide which comes first, and which of them makes a top N."""
        return self.ranks and _holds_float(one) and self.same(one, other)

    def same(self, one: Any, other: Any) -> bool:
        try:
            return self._same(one, other)
        except Exception:  # such as a value that holds itself, or a function
            from ..sending.pickling import dump_value

            return dump_value(one) == dump_value(other)

    def _same(self, one: Any, other: Any) -> bool:
        try:
            if one == other:
                return True
        except (TypeError, ValueError):  # arrays compare element by element
            pass
        one, other = (each.tolist() if hasattr(each, "tolist") else each for each in (one, other))
        if isinstance(one, (int, float)) and isinstance(other, (int, float)):
            is_inexact = isinstance(one, float) or isinstance(other, float)
            return self._close(repr(float(one)), repr(float(other))) if is_inexact else bool(one == other)
        if type(one) is not type(other):
            return False
        if isinstance(one, str):
            ones, others = _DECIMAL.split(one), _DECIMAL.split(other)
            return ones[::2] == others[::2] and all(map(self._close, ones[1::2], others[1::2]))
        if isinstance(one, (tuple, list)):
            return len(one) == len(other) and all(map(self._same, one, other))
        if isinstance(one, Mapping):
            return one.keys() == other.keys() and all(self._same(one[key], other[key]) for key in one)
        if isinstance(one, (bytes, set, frozenset, type)):
            return False
        return self._same(_contents(one), _contents(other))

    def _close(self, one: str, other: str) -> bool:
        """Numbers as they are printed."""
        if one == other or math.isclose(float(one), float(other), rel_tol=self.error):
            return True
        # Rounding turns a difference in the 16th digit into one in the last that is kept: 20.35 is 20.3 or 20.4.
        # A faulty job is hardly ever that close for every key, in every way that it is run.
        first, second = Decimal(one), Decimal(other)
        if not (first.is_finite() and second.is_finite()):
            return False
        place = min(int(first.as_tuple().exponent), int(second.as_tuple().exponent))
        is_fine = max(first.adjusted(), second.adjusted()) - place >= _FEWEST_ROUNDED_DIGITS - 1
        return place < 0 and is_fine and abs(first - second) == Decimal(10) ** place


def _holds_float(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, tuple) and any(map(_holds_float, value)))


def _contents(thing: object) -> list[Any]:
    """What pickling would keep of an object, which need not define `==`."""
    reduction = thing.__reduce_ex__(4)
    if isinstance(reduction, str):
        return [reduction]
    _, arguments, state, items, pairs = (*reduction, None, None, None)[:5]
    return [arguments, state, list(items or ()), list(pairs or ())]
