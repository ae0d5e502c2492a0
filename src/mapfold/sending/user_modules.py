"""Bring a worker's copy of the user's own modules to the state that they have where the job was started.

A worker imports such a module afresh, and so knows nothing of `rules.BLOCKED.add("b")` in the script. So whatever the
job's code can name in one is sent along, and set again.
"""

import functools
import os
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, cast

from ..errors import UsageError
from .classes import SCRIPT_MODULE

_NOT_IMPORTABLE = {"__main__", "__mp_main__", SCRIPT_MODULE}
_ANY_NAME = {"getattr", "vars", "globals", "eval", "__dict__"}  # code with one of these can reach every variable
_DEEPEST_PART = 4

# A step from an object to a part of it: "name" stands for `.name`, and (key,) for `[key]`.
PathStep = str | tuple[Any]


class Variable(NamedTuple):
    """A value to set in a worker. `path` leads to its place from `owner`: a module, class or function."""

    owner: Any
    path: tuple[PathStep, ...]
    value: Any

    def restore(self) -> None:
        *inner, last = self.path
        holder = functools.reduce(_part_of, inner, self.owner)
        if isinstance(self.value, _CannotBeSent):
            self.value.check_present(self, holder)
        elif isinstance(last, tuple):
            holder[last[0]] = self.value
        elif isinstance(holder, type):
            if vars(holder).get(last, holder) is not self.value:  # an Enum's members may not be set, even to themselves
                setattr(holder, last, self.value)
        elif isinstance(holder, (FunctionType, CellType)):
            setattr(holder, last, self.value)
        else:
            vars(holder)[last] = self.value


class _CannotBeSent(NamedTuple):
    """Stands for a lock, a connection or the like. The worker's own will do, if importing the module made one."""

    kind: str

    def check_present(self, variable: Variable, holder: Any) -> None:
        try:
            found = _part_of(holder, variable.path[-1])
        except (AttributeError, LookupError, ValueError):
            found = None
        if found is None:
            name = ".".join([variable.owner.__name__, *(step for step in variable.path if isinstance(step, str))])
            raise UsageError(
                f"{name} was set to a {self.kind}, which cannot be sent to the workers. "
                "Set it in a Mapper's or Reducer's setup(), or as its module is imported"
            )


def _part_of(holder: Any, step: PathStep) -> Any:
    return holder[step[0]] if isinstance(step, tuple) else getattr(holder, step)


@functools.cache
def _library_folders() -> tuple[str, ...]:
    folders = [*map(sysconfig.get_path, ("stdlib", "platstdlib")), *site.getsitepackages(), site.USER_SITE]
    return tuple(os.path.abspath(folder) + os.sep for folder in folders if folder)


def is_installed(path: str) -> bool:
    return bool(re.search("/(site|dist)-packages/", path)) or path.startswith(_library_folders())


def user_module(name: object) -> ModuleType | None:
    """The loaded module of that name, if it is the user's own and a worker would import it."""
    if not isinstance(name, str) or name in _NOT_IMPORTABLE or name.partition(".")[0] == "mapfold":
        return None
    module = sys.modules.get(name)
    spec = vars(module).get("__spec__") if isinstance(module, ModuleType) else None
    if spec is None or not (spec.has_location or spec.submodule_search_locations):
        return None
    path = spec.origin or next(iter(spec.submodule_search_locations))
    return None if is_installed(path) or path.endswith(".so") else module


def with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner_code(constant)


def imported_names(code: CodeType) -> set[str]:
    import dis

    steps = (step for each in with_inner_code(code) for step in dis.get_instructions(each))
    return {step.argval for step in steps if step.opname == "IMPORT_NAME"} - {""}


class VariableFinder:
    """Finds the variables in the user's modules that a job's code can name.

    The pickler adds to `reached` the code, and the user's modules, classes and functions, that it comes across.
    `can_send` tries to pickle a value, which may add more, so the search goes on until nothing is new.
    """

    def __init__(self, reached: list[Any], can_send: Callable[[Any], bool]) -> None:
        self.reached, self.can_send = reached, can_send
        self.names: set[str] = set()
        self.owners: dict[int, Any] = {}
        self.found: dict[tuple[int, str], list[Variable]] = {}

    def variables(self) -> list[Variable]:
        followed = 0
        while followed < len(self.reached):
            fresh, followed = self.reached[followed:], len(self.reached)
            for thing in fresh:
                self._follow(thing)
            for owner in self.owners.values():
                for name, value in self._attributes(owner):
                    if (id(owner), name) not in self.found:
                        self.found[id(owner), name] = list(self._variables_of(owner, name, value))
        return [variable for variables in self.found.values() for variable in variables]

    def _follow(self, thing: Any) -> None:
        if isinstance(thing, CodeType):
            names = {name for code in with_inner_code(thing) for name in code.co_names}
            self.names |= names
            if any(map(user_module, names)):
                self.reached += filter(None, map(user_module, imported_names(thing)))
        elif id(thing) not in self.owners:
            self.owners[id(thing)] = thing
            if isinstance(thing, ModuleType):
                related = [user_module(thing.__name__.rpartition(".")[0])]
            elif isinstance(thing, type):
                related = [cast(Any, base) for base in thing.__bases__ if user_module(base.__module__)]
            else:
                related = [thing.__code__, user_module(thing.__globals__.get("__name__"))]
            self.reached += filter(None, related)

    def _attributes(self, owner: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(owner, FunctionType):
            names = ("__defaults__", "__kwdefaults__", "__closure__")
            yield from ((name, getattr(owner, name)) for name in names if getattr(owner, name))
        takes_all = not self.names.isdisjoint(_ANY_NAME)
        for name, value in list(vars(owner).items()):
            if isinstance(owner, type) and hasattr(type(value), "__get__"):
                yield name, value  # a method may be called by the engine, or by an operator
            elif name in self.names or (takes_all and not isinstance(value, ModuleType)):
                is_special = name.startswith("_") and name.endswith("_")
                if name.isidentifier() and not is_special:
                    yield name, value

    def _variables_of(self, owner: Any, name: str, value: Any) -> Iterator[Variable]:
        if name == "__closure__":
            for place, cell in enumerate(value):
                if cell != CellType():  # not empty
                    yield from self._sendable(Variable(owner, (name, (place,), "cell_contents"), cell.cell_contents))
        elif isinstance(owner, type) and hasattr(type(value), "__get__") and not isinstance(value, FunctionType):
            self.can_send(value)  # a property or the like stays as it is, but its code is followed
        else:
            yield from self._sendable(Variable(owner, (name,), value))

    def _sendable(self, variable: Variable) -> Iterator[Variable]:
        """The variable, or else those of its parts that can be sent."""
        owner, path, value = variable
        if self.can_send(value):
            yield variable
            return
        yield Variable(owner, path, _CannotBeSent(type(value).__name__))
        parts: list[tuple[PathStep, Any]] = []
        if isinstance(value, dict):
            parts = [((key,), item) for key, item in value.items() if type(key) in (str, int)]
        elif user_module(type(value).__module__):
            parts = list(getattr(value, "__dict__", {}).items())
        for step, part in parts if len(path) < _DEEPEST_PART else ():
            yield from self._sendable(Variable(owner, (*path, step), part))
