"""Run a plan's steps, stage by stage: map, reduce, rank, and at the end write."""

import copy
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from ..components import Split
from ..engines.base import Engine, Runner
from ..errors import InputError, JobError
from ..formats.output.base import Overview, TableOutput, is_plain_text
from ..kernels import Sieve
from ..planning.plan import Shuffle
from ..result import Summary
from ..shuffle.pieces import Partition, Piece, splits_of
from ..shuffle.runs import Run
from ..tasks.attempt import Outcome, Task, Writes
from ..tasks.map_result import MapResult
from ..tasks.map_task import MapTask
from ..tasks.write_task import WriteTask
from .hooks import Hooks
from .listing import Listing
from .map_stage import shared_out, splits_by_task
from .parts import Part
from .rank_ranges import rank_ranges
from .reduce_stage import fold_tasks, partitions_of, reduce_tasks
from .sampling import bins_to_open, listed_if_rereadable, sample_tasks
from .summary import SkippedRecords, StageFigures

T = TypeVar("T", bound=Task)
# Called with the stage, the bytes that it has done, and its bytes in all if they are known.
Progress = Callable[[str, int, int | None], None]


class Stages:
    def __init__(self, engine: Engine, runner: Runner, progress: Progress, hooks: Hooks) -> None:
        self.engine, self.runner, self.progress, self.hooks = engine, runner, progress, hooks
        self.run_tasks = hooks.tracing.watching(runner.run) if hooks.tracing else runner.run
        self.plan = runner.context.plan
        self.summary = Summary()
        self.figures = StageFigures("")
        self.in_columns = 0

    def run_steps(
        self,
        listing: Listing,
        writes: Writes,
        resumed: tuple[int, list[Piece]],
        save: Callable[[int, list[Piece]], None] | None,
    ) -> list[Piece]:
        """The pieces of the result, in order. `resumed` is how many steps are done, and the pieces of the last."""
        steps, (first, pieces) = self.plan.steps, resumed
        for index in range(first, len(steps)):
            earlier = pieces
            if index:
                listing = Listing(splits_of(earlier, f"the output of step {index}"))
            try:
                pieces = self._run_step(index, listing, writes if index == len(steps) - 1 else Writes.PAIRS)
            except (InputError, JobError) as error:
                if len(steps) > 1 and not self.plan.is_built_in:
                    error.args = (f"step {index + 1}: {error}",)
                raise
            if save:
                save(index, pieces)
            self.runner.discard(piece.path for piece in earlier)
        self.summary.rows = sum(piece.rows for piece in pieces) + self.in_columns
        return pieces

    def _run_step(self, index: int, listing: Listing, writes: Writes) -> list[Piece]:
        planned = self.plan.steps[index]
        groups: Iterable[list[Split]]
        groups = splits_by_task(listing, planned, self.engine, self.runner, self.hooks.cuts_every_stream)
        if planned.sieves and isinstance(groups := listed_if_rereadable(iter(groups)), list):
            return self._run_sieved(listing, groups, writes)
        return _pieces_of(self._run_stages(index, listing, groups, writes)[1])

    def _run_sieved(self, listing: Listing, groups: Sequence[list[Split]], writes: Writes) -> list[Piece]:
        """For the first step. Its rows stand once no closed bin holds as much as the last of them."""
        step = self.plan.steps[0].step
        samples = self.run(self.name("sample", 0), sample_tasks(groups, self.runner.workers), None)
        open_bins = bins_to_open((outcome.result for outcome in samples), step.limit or 0)
        while True:
            before, held_back = copy.deepcopy(self.summary), Sieve()
            mapped, ranked = self._run_stages(0, listing, groups, writes, open_bins)
            pieces = _pieces_of(ranked)
            for outcome in mapped if open_bins else ():
                held_back.add(outcome.result.held_back)
            is_full = sum(piece.rows for piece in pieces) == step.limit
            if not (missed := held_back.bins_from(ranked[-1].result.last_count if is_full else step.least or 1)):
                self.summary.keys = None if open_bins else self.summary.keys
                return pieces
            self.runner.discard(piece.path for piece in pieces)
            self.summary, open_bins = before, [*open_bins, *missed]

    def _run_stages(
        self, index: int, listing: Listing, groups: Iterable[list[Split]], writes: Writes, open_bins: Sequence[int] = ()
    ) -> tuple[list[Outcome], list[Outcome]]:
        """The outcomes of the map stage, and of the last."""
        planned = self.plan.steps[index]
        step, shuffles = planned.step, planned.shuffle is not Shuffle.NONE
        reduced = Writes.RANKING if step.ranked else writes
        may_share = planned.shares and not listing.is_in_pieces(2 * self.runner.workers)
        first = Writes.SHUFFLE if shuffles else reduced
        folds = planned.folds_first and self.runner.has_files_here
        tasks = (MapTask(index, splits, first, may_share, open_bins=open_bins, by_hash=folds) for splits in groups)
        mapped = outcomes = self._map(index, listing, tasks)
        ranges: Sequence[bytes] = ()
        if shuffles:
            runs = [run for outcome in outcomes for run in outcome.runs]
            names = {name for outcome in outcomes for name in outcome.result.partition_names}
            runs = self._fold(index, runs) if folds else runs
            ranges = rank_ranges(self.runner, index, runs) if planned.ranks_in_ranges else ()
            outcomes = self._reduce("reduce", index, runs, partitions_of(step, runs, names), reduced, ranges)
            if not index:
                self.summary.keys = sum(outcome.result.groups for outcome in outcomes)
        if step.ranked:
            runs = [run for outcome in outcomes for run in outcome.runs]
            outcomes = self._reduce("rank", index, runs, None, writes, ranges)
        return mapped, outcomes

    def _map(self, index: int, listing: Listing, tasks: Iterable[MapTask]) -> list[Outcome]:
        summary, skipped = self.summary, SkippedRecords(self.summary, self.runner)
        slow: dict[int, MapTask] = {}  # those that left records to others

        def on_done(place: int, task: MapTask, outcome: Outcome) -> None:
            skipped.add(place, task, outcome.result)
            summary.bytes += 0 if index else task.size
            if outcome.result.left:
                slow[place] = task
            else:
                discard_copies(task)

        def discard_copies(task: MapTask) -> None:
            self.runner.discard(split.file.location for split in task.splits if split.file and split.is_copy)

        outcomes = self.run(self.name("map", index), tasks, None if listing.has_stream else listing.size, on_done)
        if places := sorted(slow):
            left = [(slow[place], outcomes[place].result.left) for place in places]
            shares = [(places[at], task) for at, task in shared_out(left, self.runner.workers)]
            done = summary.bytes if listing.has_stream else listing.size
            later = self.run(
                self.name("map", index),
                [task for _, task in shares],
                None if listing.has_stream else listing.size,
                done_before=max(done - sum(task.size for _, task in shares), 0),
            )
            placed = list(enumerate(outcomes))
            for (place, task), outcome in zip(shares, later, strict=True):
                skipped.add(place, task, outcome.result)
                placed.append((place, outcome))
            outcomes = [outcome for _, outcome in sorted(placed, key=lambda each: each[0])]
            for task in slow.values():
                discard_copies(task)
        results: list[MapResult] = [outcome.result for outcome in outcomes]
        records = sum(result.records for result in results)
        self.in_columns = sum(result.in_columns for result in results)
        summary.compiled.append((sum(result.compiled for result in results), records))
        if not index:
            summary.records, summary.pairs = records, sum(result.pairs for result in results)
            summary.notes += self.plan.input.review({fact for result in results for fact in result.facts})
        skipped.finish()
        return outcomes

    def _fold(self, index: int, runs: Sequence[Run]) -> list[Run]:
        tasks = fold_tasks(index, runs, self.runner.workers)
        outcomes = self.run(self.name("fold", index), tasks, sum(task.size for task in tasks))
        self.runner.discard(run.path for run in runs)
        return [run for outcome in outcomes for run in outcome.runs]

    def _reduce(
        self,
        stage: str,
        index: int,
        runs: Sequence[Run],
        partitions: Sequence[Partition] | None,
        writes: Writes,
        ranges: Sequence[bytes],
    ) -> list[Outcome]:
        divided = reduce_tasks(index, self.plan.steps[index], runs, partitions, writes, self.runner.workers)
        tasks = [task._replace(ranges=ranges) for task in divided]
        outcomes = self.run(self.name(stage, index), tasks, sum(task.size for task in tasks))
        self.runner.discard(run.path for run in runs)
        return outcomes

    def write(self, parts: Sequence[Part]) -> dict[str, list[Piece]]:
        """Put stored pairs in the output format. Returns the pieces that make up each part."""
        output, overview = self.plan.output, self._overview()
        named = [(part.name, task) for part in parts for task in part.write_tasks(is_plain_text(output))]
        tasks = [task._replace(overview=overview) for _, task in named]
        outcomes = self.run("write", tasks, sum(task.size for task in tasks))
        if isinstance(output, TableOutput):
            self._give_one_schema(output, tasks, outcomes)
        pieces: dict[str, list[Piece]] = {part.name: [] for part in parts}
        for (name, _), outcome in zip(named, outcomes, strict=True):
            pieces[name] += outcome.pieces
        return pieces

    def _overview(self) -> Overview:
        last, summary = self.plan.steps[-1], self.summary
        counts_pairs = len(self.plan.steps) == 1 and last.counts_items
        is_cut = last.step.limit is not None and summary.rows >= last.step.limit
        return Overview(is_cut=is_cut, total=summary.pairs if counts_pairs else None)

    def _give_one_schema(self, output: TableOutput, tasks: Sequence[WriteTask], outcomes: list[Outcome]) -> None:
        """Each part took its columns from its own rows. Those that lack any of the others' are written again."""
        schemas = [outcome.result for outcome in outcomes]
        if len(set(schemas)) == 1:
            return
        shared = output.shared_schema([schema for schema in dict.fromkeys(schemas) if schema is not None])
        places = [at for at, schema in enumerate(schemas) if shared not in (None, schema)]
        again = [tasks[at]._replace(overview=tasks[at].overview._replace(schema=shared)) for at in places]
        rewritten = self.run("rewrite", again, sum(task.size for task in again)) if again else []
        for at, outcome in zip(places, rewritten, strict=True):
            self.summary.counters.subtract(outcomes[at].counters)
            outcomes[at] = outcome

    def name(self, stage: str, index: int) -> str:
        return f"step {index + 1} {stage}" if len(self.plan.steps) > 1 else stage

    def run(
        self,
        stage: str,
        tasks: Iterable[T],
        total: int | None,
        on_done: Callable[[int, T, Outcome], None] | None = None,
        done_before: int = 0,
    ) -> list[Outcome]:
        """The outcomes in the order of their tasks, whichever finished first."""
        outcomes = {}
        if stage != self.figures.name:
            self.figures = StageFigures(stage)
            if self.hooks.on_stage:
                self.hooks.on_stage(self.figures)
        figures = self.figures

        def report(done: int) -> None:
            figures.seconds = time.monotonic() - figures.started
            self.progress(stage, done_before + done, total)

        for index, task, outcome in self.run_tasks(tasks, report):
            figures.add(outcome)
            if self.hooks.profile:
                self.hooks.profile.add(stage, task, outcome)
            outcomes[index] = outcome
            self.summary.counters.update(outcome.counters)
            if on_done:
                on_done(index, task, outcome)
        self.summary.retries = self.runner.retries
        return [outcomes[index] for index in range(len(outcomes))]


def _pieces_of(outcomes: Iterable[Outcome]) -> list[Piece]:
    return [piece for outcome in outcomes for piece in outcome.pieces]
