"""The sample task: count the first batch of some splits into a sieve, to see which of its bins are heavy."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ..components import Split
from ..errors import Error
from ..kernels import Batch, Sieve
from ..planning.plan import shape_of
from ..shuffle.pieces import format_of
from .attempt import Attempt, Reads, Writes
from .map_result import MapResult
from .operators import Operators
from .sinks import open_sink


class SampleTask(NamedTuple):
    splits: Sequence[Split]
    size: int = 0
    reads: Reads = Reads()
    writes: Writes = Writes.SHUFFLE

    def __str__(self) -> str:
        return f"a task that samples {self.splits[0].path}"

    def run(self, attempt: Attempt) -> bytes:
        """What is wrong with the input is passed over here, since a map task will meet it too."""
        planned, budget, sieve = attempt.plan.steps[0], attempt.context.budget // 2, Sieve()
        with open_sink(attempt, planned, self.writes, budget, sieve=sieve) as opened:
            operators = Operators(attempt, planned, opened.sink, budget, 0, False, MapResult())
            for split in self.splits:
                format = format_of(split, attempt.plan.input)
                format = attempt.fresh(format, advance=_ignore, note=_ignore, shared=operators.shared)
                with suppress(Error):
                    operator = operators.for_split(shape_of(format), split, None)
                    if operator and isinstance(batch := next(format.batches(split), None), Batch):
                        deque(operator.run(batch), 0)
            operators.close()
        return sieve.as_bytes()


def _ignore(_: object) -> None:
    pass
