"""mrjob's lines as the engine's pairs.

A line is cut at its first tab, so that the shuffle sorts and groups by the key as its protocol wrote it. The pair is

- (bytes, bytes), or (bytes, None) for a line with no tab;
- (str, str or int) if the protocol is plain JSON: the two texts, which are ASCII, or an int in place of its digits;
- ((order, bytes), bytes) if the job has its own order: the sort key, and the rest of the line.
"""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from json.encoder import encode_basestring_ascii as quote
from typing import Any

from ...components import built_in
from ...planning.steps import Function
from .api.protocol import Pair, StandardJSONProtocol, TextValueProtocol

Group = tuple[Any, list[Any]]
_decode = json.JSONDecoder().raw_decode


def is_plain_json(method: Callable[..., Any]) -> bool:
    protocol = getattr(method, "__self__", None)
    return type(protocol) is StandardJSONProtocol and vars(protocol).keys() <= {"_last"}


def line_of(key: Any, value: Any) -> bytes:
    if type(key) is str:
        return f"{key}\t{value}".encode()
    line: bytes = key[1] + value if type(key) is tuple else key if value is None else b"%s\t%s" % (key, value)
    return line


def pair_of(line: bytes) -> Pair:
    key, tab, value = line.partition(b"\t")
    return key, value if tab else None


def encoder(write: Callable[[Any, Any], bytes]) -> Callable[[Iterable[Pair]], Iterator[Pair]]:
    """What turns a task's pairs into the engine's."""

    def encode(pairs: Iterable[Pair]) -> Iterator[Pair]:
        for key, value in pairs:
            line = write(key, value)
            if not isinstance(line, (bytes, bytearray)):
                raise TypeError(f"a protocol's write() must give bytes, not {type(line).__name__}")
            yield from map(pair_of, bytes(line).split(b"\n"))

    return _encode_json if is_plain_json(write) else encode


def _encode_json(pairs: Iterable[Pair]) -> Iterator[Pair]:
    for key, value in pairs:
        yield quote(key) if type(key) is str else _dumps(key), value if type(value) is int else _dumps(value)


def _dumps(value: Any) -> str:
    """`json.dumps`, which takes longer to get started than to write a number or a string."""
    if type(value) is str:
        return quote(value)
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return repr(value)
    return "null" if value is None else json.dumps(value)


def with_protocols(mapper: Function, read: Callable[[bytes], Pair], is_first: bool) -> Function | None:
    """One function that decodes, maps and encodes, in a form that compiles. None if the protocol has no such form."""

    def on_line(offset: int, line: str) -> Iterator[Pair]:
        for key, value in mapper(None, line):
            yield json.dumps(key), value if type(value) is int else json.dumps(value)

    def on_pair(text: str, number_or_text: Any) -> Iterator[Pair]:
        is_number = type(number_or_text) is int
        for key, value in mapper(json.loads(text), number_or_text if is_number else json.loads(number_or_text)):
            yield json.dumps(key), value if type(value) is int else json.dumps(value)

    if is_first:
        return on_line if type(getattr(read, "__self__", None)) is TextValueProtocol else None
    return on_pair if is_plain_json(read) else None


def pair_decoder(read: Callable[[bytes], Pair]) -> Callable[[Any, Any], Pair]:
    """What turns one of the engine's pairs into a task's."""
    is_json = is_plain_json(read)

    def decode(key: Any, value: Any) -> Pair:
        if is_json and type(key) is str:
            return _decode(key)[0], value if type(value) is int else _decode(value)[0]
        return read(line_of(key, value).rstrip(b"\r"))

    return decode


def decoded(groups: Iterable[Group], read: Callable[[bytes], Pair]) -> Iterator[Pair]:
    """A task's pairs, from the engine's keys that each come with a list of values."""
    is_json, decode = is_plain_json(read), pair_decoder(read)

    def runs() -> Iterator[Iterable[Pair]]:
        last = key = None
        for text, values in groups:
            if not is_json or type(text) is not str:
                yield map(decode, repeat(text), values)
                continue
            if text != last:
                last, key = text, text[1:-1] if text[0] == '"' and "\\" not in text else _decode(text)[0]
            if len(values) == 1 and type(values[0]) is int:  # as a count is, once it has been added up
                yield ((key, values[0]),)
            else:
                yield zip(repeat(key), [value if type(value) is int else _decode(value)[0] for value in values])

    return chain.from_iterable(runs())


class Order:
    """Sorts lines by their first `fields` fields, or whole if that is 0. `comparator` turns those into a sort key."""

    def __init__(self, fields: int, comparator: Callable[[bytes], bytes] | None) -> None:
        self.fields, self.comparator = fields, comparator

    def rekeyed(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        for pair in pairs:
            line = line_of(*pair)
            key = b"\t".join(line.split(b"\t", self.fields)[: self.fields]) if self.fields else line
            yield (self.comparator(key) if self.comparator else None, key), line[len(key) :]


@built_in
class TextPartitioner:
    """Calls a Hadoop partitioner on the bytes of a key; with `first_field`, only on those before any tab."""

    def __init__(self, partitioner: Callable[[bytes, int], int], first_field: bool) -> None:
        self.partitioner, self.first_field = partitioner, first_field

    def __call__(self, key: Any, partitions: int) -> int:
        text = key.encode() if type(key) is str else key[1] if type(key) is tuple else key
        return self.partitioner(text.partition(b"\t")[0] if self.first_field else text, partitions)
