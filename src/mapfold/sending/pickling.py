"""Pickles that cross processes, even when their classes live in a script or a notebook cell.

Such a class cannot be imported by a worker, so it is shipped whole, once, with the job. A value then names it by a
short token. Without that, every value would carry a copy of its class.
"""

import functools
import io
import linecache
import marshal
import os
import pickle
import re
import struct
import sys
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import cloudpickle

from .classes import SCRIPT_MODULE, Classes, classes_in_use
from .user_modules import VariableFinder, is_installed, user_module

_classes: WeakValueDictionary[bytes, type] = WeakValueDictionary()
_tokens: WeakKeyDictionary[type, bytes] = WeakKeyDictionary()
# In a worker, the classes that came with the job. None in the process that runs the job, which hands out the tokens.
_received: Classes | None = None
# Classes that were loaded from an earlier run's stored values, each with the arguments of `_named_class` that made it.
_stored_copies: WeakKeyDictionary[type, tuple[Any, ...]] = WeakKeyDictionary()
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


def _named_class(module: str, name: str, fields: tuple[str, ...], whole: bytes) -> type:
    """This process's own class of that name and those fields. Failing that, the copy that was stored."""
    found = functools.reduce(lambda holder, part: getattr(holder, part, None), name.split("."), sys.modules.get(module))
    own: list[Any] = [found, *(_received or {}).values()]
    for cls in own:
        if isinstance(cls, type) and (cls.__module__, cls.__qualname__, _fields_of(cls)) == (module, name, fields):
            return cls
    copy: type = pickle.loads(whole)
    _stored_copies[copy] = module, name, fields, whole
    return copy


def _fields_of(cls: type) -> tuple[str, ...]:
    return tuple(getattr(cls, "_fields", None) or getattr(cls, "__dataclass_fields__", ()))


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _globals_of(module: ModuleType) -> dict[str, Any]:
    return vars(module)


class _Globals(NamedTuple):
    """Is unpickled as the module's own namespace."""

    module: ModuleType

    def __reduce__(self) -> tuple[Any, ...]:
        return _globals_of, (self.module,)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Names a script's classes by their tokens. Given `shipped`, it pickles them whole, and lists them there."""

    def __init__(self, file: io.BytesIO, shipped: Classes | None = None) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.shipped = shipped
        if SCRIPT_MODULE in sys.modules:
            cloudpickle.register_pickle_by_value(sys.modules[SCRIPT_MODULE])

    def reducer_override(self, thing: Any) -> Any:
        if self.shipped is None and isinstance(thing, type) and thing in _tokens:
            return _by_token(thing)
        if isinstance(thing, type) and thing in _stored_copies and thing not in _tokens:
            return _named_class, _stored_copies[thing]
        if isinstance(thing, CodeType):  # cloudpickle would drop the file name, which tracebacks need
            return marshal.loads, (marshal.dumps(thing),)
        if isinstance(thing, _CachedFunction) and not _is_exported_by_library(thing):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if type(thing) is functools.cached_property:  # before Python 3.12 it holds a lock
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if type(thing) is struct.Struct:
            return struct.Struct, (thing.format,)
        by_value = super().reducer_override(thing)
        if by_value is NotImplemented or not isinstance(thing, type) or _received is not None:
            return by_value
        token = _register(thing)
        if self.shipped is None:
            return _by_token(thing)
        self.shipped[token] = thing
        return by_value


class _LastingPickler(_Pickler):
    """For a later run, to which a token would mean nothing."""

    def reducer_override(self, thing: Any) -> Any:
        if not isinstance(thing, type) or thing in _stored_copies:
            return super().reducer_override(thing)
        if thing not in _tokens and cloudpickle.Pickler.reducer_override(self, thing) is NotImplemented:
            return NotImplemented
        file = io.BytesIO()
        _Pickler(file, {}).dump(thing)
        return _named_class, (thing.__module__, thing.__qualname__, _fields_of(thing), file.getvalue())


class _JobPickler(_Pickler):
    """Adds to `reached` the code that it pickles, and the user's modules, classes and functions that it refers to."""

    def __init__(self, file: io.BytesIO, shipped: Classes, reached: list[Any]) -> None:
        super().__init__(file, shipped)
        self.reached = reached
        self.libraries: _Libraries | None = None  # set while it pickles the variables of modules

    def reducer_override(self, thing: Any) -> Any:
        reduction = super().reducer_override(thing)
        if isinstance(thing, CodeType) or (isinstance(thing, ModuleType) and user_module(thing.__name__)):
            self.reached.append(thing)
        elif isinstance(thing, _CachedFunction) and user_module(thing.__module__):
            self.reached.append(user_module(thing.__module__))
        elif not isinstance(thing, (type, FunctionType)):
            return (self.libraries and self.libraries.reference_to(thing)) or reduction
        elif reduction is NotImplemented:
            if user_module(thing.__module__):
                self.reached.append(thing)
        elif self.libraries and (home := user_module(getattr(thing, "__globals__", {}).get("__name__"))):
            # A module's lambda shares the module's globals. cloudpickle would give it a copy.
            make, (code, _, *arguments), (state, slots), *rest = reduction
            return make, (code, _Globals(home), *arguments), (state, {**slots, "__globals__": {}}), *rest
        return reduction


class _Libraries:
    """An object that a library keeps, such as `random.choice` or `os.environ`, is named and not copied."""

    @functools.cached_property
    def places(self) -> dict[int, tuple[ModuleType, str]]:
        modules = [each for each in list(sys.modules.values()) if type(each) is ModuleType and _is_library(each)]
        return {id(thing): (module, name) for module in modules for name, thing in list(vars(module).items())}

    def reference_to(self, thing: Any) -> tuple[Any, ...] | None:
        if isinstance(thing, (ModuleType, BuiltinFunctionType, re.Pattern)) or id(thing) not in self.places:
            return None
        return getattr, self.places[id(thing)]


def _is_library(module: ModuleType) -> bool:
    return is_installed(vars(module).get("__file__") or "") and module.__name__ != "__main__"


def _is_exported_by_library(function: Any) -> bool:
    """A cache takes the name of what it wraps, so its name may lead to another object, or to none."""
    module = sys.modules.get(function.__module__)
    return (
        module is not None and _is_library(module) and vars(module).get(getattr(function, "__name__", "")) is function
    )


def dump_value(value: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


def dump_lasting(value: object) -> bytes:
    file = io.BytesIO()
    _LastingPickler(file).dump(value)
    return file.getvalue()


def ship(job: object, code: list[CodeType] | None = None) -> tuple[bytes, Classes]:
    """Pickle a job for the workers. The caller must keep the classes for as long as the job's values may be read.

    The code that the job can reach is added to `code`.
    """
    file, libraries = io.BytesIO(), _Libraries()
    shipped: Classes = {}
    reached: list[Any] = []

    def can_send(value: object) -> bool:
        trial = _JobPickler(io.BytesIO(), {}, reached)
        trial.libraries = libraries
        try:
            trial.dump(value)
        except Exception:
            return False
        return True

    pickler = _JobPickler(file, shipped, reached)
    pickler.dump(job)
    variables = VariableFinder(reached, can_send).variables()
    pickler.libraries = libraries
    pickler.dump(variables)
    pickler.dump(dict(shipped))
    reached_code = [each for each in reached if isinstance(each, CodeType)]
    # The sources, for tracebacks and the compiler: a notebook's cell has no file, and a cluster lacks the user's.
    pickler.dump({name: linecache.getlines(name) for name in {each.co_filename for each in reached_code}})
    if code is not None:
        code += reached_code
    return file.getvalue(), shipped


def receive(shipment: bytes) -> Any:
    global _received
    unpickler = pickle.Unpickler(io.BytesIO(shipment))
    job = unpickler.load()
    for variable in unpickler.load():
        variable.restore()
    classes: Classes = unpickler.load()
    for token, cls in classes.items():
        _register(cls, token)
    _received = classes
    linecache.cache.update({name: (0, None, lines, name) for name, lines in unpickler.load().items() if lines})
    return job
