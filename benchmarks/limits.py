"""Programs that do only the unavoidable part of a job: python -m benchmarks.limits PART INPUT."""

import sys
from collections import deque
from collections.abc import Iterator
from typing import IO

from benchmarks.peers import main
from benchmarks.shares import BLOCK_BYTES, on_every_core

_discard = deque(maxlen=0).extend


def gunzip(path: str) -> None:
    from isal import igzip

    _drain(igzip.open(path))


def unzstd(path: str) -> None:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    _drain(zstd.open(path))


def decode_gbk(path: str) -> None:
    on_every_core(lambda blocks: _discard(block.decode("gbk") for block in blocks), path)


def call_mapper(path: str) -> None:
    """Call the word count's mapper on every line, and discard its pairs."""
    from benchmarks.jobs.word_count import words

    def map_share(blocks: Iterator[bytes]) -> None:
        for block in blocks:
            for line in block.decode().splitlines():
                _discard(words(0, line))

    on_every_core(map_share, path)


def _drain(file: IO[bytes]) -> None:
    with file:
        while file.read(BLOCK_BYTES):
            pass


if __name__ == "__main__":
    main(globals())
