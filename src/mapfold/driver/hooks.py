"""The ways in which mapfold's own tools look into a run, or repeat one."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol

from ..planning.plan import Plan
from ..tasks.attempt import Outcome
from ..tasks.watching import Watcher
from .listing import Listing
from .summary import StageFigures

RunTasks = Callable[[Iterable[Any], Callable[[int], None]], Iterator[tuple[int, Any, Outcome]]]


class Tracing(Protocol):
    @property
    def watcher(self) -> Callable[[], Watcher]:
        """Makes one for each attempt at a task."""

    def watching(self, run: RunTasks) -> RunTasks:
        """A runner's `run`, less the notes that come with each outcome."""

    def end(self, plan: Plan) -> None:
        """The tasks are over, and no output has been given yet."""


class Profiling(Protocol):
    @property
    def watcher(self) -> Callable[[], Watcher]: ...

    def add(self, stage: str, task: object, outcome: Outcome) -> None: ...


class Hooks(NamedTuple):
    on_plan: Callable[[str], object] | None = None  # is given the plan in words, before any task runs
    tracing: Tracing | None = None
    on_listing: Callable[[Listing], Listing] | None = None  # may change what the sources were found to hold
    plans_for_large_input: bool = False  # whatever its real size
    cuts_every_stream: bool = False  # and not just those that are large
    on_stage: Callable[[StageFigures], object] | None = None  # is called as each begins; the figures then grow
    profile: Profiling | None = None
