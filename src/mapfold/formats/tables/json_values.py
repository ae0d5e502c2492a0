"""Parsing JSON, finding a field in it and showing that as text."""

import functools
import re
from collections.abc import Callable
from typing import Any

from ..output.value_text import to_json
from .selection import Field, folded

MISSING: Any = object()
_ESCAPE = r"\\(?:u(?i:d[89ab][\da-f]{2})\\u(?i:d[c-f][\da-f]{2})|(u(?i:d[89a-f][\da-f]{2}))|.)"  # 1 is half a pair
ON_MANY_LINES = "JSON that is spread over many lines; put each record on one line, as `jq -c` does"


class Nested(str):
    """The compact JSON of a list or an object, as a cell. Jobs that read text take the strings inside it."""

    __slots__ = ()

    def __reduce__(self) -> Any:
        return str, (str(self),)

    def strings(self) -> list[str]:
        """In order, and without the keys."""
        found, waiting = [], [parse(str(self), exactly=True)]
        while waiting:
            value = waiting.pop()
            if type(value) is str:
                found.append(value)
            elif isinstance(value, (list, dict)):
                waiting += reversed(value.values() if isinstance(value, dict) else value)
        return found


@functools.cache
def _decoder(exactly: bool) -> Callable[[str], Any]:
    """msgspec takes longer to import than a small table takes to count, so it waits until it is needed."""
    import json

    import msgspec

    number = msgspec.Raw if exactly else None
    quickly = msgspec.json.Decoder(float_hook=number).decode
    # Python's own json module writes NaN and Infinity, which only it reads.
    slowly = json.JSONDecoder(parse_float=number, parse_int=number, parse_constant=number).decode
    minus_zero = re.compile(r"-0(?![\d.])").search  # which msgspec reads as 0

    def decode(line: str) -> Any:
        try:
            if not (exactly and minus_zero(line)):
                return quickly(line)
        except msgspec.DecodeError:
            pass
        line = re.sub(_ESCAPE, lambda escape: r"\ufffd" if escape[1] else escape[0], line)
        try:
            return slowly(line.lstrip("\ufeff\0"))  # left there by joining files, or by rotating a log
        except json.JSONDecodeError as error:
            if line.strip() in ("{", "[", "[{"):
                raise ValueError(f"it starts {ON_MANY_LINES}") from None
            raise ValueError(f"it is not one JSON value: {error.msg.lower()} at column {error.colno}") from None

    return decode


@functools.cache
def _encoder() -> Callable[[Any], bytes]:
    import json

    from msgspec.json import Encoder

    return Encoder(decimal_format="number", enc_hook=lambda value: json.loads(to_json(value))).encode


def parse(line: str, exactly: bool = False) -> Any:
    """Half a surrogate pair becomes U+FFFD. With `exactly`, a number is kept as it is spelled, for `as_text`."""
    try:
        return _decoder(exactly)(line)
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None


def as_text(value: Any) -> str:
    """A value as a field: null is empty, and what is not a string is compact JSON."""
    if type(value) in (str, int, float):
        return str(value)
    text = "" if value is None else _encoder()(value).decode()
    return Nested(text) if isinstance(value, (list, tuple, dict)) else text


def value_at(value: Any, field: Field, inside_null: Any = None) -> Any:
    """The field of an object or array, or MISSING. Dots in a name lead into nested values."""
    if isinstance(field, int):
        if isinstance(value, dict):  # a key such as 2020
            return value.get(str(field), MISSING)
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
    return inside_null if inner is None else value_at(inner, rest, inside_null)
