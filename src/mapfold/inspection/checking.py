"""Test that a job has one answer: run it in other ways that the engine is free to choose, and compare."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import IO, Any, NamedTuple

from ..components import Reducer
from ..configuration import as_configuration, using
from ..engines.base import Engine, Runner
from ..engines.local import Local
from ..errors import Error, InputError, JobError
from ..execution.summary import Summary
from ..job import Job
from ..plan import Step
from ..result import Items, Result
from ..running import PathLike, Source
from ..scratch import Scratch
from ..shipping import Classes
from ..signals import unwinding_on_termination
from ..tasks.attempt import Context
from ..tasks.receipt import Origin
from .comparing import Comparer, Difference
from .engines import Start, altered
from .replay import Replay
from .variants import Variant, variants_of, with_a_cut

_SPLITS = 16
_LEAST_RECORD_BYTES = 8  # the size of a compressed input says too little of what is in it
_FEW_RECORDS = 100
_LARGE_TASK = 1 << 20
_AS_GIVEN = "as the job is"
_SPLIT_ADVICE = (
    "Each split has a fresh mapper, and each worker its own globals, so neither can count, number or remember records. "
    "Move that to a Reducer, which sees a whole partition in order. To see a file whole, use input=mf.WholeFiles()."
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
    with checked(job, source, to, engine, options) as engine:
        return job.run(source, to, engine=engine, **options)


@contextmanager
def checked(
    job: Job, source: Source | Sequence[Source], to: object, engine: Engine | None, options: dict[str, Any]
) -> Iterator[Engine]:
    """Check the job, and give the engine for the run that counts. `options` are the rest of those for `job.run`."""
    with unwinding_on_termination(), closing(Scratch(getattr(engine, "tmp", None))) as scratch:
        sources = list(source) if isinstance(source, (list, tuple)) else [source]
        with using(as_configuration(options.get("config"))):
            replay = Replay(scratch.path, to, options.get("overwrite", False), Origin(job.steps, sources))
        engine = altered(engine, replay.start)
        _Check(job, sources, engine, {**options, "keep": True}).run()
        yield engine


class _Way(NamedTuple):
    """One way to run the job."""

    how: str
    advice: str
    steps: Sequence[Step]
    engine: Engine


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
        """Each adds one suspect to those that have been cleared, so the first that differs shows what is at fault."""
        plain = list(self.job.steps)
        for index, variants in self.variants.items():
            yield self._way(index, variants[0], self.engine)
            plain[index] = variants[0].step
        is_stored = all(isinstance(source, (Items, Result)) for source in self.sources)
        other_splits = self._other_splits(summary)
        steps = [with_a_cut(step) if index or is_stored else step for index, step in enumerate(plain)]
        yield _Way("with other splits", _SPLIT_ADVICE, steps, other_splits)
        for index, variants in self.variants.items():
            yield from (self._way(index, variant, self._large_tasks(summary)) for variant in variants[1:])
        if advice := dict.fromkeys(variants[0].advice for variants in self.variants.values()):
            yield _Way("combined in other splits", "\n".join(advice), self.job.steps, other_splits)

    def _way(self, index: int, variant: Variant, engine: Engine) -> _Way:
        steps = self.job.steps
        how = variant.how + (f" in step {index + 1}" if len(steps) > 1 else "")
        return _Way(how, variant.advice, (*steps[:index], variant.step, *steps[index + 1 :]), engine)

    def _other_splits(self, summary: Summary) -> Engine:
        engine = altered(self.engine, _cutting_compressed_files)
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
            return Comparer(expected.summary.pairs, ranks).difference(expected, result)

    def _result(self, way: _Way, sources: list[Any]) -> Result:
        return self.job.replace(steps=way.steps).run(sources, engine=way.engine, **self.options)


def _cutting_compressed_files(start: Start, context: Context, classes: Classes) -> Runner:
    """The engine takes the trouble only for large ones."""
    runner = start(context, classes)
    cut = runner.cut
    vars(runner)["cut"] = lambda inputs, cutting: cut(inputs, cutting._replace(deal_from=0))
    return runner
