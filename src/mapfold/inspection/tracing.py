"""Run a job while its tasks take notes, and gather those as a trace."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import IO, Any

from ..driver.hooks import Hooks, RunTasks
from ..driver.sources import PathLike, Source
from ..engines.base import T
from ..errors import Error, UsageError
from ..job import Job
from ..planning.plan import Plan
from ..result import Result
from ..tasks.attempt import Outcome
from ..tasks.watching import Watcher
from .notes import Notes, Section
from .recorder import Recorder
from .stages import Stage, stages_of
from .views import as_html, as_text

ROWS = 30


class Trace:
    """What each stage of one run did. Print it, or leave it at the end of a notebook's cell."""

    def __init__(self, stages: list[Stage], result: Result) -> None:
        self._stages = stages
        self.result = result

    def text(self, columns: int | None = None) -> str:
        """In lines no wider than `columns`, or than the terminal."""
        return _as_text(self._stages, columns)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return as_html(self._stages)


def trace(
    job: Job,
    source: Source | Sequence[Source],
    to: PathLike | IO[bytes] | None = None,
    *,
    rows: int = ROWS,
    **options: Any,
) -> Trace:
    """Run a job as `job.run` does, and note up to `rows` rows of each stage. An error carries the trace so far."""
    tracer = Tracer(rows)
    try:
        result = job.run(source, to, hooks=Hooks(tracing=tracer), **options)
    except Error as error:
        if text := tracer.text():
            error.add_note(f"\n{text}")
            if in_notebook := vars(error).get("_render_traceback_"):  # which takes the place of the notes too
                vars(error)["_render_traceback_"] = partial(list, [*text.split("\n"), "", *in_notebook()])
        raise
    return Trace(tracer.stages, result)


class Tracer:
    """Gathers the notes of one run. `on_end` is called when its tasks are over, which is before any output is given."""

    def __init__(self, rows: int, on_end: Callable[[], object] = lambda: None) -> None:
        if not isinstance(rows, int) or rows < 1:
            raise UsageError(f"a trace shows 1 or more rows of each stage, not {rows!r}")
        self.rows, self.on_end = rows, on_end
        self.steps: dict[int, list[Section]] = {}
        self.stages: list[Stage] = []

    def text(self) -> str:
        return _as_text(self.stages, None)

    @property
    def watcher(self) -> Callable[[], Watcher]:
        return partial(Recorder, self.rows)

    def watching(self, run: RunTasks) -> RunTasks:
        return partial(self._run, run)

    def _run(
        self, run: RunTasks, tasks: Iterable[T], report: Callable[[int], None]
    ) -> Iterator[tuple[int, T, Outcome]]:
        """Notes are taken in the order of the tasks, so a failure is raised once all before it are in."""
        waiting: dict[int, Notes | None] = {}
        failed: list[int] = []
        turn = 0
        for index, task, outcome in run(takewhile(lambda _: not failed, tasks), report):
            notes = waiting[index] = outcome.notes
            for section in notes.sections if notes and index >= self.rows else ():
                section.rows, section.hooks = [], {}  # earlier tasks have given all that can be shown
            if notes and notes.error:
                failed.append(index)
            else:
                yield index, task, outcome._replace(notes=None)
            while turn in waiting:
                if notes := waiting.pop(turn):
                    self.steps.setdefault(notes.step, []).extend(notes.sections)
                    if notes.error:
                        raise notes.error
                turn += 1

    def end(self, plan: Plan) -> None:
        steps, self.steps = self.steps, {}
        for index, sections in steps.items():
            prefix = f"Step {index + 1}. " if len(plan.steps) > 1 else ""
            stages = stages_of(plan, index, sections, self.rows)
            self.stages += [stage._replace(title=prefix + stage.title) for stage in stages]
        if steps:
            self.on_end()


def _as_text(stages: list[Stage], columns: int | None) -> str:
    return as_text(stages, columns or shutil.get_terminal_size((100, 24)).columns)
