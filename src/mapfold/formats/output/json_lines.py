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
        kinds: dict[type, set[Any]] = {int: set(), float: set()}  # the columns that hold each
        as_floats = self.overview.schema or ()
        for row in Rows(self.columns).of(pairs) if self.columns else _unnamed(pairs):
            try:
                if type(row) is dict or type(row := _checked(row)) is dict:
                    for name, cell in row.items():
                        if (kind := type(cell)) is str:
                            continue
                        if kind is not int and not (kind is float and isfinite(cell)):
                            row[name] = cell = _checked(cell)
                            if (kind := type(cell)) not in kinds:
                                continue
                        if name not in (names := kinds[kind]) and len(names) < _MOST_COLUMNS:
                            names.add(name)
                        if as_floats and name in as_floats and fits_float(cell):
                            row[name] = float(cell)
                file.write(encode(row) + b"\n")
            except (TypeError, ValueError, RecursionError) as error:
                raise OutputError(f"a pair cannot be written as JSON: {error}") from None
        self.schema = frozenset(kinds[int]), frozenset(kinds[float])

    def shared_schema(self, schemas: Sequence[tuple[frozenset[Any], frozenset[Any]]]) -> frozenset[Any] | None:
        """The columns whose ints are to be written as floats."""
        ints, floats = (frozenset().union(*names) for names in zip(*schemas, strict=True))
        return ints & floats or None


def _unnamed(pairs: Iterable[tuple[Any, Any]]) -> Iterable[Any]:
    """A dict is copied, since the writer changes it."""
    for key, value in pairs:
        if key is not None and value is not None:
            yield {"key": key, "value": value}
        elif (alone := value if key is None else key) is not None:
            yield dict(alone) if type(alone) is dict else alone


def _checked(value: Any) -> Any:
    """With each set in order, and each named tuple as an object. msgspec would write NaN and infinity as null."""
    if (kind := type(value)) in _ALWAYS_EXACT or (kind is float and isfinite(value)):
        return value
    if kind is tuple or kind is list:
        return list(map(_checked, value))
    if isinstance(value, dict):
        return {name: each if type(each) in _ALWAYS_EXACT else _checked(each) for name, each in value.items()}
    if isinstance(value, float) or kind.__name__ == "Decimal":
        if not (isfinite(value) if isinstance(value, float) else value.is_finite()):
            raise ValueError(f"JSON has no {value}; yield None in its place, or write CSV or Parquet")
        return float(value) if isinstance(value, float) else value
    if is_record(value) or hasattr(kind, "_asdict"):
        return _checked(fields_of(value) if is_record(value) else value._asdict())
    if isinstance(value, (set, frozenset)):
        value = simpler(value)
    return list(map(_checked, value)) if isinstance(value, (list, tuple)) else value
