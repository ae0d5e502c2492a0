"""The floor for any engine: call the mapper on every line, on every core, and discard its pairs."""

import os
import sys
from collections import deque
from multiprocessing import Pool

from benchmarks.jobs.word_count import words

BLOCK_BYTES = 256 * 1024


def map_share(path: str, start: int, end: int) -> None:
    """Map the lines that start in (start, end], and the first line of the file."""
    discard = deque(maxlen=0).extend
    with open(path, "rb") as file:
        file.seek(start)
        if start:
            file.readline()
        while (offset := file.tell()) <= end:
            block = file.read(min(BLOCK_BYTES, end - offset)) + file.readline()
            if not block:
                break
            for line in block.decode().splitlines():
                discard(words(offset, line))


def main(path: str) -> None:
    size, cores = os.path.getsize(path), os.cpu_count()
    with Pool(cores) as pool:
        pool.starmap(map_share, [(path, size * n // cores, size * (n + 1) // cores) for n in range(cores)])


if __name__ == "__main__":
    main(*sys.argv[1:])
