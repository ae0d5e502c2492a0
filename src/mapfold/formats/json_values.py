"""Parsing JSON, finding a field in it and showing that as text."""

import functools
import json
from collections.abc import Callable
from typing import Any

from .selection import Field, folded
from .value_text import to_json

MISSING: Any = object()


@functools.cache
def _decoder(exactly: bool) -> Callable[[str | bytes], Any]:
    """msgspec takes longer to import than a small table takes to count, so it waits until it is needed."""
    from decimal import Decimal

    import msgspec

    hook = Decimal if exactly else None
    quickly = msgspec.json.Decoder(float_hook=hook).decode

    def decode(line: str | bytes) -> Any:
        try:
            return quickly(line)
        except msgspec.DecodeError:
            # Python's own json module writes NaN and Infinity, which only it reads.
            return json.loads(line, parse_float=hook)

    return decode


@functools.cache
def encoder() -> Callable[[Any], bytes]:
    from msgspec.json import Encoder

    return Encoder(decimal_format="number", enc_hook=lambda value: json.loads(to_json(value))).encode


def parse(line: str | bytes, exactly: bool = False) -> Any:
    """With `exactly`, a number keeps all its digits."""
    try:
        return _decoder(exactly)(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not one JSON value: {error.msg.lower()} at column {error.colno}") from None
    except (RecursionError, ArithmeticError):
        raise ValueError("its JSON is nested too deeply, or holds a number out of range") from None


def as_text(value: Any) -> str:
    """A value as a field: null is empty, and what is not a string is compact JSON."""
    if type(value) in (str, int, float):
        return str(value)
    return "" if value is None else encoder()(value).decode()


def value_at(value: Any, field: Field) -> Any:
    """The field of an object or array, or MISSING. Dots in a name lead into nested values."""
    if isinstance(field, int):
        return value[field - 1] if isinstance(value, list) and 0 < field <= len(value) else MISSING
    if isinstance(value, dict):
        if field in value:
            return value[field]
        wanted = folded(field)
        if (name := next((name for name in value if folded(name) == wanted), None)) is not None:
            return value[name]
    elif isinstance(value, list) and field.isdecimal():
        return value_at(value, int(field))
    first, dot, rest = field.partition(".")
    if not dot or (inner := value_at(value, first)) is MISSING:
        return MISSING
    return None if inner is None else value_at(inner, rest)
