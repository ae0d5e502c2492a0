"""Ways to reduce an output, a file or a folder of parts, to a digest that can be compared."""

import hashlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from benchmarks.errors import BenchmarkError


def exact(output: Path) -> str:
    return _digest(_blocks(output))


def any_order(output: Path) -> str:
    """For a program that divides its rows among several parts. Only digests of one run can be compared."""
    total = sum(map(hash, _rows(output)))
    return _digest([b"%d" % total] if total else [])


def counts_times_ten(output: Path) -> str:
    pairs = (row.rsplit(b"\t", 1) for row in _rows(output))
    return _digest(b"%s\t%d\n" % (item, 10 * int(count)) for item, count in pairs)


def parts(output: Path) -> list[Path]:
    return sorted(output.glob("part-*")) if output.is_dir() else [output]


def _blocks(output: Path) -> Iterable[bytes]:
    for part in parts(output):
        with part.open("rb") as file:
            yield from iter(partial(file.read, 1 << 20), b"")


def _rows(output: Path) -> Iterable[bytes]:
    for part in parts(output):
        with part.open("rb") as file:
            yield from file


def _digest(pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    if digest.digest() == hashlib.sha256().digest():
        raise BenchmarkError("the output is empty")
    return digest.hexdigest()[:12]
