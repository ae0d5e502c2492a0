"""Many records at once: `batched` for a mapper that takes them, and `Columns` for one that gives them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, update_wrapper
from itertools import repeat
from types import FunctionType
from typing import Any, NamedTuple

from .errors import PairError, UsageError

_LIST_SIZE, _ARROW_SIZE = 1024, 65536


class Batching(NamedTuple):
    size: int
    arrow: bool


def batched(size: int | None = None, *, arrow: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a mapper, or a Mapper's `map`, take lists of up to `size` keys and values.

    With `arrow`, a table comes as a pyarrow.RecordBatch, and text as an array of strings.
    """
    if size is not None and (not isinstance(size, int) or size < 1):
        raise UsageError(f"write @mf.batched() or @mf.batched(256): a batch holds 1 record or more, not {size!r}")
    if arrow:
        from importlib.util import find_spec

        if find_spec("pyarrow") is None:
            raise UsageError("arrow=True needs pyarrow, which is not installed. Install it with: pip install pyarrow")

    def decorate(function: Any) -> Any:
        if isinstance(function, FunctionType):  # a copy, since the function may also be used as it is
            parts = function.__globals__, None, function.__defaults__, function.__closure__
            marked: Any = update_wrapper(FunctionType(function.__code__, *parts), function)
            marked.__kwdefaults__ = function.__kwdefaults__
        else:
            marked = partial(function)
        marked._batching = Batching(size or (_ARROW_SIZE if arrow else _LIST_SIZE), arrow)
        return marked

    return decorate


def batching_of(function: object) -> Batching | None:
    found = getattr(getattr(function, "func", None), "_batching", None)  # inside a functools.partial
    return getattr(function, "_batching", found)


class Columns:
    """Many pairs at once. Each side is a NumPy or Arrow array, a list, a tuple of those, or None for all None.

    A 2-D array gives a vector for each row, and an Arrow table or a dict of columns gives a dict.
    """

    is_many_pairs = True

    def __init__(self, keys: Any, values: Any) -> None:
        self.keys, self.values = keys, values
        lengths = {*_lengths(keys), *_lengths(values)}
        if len(lengths) != 1:
            raise PairError(f"Columns needs keys and values of one length, not of {sorted(lengths)}")
        self._length = lengths.pop()

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return zip(_cells(self.keys, True), _cells(self.values, False), strict=False)


def one_by_one(given: Iterable[Any]) -> Iterator[Any]:
    """What a mapper or reducer gave, with any Columns as their pairs."""
    for each in given:
        yield from each if isinstance(each, Columns) else [each]


def _lengths(side: Any) -> Iterator[int]:
    if isinstance(side, (tuple, dict)):
        for column in side.values() if isinstance(side, dict) else side:
            yield from _lengths(column)
    elif isinstance(side, (str, bytes)) or not (side is None or hasattr(side, "__len__")):
        raise PairError(
            f"a side of Columns is an array or a list, with a cell for each pair, not {type(side).__name__}"
        )
    elif side is not None:
        yield len(side)


def _cells(side: Any, are_keys: bool) -> Any:
    if side is None:
        return repeat(None)
    if isinstance(side, tuple):
        return zip(*(_cells(column, are_keys) for column in side), strict=False)
    if isinstance(side, dict):
        return (dict(zip(side, row, strict=True)) for row in _cells(tuple(side.values()), are_keys))
    if hasattr(side, "to_pylist"):
        return side.to_pylist()
    if hasattr(side, "columns"):  # a data frame, whose own iterator gives no rows
        return _cells({name: side[name] for name in side.columns}, are_keys)
    if getattr(side, "ndim", 1) > 1:
        return map(tuple, side.tolist()) if are_keys else side
    is_time = getattr(getattr(side, "dtype", None), "kind", "") in ("m", "M")  # `tolist` would make ints of some
    return side.tolist() if hasattr(side, "tolist") and not is_time else side
