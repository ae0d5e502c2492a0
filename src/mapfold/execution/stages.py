"""Run a plan's steps, stage by stage: map, reduce, rank, and at the end write."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from ..engines.base import Engine, Runner
from ..formats.output import Overview, TableOutput, is_plain_text
from ..plan import Step
from ..shuffle.pieces import Partition, Piece, splits_of
from ..shuffle.runs import Run
from ..tasks.attempt import Outcome, Task
from ..tasks.map_task import Input, MapTask
from ..tasks.sinks import Target
from ..tasks.write_task import WriteTask
from .map_stage import map_inputs
from .parts import Part
from .reduce_stage import partitions_of, reduce_tasks
from .summary import SkippedRecords, Summary

T = TypeVar("T", bound=Task)
# Called with the stage, the bytes that it has done, and its bytes in all if they are known.
Progress = Callable[[str, int, int | None], None]


class Stages:
    def __init__(self, engine: Engine, runner: Runner, progress: Progress | None) -> None:
        self.engine, self.runner, self.progress = engine, runner, progress
        self.plan = runner.context.plan
        self.summary = Summary()

    def run_steps(self, inputs: Sequence[Input], target: Target) -> list[Piece]:
        """The pieces of the result, in order, as `target` says."""
        pieces: list[Piece] = []
        for index, step in enumerate(self.plan.steps):
            earlier = pieces
            if index:
                inputs = [Input(split, True) for split in splits_of(earlier, f"the output of step {index}")]
            pieces = self._run_step(index, step, inputs, target if index == len(self.plan.steps) - 1 else Target.PAIRS)
            self.runner.discard(piece.path for piece in earlier)
        self.summary.rows = sum(piece.rows for piece in pieces)
        return pieces

    def _run_step(self, index: int, step: Step, inputs: Sequence[Input], target: Target) -> list[Piece]:
        reduced = Target.RANKING if step.ranked else target
        outcomes = self._map(index, step, inputs, Target.SHUFFLE if step.shuffles else reduced)
        if step.shuffles:
            runs = [run for outcome in outcomes for run in outcome.runs]
            partitions = partitions_of(step, runs, {name for outcome in outcomes for name in outcome.partition_names})
            outcomes = self._reduce("reduce", index, runs, partitions, reduced)
            if not index:
                self.summary.keys = sum(outcome.groups for outcome in outcomes)
        if step.ranked:
            outcomes = self._reduce("rank", index, [run for outcome in outcomes for run in outcome.runs], None, target)
        return [piece for outcome in outcomes for piece in outcome.pieces]

    def _map(self, index: int, step: Step, inputs: Sequence[Input], target: Target) -> list[Outcome]:
        skipped = SkippedRecords(self.summary, self.runner)

        def on_done(place: int, task: MapTask, outcome: Outcome) -> None:
            skipped.add(place, task, outcome)
            self.runner.discard(split.file.location for split, _ in task.inputs if split.file and split.is_copy)
            if not index:
                self.summary.bytes += task.size
                self.summary.records += outcome.records
                self.summary.pairs += outcome.pairs

        groups = map_inputs(inputs, step, self.engine, self.runner)
        is_stream = any(file.is_pipe or file.compression for input in inputs if (file := input.split.file))
        total = None if is_stream else sum(input.split.size for input in inputs)
        outcomes = self._run(
            self._name("map", index), (MapTask(index, group, target) for group in groups), total, on_done
        )
        if not index:
            self.summary.notes += self.plan.input.review({fact for outcome in outcomes for fact in outcome.facts})
        skipped.finish()
        return outcomes

    def _reduce(
        self, stage: str, index: int, runs: Sequence[Run], partitions: Sequence[Partition] | None, target: Target
    ) -> list[Outcome]:
        tasks = list(reduce_tasks(index, self.plan.steps[index], runs, partitions, target, self.runner.workers))
        outcomes = self._run(self._name(stage, index), tasks, sum(task.size for task in tasks))
        self.runner.discard(run.path for run in runs)
        return outcomes

    def write(self, parts: Sequence[Part]) -> dict[str, list[Piece]]:
        """Put stored pairs in the output format. Returns the pieces that make up each part."""
        output, overview = self.plan.output, self._overview()
        named = [(part.name, task) for part in parts for task in part.write_tasks(is_plain_text(output))]
        tasks = [task._replace(overview=overview) for _, task in named]
        outcomes = self._run("write", tasks, sum(task.size for task in tasks))
        if isinstance(output, TableOutput):
            self._give_one_schema(output, tasks, outcomes)
        pieces: dict[str, list[Piece]] = {part.name: [] for part in parts}
        for (name, _), outcome in zip(named, outcomes, strict=True):
            pieces[name] += outcome.pieces
        return pieces

    def _overview(self) -> Overview:
        last, summary = self.plan.steps[-1], self.summary
        counts_pairs = len(self.plan.steps) == 1 and last._replace(as_taught=False).ranks_counts
        is_cut = last.limit is not None and summary.rows >= last.limit
        return Overview(is_cut=is_cut, total=summary.pairs if counts_pairs else None)

    def _give_one_schema(self, output: TableOutput, tasks: Sequence[WriteTask], outcomes: list[Outcome]) -> None:
        """Each part took its columns from its own rows. Those that lack any of the others' are written again."""
        schemas = [next(iter(outcome.facts)) for outcome in outcomes]
        if len(set(schemas)) == 1:
            return
        shared = output.shared_schema([schema for schema in dict.fromkeys(schemas) if schema is not None])
        places = [at for at, schema in enumerate(schemas) if shared not in (None, schema)]
        again = [tasks[at]._replace(overview=tasks[at].overview._replace(schema=shared)) for at in places]
        rewritten = self._run("rewrite", again, sum(task.size for task in again)) if again else []
        for at, outcome in zip(places, rewritten, strict=True):
            self.summary.counters.subtract(outcomes[at].counters)
            outcomes[at] = outcome

    def _name(self, stage: str, index: int) -> str:
        return f"step {index + 1} {stage}" if len(self.plan.steps) > 1 else stage

    def _run(
        self,
        stage: str,
        tasks: Iterable[T],
        total: int | None,
        on_done: Callable[[int, T, Outcome], None] | None = None,
    ) -> list[Outcome]:
        """The outcomes in the order of their tasks, whichever finished first."""
        progress = self.progress
        outcomes = {}
        for index, task, outcome in self.runner.run(
            tasks, lambda done: progress(stage, done, total) if progress else None
        ):
            outcomes[index] = outcome
            self.summary.counters.update(outcome.counters)
            if on_done:
                on_done(index, task, outcome)
        self.summary.retries = self.runner.retries
        return [outcomes[index] for index in range(len(outcomes))]
