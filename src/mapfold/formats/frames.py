"""Pairs as a table in memory: a list for each column, or a data frame of pandas or Polars."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import UsageError
from .pairs_as_rows import header_of, row_of, simple

if TYPE_CHECKING:
    import pandas
    import polars

Table = dict[str, list[Any]]
_Pairs = Iterable[tuple[Any, Any]]


def columns_of(pairs: _Pairs, columns: tuple[str, ...] | None) -> Table:
    """The columns that a CSV of the pairs would have. A cell that a row lacks is None."""
    table: Table = {}
    names: list[str] = []
    for count, pair in enumerate(pairs):
        row = row_of(pair, columns)
        if row.keys() - table.keys():
            at = len(names)
            for name in reversed(row):  # a new column goes before the next known one, so a key comes before its value
                if name in table:
                    at = names.index(name)
                else:
                    names.insert(at, name)
                    table[name] = [None] * count
        for name, cells in table.items():
            cells.append(row.get(name))
    return {name: table[name] for name in names}


def shown_rows(table: Table) -> Iterator[list[str | int | float]]:
    for row in zip(*table.values(), strict=True):
        yield ["" if (text := simple(cell)) is None else text for cell in row]


def to_pandas(pairs: _Pairs, columns: tuple[str, ...] | None, names: Sequence[str] | None) -> "pandas.DataFrame":
    library = _library("pandas")

    def column(cells: list[Any]) -> Any:
        # Left to itself, pandas turns whole numbers with a gap among them into floats, which lose digits.
        if set(map(type, cells)) == {int, type(None)}:
            return library.array(cells, dtype="Int64" if _fit_64_bits(cells) else object)
        return cells

    table = _renamed(pairs, columns, names)
    frame: pandas.DataFrame = library.DataFrame({name: column(cells) for name, cells in table.items()})
    return frame


def to_polars(pairs: _Pairs, columns: tuple[str, ...] | None, names: Sequence[str] | None) -> "polars.DataFrame":
    library = _library("polars")

    def column(name: str, cells: list[Any]) -> Any:
        kinds = set(map(type, cells)) - {type(None)}
        if kinds in ({float}, {int, float}):
            return library.Series(name, cells, dtype=library.Float64)
        with suppress(TypeError, ValueError, OverflowError, library.exceptions.PolarsError):
            series = library.Series(name, cells)
            # Polars takes a nested type from the first cells, and may bend the others to it.
            if kinds in ({str}, {int}) or series.to_list() == cells:
                return series
        return library.Series(name, cells, dtype=library.Object)

    frame: polars.DataFrame = library.DataFrame([column(*each) for each in _renamed(pairs, columns, names).items()])
    return frame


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
