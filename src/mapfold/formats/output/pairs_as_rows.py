"""How a pair becomes a row of a table."""

import functools
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise, zip_longest
from typing import IO, Any, TypeVar

from ...errors import OutputError
from .value_text import SCALARS, fields_of, is_record

T = TypeVar("T")
Row = dict[str, Any]
_BATCH_BYTES = 1 << 18
_CELL_BYTES = 64


class Stretching(str):
    """The name of a first column that takes any cells too many, as a list."""


def cells_of(pair: tuple[Any, Any]) -> list[Any]:
    """As `Text` has them: tuples and dataclasses are spread out, and a None side is left out."""
    return _flat_cells(*pair) or list(_named(*pair).values())


def _flat_cells(key: Any, value: Any) -> list[Any] | None:
    """The cells of the usual pair, each side of which is a scalar or a plain tuple of them."""
    if key is None or value is None:
        return None
    if type(key) in SCALARS and type(value) in SCALARS:
        return [key, value]
    cells = [*(key if type(key) is tuple else (key,)), *(value if type(value) is tuple else (value,))]
    return cells if SCALARS.issuperset(map(type, cells)) else None


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """A name that is taken gets a number: id, id_2."""
    taken: dict[str, int] = {}
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name}_{taken[name]}"
        taken[free] = 1
    return tuple(taken)


class Rows:
    """Pairs as rows of cells by name. `names` holds the columns that have been met so far, after any `known` ones."""

    def __init__(self, columns: tuple[str, ...] | None, known: Iterable[str] = ()) -> None:
        self.columns = columns or None
        self.names = dict.fromkeys(header_of(columns) if columns else known)
        self._gathers = bool(columns and columns[-1].startswith("*"))
        self._shapes: set[int | None] = set()

    def of(self, pairs: Iterable[tuple[Any, Any]]) -> Iterator[Row]:
        """Each row is a new dict, which the caller may change."""
        return self._by_shape(pairs) if self.columns is None else self._by_columns(pairs, self.columns)

    def _by_shape(self, pairs: Iterable[tuple[Any, Any]]) -> Iterator[Row]:
        known = self.names.keys()
        for key, value in pairs:
            alone = value if key is None else key if value is None else None
            if isinstance(alone, dict):
                if alone.keys() <= known:
                    yield dict(alone)
                else:
                    self.names.update(dict.fromkeys(row := _with_text_names(alone)))
                    yield row
            elif row := _named(key, value):
                if not row.keys() <= known:
                    self.names = dict.fromkeys(merged_names([list(known), list(row)]))
                    known = self.names.keys()
                yield row

    def _by_columns(self, pairs: Iterable[tuple[Any, Any]], columns: tuple[str, ...]) -> Iterator[Row]:
        header, width = header_of(columns), len(columns)
        has_keys = has_dict_rows = False
        end: tuple[Any, Any] = ("", None)
        for pair, (next_key, _) in pairwise(chain(pairs, [end])):
            key, value = pair
            if key is None:
                # A dict with none of the named columns is one cell if its neighbours have keys.
                is_among_keys = has_keys or (next_key is not None and not has_dict_rows)
                is_row = isinstance(value, dict) and not (is_among_keys and value.keys().isdisjoint(header))
            else:
                has_keys, is_row = True, value is None and isinstance(key, dict)
            if is_row:
                has_dict_rows, cells = True, value if key is None else key
                yield {name: cells.get(name) for name in header}
            else:
                cells = self._cells(pair, width)
                fitted = cells if len(cells) == width and not self._gathers else _fitted(columns, cells)
                yield dict(zip_longest(header, fitted))

    def _cells(self, pair: tuple[Any, Any], width: int) -> list[Any]:
        """A None key keeps the columns that the value leaves free. So the value's width must not be in doubt."""
        cells = cells_of(pair)
        if pair[0] is not None:
            if not self._gathers:
                return cells
            self._shapes.add(None)
        elif not self._gathers:
            self._shapes.add(len(cells) or 1)
            cells = [*[None] * (width - len(cells)), *cells]
        elif len(cells) > 1:
            self._shapes.add(width)
        else:
            cells = [None, *cells] if width > 1 else cells
        if len(self._shapes) > 1:
            raise OutputError(
                f"cannot tell which of the columns {', '.join(self.columns or ())} a pair with a None key fills; "
                "give every row all its cells, or yield the key as (None,) to give it a column"
            )
        return cells


def merged_names(lists: Iterable[Sequence[str]]) -> list[str]:
    """Every name once. A new one goes before the next known one of its list, so a key comes before its value."""
    names: list[str] = []
    for each in lists:
        places = {name: at for at, name in enumerate(names)}
        before: dict[int, list[str]] = {}
        at = len(names)
        for name in reversed(each):
            if name in places:
                at = places[name]
            else:
                before.setdefault(at, []).append(name)
        for at in sorted(before, reverse=True):
            names[at:at] = reversed(before[at])
    return names


def _with_text_names(cells: dict[Any, Any]) -> Row:
    row = {str(name): cell for name, cell in cells.items()}
    if len(row) < len(cells):
        raise OutputError(f"two keys of a dict would name the same column: {', '.join(map(repr, cells))[:200]}")
    return row


def _fitted(columns: tuple[str, ...], cells: list[Any]) -> list[Any]:
    """No more cells than there are columns."""
    if columns[-1].startswith("*"):
        last = len(columns) - 1
        return [*cells[:last], *[None] * (last - len(cells)), cells[last:]]
    if len(cells) <= len(columns):
        return cells
    if isinstance(columns[0], Stretching):
        first = len(cells) - len(columns) + 1
        return [cells[:first], *cells[first:]]
    raise OutputError(f"a row has {len(cells)} cells, more than the columns {', '.join(columns)}")


@functools.cache
def header_of(columns: tuple[str, ...]) -> tuple[str, ...]:
    return distinct_names([*map(str, columns[:-1]), *(name.removeprefix("*") for name in columns[-1:])])


def _named(key: Any, value: Any) -> Row:
    if type(key) is str and type(value) in (int, float, str):  # by far the commonest case
        return {"key": key, "value": value}
    if flat := _flat_cells(key, value):
        names = _flat_names(len(key) if type(key) is tuple else None, len(value) if type(value) is tuple else None)
        return dict(zip_longest(names, flat))
    cells = [
        cell for name, side in (("key", key), ("value", value)) if side is not None for cell in _spread(name, side)
    ]
    row = dict(cells)
    if len(row) < len(cells):
        row = dict(zip(distinct_names(name for name, _ in cells), (cell for _, cell in cells), strict=True))
    return row


@functools.lru_cache(256)
def _flat_names(key_width: int | None, value_width: int | None) -> list[str]:
    """None is the width of a side that is not a tuple."""
    sides = (("key", key_width), ("value", value_width))
    return [name for side, width in sides for name, _ in _spread(side, 0 if width is None else (0,) * width)]


def _spread(name: str, side: Any) -> list[tuple[str, Any]]:
    parts: Iterable[tuple[str, Any]]
    if type(side) in SCALARS:
        return [(name, side)]
    if isinstance(side, tuple):
        names: Sequence[str] = getattr(side, "_fields", None) or [f"{name}_{at + 1}" for at in range(len(side))]
        parts = zip(names, side, strict=True)
    elif is_record(side):
        parts = fields_of(side).items()
    else:
        return [(name, side)]
    return [cell for part in parts for cell in _spread(*part)]


def batches(rows: Iterable[T], size_of: Callable[[T], int], limit: int = _BATCH_BYTES) -> Iterator[list[T]]:
    """Counted in bytes, since a few rows may be very large."""
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += size_of(row)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def row_batches(rows: Iterable[Row], convert: Callable[[Any], Any] = lambda cell: cell) -> Iterator[list[Row]]:
    """In batches, with `convert` applied to each cell that is not a text, a number or None."""

    def convert_and_measure(row: Row) -> int:
        size = _CELL_BYTES * len(row)
        for name, cell in row.items():
            if (kind := type(cell)) is str:
                size += len(cell)
            elif kind is not int and kind is not float and cell is not None:
                row[name] = cell = convert(cell)
                size += _size(cell)
        return size

    return batches(rows, convert_and_measure)


def _size(cell: Any) -> int:
    """Of a single value, a flat list or an array: roughly, in memory, and the same on every machine."""
    if isinstance(cell, (str, bytes, bytearray)):
        return len(cell)
    return _CELL_BYTES * len(cell) + sum(map(_size, cell)) if type(cell) is list else getattr(cell, "nbytes", 0)


@contextmanager
def set_aside(things: Iterable[T], beside: IO[bytes]) -> Iterator[Iterator[T]]:
    """Run through `things`, and then give them again from disk: the last row may add a column, or widen a type."""
    import tempfile

    folder = os.path.dirname(str(getattr(beside, "name", "")))  # under --tmp
    with tempfile.TemporaryFile(dir=folder if os.path.isdir(folder) else None) as file:
        count = 0
        for thing in things:
            pickle.dump(thing, file)
            count += 1
        file.seek(0)
        yield (pickle.load(file) for _ in range(count))
