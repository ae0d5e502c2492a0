"""What runs on an executor: load the job, give a task its files, run it, and hand what it wrote to Spark."""

import importlib
import linecache
import os
import pickle
import random
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

from pyspark import Accumulator, AccumulatorParam, Broadcast, SparkFiles, TaskContext

from ... import pickling
from ...components import Split
from ...errors import Error, JobError
from ...scratch import Scratch, unique_path
from ...shuffle.blocks import Extent
from ...shuffle.pieces import Piece
from ...shuffle.runs import KeyLayout, Run, merge_range, segments_of
from ...tasks.attempt import Context, Outcome, run_task
from ...tasks.cut_task import copy_at
from ...tasks.failures import blaming
from ...tasks.map_task import Input
from ...tasks.reduce_task import ReduceTask
from ...tasks.sinks import Target
from ...tasks.staging import Staging, copy_pieces
from ...tasks.write_task import WriteTask
from .transfer import CHUNK, FAILURE, OUTCOME, Parcel, Record, chunks_of, receive

MODULES = "modules"
HELD = "spark:"  # starts the name of a file that Spark holds, which goes on with its stage, task and number


def side_file(place: int, path: str) -> str:
    """Where a side file is in the job's archive."""
    return f"files/{place}/{os.path.basename(path)}"


class Shipment(NamedTuple):
    """A job, as the executors get it."""

    name: str
    pickled: bytes
    bundle: str | None
    sources: dict[str, list[str]]  # of the code that was pickled, for tracebacks
    tmp: str | None


class Inbox(AccumulatorParam[list[Any]]):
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
    staging: Staging | None  # given if the tasks' pieces are the job's output
    inbox: Accumulator[list[tuple[int, int, Record]]]  # Spark passes on what is added only if the attempt succeeds

    def run_listed(self, index: int, orders: Iterable[bytes]) -> Iterator[Record]:
        (order,) = orders
        return self._run(index, order, ())

    def run_supplied(self, orders: Broadcast[list[bytes]], index: int, parcels: Iterable[Parcel]) -> Iterator[Record]:
        return self._run(index, orders.value[index], parcels)

    def _run(self, index: int, order: bytes, parcels: Iterable[Parcel]) -> Iterator[Record]:
        """The first record is the answer. An error is an answer too, or Spark would run the task again."""
        shipment = self.job.value
        content: Iterable[Record] = ()
        scratch = None
        try:
            try:
                scratch = Scratch(shipment.tmp or _spark_folder())
                files = receive(parcels, scratch.path)
                with blaming("", None, " as an executor loaded it"):
                    context = _load(shipment)._replace(folder=scratch.path)
                    task = pickle.loads(order)
                outcome = run_task(_with_files(task, files, scratch.path), context, lambda _: None)
                content = self._hand_over(f"{HELD}{self.name}:{index}:", task, outcome, context)
                with blaming("", None, " as an executor sent back its counters"):
                    answer = OUTCOME, pickling.dump_value(outcome)
            except Error as error:
                answer, content = (FAILURE, pickle.dumps(error)), ()
            except MemoryError:
                answer, content = (FAILURE, pickle.dumps(JobError("an executor ran out of memory; lower --memory"))), ()
            attempt = TaskContext.get()
            self.inbox.add([(index, attempt.attemptNumber() if attempt else 0, answer)])
            yield answer
            yield from content
        finally:
            if scratch:
                scratch.close()

    def _hand_over(self, prefix: str, task: Any, outcome: Outcome, context: Context) -> Iterable[Record]:
        """Change the outcome to name its files as the driver knows them, and give their content."""
        if outcome.runs:
            extents = [Extent(run.path, 0, run.offsets[-1], run.widest) for run in outcome.runs]
            outcome.runs = [_sample(outcome.runs, self.marks)]
            merge = merge_range(extents, b"", None, KeyLayout(), context.folder, context.budget, lambda _: None)
            return ((0, block) for block in merge.as_run(CHUNK))
        if self.staging and outcome.pieces and self.staging.is_visible():
            for place, piece in enumerate(outcome.pieces):
                location = self.staging.write(partial(copy_pieces, [piece.path])).location if piece.size else ""
                outcome.pieces[place] = piece._replace(path=location)
            return ()
        files: list[Iterator[bytes]] = []
        for place, piece in enumerate(outcome.pieces):
            outcome.pieces[place] = piece._replace(path=f"{prefix}{len(files)}")
            files.append(Extent(piece.path, 0, piece.size).blocks() if writes_pairs(task) else chunks_of(piece.path))
        for splits in outcome.splits:
            for place, split in enumerate(splits):
                if split.file and split.is_copy:
                    splits[place] = split._replace(file=split.file._replace(location=f"{prefix}{len(files)}"))
                    files.append(chunks_of(split.file.location))
        return ((number, data) for number, file in enumerate(files) for data in file)


def writes_pairs(task: object) -> bool:
    return getattr(task, "target", None) is Target.PAIRS


def first_record(index: int, records: Iterable[Record]) -> list[tuple[int, int, Record]]:
    return [(index, 1, next(iter(records)))]


def _spark_folder() -> str | None:
    """One of the disks that the cluster has set aside, and that it clears when the application ends."""
    return random.SystemRandom().choice(os.environ.get("SPARK_LOCAL_DIRS", "").split(",")) or None


def _sample(runs: Sequence[Run], count: int) -> Run:
    """At most `count` marks that stand for equal shares of the bytes, after the lowest, which stands for none.

    The shares begin at a random place: otherwise many alike tasks with few marks would all report the same keys.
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


def _with_files(task: Any, files: dict[int, str], folder: str) -> Any:
    """The task, reading the files that came for it. A slot for which nothing came is an empty file."""

    def file_for(slot: int) -> tuple[str, int]:
        path = files.get(slot) or unique_path(folder)
        with open(path, "ab") as file:
            return path, file.tell()

    if isinstance(task, ReduceTask):  # its slots are the tasks that made the runs, so values stay in input order
        return task._replace(extents=[Extent(path, 0, os.path.getsize(path)).measured() for path in files.values()])
    if isinstance(task, WriteTask):
        pieces = [Piece(piece.partition, *file_for(slot), piece.rows) for slot, piece in enumerate(task.pieces)]
        return task._replace(pieces=pieces, skip=0)
    inputs: list[Input] = []
    for slot, input in enumerate(task.inputs):
        split = input.split
        if input.is_stored:
            path, size = file_for(slot)
            split = split._replace(start=0, end=size, data=path)
        else:
            split = split._replace(file=copy_at(file_for(slot)[0])) if split.is_copy else as_seen_here(split)
        inputs.append(input._replace(split=split))
    return task._replace(inputs=inputs)


def as_seen_here(split: Split) -> Split:
    """Each machine has a device number of its own for a shared disk."""
    file = split.file
    if file and file.store is None:
        with suppress(OSError):  # opening it will say what is wrong
            return split._replace(file=file._replace(identity=(os.stat(file.location).st_dev, file.identity[1])))
    return split


# Spark keeps its Python processes for later tasks, which may be another job's.
_loaded: tuple[str, Context] | None = None
_modules: str | None = None


def _load(shipment: Shipment) -> Context:
    global _loaded
    if _loaded is None or _loaded[0] != shipment.name:
        _loaded = None
        root = shipment.bundle and SparkFiles.get(shipment.bundle)
        _use_modules(root and os.path.join(root, MODULES))
        for name, lines in shipment.sources.items():
            linecache.cache[name] = 0, None, lines, name
        context: Context = pickling.receive(shipment.pickled)[0]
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
