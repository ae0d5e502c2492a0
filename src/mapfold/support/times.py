"""Dates and times as bytes that are equal when they are, and that sort as they do."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

# The first byte. Python cannot compare one of these kinds with another. An instant is a datetime with a time zone.
_DATE, _DATETIME, _INSTANT, _TIME, _ZONED_TIME, _DURATION = range(6)
_MICROSECOND = timedelta(microseconds=1)
_SIZE = 10  # bytes of the number that follows: days for a date, and otherwise nanoseconds
_BIAS = 1 << 8 * _SIZE - 1  # so that negative numbers sort first


def time_bytes(key: Any) -> tuple[bytes, bool] | None:
    """The bytes, and whether `read_time` restores the key exactly from them. None for NaT, or what is not a time."""
    if type(key) is date:
        return _packed(_DATE, key.toordinal()), True
    is_plain = type(key) in (datetime, time, timedelta) and not getattr(key, "fold", 0)
    nanoseconds = getattr(key, "nanosecond", 0) or getattr(key, "nanoseconds", 0)  # pandas has them
    if type(key).__name__ in ("datetime64", "timedelta64"):
        if key.dtype.name.endswith("[ns]") and key == key:
            nanoseconds, key = key.item() % 1000, key.astype(key.dtype.name.replace("[ns]", "[us]"))
        key = key.item()
    if not isinstance(key, (date, time, timedelta)) or key != key:
        return None
    if isinstance(key, timedelta):
        kind, span = _DURATION, timedelta(key.days, key.seconds, key.microseconds)
    elif isinstance(key, (datetime, time)):
        offset = key.utcoffset()
        if isinstance(key, datetime):
            kind, days = _DATETIME if offset is None else _INSTANT, key.toordinal() - 1
        else:
            kind, days = _TIME if offset is None else _ZONED_TIME, 0
        span = timedelta(days, 3600 * key.hour + 60 * key.minute + key.second, key.microsecond)
        span, is_plain = span - (offset or timedelta()), is_plain and key.tzinfo is None
    else:
        return _packed(_DATE, key.toordinal()), False
    return _packed(kind, span // _MICROSECOND * 1000 + nanoseconds), is_plain


def _packed(kind: int, number: int) -> bytes:
    return (kind << 8 * _SIZE | number + _BIAS).to_bytes(_SIZE + 1)


def read_time(data: bytes) -> Any:
    kind, number = data[0], int.from_bytes(data[1:]) - _BIAS
    if kind == _DATE:
        return date.fromordinal(number)
    span = number // 1000 * _MICROSECOND
    if kind == _DURATION:
        return span
    if kind in (_TIME, _ZONED_TIME):
        return (datetime.min + span % timedelta(1)).time()
    moment = datetime.min + min(max(span, timedelta()), datetime.max - datetime.min)
    return moment.replace(tzinfo=UTC) if kind == _INSTANT else moment
