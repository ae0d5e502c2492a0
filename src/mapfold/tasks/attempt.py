"""One attempt at a task: what it is given, and what it reports if it succeeds."""

import copy
import os
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeVar

from ..components import Component, Split, is_built_in
from ..planning.plan import Plan
from ..sending.python_settings import adopt_settings, hash_none_alike
from ..shuffle.blocks import Extent
from ..shuffle.pieces import Piece
from ..shuffle.runs import Run
from ..support.garbage import keep_freed_memory
from .failures import blaming
from .watching import Watcher

T = TypeVar("T")


class Context(NamedTuple):
    """What all the tasks of a job share."""

    plan: Plan
    folder: str
    budget: int  # bytes for one task
    workers: int
    watcher: Callable[[], Watcher] = Watcher  # makes one for each attempt
    python_settings: Mapping[str, Any] = {}
    split_size: int | None = None  # if the user gave one

    def adopted(self) -> "Context":
        """Call this in each process that is sent the job."""
        adopt_settings(self.python_settings)
        keep_freed_memory()
        if not all(is_built_in(each.step.partitioner) for each in self.plan.steps):
            hash_none_alike()
        return self


class Reads(NamedTuple):
    """The temporary files that a task reads. An engine may give it copies that hold just what it needs of them."""

    extents: Sequence[Extent] = ()
    rows: range | None = None  # they hold pairs, of which it needs only these
    first_key: bytes | None = None  # they are runs, of which it needs the keys from this one to the next task's

    @property
    def size(self) -> int:
        return sum(extent.end - extent.start for extent in self.extents)


class Writes(Enum):
    """What a task's temporary files hold."""

    SHUFFLE = "runs of keys and values"
    RANKING = "runs of pairs in their final order"
    PAIRS = "stored pairs"
    OUTPUT = "pieces of the output"
    COPIES = "splits of a stream"


class Outcome(NamedTuple):
    """Nothing of an attempt counts until its outcome arrives, so one that dies can simply be run again."""

    result: Any  # what the task's `run` returned
    runs: list[Run]
    pieces: list[Piece]
    counters: Counter[Any]
    notes: Any = None  # what a watcher saw
    seconds: float = 0
    worker: object = None
    spills: int = 0


class Attempt:
    split: Split  # the last that a map task began

    def __init__(self, context: Context, reads: Reads, advance: Callable[[int], None]) -> None:
        self.context, self.plan, self.reads = context, context.plan, reads
        self.advance = advance  # reports bytes read
        self.runs: list[Run] = []
        self.pieces: list[Piece] = []
        self.counters: Counter[Any] = Counter()
        self.watcher = context.watcher()
        config, files = MappingProxyType(self.plan.config), MappingProxyType(_side_files(self.plan))
        self._given = {"config": config, "files": files, "counters": self.counters}

    def start_again(self) -> None:
        """Forget what has been written and counted. The files go with the job's folder."""
        for gathered in self.runs, self.pieces, self.counters:
            gathered.clear()

    def fresh(self, part: T, **settings: Any) -> T:
        """A component's own copy for one split or partition. Functions are used as they are."""
        if not isinstance(part, Component):
            return part
        if is_built_in(part):
            part = copy.copy(part)
        else:
            with blaming("copying", part, "; create what cannot be copied in its setup()"):
                part = copy.deepcopy(part)
        vars(part).setdefault("scratch", self.context.folder)
        vars(part).update(self._given, **settings)
        return part


def _side_files(plan: Plan) -> dict[str, Any]:
    if not plan.files:
        return {}
    from pathlib import Path

    return {name: Path(path) for name, path in plan.files.items()}


class Task(Protocol):
    @property
    def size(self) -> int:
        """The bytes that it will read."""

    @property
    def reads(self) -> Reads: ...

    @property
    def writes(self) -> Writes: ...

    def run(self, attempt: Attempt) -> Any: ...


def run_task(task: Task, context: Context, advance: Callable[[int], None], reads: Reads | None = None) -> Outcome:
    attempt = Attempt(context, reads or task.reads, advance)
    started = time.monotonic()
    result, notes = attempt.watcher.run(partial(task.run, attempt), task, attempt)
    figures = time.monotonic() - started, (os.uname().nodename, os.getpid()), max(len(attempt.runs) - 1, 0)
    return Outcome(result, attempt.runs, attempt.pieces, attempt.counters, notes, *figures)
