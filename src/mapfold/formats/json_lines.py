"""JSON Lines, in and out."""

import json
from collections.abc import Iterable, Sequence
from typing import IO, Any

from ..components import RecordStream
from ..errors import BadRecord, OutputError
from .json_values import encoder, parse
from .output import StockOutput, fields_of, is_record, to_json
from .pairs_as_rows import SCALARS, row_of
from .textual import Block, TextFormat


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
                    yield line[0], parse(line[1])
                except ValueError as error:
                    yield BadRecord(str(error), line[0])

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        encode = encoder()
        for key, value in pairs:
            if key is None and value is None:
                continue
            if self.columns is not None:
                row = row_of((key, value), self.columns)
            else:
                row = value if key is None else key if value is None else {"key": key, "value": value}
            try:
                file.write(encode(_in_order(row)) + b"\n")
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
