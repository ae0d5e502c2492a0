"""Input as mrjob reads it: lines of bytes that end only at LF, or whole files for `mapper_raw`."""

import codecs
import io
import json
from collections.abc import Iterator
from itertools import accumulate

from ...components import Cutter, InputFormat, RecordStream, Shape, Split, built_in
from ...formats.text.blocks import Block, TextFormat
from ...kernels import Batch
from ...storage.files import list_files, reading
from ..inputs import TextInput
from ..paths import input_files, join_paths
from ..properties import Properties

_SMALLEST_SPLIT = 1 << 16
_FIRST_PIECE = 1 << 20


def as_source(paths: list[str]) -> str:
    """All of a job's inputs are one source, since the size of a split depends on their total."""
    return json.dumps(paths)


def _splits(source: str, hadoop: Properties | None) -> list[Split]:
    paths = json.loads(source)
    if hadoop is None:
        return [Split(path, file=file) for each in paths for path, file in list_files(each)]
    return [Split(path, file=file) for path, file in input_files(join_paths(paths), hadoop)]


def lines_of(source: str) -> Iterator[bytes]:
    for path, file in list_files(source):
        with reading(path), file.open() as opened:
            yield from opened


@built_in
class LineInput(TextInput):
    """(byte offset, line with its end). With `hadoop`, paths follow Hadoop's rules.

    With `workers`, splits are sized so that each worker gets an equal share. A split's `data` is the input's size.
    """

    shape = Shape.LINE

    def __init__(self, hadoop: Properties | None, encoding: str | None, workers: int | None) -> None:
        super().__init__(hadoop or {}, encoding)
        self.hadoop, self.workers = hadoop, workers

    def splits(self, source: str) -> list[Split]:
        splits = _splits(source, self.hadoop)
        total = sum(split.size for split in splits)
        return [split._replace(data=total) for split in splits]

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        if split.file and split.file.compression:  # a mapper may count on seeing all of it
            return iter([split])
        if self.workers and split.data:
            rounds = -(-split.data // (cutter.size * self.workers))
            # Splits end a little short of their size, so some slack keeps a last, tiny one from being left over.
            share = split.data // (rounds * self.workers) * 101 // 100
            cutter = cutter._replace(size=max(share, min(cutter.size, _SMALLEST_SPLIT)))
        elif split.file and split.file.is_pipe and self.workers:
            largest = cutter.size  # a stream's length is unknown, so its pieces start small and grow
            cutter = cutter._replace(stream_size=lambda dealt: min(max(dealt // 2, _FIRST_PIECE), largest))
        return TextFormat.cut(self, split, cutter)

    def last_boundary(self, data: bytearray, codec: str) -> int:
        return super().last_boundary(data, codec) if self.delimiter else data.rfind(b"\n") + 1

    def batches(self, split: Split) -> Iterator[Batch | RecordStream]:
        """To mrjob, a CR on its own ends no line, and a BOM is text."""
        splitter = self.row_splitter()
        for block in self.blocks(split):
            data = block.data
            has_lone_cr = b"\r" in data and data.count(b"\r") != data.count(b"\r\n")
            is_odd = (
                self.decodes or self.delimiter or block.bom or has_lone_cr or (0xEF in data and codecs.BOM_UTF8 in data)
            )
            yield self.records(block) if is_odd else self.batch_of(block, splitter)

    def records(self, block: Block) -> RecordStream:
        if self.decodes or self.delimiter:
            return super().records(block)
        lines = io.BytesIO(codecs.BOM_UTF8[: block.bom] + block.data).readlines()
        return zip(accumulate(map(len, lines), initial=block.offset), lines, strict=False)


@built_in
class FileInput(InputFormat):
    """One record for each file, which its mapper opens."""

    def __init__(self, hadoop: Properties | None) -> None:
        self.hadoop = hadoop

    def splits(self, source: str) -> list[Split]:
        return _splits(source, self.hadoop)

    def read(self, split: Split) -> RecordStream:
        return [(None, None)]

    def locate(self, split: Split, key: object, index: int) -> str:
        return split.path
