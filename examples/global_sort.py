"""Sort whole numbers, one to a line, so that the parts of the output are in order one after another."""

from bisect import bisect_right

import mapfold as mf

BOUNDS = [10, 100]


def as_key(offset: int, line: str) -> mf.Pairs[int, None]:
    if line.strip():
        yield int(line), None


def range_of(number: int, partitions: int) -> int:
    return bisect_right(BOUNDS, number)


# The shuffle sorts each partition, and a plain Reducer passes every pair on. The parts are as even as BOUNDS are good.
by_range = mf.Job(as_key, mf.Reducer(), partitioner=range_of, partitions=len(BOUNDS) + 1)

# `top` needs no bounds, and gives the parts equal shares.
job = mf.Job(as_key, partitions=3).top(by="key")

if __name__ == "__main__":
    mf.main(job)
