"""The rows of `Records` as a mapper of the user's sees them."""

from collections.abc import Callable
from functools import cache
from typing import Any

from ..components import Shape


def row_view(format: Any) -> Callable[[Any], Any] | None:
    """How a mapper of the user's sees a row of `Records`, if not as it is. It never sees one that is filtered out."""
    if format.shape is not Shape.CELLS:
        return None
    if names := getattr(format, "row_names", None):
        return lambda row: _access_row(names[: len(row)], row) if row else row
    return (lambda row: row) if format.selection.conditions else None


def _access_row(names: tuple[str, ...], cells: tuple[str, ...]) -> Any:
    return tuple.__new__(_access_row_class(names), cells)


@cache
def _access_row_class(names: tuple[str, ...]) -> Any:
    from collections import namedtuple

    row: Any = namedtuple("AccessRow", names, rename=True)  # type: ignore[misc]
    # Once it is yielded it is a plain tuple.
    return type("AccessRow", (row,), {"__slots__": (), "__reduce__": lambda cells: (tuple, (tuple(cells),))})
