"""How a pair becomes a row of a table."""

import functools
import os
import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any, TypeVar

from ..errors import OutputError
from .output import fields_of, is_record, simplify, to_json

T = TypeVar("T")
SCALARS = frozenset({str, int, float, bool, type(None)})
_BATCH_ROWS = 256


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


def row_of(pair: tuple[Any, Any], columns: tuple[str, ...] | None) -> dict[str, Any]:
    """A pair's cells by name. A dict is a whole row if the other side is None, and otherwise one cell."""
    key, value = pair
    alone = value if key is None else key if value is None else None
    if isinstance(alone, dict):
        return {name: alone.get(name) for name in columns} if columns else {str(name): alone[name] for name in alone}
    if columns is None:
        return _named(key, value)
    cells = cells_of(pair)
    if columns and columns[-1].startswith("*"):
        last = len(columns) - 1
        cells = [*cells[:last], *[None] * (last - len(cells)), cells[last:]]
    elif len(cells) > len(columns) and columns and isinstance(columns[0], Stretching):
        first = len(cells) - len(columns) + 1
        cells = [cells[:first], *cells[first:]]
    elif len(cells) > len(columns):
        raise OutputError(f"a row has {len(cells)} cells, more than the columns {', '.join(columns)}")
    return dict(zip(header_of(columns), [*cells, *[None] * (len(columns) - len(cells))], strict=True))


@functools.cache
def header_of(columns: tuple[str, ...]) -> tuple[str, ...]:
    return distinct_names([*map(str, columns[:-1]), *(name.removeprefix("*") for name in columns[-1:])])


def _named(key: Any, value: Any) -> dict[str, Any]:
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


def simple(cell: Any) -> str | int | float | None:
    """A cell as a number or a text."""
    if cell is None or type(cell) in (str, int, float):
        return cell  # type: ignore[no-any-return]
    text = simplify(cell)
    return text.decode("utf-8", "backslashreplace") if isinstance(text, bytes) else to_json(text)


def batches(pairs: Iterable[tuple[Any, Any]], columns: tuple[str, ...] | None) -> Iterator[list[dict[str, Any]]]:
    rows = (row_of(pair, columns) for pair in pairs if pair[0] is not None or pair[1] is not None)
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield batch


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
