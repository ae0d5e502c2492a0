"""What runs on an executor: load the job, give a task its files, run it, and hand what it wrote to Spark."""

import importlib
import os
import pickle
import random
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

from pyspark import Accumulator, AccumulatorParam, Broadcast, SparkFiles, TaskContext

from ...commit.staging import Staging, copy_pieces
from ...sending import pickling
from ...shuffle.blocks import Extent
from ...shuffle.pieces import blocks_of
from ...shuffle.runs import KeyLayout, Run, merge_range, segments_of
from ...storage.scratch import Scratch, unique_path
from ...tasks.attempt import Context, Outcome, Reads, Writes, run_task
from ...tasks.failures import blaming
from ..answers import answer_of
from .transfer import CHUNK, FAILURE, OUTCOME, Parcel, Record, chunks_of, receive

MODULES = "modules"
IN_SPARK = "spark:"  # a file that Spark holds is named spark:STAGE:TASK:NUMBER


def side_file(place: int, path: str) -> str:
    """Where a side file is in the job's archive."""
    return f"files/{place}/{os.path.basename(path)}"


class Shipment(NamedTuple):
    """A job, as the executors get it."""

    name: str
    pickled: bytes
    bundle: str | None
    tmp: str | None


class Inbox(AccumulatorParam[list[Any]]):
    """The accumulator by which the tasks' answers reach the driver while the stage runs."""

    def zero(self, value: list[Any]) -> list[Any]:
        return []

    def addInPlace(self, value1: list[Any], value2: list[Any]) -> list[Any]:
        value1.extend(value2)
        return value1


class Stage(NamedTuple):
    """What the tasks of a stage share."""

    name: str
    job: Broadcast[Shipment]
    marks: int  # how many each task may report
    staging: Staging | None  # for pieces of the job's output
    inbox: Accumulator[list[tuple[int, int, Record]]]  # Spark passes on what is added only if the attempt succeeds

    def run_alone(self, index: int, pickled_tasks: Iterable[bytes]) -> Iterator[Record]:
        (pickled_task,) = pickled_tasks
        return self._run(index, pickled_task, ())

    def run_with_parcels(
        self, pickled_tasks: Broadcast[list[bytes]], index: int, parcels: Iterable[Parcel]
    ) -> Iterator[Record]:
        return self._run(index, pickled_tasks.value[index], parcels)

    def _run(self, index: int, pickled_task: bytes, parcels: Iterable[Parcel]) -> Iterator[Record]:
        """The first record is the answer. An error is an answer too, or Spark would run the task again."""
        shipment = self.job.value
        content: list[Iterable[Record]] = []  # `work` puts the task's files here

        def work() -> Outcome:
            folder = stack.enter_context(closing(Scratch(shipment.tmp or _spark_folder()))).path
            files = receive(parcels, folder)
            with blaming("", None, " as an executor loaded it"):
                context = _load(shipment)._replace(folder=folder)
                task = pickle.loads(pickled_task)
            outcome = run_task(task, context, lambda _: None, _as_received(task.reads, files, folder))
            content.append(self._hand_over(f"{IN_SPARK}{self.name}:{index}:", task.writes, outcome, context))
            return outcome

        with ExitStack() as stack:
            is_done, pickled = answer_of(work, pickling.dump_value, "an executor")
            answer, attempt = (OUTCOME if is_done else FAILURE, pickled), TaskContext.get()
            self.inbox.add([(index, attempt.attemptNumber() if attempt else 0, answer)])
            yield answer
            yield from content[0] if is_done else ()

    def _hand_over(self, prefix: str, writes: Writes, outcome: Outcome, context: Context) -> Iterable[Record]:
        """Change the outcome to name its files as the driver knows them, and give their content."""
        pieces = list(outcome.pieces)
        if outcome.runs:
            extents = [Extent(run.path, 0, run.offsets[-1], run.widest) for run in outcome.runs]
            outcome.runs[:] = [_sample(outcome.runs, self.marks)]
            merge = merge_range(extents, KeyLayout(), context.folder, context.budget)
            return ((0, block) for block in merge.as_run(CHUNK))
        if writes is Writes.OUTPUT and self.staging and self.staging.is_visible():
            for place, piece in enumerate(pieces):
                location = self.staging.write(partial(copy_pieces, [piece.path])).location if piece.size else ""
                outcome.pieces[place] = piece._replace(path=location)
            return ()
        outcome.pieces[:] = [piece._replace(path=f"{prefix}{number}") for number, piece in enumerate(pieces)]
        files = (blocks_of([piece]) if writes is Writes.PAIRS else chunks_of(piece.path) for piece in pieces)
        return ((number, data) for number, file in enumerate(files) for data in file)


def first_record(index: int, records: Iterable[Record]) -> list[tuple[int, int, Record]]:
    return [(index, 1, next(iter(records)))]


def _spark_folder() -> str | None:
    """One of the disks that the cluster has set aside, and that it clears when the application ends."""
    return random.SystemRandom().choice(os.environ.get("SPARK_LOCAL_DIRS", "").split(",")) or None


def _sample(runs: Sequence[Run], count: int) -> Run:
    """An outline of the runs: the lowest mark, and then at most `count` that each stand for an equal share of bytes.

    The shares begin at a random place, or many similar tasks with few marks would all report the same keys.
    """
    segments = segments_of(runs)
    if len(segments) > count:
        ends = list(accumulate(size for _, size in segments))
        share, shift = ends[-1] // count, random.SystemRandom().random()
        chosen = [segments[bisect_right(ends, int((place + shift) * share))][0] for place in range(count)]
        segments = [(segments[0][0], 0), *((mark, share) for mark in chosen)]
    return outline("", segments)


def outline(name: str, segments: Sequence[tuple[bytes, int]]) -> Run:
    """A run as far as the driver needs to know it: how its bytes are spread over the keys."""
    return Run(name, [mark for mark, _ in segments], [0, *accumulate(size for _, size in segments)], 0)


def _as_received(reads: Reads, files: dict[int, str], folder: str) -> Reads:
    """What a task reads, in the files that came for it. A slot for which nothing came is an empty file."""

    def extent(path: str) -> Extent:
        with open(path, "ab") as file:
            return Extent(path, 0, file.tell())

    if reads.first_key is not None:  # its slots are the tasks that made the runs, so values stay in input order
        return reads._replace(extents=[extent(path).measured() for path in files.values()])
    extents = [extent(files.get(slot) or unique_path(folder)) for slot in range(len(reads.extents))]
    return Reads(extents, reads.rows and range(len(reads.rows)))


# Spark keeps its Python processes for later tasks, which may be another job's.
_loaded: tuple[str, Context] | None = None
_modules: str | None = None


def _load(shipment: Shipment) -> Context:
    global _loaded
    if _loaded is None or _loaded[0] != shipment.name:
        _loaded = None
        root = shipment.bundle and SparkFiles.get(shipment.bundle)
        _use_modules(root and os.path.join(root, MODULES))
        context: Context = pickling.receive(shipment.pickled)[0].adopted()
        files = enumerate(context.plan.files.items())
        here = {name: os.path.join(root or "", side_file(place, path)) for place, (name, path) in files}
        _loaded = shipment.name, context._replace(plan=context.plan._replace(files=here))
    return _loaded[1]


def _use_modules(folder: str | None) -> None:
    """Forget the modules of the job before, which may be older versions of this one's."""
    global _modules
    if folder == _modules:
        return
    if _modules:
        sys.path.remove(_modules)
        tops = {name.partition(".")[0] for name in os.listdir(_modules)} if os.path.isdir(_modules) else set()
        for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
            del sys.modules[name]
    if folder:
        sys.path.insert(0, folder)
        importlib.invalidate_caches()
    _modules = folder
