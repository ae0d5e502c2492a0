"""Reading a local file that may grow, as a log does, but must not change in any other way."""

import io
import os
import time
import zlib
from typing import Any

Identity = tuple[int, int]

_SAMPLE_SIZE = 1024
_SECONDS_TO_APPEND = 0.2


def identity(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


def fingerprint_of(descriptor: int, size: int) -> int:
    """A checksum of five samples, spread from the first byte to the last of the file's first `size`."""
    length = min(size, _SAMPLE_SIZE)
    checksum = 0
    for quarter in range(5 if size > length else 1):
        checksum = zlib.crc32(os.pread(descriptor, length, (size - length) * quarter // 4), checksum)
    return checksum


class CheckedFile(io.FileIO):
    """Checks the file after every read, so that nothing written over it is handed on. Call `expect` first."""

    def expect(self, listed: Identity, size: int, modified: int, fingerprint: int | None) -> None:
        """Take what is known from the listing. A `modified` of 0, or no fingerprint, is taken from the file now."""
        status = os.fstat(self.fileno())
        self.size, self.modified = size, modified or status.st_mtime_ns
        self.fingerprint = fingerprint_of(self.fileno(), size) if size else 0
        # Not the device: each machine of a cluster has a number of its own for a shared disk.
        if status.st_ino != listed[1] or fingerprint not in (None, self.fingerprint):
            raise _changed()
        self._check(status)

    def _check(self, status: os.stat_result) -> None:
        self.checked = status.st_size, status.st_ctime_ns
        if status.st_size < self.size:
            raise _changed()
        if 0 < status.st_size == self.size and status.st_mtime_ns != self.modified:
            time.sleep(_SECONDS_TO_APPEND)  # an append sets the time just before it sets the size
            if os.fstat(self.fileno()).st_size <= self.size:
                raise _changed()

    def _check_again(self) -> None:
        status = os.fstat(self.fileno())
        if self.size and (status.st_size, status.st_ctime_ns) != self.checked:
            self._check(status)
            if fingerprint_of(self.fileno(), self.size) != self.fingerprint:
                raise _changed()

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        self._check_again()
        return count

    def readall(self) -> bytes:
        data = super().readall()
        self._check_again()
        return data


def _changed() -> OSError:
    return OSError("it shrank or was replaced or rewritten while the job ran; run the job again, on a copy if need be")
