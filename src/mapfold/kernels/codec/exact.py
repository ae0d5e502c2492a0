"""The rare numeric keys that no float holds exactly: large ints, decimals and fractions.

Such a key is stored as the float below it, then its continued fraction, which breaks ties exactly.
This file is not compiled.
"""

import math
import operator
from typing import Any

_BIAS = 1 << 31
_ENDLESS = b"\xff" * 4  # a continued fraction ends as if its next term were infinite
_INVERT = bytes(range(255, -1, -1))


def split_number(number: Any) -> tuple[float, bytes]:
    """The greatest float that is not above `number`, and bytes that order the numbers which share that float."""
    if hasattr(number, "__index__"):
        number = operator.index(number)
    try:
        floor = float(number)
    except OverflowError:
        floor = math.inf if number > 0 else -math.inf
    if math.isnan(floor) or floor == number:
        return floor, b""
    if floor > number:
        floor = math.nextafter(floor, -math.inf)
    terms = []
    numerator, denominator = number.as_integer_ratio()
    while denominator:
        term, numerator, denominator = numerator // denominator, denominator, numerator % denominator
        size = term.bit_length() // 8 + 1
        terms.append((_BIAS + (size if term >= 0 else -size)).to_bytes(4) + term.to_bytes(size, signed=True))
    terms.append(_ENDLESS)
    # A larger term makes the number larger in even places, and smaller in odd ones.
    return floor, b"".join(term.translate(_INVERT) if place % 2 else term for place, term in enumerate(terms))


def read_number(data: bytes) -> tuple[Any, int]:
    """The number whose continued fraction starts `data`, and the bytes that it takes."""
    terms: list[int] = []
    at = 0
    while True:
        table = _INVERT if len(terms) % 2 else None
        header = data[at : at + 4].translate(table)
        at += 4
        if header == _ENDLESS:
            break
        size = abs(int.from_bytes(header) - _BIAS)
        terms.append(int.from_bytes(data[at : at + size].translate(table), signed=True))
        at += size
    number: Any = terms.pop()
    while terms:
        from fractions import Fraction

        number = terms.pop() + Fraction(1, number)
    return number, at
