"""Make a file of a checkpoint the piece that it was."""

from typing import NamedTuple

from ..components import Split
from ..formats.stored import Stored
from ..shuffle.pieces import Partition
from .attempt import Attempt, Reads, Writes
from .sinks import open_sink


class LoadTask(NamedTuple):
    split: Split
    partition: Partition
    reads: Reads = Reads()
    writes: Writes = Writes.PAIRS

    @property
    def size(self) -> int:
        return self.split.size

    def run(self, attempt: Attempt) -> None:
        with open_sink(attempt, attempt.plan.steps[0], self.writes, 0, self.partition) as opened:
            opened.sink.drain(attempt.fresh(Stored(), advance=attempt.advance).read(self.split))
