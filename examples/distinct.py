"""Remove duplicate lines, across all the files."""

from collections.abc import Iterator

import mapfold as mf


def as_key(offset: int, line: str) -> mf.Pairs[str, None]:
    if line.strip():
        yield line, None


def once(line: str, copies: Iterator[None]) -> mf.Pairs[str, None]:
    yield line, None


job = mf.Job(as_key, once, combiner=once)

if __name__ == "__main__":
    mf.main(job)
