"""Pairs as a table in memory: a list for each column, or a data frame of pandas or Polars."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ...errors import PairError, UsageError
from .pairs_as_rows import Rows, header_of
from .value_text import SCALARS, fits_float, is_unchanged, simple, unboxed

if TYPE_CHECKING:
    import pandas
    import polars

Table = dict[str, list[Any]]
_Pairs = Iterable[tuple[Any, Any]]


def columns_of(pairs: _Pairs, columns: tuple[str, ...] | None) -> Table:
    """The columns that a CSV of the pairs would have. A cell that a row lacks is None."""
    rows = Rows(columns)
    table: Table = {}
    for count, row in enumerate(rows.of(pairs)):
        for name in row.keys() - table.keys():
            table[name] = [None] * count
        for name, cells in table.items():
            cells.append(row.get(name))
    return {name: table[name] for name in rows.names if name in table}


def shown_rows(table: Table) -> Iterator[list[str | int | float]]:
    return (list(map(_shown, row)) for row in zip(*table.values(), strict=True))


def _shown(cell: Any) -> str | int | float:
    """For a glance, so what a file would refuse is shown as Python shows it."""
    try:
        return "" if (text := simple(cell)) is None else text
    except PairError:
        return repr(cell)


def to_pandas(pairs: _Pairs, columns: tuple[str, ...] | None, names: Sequence[str] | None) -> "pandas.DataFrame":
    library = _library("pandas")

    def column(cells: list[Any]) -> Any:
        cells, kind = _of_one_kind(cells)
        # Left to itself, pandas turns whole numbers with a gap among them into floats, which lose digits.
        if kind is int and None in cells:
            return library.Series(cells, dtype="Int64" if _fit_64_bits(cells) else object)
        return library.Series(cells, dtype=None if kind else object)

    table = _renamed(pairs, columns, names)
    frame: pandas.DataFrame = library.DataFrame({name: column(cells) for name, cells in table.items()})
    return frame


def to_polars(pairs: _Pairs, columns: tuple[str, ...] | None, names: Sequence[str] | None) -> "polars.DataFrame":
    library = _library("polars")
    errors = library.exceptions

    def column(name: str, cells: list[Any]) -> Any:
        cells, kind = _of_one_kind(cells)
        if kind is float:
            return library.Series(name, cells, dtype=library.Float64)
        with suppress(TypeError, ValueError, OverflowError, errors.PolarsError, errors.PanicException):
            if kind:
                series = library.Series(name, cells)
                # Polars takes a nested type from the first cells, and may bend the others to it.
                if kind in (str, int) or is_unchanged(cells, series.to_list()):
                    return series
        return library.Series(name, cells, dtype=library.Object)

    frame: polars.DataFrame = library.DataFrame([column(*each) for each in _renamed(pairs, columns, names).items()])
    return frame


def _of_one_kind(cells: list[Any]) -> tuple[list[Any], type | None]:
    """The cells, and their type if they share one. Ints are floats among floats only if none loses a digit."""
    kinds = set(map(type, cells))
    if len(kinds) > 1 and not kinds <= SCALARS:
        cells = list(map(unboxed, cells))
        kinds = set(map(type, cells))
    kinds = kinds - {type(None)} or {type(None)}
    if kinds == {int, float} and all(fits_float(cell) for cell in cells if type(cell) is int):
        return cells, float
    return cells, kinds.pop() if len(kinds) == 1 else None


def _fit_64_bits(numbers: list[int | None]) -> bool:
    return all(number is None or -(1 << 63) <= number < 1 << 63 for number in numbers)


def _renamed(pairs: _Pairs, columns: tuple[str, ...] | None, names: Sequence[str] | None) -> Table:
    table = columns_of(pairs, columns)
    if not table:
        return {name: [] for name in names or header_of(columns or ("key", "value"))}
    if names is None:
        return table
    if isinstance(names, str) or not len(names) == len(set(names)) == len(table):
        raise UsageError(f"columns must be a list with a different name for each of {list(table)}, not {names!r}")
    return dict(zip(names, table.values(), strict=True))


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        raise UsageError(f"to_{name}() needs {name}, which is not installed: pip install {name}") from None
