"""Say where a bad record is. That may mean reading its file up to it, which a cluster's driver should not do."""

from typing import Any, NamedTuple

from .attempt import Attempt
from .map_task import Input


class LocateTask(NamedTuple):
    inputs: list[Input]  # just the one that has the record
    key: Any
    record: int

    @property
    def size(self) -> int:
        return self.inputs[0].split.size

    def run(self, attempt: Attempt) -> None:
        (input,) = self.inputs
        attempt.outcome.place = input.format(attempt.plan.input).locate(input.split, self.key, self.record)
