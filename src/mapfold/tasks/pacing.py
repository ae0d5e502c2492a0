"""Time a mapper of the user's, so that a slow one shows its progress and leaves records to idle workers."""

from collections.abc import Callable
from time import monotonic

_SECONDS_BETWEEN_LOOKS = 0.02
_PATIENCE_SECONDS = 0.25
# Each task that shares a split reads all of it, which must cost little beside the mapper's work.
_SLOW_SECONDS, _SLOW_SECONDS_PER_WORKER = 100e-6, 10e-6
_LONGEST_STRIDE = 1 << 12


class Pace:
    """Of one task. `stride` is how many records to map before the next `look`."""

    def __init__(self, advance: Callable[[int], None], workers: int, may_share: bool) -> None:
        self.advance, self.may_share = advance, may_share and workers > 1
        self.slow_seconds = max(_SLOW_SECONDS, _SLOW_SECONDS_PER_WORKER * workers)
        self.started = self.begun = self.looked = monotonic()
        self.stride, self.records = 1, 0
        self.is_slow = self.has_stopped = False
        self.read = self.reported = 0  # bytes of the split in hand

    def begin(self) -> None:
        """A split begins, and the mapper's setup() has run."""
        self.begun = self.looked = monotonic()
        self.read = self.reported = 0

    def on_read(self, count: int) -> None:
        self.read += count

    def look(self, records: int) -> bool:
        """So many more have been mapped. True if the mapper has now been slow for long enough to matter."""
        before, self.looked = self.looked, monotonic()
        each = (self.looked - before) / records
        self.is_slow = each > self.slow_seconds
        self.stride = max(min(2 * self.stride, int(_SECONDS_BETWEEN_LOOKS / (each or 1e-9)), _LONGEST_STRIDE), 1)
        self.records += records
        is_usual = self.looked - self.started > self.records * self.slow_seconds  # and not one pause, such as a spill
        waited = self.looked - (self.started if self.may_share else self.begun)
        return self.is_slow and is_usual and waited > _PATIENCE_SECONDS

    def report(self, done: int) -> None:
        self.advance(max(done - self.reported, 0))
        self.reported = max(done, self.reported)
