"""The sample task: count the starts of some splits into a sieve, to see which of its bins are heavy."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ..components import InputFormat, Split
from ..errors import Error
from ..formats.text.blocks import TextFormat
from ..kernels import Batch, Sieve
from ..planning.plan import shape_of
from ..shuffle.pieces import format_of
from .attempt import Attempt, Reads, Writes
from .map_result import MapResult
from .operators import Operators
from .sinks import open_sink

_FIRST_BATCHES = 5  # those of Parquet start with one row, and are full by then


class SampleTask(NamedTuple):
    splits: Sequence[Split]
    length: int  # of each start, in bytes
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
                    if operator := operators.for_split(shape_of(format), split, None):
                        for batch in self._first_batches(format, split):
                            deque(operator.run(batch) if isinstance(batch, Batch) else (), 0)
            operators.close()
        return sieve.as_bytes()

    def _first_batches(self, format: InputFormat, split: Split) -> Iterator[object]:
        if isinstance(format, TextFormat):  # its last record may be cut short, which does a sample no harm
            return format.batches(split._replace(end=split.start + min(split.size, self.length)))
        return islice(format.batches(split), _FIRST_BATCHES)


def _ignore(_: object) -> None:
    pass
