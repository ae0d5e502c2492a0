"""Say where a bad record is. That may mean reading its file up to it, which a cluster's driver should not do."""

from typing import Any, NamedTuple

from ..components import Split
from ..shuffle.pieces import format_of
from .attempt import Attempt, Reads, Writes
from .temporary_splits import as_given, reads_of


class LocateTask(NamedTuple):
    split: Split
    key: Any
    record: int
    writes: Writes = Writes.COPIES

    @property
    def size(self) -> int:
        return self.split.size

    @property
    def reads(self) -> Reads:
        return reads_of([self.split])

    def run(self, attempt: Attempt) -> str:
        (split,) = as_given([self.split], attempt.reads)
        return format_of(split, attempt.plan.input).locate(split, self.key, self.record)
