"""Job: the one place where a plan meets an engine."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from typing import IO, Any, Literal

from . import limits
from .components import Fold, InputFormat, Mapper, OutputFormat, Reducer
from .configuration import REDUCES, Configuration, as_configuration, using
from .engines.base import Engine
from .engines.local import Local
from .errors import UsageError
from .execution.stages import Progress
from .folds import Count, Mean
from .formats.lines import Lines
from .formats.output import Text
from .plan import Function, Plan, Step, explain, name_of
from .result import Result
from .running import PathLike, Source, run_plan
from .side_files import SideFiles
from .tasks.commit import Output


class Job:
    """A mapper and a reducer, and how their input and output are laid out. It never changes once it is made.

    With no mapper, records pass through as they are. With no reducer, the job is map-only.
    """

    __slots__ = ("files", "input", "name", "output", "steps")
    steps: tuple[Step, ...]
    input: InputFormat
    output: OutputFormat
    files: tuple[str, ...]
    name: str | None

    def __init__(
        self,
        mapper: Mapper | Function | None = None,
        reducer: Reducer | Fold | Function | None = None,
        *,
        combiner: Reducer | Fold | Function | None = None,
        partitioner: Callable[[Any, int], int | str] | None = None,
        group_by: Callable[[Any], Any] | None = None,
        partitions: int = 1,
        input: InputFormat | None = None,
        output: OutputFormat | None = None,
        files: Iterable[PathLike] = (),
        name: str | None = None,
    ) -> None:
        self._set(
            steps=(Step(mapper, reducer, combiner, partitioner, group_by, partitions),),
            input=Lines() if input is None else input,
            output=Text() if output is None else output,
            files=tuple(map(os.fspath, [files] if isinstance(files, (str, os.PathLike)) else files)),
            name=name,
        )

    def _set(self, **fields: Any) -> "Job":
        for field, value in fields.items():
            object.__setattr__(self, field, value)
        with _watched():
            _check_part("input", self.input, (InputFormat,), may_be_function=False)
            _check_part("output", self.output, (OutputFormat,), may_be_function=False)
            _check_step(self.steps[-1])
        return self

    def _with(self, **changes: Any) -> "Job":
        return Job.__new__(Job)._set(**{**self.__getstate__(), **changes})

    def __getstate__(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in Job.__slots__}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self._set(**fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Job cannot be changed; make a new one, or call job.replace(...)")

    def __repr__(self) -> str:
        steps = (" -> ".join(name_of(part) for part in step[:2] if part) or "identity" for step in self.steps)
        return f"<mapfold.Job {self.name or ', then '.join(steps)}>"

    def then(self, other: "Job") -> "Job":
        """A job in which `other`'s mapper receives this job's pairs."""
        if not isinstance(other, Job):
            raise UsageError(f"then() takes a Job, such as mf.Job(mapper, reducer), not a {type(other).__name__}")
        return self._with(steps=self.steps + other.steps, output=other.output, files=self.files + other.files)

    def top(self, n: int | None = None, *, by: Literal["value", "key"] = "value") -> "Job":
        """A job that orders this one's pairs by value, highest first, ties by key, and keeps `n` of them.

        With `by="key"` the order is by key, lowest first. Either order runs across all partitions.
        """
        if n is not None and (not isinstance(n, int) or n < 0):
            raise UsageError(f"top() takes a number of pairs to keep, or None for all, not {n!r}")
        if by not in ("value", "key"):
            raise UsageError(f"top() orders by 'value' or by 'key', not by {by!r}")
        *earlier, last = self.steps
        if last.ranked:
            earlier, last = [*earlier, last], Step(partitions=last.partitions)
        return self._with(steps=(*earlier, last._replace(ranked=by, limit=n)))

    def replace(
        self,
        *,
        partitions: int | None = None,
        input: InputFormat | None = None,
        output: OutputFormat | None = None,
        steps: Sequence[Step] | None = None,
    ) -> "Job":
        """A job like this one but for what is given. `partitions` is the last step's."""
        *earlier, last = steps or self.steps
        last = last if partitions is None else last._replace(partitions=partitions)
        return self._with(steps=(*earlier, last), input=input or self.input, output=output or self.output)

    def explain(self) -> str:
        """The steps, and which path each takes and why."""
        return explain(self.steps, self.input, self.output)

    def run(
        self,
        source: Source | Sequence[Source],
        to: PathLike | IO[bytes] | None = None,
        *,
        engine: Engine | None = None,
        config: Mapping[str, Any] | None = None,
        overwrite: bool = False,
        skip_bad: bool = False,
        keep: bool = True,
        progress: Progress | None = None,
    ) -> Result:
        """Run the job. `to` is a folder, a file named by its suffix, or an open binary file.

        With `keep=False`, the pairs go only to `to` and cannot be read from the result, which saves time and disk.
        """
        if engine is not None and not isinstance(engine, Engine):
            raise UsageError(f"engine must be an instance such as mf.Local() or mf.Inline(), not {engine!r}")
        if isinstance(to, io.TextIOBase):
            raise UsageError("`to` must be a path or a binary file, such as sys.stdout.buffer, not a text file")
        engine, config = engine or Local(), as_configuration(config)
        job = self._as_configured(config)
        sources = source if isinstance(source, (list, tuple)) else [source]
        with _watched(progress) as progress, using(config), closing(SideFiles(engine.tmp)) as side_files:
            for entry in job.files:
                side_files.add(entry)
            if side_files.remote and isinstance(to, (str, os.PathLike)):
                Output(os.fspath(to), overwrite).spare(side_files.remote)
            plan = Plan(job.steps, job.input, job.output, side_files.paths, config, skip_bad)
            return run_plan(plan, sources, to, engine, overwrite, keep, progress)  # type: ignore[arg-type]

    def _as_configured(self, config: Configuration) -> "Job":
        last, text = self.steps[-1], str(config.get(REDUCES, "")).strip()
        count = int(text) if text.isdecimal() else config.get(REDUCES)
        if count is None or (count == 0 and last.reducer is None):
            return self
        # A site file gives only a default, and must not change the answer of a Reducer that expects to see every key.
        if REDUCES not in config.given and (last.partitions > 1 or isinstance(last.reducer, Reducer) or not count):
            return self
        return self.replace(partitions=count)


def _watched(progress: Progress | None = None) -> AbstractContextManager[Progress | None]:
    """In a notebook, show progress, and errors in brief."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        return nullcontext(progress)
    from .display.notebook import in_cell

    return in_cell(shell, progress)


def _check_part(role: str, part: object, kinds: tuple[type, ...], may_be_function: bool = True) -> None:
    if isinstance(part, type) and (kinds or not may_be_function):
        raise UsageError(f"the {role} must be an instance: write {part.__name__}(), not {part.__name__}")
    if not isinstance(part, kinds) and not (may_be_function and (part is None or callable(part))):
        wanted = [*["a function"] * may_be_function, *(f"an mf.{kind.__name__}" for kind in kinds)]
        raise UsageError(f"the {role} must be {' or '.join(wanted)}, not {name_of(part)}")


def _check_step(step: Step) -> None:
    _check_part("mapper", step.mapper, (Mapper,))
    _check_part("reducer", step.reducer, (Reducer, Fold))
    _check_part("combiner", step.combiner, (Reducer, Fold))
    _check_part("partitioner", step.partitioner, ())
    _check_part("group_by", step.group_by, ())
    for part, method in [(step.mapper, "map"), (step.reducer, "reduce"), (step.combiner, "reduce")]:
        # The inherited method would quietly pass everything through.
        base, misnamed = (Mapper, "mapper") if method == "map" else (Reducer, "reducer")
        if getattr(type(part), method, None) is getattr(base, method) and hasattr(type(part), misnamed):
            raise UsageError(f"{name_of(part)} defines {misnamed}(), but a {base.__name__}'s method is {method}()")
    if isinstance(step.combiner, (Count, Mean)):
        name = name_of(step.combiner)
        raise UsageError(f"{name} cannot be a combiner: applied to its own results it is wrong. Make it the reducer")
    if step.reducer is None and (step.combiner or step.group_by):
        raise UsageError("a combiner or group_by needs a reducer; without one the job is map-only")
    if not isinstance(step.partitions, int) or not 1 <= step.partitions <= limits.PARTITIONS:
        raise UsageError(f"partitions must be from 1 to the limit of {limits.PARTITIONS:,}, not {step.partitions!r}")
