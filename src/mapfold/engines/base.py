"""What an engine is, and the simplest way to run tasks: one after another, in this process."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TypeVar

from ..commit.staging import Staged, Staging
from ..components import Split
from ..errors import JobError, UsageError
from ..sending.classes import Classes
from ..shuffle.pieces import Piece, PieceStore
from ..tasks.attempt import Context, Outcome, Task, run_task
from ..tasks.cut_task import Cutting, cut_split
from ..tasks.failures import summarize
from . import resources as machine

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


@contextmanager
def sending() -> Iterator[None]:
    """Around the pickling of a job or its tasks."""
    try:
        yield
    except Exception as error:
        raise JobError(
            f"the job cannot be sent to the workers ({summarize(error)}). "
            "Open files, connections and locks cannot be shared: create them in a Mapper's or Reducer's setup()"
        ) from error


class Runner:
    """Runs the tasks of one job, and looks after what they write. Here that is files in the job's scratch folder."""

    has_files_here = True  # the driver can read what tasks write

    def __init__(self, context: Context) -> None:
        self.context = context
        self.retries = 0

    @property
    def workers(self) -> int:
        return self.context.workers

    def prepare(self, splits: Iterable[Split], staging: Staging | None, waiting: Callable[[], object]) -> None:
        """Make sure that tasks can run, and reach the input and output. Call `waiting` now and then meanwhile."""

    def reachable(self, pieces: list[Piece], piece_store: PieceStore) -> list[Piece]:
        """An earlier result's pairs, where this job's tasks can be given them."""
        return piece_store.as_files(pieces, self.context.folder)

    def cut(self, splits: Iterable[Split], cutting: Cutting) -> Iterator[Split]:
        cutter = cutting.cutter(self.context.folder)
        for split in splits:
            yield from cut_split(split, self.context.plan.input, cutter)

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

    def run_aside(self, task: Task) -> Outcome:
        """Run one light task, even while `run` is under way."""
        return run_task(task, self.context, lambda _: None)

    def discard(self, paths: Iterable[str]) -> None:
        """No task will read these runs, pieces or copies again."""
        for path in paths:
            with suppress(FileNotFoundError):
                os.unlink(path)

    def files_of(self, parts: Mapping[str, Sequence[Piece]], compression: str) -> Mapping[str, Sequence[str | Staged]]:
        """The pieces of the output, as files on this machine or in the output's staging folder."""
        return {name: [piece.path for piece in pieces] for name, pieces in parts.items()}

    def keep(self, pieces: Sequence[Piece]) -> PieceStore:
        """These pieces are the job's result, and outlive it."""
        return PieceStore()

    def close(self) -> None:
        """Stop whatever is still running, and let go of what is not kept."""


class Engine:
    workers = 1
    splits_in_a_task = 32  # the more there are, the more evenly they can be shared out

    def __init__(
        self,
        memory: int | str | None = None,
        tmp: str | os.PathLike[str] | None = None,
        split_size: int | str | None = None,
    ) -> None:
        self.memory = machine.memory() // 4 if memory is None else parse_size(memory, "the memory budget")
        self.tmp = None if tmp is None else os.fspath(tmp)
        self.split_size = None if split_size is None else parse_size(split_size, "the split size")

    def __str__(self) -> str:
        return f"{self.workers:,} worker{'s' * (self.workers != 1)}, {self.memory >> 20:,} MiB"

    @property
    def task_budget(self) -> int:
        return min(self.memory // self.workers, _LARGEST_BUDGET)

    def expecting_users_code(self) -> AbstractContextManager[None]:
        """Around a run of a job that is not built in. The engine may get ready while the job is planned."""
        return nullcontext()

    def start(self, context: Context, classes: Classes) -> Runner:
        """`classes` are those that the job's stored input needs. Add any that its output will."""
        raise NotImplementedError
