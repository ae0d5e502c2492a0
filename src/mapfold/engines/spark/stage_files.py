"""The files that Spark holds for a stage, as the driver sees them, and the ways to get them somewhere."""

import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from py4j.protocol import Py4JError
from pyspark import RDD, Broadcast, SparkContext

from ...errors import UsageError
from ...kernels import read_pairs
from ...shuffle.blocks import TemporaryFile, unframe
from ...shuffle.pieces import Piece, PieceStore
from .actions import Actions, calling_java, is_stopped
from .executor import IN_SPARK
from .transfer import END, Parcel, Record, Route, chunks_of, send_ranges, send_stretches

PORTION = 16 << 20  # how much passes through the driver's memory at a time

_stages: weakref.WeakValueDictionary[str, "StageFiles"] = weakref.WeakValueDictionary()


class StageFiles:
    """What a stage wrote. It stays on the executors' disks until this is released or collected."""

    def __init__(self, name: str, rdd: RDD[Record], in_rows: bool) -> None:
        self.rdd, self.in_rows = rdd, in_rows
        self.pieces: dict[str, Piece] = {}
        _stages[name] = self
        # Garbage may be collected in the middle of a call to Java, so the call that drops it needs another thread.
        self._when_collected = weakref.finalize(self, lambda: threading.Thread(target=_drop, args=[rdd]).start())
        self._when_collected.atexit = False

    def release(self) -> None:
        if self._when_collected.detach():
            _drop(self.rdd)


def _drop(rdd: RDD[Record]) -> None:
    with suppress(Py4JError, OSError):
        if not is_stopped(rdd.context):
            rdd.unpersist()


def is_in_spark(path: str) -> bool:
    return path.startswith(IN_SPARK)


def stage_files_of(path: str) -> StageFiles:
    persisted = _stages[path.split(":")[1]]
    if persisted.rdd.context._jsc is None:
        raise UsageError("this result was kept in a Spark session that has been stopped")
    return persisted


class Need(NamedTuple):
    """A stretch of a file that a task reads. The file is on the driver or in Spark.

    `slot` numbers the task's input files. `start` and `stop` are rows for stored pairs in Spark, and otherwise bytes.
    """

    task: int
    slot: int
    path: str
    start: int = 0
    stop: int = END


def in_units_of_need(path: str, start: int, stop: int) -> tuple[int, int]:
    """Turn byte offsets into rows, for stored pairs in Spark. Stretches that meet in bytes also meet in rows."""
    if not is_in_spark(path):
        return start, stop
    persisted = stage_files_of(path)
    piece = persisted.pieces[path]
    units = piece.rows if persisted.in_rows else piece.size
    return start * units // (piece.size or 1), stop * units // piece.size if stop < piece.size else END


def parcels_by_key_range(path: str, starts: list[bytes]) -> RDD[Parcel]:
    rdd = stage_files_of(path).rdd
    return rdd.mapPartitionsWithIndex(partial(_send_ranges, rdd.context.broadcast(starts)))


def _send_ranges(starts: Broadcast[list[bytes]], source: int, records: Iterable[Record]) -> Iterator[Parcel]:
    return send_ranges(starts.value, source, records)


def parcels_for(spark: SparkContext, needs: Iterable[Need]) -> RDD[Parcel]:
    routes: dict[StageFiles, dict[int, list[Route]]] = defaultdict(lambda: defaultdict(list))
    local = []
    for need in needs:
        if not is_in_spark(need.path):
            local.append(need)
        elif need.start < need.stop:
            source, file = map(int, need.path.split(":")[2:])
            routes[stage_files_of(need.path)][source].append(Route(file, need.start, need.stop, need.task, need.slot))
    senders = [
        persisted.rdd.mapPartitionsWithIndex(partial(_send_stretches, spark.broadcast(dict(table)), persisted.in_rows))
        for persisted, table in routes.items()
    ]
    senders += _uploads(spark, local)
    return senders[0] if len(senders) == 1 else spark.union(senders or [spark.parallelize([], 1)])


def _send_stretches(
    routes: Broadcast[dict[int, list[Route]]], in_rows: bool, source: int, records: Iterable[Record]
) -> Iterator[Parcel]:
    return send_stretches(routes.value, in_rows, source, records)


def _uploads(spark: SparkContext, needs: Iterable[Need]) -> Iterator[RDD[Parcel]]:
    """Files that only the driver has. Spark keeps a broadcast on the driver's disk, and so can always send it again."""

    def upload(parcels: list[Parcel]) -> RDD[Parcel]:
        return spark.parallelize([None], 1).flatMap(partial(_unpack, spark.broadcast(parcels)))

    parcels: list[Parcel] = []
    size = 0
    for need in needs:
        offset = 0
        for chunk in chunks_of(need.path, need.start, need.stop):
            parcels.append((need.task, (need.slot, offset, chunk)))
            offset, size = offset + len(chunk), size + len(chunk)
            if size >= PORTION:
                yield upload(parcels)
                parcels, size = [], 0
    if parcels:
        yield upload(parcels)


def _unpack(parcels: Broadcast[list[Parcel]], _: object) -> list[Parcel]:
    return parcels.value


def fetch(pieces: Sequence[Piece]) -> Iterator[tuple[int, bytes]]:
    """The pieces' bytes in order, each with its piece's place. The driver takes them a portion at a time."""
    needs: list[Need] = []
    places: list[int] = []
    size = 0
    for place, piece in enumerate(pieces):
        for start in range(0, piece.size, PORTION):
            stop = min(start + PORTION, piece.size)
            needs.append(Need(size // PORTION, len(needs), piece.path, *in_units_of_need(piece.path, start, stop)))
            places.append(place)
            size += stop - start
    if not needs:
        return
    with calling_java():
        spark = stage_files_of(needs[0].path).rdd.context
        actions, parcels, portions = Actions(spark), parcels_for(spark, needs), needs[-1].task + 1
        if portions > 1:
            parcels = parcels.partitionBy(portions, int)
        for portion in range(portions):
            get = partial(spark.runJob, parcels, iter, [portion] if portions > 1 else None)
            for _, (slot, _, data) in sorted(actions.perform("fetch", get)):
                yield places[slot], data


class SparkPieceStore(PieceStore):
    """A result that stays in Spark."""

    def __init__(self, persisted: Iterable[StageFiles]) -> None:
        self.persisted = list(persisted)

    def pairs(self, pieces: Sequence[Piece]) -> Iterator[tuple[Any, Any]]:
        return chain.from_iterable(read_pairs(unframe(data)) for _, data in fetch(pieces))

    def as_files(self, pieces: Sequence[Piece], folder: str) -> list[Piece]:
        file = TemporaryFile(folder)
        try:
            for _, data in fetch(pieces):
                file.write(data)
        finally:
            file.close()
        return [Piece(0, file.path, file.size, sum(piece.rows for piece in pieces))]

    def close(self) -> None:
        for persisted in self.persisted:
            persisted.release()
