"""Values as Java's `toString` writes them."""

import math
import struct
from decimal import Decimal


def double_text(number: float) -> str:
    return _text(number, repr(number))


def float_text(number: float) -> str:
    """For a number that came from 32 bits: the fewest digits that give those bits again."""
    bits = struct.pack("f", number)
    spellings = (f"{number:.{digits}g}" for digits in range(2, 10))
    fits = (text for text in spellings if abs(float(text)) < 3.4028236e38 and struct.pack("f", float(text)) == bits)
    return _text(number, next(fits, ""))


def _text(number: float, shortest: str) -> str:
    if not math.isfinite(number):
        return {math.inf: "Infinity", -math.inf: "-Infinity"}.get(number, "NaN")
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(float(shortest))
    digits, _, exponent = f"{Decimal(shortest).normalize():E}".partition("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"
