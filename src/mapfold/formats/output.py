"""Text output, and what the stock output formats share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

from ..components import OutputFormat
from ..errors import PairError
from ..kernels import TextWriter, key_bytes

TEXT_SUFFIXES = (".txt", ".tsv")


def is_record(value: object) -> bool:
    return hasattr(type(value), "__dataclass_fields__")


def fields_of(record: Any) -> dict[str, Any]:
    import dataclasses

    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def to_json(value: Any) -> str:
    import json

    return json.dumps(value, ensure_ascii=False, default=_jsonable)


def _jsonable(value: Any) -> Any:
    if isinstance(value, (set, frozenset)):
        try:
            return sorted(value, key=key_bytes)
        except PairError:
            return sorted(value, key=to_json)
    if is_record(value):
        return fields_of(value)
    if isinstance(value, (bytes, bytearray)):
        from base64 import b64encode

        return b64encode(value).decode()  # as in JSON Lines
    return value.tolist() if hasattr(value, "tolist") else _as_text(value)


def _as_text(value: Any) -> str:
    if isinstance(value, Iterator):  # its text would be its address in memory
        raise PairError(f"a {type(value).__name__} is a stream, and cannot be written; yield list(...) of it")
    return str(value)


def simplify(field: Any) -> tuple[Any, ...] | bytes:
    """A field as further fields, or as the bytes of its text."""
    if isinstance(field, tuple):
        return tuple(field)
    if is_record(field):
        return tuple(fields_of(field).values())
    if isinstance(field, (bytes, bytearray)):
        return bytes(field)
    try:
        return (to_json(field) if isinstance(field, (list, dict, set, frozenset)) else _as_text(field)).encode()
    except (TypeError, ValueError) as error:
        raise PairError(f"a {type(field).__name__} cannot be written as text: {error}") from None


class StockOutput(OutputFormat):
    """When the output is one file, its suffix chooses among the stock formats. `columns` name a row's fields."""

    suffixes: tuple[str, ...] = ()

    def __init__(self, columns: Sequence[str] | None = None) -> None:
        self.columns = None if columns is None else tuple(columns)

    def for_suffix(self, suffix: str) -> OutputFormat:
        if suffix in self.suffixes or not type(self).write.__module__.startswith("mapfold."):
            return self
        if suffix in TEXT_SUFFIXES:
            return Text(columns=self.columns)
        from .rows import FORMATS

        return FORMATS[suffix](columns=self.columns)


class Text(StockOutput):
    """`key<TAB>value` lines in UTF-8. With `escape`, a tab, LF or CR inside a field is written as \\t, \\n or \\r."""

    suffixes = TEXT_SUFFIXES

    def __init__(self, separator: str = "\t", *, escape: bool = False, columns: Sequence[str] | None = None) -> None:
        super().__init__(columns)
        self.separator, self.escape = separator, escape

    def writer(self, write: Callable[[bytes], object]) -> TextWriter:
        return TextWriter(write, simplify, self.separator.encode(), self.escape)

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        writer = self.writer(file.write)
        writer.drain(pairs)
        writer.close()


def is_plain_text(output: OutputFormat) -> bool:
    """Whether a part can be written in pieces, by many tasks, and then joined."""
    return type(output).write is Text.write
