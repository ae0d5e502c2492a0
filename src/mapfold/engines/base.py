"""What an engine is, and the simplest way to run tasks: one after another, in this process."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from ..errors import UsageError
from ..shipping import Classes
from ..tasks.attempt import Context, Outcome, Task, run_task
from . import machine

T = TypeVar("T", bound=Task)
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
# Beyond this a table is slower than spilling: fresh pages cost more to fault in than a run costs to merge.
_LARGEST_BUDGET = 512 << 20


def parse_size(size: int | str, name: str) -> int:
    """A number of bytes, given as such or as text like 512M or 1.5G."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", str(size).strip().lower())
    count = int(float(match[1]) * _UNITS[match[2]]) if match else 0
    if count < 1:
        raise UsageError(f"{name} must be a size such as 64K, 512M or 2G, not {size!r}")
    return count


class Runner:
    """Runs the tasks of one job."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.retries = 0

    def run(self, tasks: Iterable[T], report: Callable[[int], None]) -> Iterator[tuple[int, T, Outcome]]:
        """Each task as it finishes, with its index and outcome. `report` is given the bytes done so far."""
        done = 0
        for index, task in enumerate(tasks):
            read = 0

            def advance(count: int, before: int = done, size: int = task.size) -> None:
                nonlocal read
                read += count
                report(before + min(read, size))

            yield index, task, run_task(task, self.context, advance)
            done += task.size
            report(done)

    def close(self) -> None:
        """Stop whatever is still running."""


class Engine:
    workers = 1

    def __init__(
        self,
        memory: int | str | None = None,
        tmp: str | os.PathLike[str] | None = None,
        split_size: int | str | None = None,
    ) -> None:
        self.memory = machine.memory() // 4 if memory is None else parse_size(memory, "the memory budget")
        self.tmp = None if tmp is None else os.fspath(tmp)
        self.split_size = None if split_size is None else parse_size(split_size, "the split size")

    @property
    def task_budget(self) -> int:
        return min(self.memory // self.workers, _LARGEST_BUDGET)

    def start(self, context: Context, classes: Classes) -> Runner:
        """`classes` are those that the job's stored input needs. Add any that its output will."""
        raise NotImplementedError
