"""Pickles that cross processes, even when their classes live in a script or a notebook cell.

Such a class cannot be imported by a worker, so it is shipped whole, once, with the job. A value then names it by a
short token. Without that, every value would carry a copy of its class.
"""

import functools
import io
import marshal
import os
import pickle
import sys
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import cloudpickle

from .shipping import SCRIPT_MODULE, Classes, classes_in_use

_classes: WeakValueDictionary[bytes, type] = WeakValueDictionary()
_tokens: WeakKeyDictionary[type, bytes] = WeakKeyDictionary()
# In a worker, the classes that came with the job. None in the process that runs the job, which hands out the tokens.
_received: Classes | None = None
_CachedFunction = type(functools.cache(len))


def _register(cls: type, token: bytes | None = None) -> bytes:
    token = token or _tokens.get(cls) or os.urandom(8)
    _classes[token], _tokens[cls] = cls, token
    return token


def _class_of(token: bytes) -> type:
    return _classes[token]


def _by_token(cls: type) -> tuple[Any, ...]:
    if (noted := classes_in_use.get()) is not None:
        noted[_tokens[cls]] = cls
    return _class_of, (_tokens[cls],)


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, shipped: Classes | None = None) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.shipped = shipped
        self.code: list[CodeType] = []
        if SCRIPT_MODULE in sys.modules:
            cloudpickle.register_pickle_by_value(sys.modules[SCRIPT_MODULE])

    def reducer_override(self, thing: Any) -> Any:
        if self.shipped is None and isinstance(thing, type) and thing in _tokens:
            return _by_token(thing)
        if isinstance(thing, CodeType):  # cloudpickle would drop the file name, which tracebacks need
            self.code.append(thing)
            return marshal.loads, (marshal.dumps(thing),)
        if isinstance(thing, _CachedFunction) and super().reducer_override(thing.__wrapped__) is not NotImplemented:
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        by_value = super().reducer_override(thing)
        if by_value is NotImplemented or not isinstance(thing, type) or _received is not None:
            return by_value
        token = _register(thing)
        if self.shipped is None:
            return _by_token(thing)
        self.shipped[token] = thing
        return by_value


def dump_value(value: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


def ship(job: object, code: list[CodeType] | None = None) -> tuple[bytes, Classes]:
    """Pickle a job for the workers. Keep the classes alive for as long as its values may be read.

    The code that went with it, instead of being named, is added to `code`.
    """
    file = io.BytesIO()
    shipped: Classes = {}
    pickler = _Pickler(file, shipped)
    pickler.dump(job)
    pickler.dump(dict(shipped))
    if code is not None:
        code += pickler.code
    return file.getvalue(), shipped


def receive(shipment: bytes) -> Any:
    global _received
    unpickler = pickle.Unpickler(io.BytesIO(shipment))
    job = unpickler.load()
    classes: Classes = unpickler.load()
    for token, cls in classes.items():
        _register(cls, token)
    _received = classes
    return job
