"""A digest of some values and all the code that they reach, which is the same in any process.

A pickle would not do: its bytes depend on line numbers, on the order of sets and on random tokens.
"""

import functools
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import (
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any

import cloudpickle

from .user_modules import VariableFinder, imported_names, is_installed, user_module, with_inner_code

_SCALARS = (type(None), bool, float, complex, str, type(...))
_CODE_PARTS = "code consts names varnames freevars argcount kwonlyargcount flags exceptiontable".split()  # noqa: SIM905
# These change with a class's place in its file, or with its use.
_INCIDENTAL = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl", "__module__"}


def fingerprint(thing: object) -> str:
    digest = _Digest()
    try:
        digest.add(thing)
        variables = VariableFinder(digest.reached, digest.add).variables()
        digest.add([variable.path for variable in variables])
    except RecursionError:
        return os.urandom(32).hex()  # too deep to compare, so it is taken to have changed
    return digest.hash.hexdigest()


class _Digest:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.seen: dict[int, tuple[int, Any]] = {}
        self.reached: list[Any] = []  # code, and the user's modules, for VariableFinder
        self.files: set[Path] = set()

    def add(self, thing: Any) -> bool:
        """Always true, for it also serves as the VariableFinder's `can_send`."""
        kind = type(thing)
        if kind in _SCALARS or kind is int:
            self.hash.update(f"{thing:x}\n".encode() if kind is int else f"{thing!a}.\n".encode())
        elif kind in (bytes, bytearray):
            self.hash.update(b"%s %d\n%s" % (kind.__name__.encode(), len(thing), thing))
        elif id(thing) in self.seen:
            self.hash.update(b"@%d\n" % self.seen[id(thing)][0])
        else:
            if kind not in (tuple, frozenset):  # whether equal ones are one object is an accident
                self.seen[id(thing)] = len(self.seen), thing
            self.hash.update(f"{kind.__name__}(".encode())
            for part in self._parts(thing):
                self.add(part)
            self.hash.update(b")")
        return True

    def _parts(self, thing: Any) -> Iterator[Any]:
        kind = type(thing)
        if kind in (tuple, list):
            yield from thing
        elif kind in (dict, MappingProxyType):
            yield from thing.items()
        elif kind in (set, frozenset):
            yield from sorted(thing, key=ascii)
        elif kind is CodeType:
            self.reached.append(thing)
            yield from (getattr(thing, f"co_{name}") for name in _CODE_PARTS)
        elif kind is FunctionType:
            yield from self._function_parts(thing)
        elif isinstance(thing, ModuleType):
            if user_module(thing.__name__) or not _is_library(thing.__name__):
                self.reached.append(thing)
            yield thing.__name__, _installed_version(thing.__name__)
        elif isinstance(thing, type):
            yield thing.__qualname__, _installed_version(thing.__module__)
            if not _is_library(thing.__module__) or not hasattr(sys.modules.get(thing.__module__), thing.__name__):
                yield thing.__bases__, [item for item in vars(thing).items() if item[0] not in _INCIDENTAL]
        elif kind in (property, staticmethod, classmethod, functools.cached_property) or hasattr(kind, "cache_info"):
            yield from (getattr(thing, name, None) for name in ("fget", "fset", "func", "__wrapped__"))
        else:
            yield kind
            try:
                reduced = cloudpickle.Pickler.dispatch_table.get(kind, lambda each: each.__reduce_ex__(4))(thing)
            except Exception:  # it cannot be pickled, so only its attributes can be compared
                yield getattr(thing, "__dict__", None), list(_plain_fields(thing))
            else:
                yield [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _function_parts(self, function: FunctionType) -> Iterator[Any]:
        code, scope = function.__code__, function.__globals__
        yield function.__defaults__, function.__kwdefaults__, vars(function)
        yield [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
        if scope.get("__file__") and _is_library(scope.get("__name__")):
            yield function.__qualname__, _installed_version(scope["__name__"])
            return
        codes = list(with_inner_code(code))
        names = {name for each in codes for name in each.co_names}
        if names & {"globals", "eval"}:
            names |= {name for name in scope if not name.startswith("__")}
        yield code, [(name, scope[name]) for name in sorted(names) if name in scope]
        if names & {"environ", "getenv"}:
            texts = (text for each in codes for text in each.co_consts if isinstance(text, str))
            yield [os.environ.get(text) for text in texts if text.isidentifier()]
        yield from self._imports(code)

    def _imports(self, code: CodeType) -> Iterator[Any]:
        """A module that a function imports may not be loaded here, so its source stands for it."""
        imported = {name.partition(".")[0] for name in imported_names(code)}
        yield [_installed_version(name) for name in sorted(imported)]
        places = [Path(folder, name) for folder in sys.path if not is_installed(f"{folder}/") for name in imported]
        names = imported | {name for each in with_inner_code(code) for name in each.co_names}
        for folder in Path(code.co_filename).parents if _has_import(code) else ():
            if not (folder / "__init__.py").exists():
                break
            places += (folder / name for name in names if name.isidentifier())  # for relative imports
        for place in sorted(place for place in places if place.name != "mapfold"):
            for file in [place.with_suffix(".py"), *sorted(place.rglob("*.py"))]:
                if file not in self.files and file.is_file():
                    self.files.add(file)
                    yield (source := file.read_bytes())
                    with suppress(SyntaxError, ValueError):
                        yield from self._imports(compile(source, file, "exec", dont_inherit=True))


def _plain_fields(thing: object) -> Iterator[tuple[str, object]]:
    """The numbers and texts that a class written in C shows, such as a Struct's `format`."""
    for name, field in vars(type(thing)).items():
        if isinstance(field, (GetSetDescriptorType, MemberDescriptorType)):
            with suppress(Exception):  # a closed connection may refuse
                if type(value := getattr(thing, name)) in (*_SCALARS, int, bytes):
                    yield name, value


def _has_import(code: CodeType) -> bool:
    import dis

    return any(dis.opmap["IMPORT_NAME"] in each.co_code[::2] for each in with_inner_code(code))


def _is_library(name: Any) -> bool:
    top = str(name).partition(".")[0]
    if top == "mapfold" or top in sys.builtin_module_names:
        return True
    return top != "__main__" and is_installed(getattr(sys.modules.get(name), "__file__", None) or "")


def _installed_version(name: str) -> tuple[int, int] | None:
    """The size and time of a library's first file, which change when it is installed again."""
    spec = PathFinder.find_spec(name.partition(".")[0]) if name and not name.startswith("__") else None
    if spec is None or not spec.origin or not (is_installed(spec.origin) or spec.origin.endswith(".so")):
        return None
    status = os.stat(spec.origin)
    return status.st_size, status.st_mtime_ns
