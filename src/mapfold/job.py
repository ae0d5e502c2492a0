"""Job: the one place where a plan meets an engine."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from typing import IO, TYPE_CHECKING, Any, Literal

from .components import InputFormat, OutputFormat, Pairs, Reducer, Split, built_in
from .configuration import REDUCES, Configuration, as_configuration, using
from .driver.hooks import Hooks
from .driver.run import JobRun
from .driver.side_files import SideFiles
from .driver.sources import PathLike, Source
from .driver.stages import Progress
from .driver.validation import check_formats, check_step
from .engines.base import Engine
from .engines.local.engine import Local
from .errors import UsageError
from .formats.output.base import Text
from .formats.text.lines import Lines
from .planning.plan import Plan
from .planning.planner import plan_steps
from .planning.steps import Step, name_of
from .result import Items, Result
from .support.generics import Generic, InKey, InValue, Key, Value
from .support.redaction import hiding_secrets

if TYPE_CHECKING:
    from .signatures import K3, V3, JobSignatures
else:
    JobSignatures = Generic


@built_in
def key_as_folder(key: object, partitions: int) -> str:
    """A partitioner: each key names a subfolder of the output. With no reducer, only the values are written."""
    return "/".join(map(str, key)) if isinstance(key, tuple) else str(key)


@built_in
def values_alone(key: object, values: Iterable[Any]) -> Pairs[None, Any]:
    return ((None, value) for value in values)


class Job(JobSignatures[Key, Value, InKey, InValue]):
    """A mapper and a reducer, and how their input and output are laid out. It never changes once it is made.

    With no mapper, records pass through as they are. With no reducer, the job is map-only.
    To a type checker, a Job[K, V] gives pairs of those types, and a Job[K, V, A, B] also takes pairs of A and B.
    """

    __slots__ = ("files", "input", "name", "output", "steps")
    steps: tuple[Step, ...]
    input: InputFormat
    output: OutputFormat
    files: tuple[str, ...]
    name: str | None

    def _init(
        self,
        mapper: Any = None,
        reducer: Any = None,
        *,
        combiner: Any = None,
        partitioner: Callable[[Any, int], int | str] | None = None,
        group_by: Callable[[Any], Any] | None = None,
        partitions: int = 1,
        input: InputFormat | None = None,
        output: OutputFormat | None = None,
        files: Iterable[PathLike] = (),
        name: str | None = None,
    ) -> None:
        if partitioner is key_as_folder and reducer is None:
            reducer = values_alone
        self._set(
            steps=(Step(mapper, reducer, combiner, partitioner, group_by, partitions),),
            input=Lines() if input is None else input,
            output=Text() if output is None else output,
            files=tuple(map(os.fspath, [files] if isinstance(files, (str, os.PathLike)) else files)),
            name=name,
        )

    if not TYPE_CHECKING:  # a type checker reads the signatures of the base instead
        __init__ = _init

    def _set(self, **fields: Any) -> "Job":
        for field, value in fields.items():
            object.__setattr__(self, field, value)
        with _watched():
            check_formats(self.input, self.output)
            check_step(self.steps[-1])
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

    def then(self, other: "Job[K3, V3, Key, Value]") -> "Job[K3, V3, InKey, InValue]":
        """A job in which `other`'s mapper receives this job's pairs, so `other`'s input format is not used."""
        if not isinstance(other, Job):
            raise UsageError(f"then() takes a Job, such as mf.Job(mapper, reducer), not a {type(other).__name__}")
        return self._with(steps=self.steps + other.steps, output=other.output, files=self.files + other.files)

    def top(self, n: int | None = None, *, by: Literal["value", "key"] = "value") -> "Job[Key, Value, InKey, InValue]":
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
    ) -> "Job[Key, Value, InKey, InValue]":
        """A job like this one but for what is given. `partitions` is the last step's."""
        *earlier, last = steps or self.steps
        last = last if partitions is None else last._replace(partitions=partitions)
        return self._with(steps=(*earlier, last), input=input or self.input, output=output or self.output)

    def explain(self, *, compile: bool | None = None) -> str:
        """The steps, and which path each takes and why, for a large file whose name says nothing of its format."""
        from .planning.explain import explain

        steps = plan_steps(self.steps, {}, compile, None)
        return explain(steps, self.input, self.output, [self.input.for_file(Split("input"))])

    def run(
        self,
        source: PathLike | Items[InKey, InValue] | Result[InKey, InValue] | Sequence[Source],
        to: PathLike | IO[bytes] | None = None,
        *,
        engine: Engine | None = None,
        config: Mapping[str, Any] | None = None,
        overwrite: bool = False,
        skip_bad: bool = False,
        keep: bool = True,
        compile: bool | None = None,
        checkpoint: PathLike | None = None,
        progress: Progress | None = None,
        hooks: Hooks | None = None,
    ) -> Result[Key, Value]:
        """Run the job. `to` is a folder, a file named by its suffix, or an open binary file.

        With `keep=False`, the pairs go only to `to` and cannot be read from the result, which saves time and disk.
        `compile=True` insists that every mapper is compiled, and False forbids it. `hooks` are for mapfold's own tools.
        `checkpoint` is a folder that keeps each finished step, for a later run to take if it is still right.
        """
        if engine is not None and not isinstance(engine, Engine):
            raise UsageError(f"engine must be an instance such as mf.Local() or mf.Inline(), not {engine!r}")
        if isinstance(to, io.TextIOBase):
            raise UsageError("`to` must be a path or a binary file, such as sys.stdout.buffer, not a text file")
        engine, config = engine or Local(), as_configuration(config)
        job = self._as_configured(config)
        sources: Any = source if isinstance(source, (list, tuple)) else [source]
        with (
            _watched(progress) as progress,
            using(config),
            hiding_secrets(config),
            closing(SideFiles(engine.tmp)) as side_files,
        ):
            for entry in job.files:
                side_files.add(entry)
            if side_files.remote and isinstance(to, (str, os.PathLike)):
                from .commit.output import Output

                Output(os.fspath(to), overwrite).spare(side_files.remote)
            plan = Plan((), job.input, job.output, side_files.paths, config, skip_bad)
            hooks = hooks or Hooks()
            run = JobRun(job.steps, plan, sources, to, engine, overwrite, keep, compile, progress, hooks, checkpoint)
            return run.to_result()

    def _as_configured(self, config: Configuration) -> "Job":
        last, text = self.steps[-1], str(config.get(REDUCES, "")).strip()
        count = int(text) if text.isdecimal() else config.get(REDUCES)
        if count is None or (count == 0 and last.reducer is None):
            return self
        is_usable = text.isdecimal() and count  # some sites say -1, for "choose"
        # A site file gives only a default, and must not change the answer of a Reducer that expects to see every key.
        if REDUCES not in config.given and (last.partitions > 1 or isinstance(last.reducer, Reducer) or not is_usable):
            return self
        return self.replace(partitions=count)


def _watched(progress: Progress | None = None) -> AbstractContextManager[Progress | None]:
    """In a notebook, show progress, and errors in brief."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        return nullcontext(progress)
    from .display.notebook import in_cell

    return in_cell(shell, progress)
