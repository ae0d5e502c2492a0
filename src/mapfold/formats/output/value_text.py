"""The text of a value, for every output format. It is whole and exact, or the value is refused."""

import re
from collections import UserString
from collections.abc import Collection, Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any

from ...errors import PairError
from ...kernels import key_bytes

SCALARS = frozenset({str, int, float, bool, type(None)})
# A repr that holds an address in memory, a NumPy array, which is rounded and shortened, or a shortened data frame.
_INEXACT_REPR = r" at 0x[0-9a-f]+\b|\barray\(\[|rows x \d+ columns\]|Length: \d+, dtype|shape: \(\d"


def is_record(value: object) -> bool:
    return hasattr(type(value), "__dataclass_fields__")


def fields_of(record: Any) -> dict[str, Any]:
    import dataclasses

    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def to_json(value: Any) -> str:
    import json

    return json.dumps(value, ensure_ascii=False, default=simpler)


def is_collection(value: object) -> bool:
    """Whether it is written as a JSON array or object."""
    if isinstance(value, (str, bytes, bytearray, UserString)):
        return False
    return isinstance(value, (Sequence, Mapping, Set, ValuesView)) or is_record(value) or _is_array(value)


def _is_array(value: Any) -> bool:
    """Of NumPy, Arrow or the like, or a data frame. These print only their ends."""
    kind = type(value)
    is_arrow = hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__arrow_c_stream__")
    return is_arrow or (hasattr(kind, "shape") and isinstance(value.shape, tuple) and value.shape != ())


def simpler(value: Any) -> Any:
    """A value that JSON lacks as a list, a dict, a number or a text. Its members are left as they are."""
    if is_record(value):
        return fields_of(value)
    if isinstance(value, (bytes, bytearray)):
        from base64 import b64encode

        return b64encode(value).decode()
    if _is_array(value):
        return _array_as_list(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return _in_order(value)
    if is_collection(value):
        return list(value)
    return number if type(number := unboxed(value)) in SCALARS else _as_text(value)


def unboxed(value: Any) -> Any:
    """A NumPy scalar as Python's own. A time stays, since `item()` may give it as a bare count of nanoseconds."""
    return value.item() if getattr(value, "shape", None) == () and not _holds_times(value) else value


def fits_float(value: object) -> bool:
    """Whether it is an int that a float holds exactly."""
    return type(value) is int and abs(value) <= 1 << 53


def is_unchanged(value: Any, stored: Any) -> bool:
    """Whether a library gives back what it was given. A list may stand for an array, and 1.0 for 1 but not for True."""
    if type(stored) is list and is_collection(value):
        members = value.tolist() if hasattr(value, "tolist") else list(value)
        return len(members) == len(stored) and all(map(is_unchanged, members, stored))
    if type(stored) is dict and isinstance(value, dict):
        return value.keys() == stored.keys() and all(is_unchanged(value[name], stored[name]) for name in value)
    value = unboxed(value)
    is_equal = value == stored or (value != value and stored != stored)  # NaN
    return bool(is_equal) and isinstance(value, bool) == isinstance(stored, bool)


def _holds_times(array: Any) -> bool:
    return getattr(getattr(array, "dtype", None), "kind", "") in ("M", "m")


def _array_as_list(array: Any) -> Any:
    labels = getattr(array, "index", None)  # of a pandas Series
    has_labels = isinstance(labels, Collection) and list(labels) != list(range(len(labels)))
    if has_labels or not hasattr(array, "tolist"):
        raise PairError(
            f"a {type(array).__name__} cannot be written whole in one cell; yield its rows, or a list or dict of it"
        )
    return list(array) if _holds_times(array) else array.tolist()


def _in_order(members: Set[Any]) -> list[Any]:
    """A set's own order differs from run to run."""
    try:
        return sorted(members, key=key_bytes)
    except PairError:
        return sorted(members, key=to_json)


def _as_text(value: Any) -> str:
    name = type(value).__name__
    if isinstance(value, Iterator):
        raise PairError(f"a {name} is a stream, and cannot be written; yield list(...) of it")
    text = str(value)
    is_repr = not any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])
    if is_repr and re.search(_INEXACT_REPR, text):
        raise PairError(f"a {name} has no text that shows its whole value; yield its fields, or make it a dataclass")
    return text


def simplify(field: Any) -> tuple[Any, ...] | bytes:
    """A field as further fields, or as the bytes of its text."""
    if type(field) is float:
        return repr(field).encode()
    if isinstance(field, tuple):
        return tuple(field)
    if is_record(field):
        return tuple(fields_of(field).values())
    if isinstance(field, (bytes, bytearray)):
        return bytes(field)
    try:
        return (to_json(field) if is_collection(field) else _as_text(unboxed(field))).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise PairError(f"a {type(field).__name__} cannot be written as text: {error}") from None


def simple(cell: Any, errors: str = "strict") -> str | int | float | None:
    """A cell as a number or a text. `errors` is for bytes that are not UTF-8."""
    if cell is None or type(cell) in (str, int, float) or type(cell := unboxed(cell)) in (str, int, float):
        return cell  # type: ignore[no-any-return]
    text = simplify(cell)
    try:
        return text.decode("utf-8", errors) if isinstance(text, bytes) else to_json(text)
    except UnicodeDecodeError:
        raise PairError(f"the bytes {text[:40]!r} are not UTF-8 text; decode them, or yield their hex()") from None
