"""JSON Lines as output."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import IO, Any

from ...components import built_in
from ...errors import OutputError
from .base import TableOutput
from .pairs_as_rows import Rows
from .value_text import fields_of, fits_float, is_record, simpler

_ALWAYS_EXACT = frozenset({str, int, bool, type(None)})
_MOST_COLUMNS = 10_000  # past this, the keys are data and the rows are no table


@built_in
class JsonLinesOutput(TableOutput):
    """Its `schema` says which columns hold ints and which floats, since Polars takes the types of the first part."""

    suffixes = (".jsonl",)

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        from msgspec.json import Encoder

        encode = Encoder(decimal_format="number", enc_hook=lambda value: _checked(simpler(value))).encode
        kinds: set[tuple[Any, type]] = set()
        as_floats = self.overview.schema or ()
        for row in _unnamed(pairs) if self.columns is None else Rows(self.columns).of(pairs):
            try:
                if type(row := _checked(row)) is dict:
                    for name, cell in row.items():
                        if type(cell) in (int, float) and len(kinds) < _MOST_COLUMNS:
                            kinds.add((name, type(cell)))
                            if name in as_floats and fits_float(cell):
                                row[name] = float(cell)
                file.write(encode(row) + b"\n")
            except (TypeError, ValueError, RecursionError) as error:
                raise OutputError(f"a pair cannot be written as JSON: {error}") from None
        self.schema = frozenset(kinds)

    def shared_schema(self, schemas: Sequence[frozenset[tuple[Any, type]]]) -> frozenset[Any] | None:
        """The columns whose ints are to be written as floats."""
        kinds = frozenset().union(*schemas)
        return frozenset(name for name, kind in kinds if kind is int and (name, float) in kinds) or None


def _unnamed(pairs: Iterable[tuple[Any, Any]]) -> Iterable[Any]:
    for key, value in pairs:
        if key is not None or value is not None:
            yield value if key is None else key if value is None else {"key": key, "value": value}


def _checked(value: Any) -> Any:
    """With each set in order, and each named tuple as an object. msgspec would write NaN and infinity as null."""
    if type(value) in _ALWAYS_EXACT:
        return value
    if isinstance(value, dict):
        return {name: each if type(each) in _ALWAYS_EXACT else _checked(each) for name, each in value.items()}
    if isinstance(value, float) or type(value).__name__ == "Decimal":
        if not (isfinite(value) if isinstance(value, float) else value.is_finite()):
            raise ValueError(f"JSON has no {value}; yield None in its place, or write CSV or Parquet")
        return float(value) if isinstance(value, float) else value
    if is_record(value) or hasattr(type(value), "_asdict"):
        return _checked(fields_of(value) if is_record(value) else value._asdict())
    if isinstance(value, (set, frozenset)):
        value = simpler(value)
    return list(map(_checked, value)) if isinstance(value, (list, tuple)) else value
