"""The engine's settings, and the choice between workers and the calling process."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import chain, islice
from typing import TYPE_CHECKING

from ...errors import UsageError
from ...sending.classes import Classes
from ...tasks.attempt import Context, Outcome
from .. import resources as machine
from ..base import Engine, Runner, T

if TYPE_CHECKING:
    from .pool import Pool

_LEAST_USEFUL_BUDGET = 32 << 20


class Local(Engine):
    """Runs tasks in worker processes. `memory` is the budget for the engine's data in all of them together."""

    def __init__(
        self,
        workers: int | None = None,
        memory: int | str | None = None,
        tmp: str | os.PathLike[str] | None = None,
        split_size: int | str | None = None,
    ) -> None:
        super().__init__(memory, tmp, split_size)
        if workers is not None and (not isinstance(workers, int) or workers < 1):
            raise UsageError(f"the number of workers must be 1 or more, not {workers!r}")
        self.workers = workers or max(min(machine.cores(), self.memory // _LEAST_USEFUL_BUDGET), 1)

    def expecting_users_code(self) -> AbstractContextManager[None]:
        from .fork_server import starting_early

        return starting_early(is_job_loaded=True)

    def start(self, context: Context, classes: Classes) -> Runner:
        return _LocalRunner(context, classes)


class _LocalRunner(Runner):
    def __init__(self, context: Context, classes: Classes) -> None:
        super().__init__(context)
        self.classes = classes
        self.pool: Pool | None = None

    def run(self, tasks: Iterable[T], report: Callable[[int], None]) -> Iterator[tuple[int, T, Outcome]]:
        if self.pool is None:
            tasks = iter(tasks)
            first = list(islice(tasks, 2))
            tasks = chain(first, tasks)
            # One small task of mapfold's own code is over before a worker could start.
            if self.context.plan.is_built_in and len(first) < 2 and all(task.size < 8 << 20 for task in first):
                yield from super().run(tasks, report)
                return
            from .pool import Pool

            self.pool = Pool(self.context, self.classes)
        yield from self.pool.run(tasks, report)
        self.retries = self.pool.retries

    def close(self) -> None:
        if self.pool:
            self.pool.close()
