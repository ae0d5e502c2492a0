"""The write task: hand stored pairs to the job's output format."""

import os
from itertools import islice
from typing import IO, NamedTuple, cast

from ..components import OutputFormat
from ..formats.output import Overview, StockOutput, Text, is_plain_text
from ..kernels import copy_pairs
from ..scratch import unique_path, writing_temporary
from ..shuffle.pieces import Piece, blocks_of, pairs_of
from .attempt import Attempt
from .failures import blaming


class WriteTask(NamedTuple):
    pieces: list[Piece]
    skip: int
    rows: int
    overview: Overview = Overview()

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    def __str__(self) -> str:
        return "a task that writes the output"

    def run(self, attempt: Attempt) -> None:
        output = attempt.fresh(attempt.plan.output)
        if isinstance(output, StockOutput):
            output.overview = self.overview
        path = unique_path(attempt.context.folder)
        with writing_temporary(path), open(path, "xb") as file:
            try:
                self._write(output, file)
            except BaseException as error:
                if isinstance(error, OSError) and error.filename is None and error.errno:
                    raise  # from writing the file, not from the format's own code
                with blaming("the output format", output):
                    raise
        if isinstance(output, StockOutput):
            attempt.outcome.facts.add(output.schema)
        attempt.outcome.pieces.append(Piece(0, path, os.path.getsize(path), self.rows))

    def _write(self, output: OutputFormat, file: IO[bytes]) -> None:
        if is_plain_text(output) and self.rows == sum(piece.rows for piece in self.pieces) and not self.skip:
            writer = cast(Text, output).writer(file.write)
            for block in blocks_of(self.pieces):
                copy_pairs(block, writer)
            writer.close()
        else:
            output.write(islice(pairs_of(self.pieces), self.skip, self.skip + self.rows), file)
