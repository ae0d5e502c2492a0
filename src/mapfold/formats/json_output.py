"""JSON Lines as output."""

import json
from collections.abc import Iterable
from typing import IO, Any

from ..errors import OutputError
from .json_values import encoder
from .output import StockOutput, fields_of, is_record, to_json
from .pairs_as_rows import SCALARS, row_of


class JsonLinesOutput(StockOutput):
    suffixes = (".jsonl",)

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
