"""A remote file, read in ranges."""

import io
import os
from collections.abc import Callable
from typing import Any

Fetch = Callable[[int, int], bytes]  # takes a start and a length

_FIRST_FETCH = 1 << 16
_LARGEST_FETCH = 1 << 23


class _Ranges(io.RawIOBase):
    """A request is slow to start, so while the file is read in order, each asks for more than the last."""

    def __init__(self, fetch: Fetch, size: int) -> None:
        self.fetch, self.size = fetch, size
        self.position = self.start = self.goal = 0
        self.data = memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        if self.position >= self.size:
            return 0
        end = self.start + len(self.data)
        if not self.start <= self.position < end:
            if self.goal > self.position:
                wanted = self.goal - self.position
            else:
                wanted = max(len(buffer), _FIRST_FETCH, 4 * len(self.data) if self.position == end else 0)
            length = min(wanted, _LARGEST_FETCH, self.size - self.position)
            self.data, self.start = memoryview(self.fetch(self.position, length)), self.position
            if not self.data:
                raise OSError(f"it ends at byte {self.position:,}, not {self.size:,}; run the job again")
        data = self.data[self.position - self.start :][: len(buffer)]
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


class RemoteFile(io.BufferedReader):
    def __init__(self, fetch: Fetch, size: int) -> None:
        self._ranges = _Ranges(fetch, size)
        super().__init__(self._ranges)

    def will_read_to(self, offset: int) -> None:
        """Lets the bytes up to there be fetched in few requests, and none after them."""
        self._ranges.goal = offset
