"""`-reducer aggregate`: a key is `Type:id`, and the type says how its values are added up."""

import math
import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from ...components import built_in
from ...errors import JobError
from ..java_text import double_text

Values = Iterable[bytes]


class _Aggregator(NamedTuple):
    gather: Callable[[Values], Any]
    partial: Callable[[Any], Values]  # fewer values that stand for those gathered
    report: Callable[[Any], bytes]


def _single(gather: Callable[[Values], Any], report: Callable[[Any], bytes]) -> _Aggregator:
    return _Aggregator(gather, lambda result: [report(result)], report)


def _double_sum(values: Values) -> float:
    """From Python 3.12, `sum` makes up for rounding errors, which Java does not."""
    return reduce(add, map(float, values), 0.0)


def _as_java_string(text: bytes) -> bytes:
    return text.decode("utf-8", "replace").encode("utf-16-be")


def _histogram(values: Values) -> Counter[bytes]:
    counts: Counter[bytes] = Counter()
    for value in values:
        item, tab, count = value.rpartition(b"\t")
        counts[item if tab else value] += int(count) if tab else 1
    return counts


def _describe(histogram: Counter[bytes]) -> bytes:
    counts = sorted(histogram.values())
    mean = sum(counts) / len(counts)
    squares = 0.0
    for count in counts:  # in this order, and without `sum`'s compensation, the last digit is Hadoop's
        squares += (count - mean) * (count - mean)
    figures = [len(counts), counts[0], counts[len(counts) // 2], counts[-1]]
    return "\t".join([*map(str, figures), double_text(mean), double_text(math.sqrt(squares / len(counts)))]).encode()


_AGGREGATORS = {
    "LongValueSum": _single(lambda values: sum(map(int, values)), b"%d".__mod__),
    "LongValueMax": _single(lambda values: max(map(int, values)), b"%d".__mod__),
    "LongValueMin": _single(lambda values: min(map(int, values)), b"%d".__mod__),
    "DoubleValueSum": _single(_double_sum, lambda total: double_text(total).encode()),
    "StringValueMax": _single(lambda values: max(values, key=_as_java_string), bytes),
    "StringValueMin": _single(lambda values: min(values, key=_as_java_string), bytes),
    "UniqValueCount": _Aggregator(set, sorted, lambda items: b"%d" % len(items)),
    "ValueHistogram": _Aggregator(_histogram, lambda counts: map(b"%s\t%d".__mod__, counts.items()), _describe),
}
_BY_PREFIX = {name.lower().encode(): aggregator for name, aggregator in _AGGREGATORS.items()}


def _gather(key: bytes, values: Values) -> tuple[_Aggregator, Any]:
    kind, colon, _ = key.partition(b":") if isinstance(key, bytes) else (b"", b"", b"")
    aggregator = _BY_PREFIX.get(kind.lower())
    if not aggregator or not colon:
        kinds = ", ".join(_AGGREGATORS)
        raise JobError(f"aggregate got the key {_shown(key)}; a key is TYPE:ID, where the type is one of {kinds}")
    try:
        return aggregator, aggregator.gather(values)
    except (TypeError, ValueError) as error:
        raise JobError(f"aggregate needs a number as the value of {_shown(key)}: {error}") from None


def _shown(key: object) -> str:
    return reprlib.repr(key.decode("utf-8", "replace") if isinstance(key, bytes) else key)


@built_in
def combine(key: bytes, values: Iterator[bytes]) -> list[tuple[bytes, bytes]]:
    aggregator, result = _gather(key, values)
    return [(key, value) for value in aggregator.partial(result)]


@built_in
def aggregate(key: bytes, values: Iterator[bytes]) -> list[tuple[bytes, bytes]]:
    aggregator, result = _gather(key, values)
    return [(key.partition(b":")[2], aggregator.report(result))]
