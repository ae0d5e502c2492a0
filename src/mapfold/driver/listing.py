"""The splits of a step's input, of which there may be millions."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice

from ..components import Split
from ..shuffle.blocks import BlockFile, Extent
from ..support.garbage import collection_paused
from ..tasks.packing import packed, unpacked

_COST_OF_A_FILE = 4096  # opening one takes about as long as reading this many bytes
COMPRESSION_RATIO = 4
_BATCH = 1 << 13
_BATCHES_IN_MEMORY = 4


def work_of(split: Split, least: int) -> int:
    """In bytes. The size of stored pairs, or of a split of the user's own, says little: it is `least` or more."""
    file = split.file
    if file is None or split.is_stored:
        return max(split.size, least)
    return split.size * (COMPRESSION_RATIO if file.compression else 1) + (0 if split.start else _COST_OF_A_FILE)


class Listing:
    """It can be gone through many times. Given a `folder`, it keeps all but its first splits there."""

    def __init__(self, splits: Iterable[Split] = (), folder: str | None = None) -> None:
        self._folder = folder
        self._batches: list[list[Split] | Extent] = []
        self._file_work = 0
        self._other_sizes: list[int] = []
        self.size = 0
        self.has_stream = self.has_remote = False
        self.add(splits)

    @collection_paused()
    def add(self, splits: Iterable[Split]) -> None:
        splits = iter(splits)
        while batch := list(islice(splits, _BATCH)):
            self._measure(batch)
            is_spooled = self._folder and len(batch) == _BATCH and len(self._batches) >= _BATCHES_IN_MEMORY
            self._batches.append(_spooled(batch, self._folder) if self._folder and is_spooled else batch)

    def _measure(self, batch: list[Split]) -> None:
        for split in batch:
            self.size += (size := split.size)
            if (file := split.file) is None or split.is_stored:
                self._other_sizes.append(size)
                continue
            self._file_work += work_of(split, 0)
            self.has_stream |= file.is_pipe or bool(file.compression)
            self.has_remote |= file.store is not None

    def work(self, least: int = 0) -> int:
        """The total of `work_of`."""
        return self._file_work + sum(max(size, least) for size in self._other_sizes)

    def is_in_pieces(self, count: int) -> bool:
        """Whether it is stored pairs, of which no piece holds more than one share in `count`."""
        return not self._file_work and count * max(self._other_sizes, default=0) <= self.size

    def __iter__(self) -> Iterator[Split]:
        for batch in self._batches:
            yield from _read_back(batch) if isinstance(batch, Extent) else batch

    def changed(self, change: Callable[[Iterable[Split]], Iterable[Split]]) -> "Listing":
        return Listing(change(self), self._folder)


def _spooled(batch: list[Split], folder: str) -> Extent:
    with closing(BlockFile(folder)) as file:
        file.write_block(pickle.dumps(packed(batch)))
    return Extent(file.path, 0, file.size)


@collection_paused()
def _read_back(extent: Extent) -> list[Split]:
    return unpacked(pickle.loads(next(extent.blocks())))
