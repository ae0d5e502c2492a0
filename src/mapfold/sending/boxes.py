"""Store common objects without pickling each, which is many times faster.

A box turns an object into a label for its class and a few plain values; the label's opener turns them back. NumPy's
numbers and vectors, dates, named tuples and dataclasses have boxes.
"""

import functools
import pickle
import sys
from collections.abc import Callable
from operator import methodcaller
from typing import Any, NamedTuple

from .classes import classes_in_use

_NUMPY_NAMES = "float64 float32 float16 int64 int32 int16 int8 uint64 uint32 uint16 uint8 bool_".split()  # noqa: SIM905
_PICKLING_HOOKS = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__slots__", "__getnewargs_ex__")
_MOST_BOXES = 256
_PLAIN = frozenset({str, int, float, bool, bytes, type(None)})


class Box(NamedTuple):
    label: int | bytes  # an int for one of NumPy's numbers
    contents: Callable[[Any], tuple[Any, ...] | None]  # None if this value must be pickled after all
    noted_in: object  # the `classes_in_use` that lists its class; another run must make the box again


BOXES: dict[type, Box | None] = {}
NUMPY_NUMBERS: dict[type, tuple[int, type]] = {}  # those met so far, with their labels and Python's own type


def box_of(cls: type) -> Box | None:
    """None for a class whose values are pickled."""
    if cls in BOXES and ((box := BOXES[cls]) is None or box.noted_in is classes_in_use.get()):
        return box
    if len(BOXES) >= _MOST_BOXES:
        BOXES.clear()
    opener.cache_clear()  # a class may have been defined again
    found = _label_and_contents(cls)
    BOXES[cls] = box = found and Box(*found, classes_in_use.get())
    return box


def _label_and_contents(cls: Any) -> tuple[int | bytes, Callable[[Any], Any]] | None:
    if cls.__module__ == "numpy":
        numpy = sys.modules["numpy"]
        for label, name in enumerate(_NUMPY_NAMES):
            if cls is getattr(numpy, name):
                NUMPY_NUMBERS[cls] = label, type(cls().item())
                return label, lambda number: (number.item(),)
        return (b"v", _vector) if cls is numpy.ndarray else None
    if cls is getattr(sys.modules.get("datetime"), "date", None):
        ordinal = methodcaller("toordinal")
        return b"d", lambda day: (ordinal(day),)
    own = {name for base in cls.__mro__ if base not in (tuple, object) for name in vars(base)}
    if issubclass(cls, tuple) and hasattr(cls, "_fields") and own.intersection(_PICKLING_HOOKS) == {"__slots__"}:
        return b"t" + _pickled(cls), lambda row: None if getattr(row, "__dict__", None) else _if_plain(tuple(row))
    is_bare = cls.__new__ is object.__new__ and own.isdisjoint(_PICKLING_HOOKS)
    if is_bare and hasattr(cls, "__dataclass_fields__"):
        names = tuple(cls.__dataclass_fields__)
        named = b"o" + _pickled((cls, names))
        return named, lambda row: _if_plain(tuple(vars(row).values())) if tuple(vars(row)) == names else None
    return None


def _if_plain(fields: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """A field that is not plain might refer back to the object, which only a pickle can store."""
    return fields if _PLAIN.issuperset(map(type, fields)) else None


def _vector(array: Any) -> tuple[str, bytes] | None:
    return (array.dtype.str, array.tobytes()) if array.ndim == 1 and array.dtype.kind in "biuf" else None


def _pickled(thing: object) -> bytes:
    from .pickling import dump_value

    return dump_value(thing)


@functools.lru_cache(_MOST_BOXES)
def opener(label: int | bytes) -> Callable[[Any], Any]:
    """The function that rebuilds an object. It takes a number if the label is an int, and else a list of contents."""
    if isinstance(label, int) or label == b"v":
        import numpy

        if isinstance(label, int):
            return getattr(numpy, _NUMPY_NAMES[label])  # type: ignore[no-any-return]
        return lambda contents: numpy.frombuffer(bytearray(contents[1]), contents[0])
    if label == b"d":
        from datetime import date

        return lambda contents: date.fromordinal(*contents)
    if label.startswith(b"t"):
        return functools.partial(tuple.__new__, pickle.loads(label[1:]))
    cls, names = pickle.loads(label[1:])

    def make(contents: list[Any]) -> Any:
        made = object.__new__(cls)
        vars(made).update(zip(names, contents, strict=False))
        return made

    return make
