"""The values of a Parquet column as Python has them, and as text for the built-in jobs."""

import re
from typing import Any

from ...errors import InputError
from .json_values import MISSING, as_text, value_at
from .selection import Condition

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def python_values(data: Any, types: list[Any]) -> list[Any]:
    """Of a column or a batch that has these types. A map is a dict, which takes Arrow longer even if there is none."""
    has_map = any("map<" in str(kind) for kind in types if kind.num_fields)
    values: list[Any] = data.to_pylist(maps_as_pydicts="strict" if has_map else None)
    return values


def as_strings(column: Any) -> Any:
    """A column of single values as text. Arrow does it, except where its text would be wrong."""
    import pyarrow as pa

    kind = column.type
    if kind == pa.string() or pa.types.is_nested(kind):
        return column
    if pa.types.is_dictionary(kind):
        return as_strings(column.dictionary_decode())
    if isinstance(kind, pa.BaseExtensionType) and kind != pa.uuid():
        return as_strings(column.storage)
    if kind != pa.uuid():
        try:
            texts = column.cast(pa.large_string())
            if not (pa.types.is_decimal(kind) and b"E" in bytes(texts.buffers()[2] or b"")):
                return texts
        except pa.ArrowInvalid:
            if "binary" not in str(kind):
                raise
    return pa.array(map(_text, column.to_pylist()), pa.large_string())


def texts_of(column: Any, inner: str) -> list[str | None]:
    """The text at a dotted name inside each value, or None if it has nothing there. A map's keys are all optional."""
    import pyarrow as pa

    values = python_values(column, [column.type])
    if inner:
        absent = None if pa.types.is_map(column.type) else MISSING
        found = (None if value is None else value_at(_with_text_keys(value), inner) for value in values)
        values = [absent if value is MISSING else value for value in found]
    return [value if type(value) is str else None if value is MISSING else _text(value) for value in values]


def _with_text_keys(value: Any) -> Any:
    if type(value) is dict:
        return {_text(name): _with_text_keys(each) for name, each in value.items()}
    return list(map(_with_text_keys, value)) if type(value) is list else value


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if value is None or isinstance(value, (bool, list, dict)):
        return as_text(_with_text_keys(value))
    return format(value, "f" if type(value).__name__ == "Decimal" else "")


def compares_times(column: Any, condition: Condition) -> bool:
    import pyarrow as pa

    is_time = pa.types.is_timestamp(column.type) or pa.types.is_date(column.type) or pa.types.is_time(column.type)
    return is_time and "~" not in condition.sign and condition.value != ""


def time_verdicts(column: Any, condition: Condition, path: str) -> Any:
    """A condition is tested on text. So each time is replaced by a text that sorts below, at or above its value."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("ms"))
    try:
        bound, rest = divmod(_nanoseconds(condition.value, column.type), _NANOSECONDS[column.type.unit])
    except ValueError:
        example = "06:30:00" if pa.types.is_time(column.type) else "2024-01-31 or 2024-01-31T06:30:00+01:00"
        raise InputError(
            f"field {condition.field} of {path} holds times, and {condition.value!r} is not one; write it as {example}"
        ) from None
    ticks = column.view(pa.int32() if column.type.bit_width == 32 else pa.int64())
    bound = max(-(1 << 63), min(bound, (1 << 63) - 1))
    is_below = (pc.less_equal if rest else pc.less)(ticks, bound)
    return pc.if_else(is_below, "0000-00", pc.if_else(pc.greater(ticks, bound), "9999-99", condition.value))


def _nanoseconds(text: str, kind: Any) -> int:
    """Since 1970, or since midnight for a time of day. Without a zone of its own, a time is in the column's."""
    from datetime import UTC, datetime, time, timedelta

    import pyarrow as pa

    epoch = datetime(1970, 1, 1, tzinfo=UTC)
    if pa.types.is_time(kind):
        if text[2:3] != ":" or (of_day := time.fromisoformat(text)).tzinfo:
            raise ValueError
        moment = datetime.combine(epoch, of_day, UTC)
    elif re.fullmatch(r"\d{4}-\d\d(-.*)?", text):
        moment = datetime.fromisoformat(f"{text}-01" if len(text) == len("2024-01") else text)
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=pa.lib.string_to_tzinfo(kind.tz) if kind.tz else UTC)
    else:
        raise ValueError
    beyond_microseconds = re.search(r"[.,]\d{6}(\d{1,3})", text)
    rest = int(beyond_microseconds[1].ljust(3, "0")) if beyond_microseconds else 0
    return (moment - epoch) // timedelta(microseconds=1) * 1000 + rest
