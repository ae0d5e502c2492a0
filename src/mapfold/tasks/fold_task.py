"""The fold task: fold some buckets of a shuffle by hash, and write their keys as sorted runs for the reduce tasks."""

from typing import NamedTuple

from ..kernels import BucketReader
from ..shuffle.runs import KeyLayout, merge_range
from .attempt import Attempt, Reads, Writes
from .sinks import Runs


class FoldTask(NamedTuple):
    step: int
    reads: Reads
    stop: bytes | None
    writes: Writes = Writes.SHUFFLE

    @property
    def size(self) -> int:
        return self.reads.size

    def __str__(self) -> str:
        return f"a task that folds the pairs of step {self.step + 1}"

    def run(self, attempt: Attempt) -> None:
        context, runs, reads = attempt.context, Runs(attempt, KeyLayout()), attempt.reads
        budget, make = context.budget // 2, attempt.plan.steps[self.step].aggregate.accumulator
        assert make
        start = reads.first_key or b""
        merge = merge_range(reads.extents, KeyLayout(), context.folder, budget, self.stop, start, attempt.advance)
        BucketReader(runs.spill, budget, runs.block_size, make(), False).spill_all(merge)
