"""Dividing a file among the cores, for programs that are plain Python."""

import mmap
import os
from collections.abc import Callable, Iterator
from itertools import pairwise

CORES = len(os.sched_getaffinity(0))
BLOCK_BYTES = 256 * 1024
# Below this, starting processes costs more than they save.
LEAST_BYTES = 4_000_000


def on_every_core(work: Callable[[Iterator[bytes]], object], path: str, boundary: bytes = b"\n") -> list:
    """What `work` makes of each core's share, which it is given as blocks that end at a boundary."""
    size = os.path.getsize(path)
    if size < LEAST_BYTES:
        return [work(_blocks(path, 0, size, boundary))]
    from multiprocessing import get_context

    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        cuts = [data.find(boundary, size * n // CORES) + len(boundary) for n in range(1, CORES)]
    forking = get_context("fork")  # so that `work` is inherited, and need not be picklable
    results = forking.SimpleQueue()

    def do_share(start: int, end: int) -> None:
        results.put(work(_blocks(path, start, end, boundary)))

    for share in pairwise([0, *cuts, size]):
        forking.Process(target=do_share, args=share).start()
    return [results.get() for _ in range(CORES)]


def _blocks(path: str, start: int, end: int, boundary: bytes) -> Iterator[bytes]:
    with open(path, "rb") as file:
        file.seek(start)
        while block := file.read(min(BLOCK_BYTES, end - file.tell())):
            while file.tell() < end and not block.endswith(boundary):
                block += file.readline()
            yield block
