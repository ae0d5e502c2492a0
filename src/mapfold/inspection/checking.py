"""Test that a job has one answer: run it in other ways that the engine is free to choose, and compare."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import IO, Any, NamedTuple

from ..commit.receipt import Origin
from ..components import Reducer
from ..configuration import as_configuration, using
from ..driver.hooks import Hooks
from ..driver.sources import PathLike, Source
from ..engines.base import Engine
from ..engines.inline import Inline
from ..engines.local.engine import Local
from ..errors import Error, InputError, JobError
from ..job import Job
from ..planning.steps import Step
from ..result import Items, Result, Summary
from ..storage.scratch import Scratch
from ..support.signals import unwinding_on_termination
from .comparing import Comparer, Difference
from .replay import Replay
from .variants import Variant, variants_of, with_mapper_restarted

_SPLITS = 16
_LEAST_RECORD_BYTES = 8  # the size of a compressed input says too little of what is in it
_FEW_RECORDS = 100
_LARGE_TASK = 1 << 20
_AS_GIVEN = "as the job is"
_SPLIT_ADVICE = (
    "Each split has a fresh mapper, and each worker its own globals, so neither can count, number or remember records. "
    "Move that to a Reducer, which sees a whole partition in order. To see a file whole, use input=mf.WholeFiles()."
)
_INLINE = "in this process, with no workers"
_INLINE_ADVICE = (
    "Workers get the job, and what it uses of your own modules. They do not get what was changed inside a library, "
    "and their sets and hash() have an order of their own. Make such changes in setup(), and sort what leaves a set."
)
_COMPILER_ADVICE = (
    "Compiling must never change an answer. If the job uses nothing random, this is a fault in mapfold: "
    "please report it, and meanwhile run with --no-compile."
)
_RERUN_ADVICE = (
    "Look for random numbers, the time, the order of a set, and globals that the job changes. "
    "Seed from the record, and sort what comes out of a set."
)


def check(
    job: Job,
    source: Source | Sequence[Source],
    to: PathLike | IO[bytes] | None = None,
    *,
    engine: Engine | None = None,
    **options: Any,
) -> Result:
    """Run a job as `job.run` does, if its answer is the same with other splits, and however its combiner is run.

    Otherwise raise a JobError that names the first key that differs.
    """
    with checked(job, source, to, engine, options) as hooks:
        return job.run(source, to, engine=engine, hooks=hooks, **options)


@contextmanager
def checked(
    job: Job, source: Source | Sequence[Source], to: object, engine: Engine | None, options: dict[str, Any]
) -> Iterator[Hooks]:
    """Check the job, and give the hooks for the run that counts. `options` are the rest of those for `job.run`."""
    with unwinding_on_termination(), closing(Scratch(getattr(engine, "tmp", None))) as scratch:
        sources = list(source) if isinstance(source, (list, tuple)) else [source]
        with using(as_configuration(options.get("config"))):
            replay = Replay(scratch.path, to, options.get("overwrite", False), Origin(job.steps, sources))
        trial = {**options, "keep": True, "hooks": Hooks(on_listing=replay.trial)}
        _Check(job, sources, engine or Local(), trial).run()
        yield Hooks(on_listing=replay.replayed)


class _Way(NamedTuple):
    """One way to run the job."""

    how: str
    advice: str
    steps: Sequence[Step]
    engine: Engine
    options: Mapping[str, Any] = {}  # for `job.run`


class _Check:
    def __init__(self, job: Job, sources: list[Any], engine: Engine, options: dict[str, Any]) -> None:
        self.job, self.sources, self.engine, self.options = job, sources, engine, options
        self.variants = {index: found for index, step in enumerate(job.steps) if (found := variants_of(step))}

    def run(self) -> None:
        given = _Way(_AS_GIVEN, "", self.job.steps, self.engine)
        with self._result(given, self.sources) as result:
            summary = result.summary
            for way in self._other_ways(summary):
                self._compare(given, result, way, self.sources)
        for index, variants in self.variants.items() if summary.records <= _FEW_RECORDS else ():
            plain, shared, _ = (self._way(index, variant, self._large_tasks(summary)) for variant in variants)
            self._compare_doubled(plain, shared)

    def _other_ways(self, summary: Summary) -> Iterator[_Way]:
        """Each way changes just one thing that has not been tested yet, so the first to differ shows the cause."""
        plain = list(self.job.steps)
        for index, variants in self.variants.items():
            yield self._way(index, variants[0], self.engine)
            plain[index] = variants[0].step
        is_stored = all(isinstance(source, (Items, Result)) for source in self.sources)
        other_splits = self._other_splits(summary)
        cutting = {"hooks": self.options["hooks"]._replace(cuts_every_stream=True)}
        steps = [with_mapper_restarted(step) if index or is_stored else step for index, step in enumerate(plain)]
        yield _Way("with other splits", _SPLIT_ADVICE, steps, other_splits, cutting)
        for index, variants in self.variants.items():
            yield from (self._way(index, variant, self._large_tasks(summary)) for variant in variants[1:])
        if advice := dict.fromkeys(variants[0].advice for variants in self.variants.values()):
            yield _Way("combined in other splits", "\n".join(advice), self.job.steps, other_splits, cutting)
        if self.options.get("compile") is not False and not all(step.is_built_in for step in self.job.steps):
            yield _Way("in the interpreter", _COMPILER_ADVICE, self.job.steps, self.engine, {"compile": False})
            if self.options.get("compile") is None:  # a small input is not compiled unasked
                eager = {"hooks": self.options["hooks"]._replace(plans_for_large_input=True)}
                yield _Way("compiled", _COMPILER_ADVICE, self.job.steps, self.engine, eager)
        if not isinstance(self.engine, Inline):
            yield _Way(_INLINE, _INLINE_ADVICE, self.job.steps, Inline(self.engine.task_budget, self.engine.tmp))
            # The run that counts comes next, and would start from any globals that the inline one has changed.
            yield _Way("after a run in this process", _RERUN_ADVICE, self.job.steps, self.engine)

    def _way(self, index: int, variant: Variant, engine: Engine) -> _Way:
        steps = self.job.steps
        how = variant.how + (f" in step {index + 1}" if len(steps) > 1 else "")
        return _Way(how, variant.advice, (*steps[:index], variant.step, *steps[index + 1 :]), engine)

    def _other_splits(self, summary: Summary) -> Engine:
        engine = copy.copy(self.engine)
        total = max(summary.bytes, summary.records * _LEAST_RECORD_BYTES, 1)
        size = max(total // _SPLITS, 1)
        # If the job's own splits are about that small, try large ones.
        engine.split_size = size if (engine.split_size or total) > 2 * size else 2 * total
        if isinstance(engine, Local):
            engine.workers = max(engine.workers, 2)  # a global shows only if there are two of it
        return engine

    def _large_tasks(self, summary: Summary) -> Engine:
        """So that a combiner has several values of a key to divide."""
        engine = copy.copy(self.engine)
        engine.split_size = max(summary.bytes // _SPLITS, _LARGE_TASK)
        return engine

    def _compare_doubled(self, plain: _Way, shared: _Way) -> None:
        """A mean of means is right for up to two values, which may be all that a few records give a key."""
        try:
            result = self._result(plain, self.sources * 2)
        except (JobError, InputError):
            return  # the job does not take a record twice
        with result:
            self._compare(plain, result, shared, self.sources * 2, " if its input is read twice")

    def _compare(self, first: _Way, expected: Result, second: _Way, sources: list[Any], when: str = "") -> None:
        try:
            difference = self._difference(expected, second, sources)
        except (JobError, InputError) as error:
            raise JobError(f"the check failed: the job fails {second.how}{when}: {error}\n{second.advice}") from None
        if difference is None:
            return
        with suppress(Error):  # before blaming the other way, see whether the same way gives the same answer
            if again := self._difference(expected, first, sources):
                difference, second = again, first._replace(how="run again in the same way", advice=_RERUN_ADVICE)
        raise JobError(
            f"the check failed: the job has more than one answer{when}. "
            f"The first key that differs is {difference.key}\n"
            f"  {first.how}: {difference.first}\n  {second.how}: {difference.second}\n{second.advice}"
        )

    def _difference(self, expected: Result, way: _Way, sources: list[Any]) -> Difference | None:
        steps = self.job.steps
        ranks = any(step.ranked or isinstance(step.reducer, Reducer) for step in steps)
        with self._result(way, sources) as result:
            comparer = Comparer(expected.summary.pairs, ranks)
            difference = comparer.difference(expected, result)
            if difference and way.how == _INLINE and any(step.partitioner for step in steps):
                # A partitioner may use hash(), by which this process puts keys in other parts than any worker does.
                with suppress(JobError), _by_key(expected) as one, _by_key(result) as other:
                    return comparer.difference(one, other)
            return difference

    def _result(self, way: _Way, sources: list[Any]) -> Result:
        return self.job.replace(steps=way.steps).run(sources, engine=way.engine, **{**self.options, **way.options})


def _by_key(result: Result) -> Result:
    return Job().top(by="key").run(result)
