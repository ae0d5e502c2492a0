"""mrjob.step"""

from collections.abc import Iterable, Iterator
from typing import Any

from ....errors import JobError, UsageError
from .util import cmd_line

INPUT, OUTPUT, GENERIC_ARGS = "<input>", "<output>", "<generic args>"
ROLES = ("mapper", "combiner", "reducer")
HOOKS = ("mapper_raw", *(role + hook for role in ROLES for hook in ("", "_init", "_final", "_cmd", "_pre_filter")))


class StepFailedException(JobError):
    """What `runner.run()` raises when a task fails."""


def _same_pair(key: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    yield key, value


def _same_pairs(key: Any, values: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    return ((key, value) for value in values)


class MRStep:
    """A mapper, a combiner and a reducer, each with its hooks, and a `jobconf`. Any may be left out."""

    def __init__(self, **parts: Any) -> None:
        if unknown := sorted(parts.keys() - {*HOOKS, "jobconf"}):
            raise TypeError(f"MRStep() takes no argument called {unknown[0]!r}")
        if parts.keys().isdisjoint(HOOKS):
            raise ValueError("an MRStep needs a mapper, a combiner or a reducer")
        self._parts = {name: part for name, part in parts.items() if part}
        rivals = [(f"{role}_cmd", name) for role in ROLES for name in HOOKS if name.startswith(role)]
        for one, other in [*rivals, ("mapper_raw", "mapper"), ("mapper_raw", "mapper_pre_filter")]:
            if one != other and {one, other} <= self._parts.keys():
                raise ValueError(f"an MRStep cannot have both {one} and {other}")

    def __repr__(self) -> str:
        return f"MRStep({', '.join(f'{name}={part!r}' for name, part in self._parts.items())})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MRStep) and self._parts == other._parts

    def __getitem__(self, name: str) -> Any:
        if name == "mapper":
            return self._parts.get(name, _same_pair)
        return self._parts.get(name, _same_pairs if name in ROLES and self._has(name) else None)

    def _has(self, role: str) -> bool:
        return any(name.startswith(role) for name in self._parts)

    def description(self, step_num: int = 0) -> dict[str, Any]:
        """The step as data. It has a mapper, if only the identity, when it is the first or has a combiner."""
        described: dict[str, Any] = {"type": "streaming"}
        for role in ROLES:
            if command := self[f"{role}_cmd"]:
                text = command if isinstance(command, str) else cmd_line(command)
                described[role] = {"type": "command", "command": text}
            elif self._has(role) or (role == "mapper" and (step_num == 0 or self._has("combiner"))):
                before = self[f"{role}_pre_filter"]
                described[role] = {"type": "script"} | ({"pre_filter": before} if before else {})
        extras = {"input_manifest": bool(self["mapper_raw"]), "jobconf": self["jobconf"]}
        return described | {name: value for name, value in extras.items() if value}


class _Refused:
    """It can be imported and made, but a job that has it as a step is refused."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def description(self, step_num: int = 0) -> dict[str, Any]:
        raise UsageError(f"step {step_num + 1} is a {type(self).__name__}, which mapfold cannot run; it runs MRStep")


class JarStep(_Refused): ...


class SparkStep(_Refused): ...


class SparkJarStep(_Refused): ...


class SparkScriptStep(_Refused): ...
