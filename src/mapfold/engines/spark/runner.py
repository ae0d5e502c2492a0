"""Run each stage of a job as one RDD."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate, groupby
from types import CodeType

from pyspark import RDD, Broadcast, SparkContext, StorageLevel

from ...commit.staging import Staged, Staging
from ...components import Split
from ...sending import pickling
from ...sending.classes import Classes
from ...sending.python_settings import current_settings
from ...shuffle.pieces import Piece, PieceStore
from ...shuffle.runs import segments_of
from ...tasks.attempt import Context, Outcome, Reads, Task, Writes
from ...tasks.cut_task import CutTask, Cutting, cuts_of
from ..answers import FirstFailure
from ..base import Runner, T, sending
from .actions import Actions, calling_java
from .bundle import send_bundle
from .checks import check_executors
from .executor import IN_SPARK, Inbox, Shipment, Stage, first_record, outline
from .output import gather, join_large_parts
from .stage_files import (
    Need,
    SparkPieceStore,
    StageFiles,
    in_units_of_need,
    is_in_spark,
    parcels_by_key_range,
    parcels_for,
    stage_files_of,
)
from .transfer import FAILURE, Record

_MOST_MARKS = 1 << 18  # sampled keys that the driver takes from all the tasks of a stage, to choose the ranges
_SECONDS_FOR_EARLIER_FAILURES = 2


class SparkRunner(Runner):
    has_files_here = False

    def __init__(self, spark: SparkContext, context: Context, classes: Classes, tmp: str | None) -> None:
        super().__init__(context)
        self.spark, self.classes, self.tmp = spark, classes, tmp
        self.actions = Actions(spark)
        self.staging: Staging | None = None
        self.persisted: dict[StageFiles, set[str]] = {}  # with the files of each that are still needed
        self.may_be_writing = False

    @property
    @calling_java()
    def workers(self) -> int:
        """Asked anew for each stage, since executors come and go."""
        return self.spark.defaultParallelism

    @calling_java()
    def prepare(self, splits: Iterable[Split], staging: Staging | None, waiting: Callable[[], object]) -> None:
        self.staging = staging
        # An output on a disk that only the driver has is written by the driver.
        shared = staging if staging and staging.store else None
        check_executors(self.actions, splits, shared, waiting)

    @cached_property
    def job(self) -> Broadcast[Shipment]:
        code: list[CodeType] = []
        context = self.context._replace(workers=self.workers, python_settings=current_settings())
        with sending():
            pickled, shipped = pickling.ship((context, self.classes), code)
        self.classes.update(shipped)
        bundle = send_bundle(self.spark, self.context.plan.files, code, self.tmp)
        return self.spark.broadcast(Shipment(self.actions.tag, pickled, bundle, self.tmp))

    def cut(self, splits: Iterable[Split], cutting: Cutting) -> Iterator[Split]:
        """Files are cut on the executors, because that may mean reading them whole."""
        tasks = [CutTask(batch, cutting) for batch in _batches(list(filter(_is_input_file, splits)), self.workers)]
        cuts = (cut for _, _, outcome in self.run(tasks, lambda _: None) for cut in cuts_of(outcome))
        for split in splits:
            if _is_input_file(split):
                yield from next(cuts)
            elif split.file and is_in_spark(split.file.location):
                starts = range(0, split.size, cutting.size)
                yield from (split._replace(start=start, end=min(start + cutting.size, split.size)) for start in starts)
            else:
                yield from super().cut([split], cutting)

    def run(self, tasks: Iterable[T], report: Callable[[int], None]) -> Iterator[tuple[int, T, Outcome]]:
        report(0)
        tasks = list(tasks)
        return zip(range(len(tasks)), tasks, self._run_stage(tasks, report) if tasks else [], strict=True)

    def run_aside(self, task: Task) -> Outcome:
        return self._run_stage([task], lambda _: None)[0]

    @calling_java()
    def _run_stage(self, tasks: Sequence[Task], report: Callable[[int], None]) -> list[Outcome]:
        name = os.urandom(8).hex()
        inbox = self.spark.accumulator([], Inbox())
        marks = max(_MOST_MARKS // len(tasks), 1)
        rdd = self._rdd_of(tasks, Stage(name, self.job, marks, self.staging, inbox))
        persisted = StageFiles(name, rdd.persist(StorageLevel.DISK_ONLY), in_rows=tasks[0].writes is Writes.PAIRS)
        needed = self.persisted[persisted] = set()
        answers = _Answers(tasks, inbox.value, report)
        title = type(tasks[0]).__name__.removesuffix("Task").lower()
        self.may_be_writing = self.staging is not None
        # Counting in Java stores each partition without starting a second Python process to read it.
        self.actions.perform(title, lambda: rdd._jrdd.count(), answers.watch)
        answers.watch()
        # An attempt may store its partition and then fail. The next finds it stored, and so has nothing to report.
        if silent := [index for index in range(len(tasks)) if index not in answers.by_task]:
            heads = rdd.mapPartitionsWithIndex(first_record)
            inbox.value.extend(self.actions.perform(title, partial(self.spark.runJob, heads, iter, silent)))
        outcomes = answers.outcomes()
        self.retries += answers.retries

        if runs := [run for outcome in outcomes for run in outcome.runs]:
            # To the driver they are one run, so that its work grows with the tasks, not with their square.
            for outcome in outcomes:
                outcome.runs.clear()
            outcomes[0].runs.append(outline(f"{IN_SPARK}{name}", segments_of(runs)))
            needed.add(outcomes[0].runs[0].path)
        persisted.pieces = {piece.path: piece for outcome in outcomes for piece in outcome.pieces}
        needed.update(filter(is_in_spark, persisted.pieces))
        return outcomes

    def _rdd_of(self, tasks: Sequence[Task], stage: Stage) -> RDD[Record]:
        with sending():
            pickled_tasks = [pickling.dump_value(task) for task in tasks]
        reads = [task.reads for task in tasks]
        if runs := {extent.path for each in reads if each.first_key is not None for extent in each.extents}:
            parcels = parcels_by_key_range(runs.pop(), [each.first_key or b"" for each in reads])
        elif needs := [need for index, each in enumerate(reads) for need in _needs(index, each)]:
            parcels = parcels_for(self.spark, needs)
        else:
            return self.spark.parallelize(pickled_tasks, len(pickled_tasks)).mapPartitionsWithIndex(stage.run_alone)
        run = partial(stage.run_with_parcels, self.spark.broadcast(pickled_tasks))
        return parcels.partitionBy(len(tasks), int).mapPartitionsWithIndex(run)

    def discard(self, paths: Iterable[str]) -> None:
        for path in paths:
            if is_in_spark(path):
                persisted = stage_files_of(path)
                self.persisted[persisted].discard(path)
                if not self.persisted[persisted]:
                    persisted.release()
            else:
                os.unlink(path)

    def reachable(self, pieces: list[Piece], piece_store: PieceStore) -> list[Piece]:
        return pieces

    def keep(self, pieces: Sequence[Piece]) -> PieceStore:
        kept = {stage_files_of(piece.path) for piece in pieces}
        for persisted in kept:
            del self.persisted[persisted]
        return SparkPieceStore(kept)

    @calling_java()
    def files_of(self, parts: Mapping[str, Sequence[Piece]], compression: str) -> Mapping[str, Sequence[str | Staged]]:
        files = gather(parts, self.staging, self.context.folder)
        if self.staging and self.staging.store:
            return join_large_parts(self.actions, files, self.staging, compression)
        return files

    def close(self) -> None:
        if self.may_be_writing:
            self.may_be_writing = False
            self.actions.wait_for_tasks()
        while self.persisted:
            self.persisted.popitem()[0].release()


class _Answers:
    """Takes in answers as they come. The first for each task stands, so a task that runs again counts once."""

    def __init__(
        self, tasks: Sequence[Task], inbox: list[tuple[int, int, Record]], report: Callable[[int], None]
    ) -> None:
        self.tasks, self.inbox, self.report = tasks, inbox, report
        self.by_task: dict[int, bytes] = {}
        self.failure = FirstFailure(_SECONDS_FOR_EARLIER_FAILURES)
        self.done = self.retries = 0

    def watch(self) -> None:
        while self.inbox:
            index, attempt, (kind, answer) = self.inbox.pop(0)
            if index not in self.by_task:
                self.by_task[index] = answer
                self.done += self.tasks[index].size
                self.retries += attempt
                if kind == FAILURE:
                    self.failure.add(index, pickle.loads(answer))
        self.report(self.done)
        self.failure.raise_if_due(index for index in range(len(self.tasks)) if index not in self.by_task)

    def outcomes(self) -> list[Outcome]:
        self.watch()
        return [pickle.loads(self.by_task[index]) for index in range(len(self.tasks))]


def _is_input_file(split: Split) -> bool:
    return split.file is not None and not split.file.is_pipe and not split.is_stored


def _batches(splits: Sequence[Split], count: int) -> Iterator[list[Split]]:
    """About `count` runs of neighbours, with about as many bytes each."""
    sizes = [split.size + 1 for split in splits]
    share = sum(sizes) // count + 1
    for _, batch in groupby(zip(accumulate(sizes, initial=0), splits, strict=False), lambda at: at[0] // share):
        yield [split for _, split in batch]


def _needs(index: int, reads: Reads) -> Iterator[Need]:
    """What a task must be sent. Each of its extents is one slot."""
    before = 0
    for slot, (path, start, end, _) in enumerate(reads.extents):
        if reads.rows is None:
            yield Need(index, slot, path, *in_units_of_need(path, start, end))
        else:
            yield Need(index, slot, path, max(reads.rows.start - before, 0), reads.rows.stop - before)
            before += stage_files_of(path).pieces[path].rows
