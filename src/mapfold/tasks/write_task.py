"""The write task: hand stored pairs to the job's output format."""

import os
from collections.abc import Hashable, Iterator
from itertools import chain, islice
from typing import IO, NamedTuple, cast

from ..components import OutputFormat
from ..formats.output.base import Overview, StockOutput, Text, is_plain_text
from ..kernels import copy_pairs, read_pairs
from ..shuffle.pieces import Piece
from ..storage.scratch import unique_path, writing_temporary
from .attempt import Attempt, Reads, Writes
from .failures import blaming


class WriteTask(NamedTuple):
    reads: Reads
    is_whole: bool  # it takes every row of its pieces
    overview: Overview = Overview()
    writes: Writes = Writes.OUTPUT
    format: OutputFormat | None = None  # in place of the job's

    @property
    def size(self) -> int:
        return self.reads.size

    def __str__(self) -> str:
        return "a task that writes the output"

    def run(self, attempt: Attempt) -> Hashable:
        """Returns the part's schema, in a format that has one."""
        output, rows = attempt.fresh(self.format or attempt.plan.output), attempt.reads.rows or range(0)
        if isinstance(output, StockOutput):
            output.overview = self.overview
        blocks = chain.from_iterable(extent.blocks() for extent in attempt.reads.extents)
        path = unique_path(attempt.context.folder)
        with writing_temporary(path), open(path, "xb") as file:
            try:
                self._write(output, blocks, rows, file)
            except BaseException as error:
                if isinstance(error, OSError) and error.filename is None and error.errno:
                    raise  # from writing the file, not from the format's own code
                with blaming("the output format", output):
                    raise
        attempt.pieces.append(Piece(0, path, os.path.getsize(path), len(rows)))
        return output.schema if isinstance(output, StockOutput) else None

    def _write(self, output: OutputFormat, blocks: Iterator[bytes], rows: range, file: IO[bytes]) -> None:
        if is_plain_text(output) and self.is_whole:
            writer = cast(Text, output).writer(file.write)
            for block in blocks:
                copy_pairs(block, writer)
            writer.close()
        else:
            output.write(islice(chain.from_iterable(map(read_pairs, blocks)), rows.start, rows.stop), file)
