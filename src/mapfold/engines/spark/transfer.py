"""How files become the records of an RDD, are sent to the tasks that need them, and become files again.

Spark makes a lost partition again by running its task again, and the new attempt may divide, compress or pickle its
blocks differently. So nothing here goes by where a block lay: runs are cut by key, and stored pairs by row.
"""

import os
import pickle
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ...errors import Error
from ...kernels import Merge, measure_pairs
from ...shuffle.blocks import frame
from ...storage.scratch import writing_temporary

CHUNK = 1 << 17
END = sys.maxsize
# A record's number says which of its task's files it is from, or else is one of these.
OUTCOME, FAILURE = -1, -2

Record = tuple[int, bytes]
# (task, (slot, offset, bytes)): bytes on their way to a task. The slot says which of its input files they belong in.
Parcel = tuple[int, tuple[int, int, bytes]]


class Route(NamedTuple):
    """A stretch of a file that a task wrote, and where it goes."""

    file: int
    start: int
    stop: int
    task: int
    slot: int


def chunks_of(path: str, start: int = 0, stop: int = END) -> Iterator[bytes]:
    with open(path, "rb") as file:
        file.seek(start)
        while chunk := file.read(min(CHUNK, stop - file.tell())):
            yield chunk


def _content(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        if record[0] == FAILURE:  # the task succeeded once, and has failed as Spark ran it again
            error: Error = pickle.loads(record[1])
            raise RuntimeError(" ".join(str(error).split()))
        if record[0] != OUTCOME:
            yield record


def send_ranges(starts: Sequence[bytes], source: int, records: Iterable[Record]) -> Iterator[Parcel]:
    """Cut a task's run exactly where the ranges of keys start, so that no byte is sent twice."""
    merge = Merge([map(itemgetter(1), _content(records))], b"", False, False)
    for task, stop in enumerate([*starts[1:], None]):
        merge.stop = stop
        offset = 0
        for block in map(frame, merge.as_run(CHUNK)):
            yield task, (source, offset, block)
            offset += len(block)


def send_stretches(
    routes: Mapping[int, Sequence[Route]], in_rows: bool, source: int, records: Iterable[Record]
) -> Iterator[Parcel]:
    """Routes count in rows of stored pairs, or else in bytes."""
    wanted = sorted(routes.get(source, ()))
    for file, group in groupby(_content(records), itemgetter(0)):
        waiting = wanted[bisect_right(wanted, (file, -1)) : bisect_right(wanted, (file, END))][::-1]
        offsets: dict[Route, int] = {}
        at = 0
        for _, block in group:
            end = at + (measure_pairs(block, END)[0] if in_rows else len(block))
            while waiting and waiting[-1].start < end:
                offsets[waiting.pop()] = 0
            for route, offset in list(offsets.items()):
                first, last = max(route.start - at, 0), min(route.stop, end) - at
                if in_rows:
                    data = frame(block[measure_pairs(block, first)[1] : measure_pairs(block, last)[1]])
                else:
                    data = block[first:last]
                yield route.task, (route.slot, offset, data)
                offsets[route] += len(data)
                if route.stop <= end:
                    del offsets[route]
            at = end


def receive(parcels: Iterable[Parcel], folder: str) -> dict[int, str]:
    """The file for each slot, in the order of the slots. Parcels may come in any order."""
    paths = {}
    for slot, group in groupby(map(itemgetter(1), parcels), itemgetter(0)):
        paths[slot] = path = os.path.join(folder, f"slot-{slot}")
        with writing_temporary(path):
            file = open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=CHUNK)  # noqa: SIM115
        # An error in reading the parcels is Spark's to handle, by fetching them again or running their task again.
        for _, offset, data in group:
            with writing_temporary(path):
                file.seek(offset)
                file.write(data)
        with writing_temporary(path):
            file.close()
    return dict(sorted(paths.items()))
