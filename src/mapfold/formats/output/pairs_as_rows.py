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


class Stretching(str):
    """The name of a first column that takes any cells too many, as a list."""


def cells_of(pair: tuple[Any, Any]) -> list[Any]:
    """As `Text` has them: tuples and dataclasses are spread out, and a None side is left out."""
    key, value = pair
    if type(key) is str and type(value) is int:
        return [key, value]
    return list(_named(key, value).values())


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
        self.columns = columns
        self.names = dict.fromkeys(header_of(columns) if columns else known)
        self._gathers = bool(columns and columns[-1].startswith("*"))
        self._shapes: set[int | None] = set()

    def of(self, pairs: Iterable[tuple[Any, Any]]) -> Iterator[Row]:
        has_keys = has_dict_rows = False
        for pair, following in pairwise(chain(pairs, [("", None)])):
            key, value = pair
            has_keys |= key is not None
            alone = value if key is None else key if value is None else None
            # A dict with none of the named columns is one cell, unless its neighbours are whole rows.
            if isinstance(alone, dict) and not (
                self.columns
                and alone.keys().isdisjoint(self.names)
                and (has_keys or (following[0] is not None and not has_dict_rows))
                and key is None
            ):
                has_dict_rows, row = True, _dict_as_row(alone, self.columns)
                self.names.update(dict.fromkeys(row))
                yield row
            elif self.columns is not None:
                yield _filled(self.columns, self._cells(pair, len(self.columns)))
            elif row := _named(key, value):
                if not row.keys() <= self.names.keys():
                    self.names = dict.fromkeys(merged_names([list(self.names), list(row)]))
                yield row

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


def _dict_as_row(cells: dict[Any, Any], columns: tuple[str, ...] | None) -> Row:
    if columns:
        return {name: cells.get(name) for name in header_of(columns)}
    row = {str(name): cell for name, cell in cells.items()}
    if len(row) < len(cells):
        raise OutputError(f"two keys of a dict would name the same column: {', '.join(map(repr, cells))[:200]}")
    return row


def _filled(columns: tuple[str, ...], cells: list[Any]) -> Row:
    if columns and columns[-1].startswith("*"):
        last = len(columns) - 1
        cells = [*cells[:last], *[None] * (last - len(cells)), cells[last:]]
    elif len(cells) > len(columns) and columns and isinstance(columns[0], Stretching):
        first = len(cells) - len(columns) + 1
        cells = [cells[:first], *cells[first:]]
    elif len(cells) > len(columns):
        raise OutputError(f"a row has {len(cells)} cells, more than the columns {', '.join(columns)}")
    return dict(zip_longest(header_of(columns), cells))


@functools.cache
def header_of(columns: tuple[str, ...]) -> tuple[str, ...]:
    return distinct_names([*map(str, columns[:-1]), *(name.removeprefix("*") for name in columns[-1:])])


def _named(key: Any, value: Any) -> Row:
    if type(key) is str and type(value) in (int, float, str):  # by far the commonest case
        return {"key": key, "value": value}
    cells = [
        cell for name, side in (("key", key), ("value", value)) if side is not None for cell in _spread(name, side)
    ]
    row = dict(cells)
    if len(row) < len(cells):
        row = dict(zip(distinct_names(name for name, _ in cells), (cell for _, cell in cells), strict=True))
    return row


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


def row_size(row: Row) -> int:
    return _size(list(row.values()))


def _size(cells: list[Any]) -> int:
    """Roughly, in memory, and the same on every machine. The cells are single values, flat lists or arrays."""
    size = 64 * len(cells)
    for cell in cells:
        if isinstance(cell, (str, bytes, bytearray)):
            size += len(cell)
        elif type(cell) not in SCALARS:
            size += _size(cell) if type(cell) is list else getattr(cell, "nbytes", 0)
    return size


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
