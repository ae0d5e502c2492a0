"""JSON Lines, in and out."""

import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import IO, Any, NamedTuple

import msgspec

from ..components import RecordStream
from ..errors import BadRecord, InputError, OutputError
from ..kernels import JsonSplitter, Splitter
from .output import StockOutput, fields_of, is_record, to_json
from .pairs_as_rows import SCALARS, row_of
from .selection import Field, Selection, folded, listing
from .tabular import Layout, TextTable
from .textual import Block, TextFormat

MISSING: Any = object()
_decode = msgspec.json.Decoder().decode
_decode_exactly = msgspec.json.Decoder(float_hook=Decimal).decode
_encoder = msgspec.json.Encoder(decimal_format="number", enc_hook=lambda value: json.loads(to_json(value)))


def _parse(line: str | bytes, exactly: bool = False) -> Any:
    try:
        try:
            return (_decode_exactly if exactly else _decode)(line)
        except msgspec.DecodeError:
            # Python's own json module writes NaN and Infinity, which only it reads.
            return json.loads(line, parse_float=Decimal if exactly else float)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not one JSON value: {error.msg.lower()} at column {error.colno}") from None
    except (RecursionError, ArithmeticError):
        raise ValueError("its JSON is nested too deeply, or holds a number out of range") from None


class JsonLines(TextFormat, StockOutput):
    """As input, (byte offset, parsed value) for each line that is not blank.

    As output, an object with `columns`; or else {"key": ..., "value": ...}, or one side alone if the other is None.
    """

    suffixes = (".jsonl",)

    def __init__(self, encoding: str | None = None, *, columns: Sequence[str] | None = None) -> None:
        TextFormat.__init__(self, encoding)
        StockOutput.__init__(self, columns)

    def records(self, block: Block) -> RecordStream:
        for line in block.lines():
            if isinstance(line, BadRecord):
                yield line
            elif line[1].strip(" \t"):
                try:
                    yield line[0], _parse(line[1])
                except ValueError as error:
                    yield BadRecord(str(error), line[0])

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        for key, value in pairs:
            if key is None and value is None:
                continue
            if self.columns is not None:
                row = row_of((key, value), self.columns)
            else:
                row = value if key is None else key if value is None else {"key": key, "value": value}
            try:
                file.write(_encoder.encode(_in_order(row)) + b"\n")
            except (TypeError, ValueError, RecursionError) as error:
                raise OutputError(f"a pair cannot be written as JSON: {error}") from None


def _in_order(value: Any) -> Any:
    """With each set as a sorted list, since a set's own order differs from run to run."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, (set, frozenset)):
        return json.loads(to_json(value))
    if isinstance(value, dict):
        return {name: each if type(each) in SCALARS else _in_order(each) for name, each in value.items()}
    if is_record(value) or hasattr(value, "_asdict"):
        return _in_order(fields_of(value) if is_record(value) else value._asdict())
    return list(map(_in_order, value)) if isinstance(value, (list, tuple)) else value


def as_text(value: Any) -> str:
    """A value as a field: null is empty, and what is not a string is compact JSON."""
    if type(value) in (str, int, float):
        return str(value)
    return "" if value is None else _encoder.encode(value).decode()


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


class _Fields(NamedTuple):
    """Calling it makes the splitter that gives these fields. `paths` has the keys under which each is expected."""

    fields: tuple[Field, ...]
    paths: tuple[tuple[str, ...], ...]

    def __call__(self) -> Splitter:
        return JsonSplitter(self.paths, self.parse)

    def parse(self, line: bytes) -> tuple[bytes | None, ...]:
        row = _parse(line, exactly=True)
        values = (value_at(row, field) for field in self.fields)
        return tuple(None if value is MISSING else as_text(value).encode() for value in values)


class JsonFields(TextTable):
    """The chosen fields of each line. A layout's names are the keys seen at the top of the file."""

    def __init__(self, selection: Selection, encoding: str | None) -> None:
        super().__init__(encoding)
        self.selection = selection

    def find_layout(self, sample: bytearray, path: str) -> Layout:
        rows = []
        for line in sample.splitlines():
            try:
                rows.append(_parse(bytes(line)))
            except ValueError:
                continue  # it is reported when it is read
        if re.match(rb"\s*\[\s*\{", sample) and sum(isinstance(row, list) for row in rows) < 2:
            raise InputError(f"{path} is one JSON array; put each object on its own line, as `jq -c '.[]'` does")
        keys = list({key: None for row in rows if isinstance(row, dict) for key in row})
        has = listing(keys) if keys else "its lines are not objects, and an array's items are numbered from 1"
        if sample.strip() and not self.selection.fields:
            raise InputError(f"say which field of {path} to use, with --field; {has}")
        for field in self.selection.needed:
            if rows and all(value_at(row, field) is MISSING for row in rows):
                raise InputError(f"{path} has no column {field!r} in its first {len(rows):,} records; {has}")
        return Layout(tuple(keys))

    def columns_in(self, layout: Layout) -> Sequence[int]:
        return range(len(self.selection.needed))

    def splitter(self, layout: Layout) -> _Fields:
        spelled = {folded(name): name for name in reversed(layout.names)}
        fields = tuple(
            spelled.get(folded(field), field) if isinstance(field, str) and field not in layout.names else field
            for field in self.selection.needed
        )
        return _Fields(fields, tuple(_path(field, layout) for field in fields))


def _path(field: Field, layout: Layout) -> tuple[str, ...]:
    if isinstance(field, int):
        return ()
    return (field,) if field in layout.names else tuple(field.split("."))
