"""How far a job has come, and how fast."""

import math
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

from .text import cut, harmless, width

_QUIET_SECONDS = 0.3  # a job that is over by then should not flicker
_FRAME_SECONDS = 0.09
_SAMPLES = 50  # about five seconds: steady enough to read, recent enough to follow a change of pace
_SHORTEST_BAR, _LONGEST_BAR = 8, 30
_ERASE_TO_END = "\x1b[K"


class Meter:
    """Call it with a stage, the bytes done in that stage and their total, if known. The job starts when it is made."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started = clock()
        self._stage = ""
        self._samples: deque[tuple[float, int]] = deque(maxlen=_SAMPLES)

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        now = self._clock()
        if stage != self._stage or (self._samples and done < self._samples[-1][1]):  # a retry takes bytes back
            self._stage = stage
            self._samples.clear()
        elif self._samples and now - self._samples[-1][0] < _FRAME_SECONDS:
            return
        self._samples.append((now, done))
        if now - self._started < _QUIET_SECONDS:
            return
        then, done_then = self._samples[0]
        fraction = None if total is None else min(1.0, done / total) if total else 1.0
        figures = [_size(done) if fraction is None else f"{math.floor(fraction * 100 + 1e-9):3}%"]
        if rate := (done - done_then) / (now - then) if now > then else 0.0:
            figures.append(f"{_size(rate)}/s")
            if total is not None and done < total:
                figures.append(f"{_duration((total - done) / rate)} left")
        self.draw(harmless(stage), fraction, figures)

    def draw(self, stage: str, fraction: float | None, figures: list[str]) -> None:
        raise NotImplementedError


class ProgressLine(Meter):
    """One line on a terminal, which rewrites itself."""

    def __init__(self, stream: TextIO, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(clock)
        self._stream = stream
        self._drawn = False
        # Standard error follows the locale, which may have no block characters.
        self._full, self._empty = "█░" if (stream.encoding or "utf-8").lower().startswith("utf") else "#-"

    def close(self) -> None:
        """Erase the line. A later call draws it again, so this also makes way for other output."""
        if self._drawn:
            self._write("")
            self._drawn = False

    def draw(self, stage: str, fraction: float | None, figures: list[str]) -> None:
        columns = self._columns() - 1  # some terminals wrap as soon as the last cell is written
        parts = [stage, *figures]
        # Keep room for the longest figures, so that the bar does not change size as they do.
        size = min(_LONGEST_BAR, columns - width(f"{stage}    100%  99.9 MB/s  99:59:59 left"))
        if fraction is not None and size >= _SHORTEST_BAR:
            parts.insert(1, (self._full * int(fraction * size)).ljust(size, self._empty))
        while len(parts) > 1 and width("  ".join(parts)) > columns:
            parts.pop()
        self._write(cut("  ".join(parts), columns))
        self._drawn = True

    def _columns(self) -> int:
        try:
            return os.get_terminal_size(self._stream.fileno()).columns or 80
        except (OSError, ValueError):
            return 80

    def _write(self, line: str) -> None:
        with suppress(OSError):  # a terminal that went away must not fail the job
            self._stream.write(f"\r{line}{_ERASE_TO_END}")
            self._stream.flush()


def _size(amount: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if amount < 999.5:
            return f"{amount:.{0 if unit == 'B' or amount >= 99.95 else 1}f} {unit}"
        amount /= 1000
    return f"{amount:.1f} PB"


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(math.ceil(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
