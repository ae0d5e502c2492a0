"""One attempt at a task: what it is given, and what it reports if it succeeds."""

import copy
from collections import Counter
from collections.abc import Callable
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeVar

from ..components import Component, Split
from ..plan import Plan, is_stock
from ..shuffle.pieces import Piece
from ..shuffle.runs import Run
from .failures import blaming
from .watching import Watcher

T = TypeVar("T")


class Context(NamedTuple):
    """What all the tasks of a job share."""

    plan: Plan
    folder: str
    budget: int  # bytes for one task
    workers: int
    watcher: Callable[[], Watcher] | None = None  # makes one for each attempt, if the job is traced


class BadRecords:
    """The bad records of one file."""

    def __init__(self) -> None:
        self.count = 0
        self.good = 0  # not counting blank ones
        self.examples: list[tuple[int, Any, int, str]] = []  # the split's place in its task, key, index and reason


class Outcome:
    """Nothing of an attempt counts until its outcome arrives, so one that dies can simply be run again."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.pieces: list[Piece] = []
        self.partition_names: set[str] = set()
        self.counters: Counter[Any] = Counter()
        self.records = 0
        self.pairs = 0
        self.groups = 0
        self.facts: set[Any] = set()  # what the input format noted
        self.bad: dict[str, BadRecords] = {}
        self.splits: list[list[Split]] = []  # of each input of a CutTask
        self.place = ""  # what a LocateTask found
        self.notes: Any = None  # what a watcher saw


class Attempt:
    def __init__(self, context: Context, advance: Callable[[int], None]) -> None:
        self.context, self.plan = context, context.plan
        self.advance = advance  # reports bytes read
        self.outcome = Outcome()
        self.watcher = (context.watcher or Watcher)()
        self._config = MappingProxyType(self.plan.config)
        self._files = MappingProxyType(side_files(self.plan))

    def fresh(self, part: T) -> T:
        """A component's own copy for one split or partition. Functions are used as they are."""
        if not isinstance(part, Component):
            return part
        if is_stock(part):
            part = copy.copy(part)
        else:
            with blaming("copying", part, "; create what cannot be copied in its setup()"):
                part = copy.deepcopy(part)
        part.config, part.files, part.counters = self._config, self._files, self.outcome.counters
        return part


def side_files(plan: Plan) -> dict[str, Any]:
    if not plan.files:
        return {}
    from pathlib import Path

    return {name: Path(path) for name, path in plan.files.items()}


class Task(Protocol):
    @property
    def size(self) -> int:
        """The bytes that it will read."""

    def run(self, attempt: Attempt) -> None: ...


def run_task(task: Task, context: Context, advance: Callable[[int], None]) -> Outcome:
    attempt = Attempt(context, advance)
    attempt.watcher.run(task, attempt)
    return attempt.outcome
