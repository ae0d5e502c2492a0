"""Run each stage of a job as one RDD."""

import linecache
import os
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate, groupby
from types import CodeType
from typing import Any

from pyspark import RDD, Broadcast, SparkContext, StorageLevel

from ... import pickling
from ...shipping import Classes
from ...shuffle.pieces import Piece, Shelf
from ...shuffle.runs import segments_of
from ...tasks.attempt import Context, Outcome, Task
from ...tasks.cut_task import CutTask, Cutting
from ...tasks.map_task import Input
from ...tasks.reduce_task import ReduceTask
from ...tasks.staging import Staged, Staging
from ...tasks.write_task import WriteTask
from ..base import Runner, T, sending
from .actions import Actions, calling_java
from .bundle import send_bundle
from .checks import check_executors
from .executor import HELD, Inbox, Shipment, Stage, first_record, outline, writes_pairs
from .held import Held, Need, SparkShelf, as_needed, by_range, holder_of, is_held, stretch
from .output import gather, join_large_parts
from .transfer import FAILURE, Record

_MOST_MARKS = 1 << 18  # that the driver takes from all the tasks of a stage
# After a failure, earlier tasks get this long to fail too, so that the message is about the first bad record.
_SECONDS_FOR_EARLIER_FAILURES = 2


class SparkRunner(Runner):
    def __init__(self, spark: SparkContext, context: Context, classes: Classes, tmp: str | None) -> None:
        super().__init__(context)
        self.spark, self.classes, self.tmp = spark, classes, tmp
        self.actions = Actions(spark)
        self.staging: Staging | None = None
        self.held: dict[Held, set[str]] = {}  # with the files of each that are still needed
        self.may_be_writing = False

    @property
    @calling_java()
    def workers(self) -> int:
        """Asked anew for each stage, since executors come and go."""
        return self.spark.defaultParallelism

    @calling_java()
    def prepare(self, inputs: Sequence[Input], staging: Staging | None, waiting: Callable[[], object]) -> None:
        self.staging = staging
        # An output on a disk that only the driver has is written by the driver.
        shared = staging if staging and staging.store else None
        check_executors(self.actions, (input.split for input in inputs), shared, waiting)

    @cached_property
    def job(self) -> Broadcast[Shipment]:
        code: list[CodeType] = []
        with sending():
            pickled, shipped = pickling.ship((self.context._replace(workers=self.workers), self.classes), code)
        self.classes.update(shipped)
        bundle = send_bundle(self.spark, self.context.plan.files, code, self.tmp)
        sources = {each.co_filename: linecache.getlines(each.co_filename) for each in code}
        return self.spark.broadcast(Shipment(self.actions.tag, pickled, bundle, sources, self.tmp))

    def cut(self, inputs: Sequence[Input], cutting: Cutting) -> Iterator[Input]:
        """Files are cut on the executors, because that may mean reading them whole."""
        files = [input for input in inputs if input.split.file and not input.split.file.is_pipe]
        tasks = [CutTask(batch, cutting) for batch in _batches(files, self.workers)]
        cut = (splits for _, _, outcome in self.run(tasks, lambda _: None) for splits in outcome.splits)
        for input in inputs:
            split = input.split
            if input.is_stored and is_held(split.data):
                starts = range(0, split.size, cutting.size)
                splits = [split._replace(start=start, end=min(start + cutting.size, split.size)) for start in starts]
            elif split.file and not split.file.is_pipe:
                splits = next(cut)
            else:
                splits = [each.split for each in super().cut([input], cutting)]
            yield from (input._replace(split=each) for each in splits)

    def run(self, tasks: Iterable[T], report: Callable[[int], None]) -> Iterator[tuple[int, T, Outcome]]:
        report(0)
        tasks = list(tasks)
        return zip(range(len(tasks)), tasks, self._run_stage(tasks, report) if tasks else [], strict=True)

    def run_aside(self, task: Task) -> Outcome:
        return self._run_stage([task], lambda _: None)[0]

    @calling_java()
    def _run_stage(self, tasks: Sequence[Task], report: Callable[[int], None]) -> list[Outcome]:
        name = os.urandom(8).hex()
        in_rows = writes_pairs(tasks[0])
        inbox = self.spark.accumulator([], Inbox())
        marks = max(_MOST_MARKS // len(tasks), 1)
        rdd = self._rdd_of(tasks, Stage(name, self.job, marks, None if in_rows else self.staging, inbox))
        held = Held(name, rdd.persist(StorageLevel.DISK_ONLY), in_rows)
        needed = self.held[held] = set()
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
                outcome.runs = []
            outcomes[0].runs = [outline(f"{HELD}{name}", segments_of(runs))]
            needed.add(outcomes[0].runs[0].path)
        held.pieces = {piece.path: piece for outcome in outcomes for piece in outcome.pieces}
        copies = (split.file for outcome in outcomes for splits in outcome.splits for split in splits)
        needed.update(filter(is_held, [*held.pieces, *(file.location for file in copies if file)]))
        return outcomes

    def _rdd_of(self, tasks: Sequence[Any], stage: Stage) -> RDD[Record]:
        with sending():
            orders = [pickling.dump_value(_bare(task)) for task in tasks]
        if runs := {extent.path for task in tasks if isinstance(task, ReduceTask) for extent in task.extents}:
            parcels = by_range(runs.pop(), [task.start for task in tasks])
        elif needs := [need for index, task in enumerate(tasks) for need in _needs(index, task)]:
            parcels = as_needed(self.spark, needs)
        else:
            return self.spark.parallelize(orders, len(orders)).mapPartitionsWithIndex(stage.run_listed)
        run = partial(stage.run_supplied, self.spark.broadcast(orders))
        return parcels.partitionBy(len(tasks), int).mapPartitionsWithIndex(run)

    def discard(self, paths: Iterable[str]) -> None:
        for path in paths:
            if is_held(path):
                held = holder_of(path)
                self.held[held].discard(path)
                if not self.held[held]:
                    held.release()
            else:
                os.unlink(path)

    def reachable(self, pieces: list[Piece], shelf: Shelf) -> list[Piece]:
        return pieces

    def keep(self, pieces: Sequence[Piece]) -> Shelf:
        kept = {holder_of(piece.path) for piece in pieces}
        for held in kept:
            del self.held[held]
        return SparkShelf(kept)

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
        while self.held:
            self.held.popitem()[0].release()


class _Answers:
    """Takes in answers as they come. The first for each task stands, so a task that runs again counts once."""

    def __init__(
        self, tasks: Sequence[Task], inbox: list[tuple[int, int, Record]], report: Callable[[int], None]
    ) -> None:
        self.tasks, self.inbox, self.report = tasks, inbox, report
        self.by_task: dict[int, bytes] = {}
        self.failed: int | None = None
        self.deadline = float("inf")
        self.done = self.retries = 0

    def watch(self) -> None:
        while self.inbox:
            index, attempt, (kind, answer) = self.inbox.pop(0)
            if index not in self.by_task:
                self.by_task[index] = answer
                self.done += self.tasks[index].size
                self.retries += attempt
                if kind == FAILURE:
                    self.failed = index if self.failed is None else min(index, self.failed)
                    self.deadline = min(self.deadline, time.monotonic() + _SECONDS_FOR_EARLIER_FAILURES)
        self.report(self.done)
        if self.failed is not None and (
            time.monotonic() > self.deadline or self.by_task.keys() >= {*range(self.failed)}
        ):
            raise pickle.loads(self.by_task[self.failed])

    def outcomes(self) -> list[Outcome]:
        self.watch()
        return [pickle.loads(self.by_task[index]) for index in range(len(self.tasks))]


def _batches(inputs: Sequence[Input], count: int) -> Iterator[list[Input]]:
    """About `count` runs of neighbours, with about as many bytes each."""
    sizes = [input.split.size + 1 for input in inputs]
    share = sum(sizes) // count + 1
    for _, batch in groupby(zip(accumulate(sizes, initial=0), inputs, strict=False), lambda at: at[0] // share):
        yield [input for _, input in batch]


def _bare(task: Any) -> Any:
    return task._replace(extents=[]) if isinstance(task, ReduceTask) else task


def _needs(index: int, task: Any) -> Iterator[Need]:
    """What a task reads that is not an input file, by slot."""
    if isinstance(task, WriteTask):
        skip, rows = task.skip, task.rows
        for slot, piece in enumerate(task.pieces):
            yield Need(index, slot, piece.path, skip, skip + rows)
            skip, rows = 0, rows - (piece.rows - skip)
    elif not isinstance(task, ReduceTask):
        for slot, input in enumerate(task.inputs):
            split = input.split
            if input.is_stored:
                yield Need(index, slot, split.data, *stretch(split.data, split.start, split.start + split.size))
            elif split.file and split.is_copy:
                yield Need(index, slot, split.file.location)
