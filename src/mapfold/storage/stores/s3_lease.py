"""A lock on S3, where nothing tells that its holder has died.

The holder keeps rewriting an object, each time on condition that it is still as it left it. Another job takes over only
after it has watched the object stay the same for a whole term, so no two clocks are compared.
"""

import threading
import time
from contextlib import suppress

from .s3 import S3, if_version

_SECONDS_TO_RENEWAL = 1.0
_SECONDS_IN_TERM = 20.0
_TAKEN = "another job is committing it; wait for it, or choose another output"


class Lease:
    def __init__(self, store: S3, path: str, holder: str) -> None:
        self._store, self._path, self._holder = store, path, holder
        self._version: str | None = None
        self._renewed = 0.0
        self.is_unfinished = False  # whether this holder or an earlier one has left its work half done
        self._mutex, self._ended = threading.Lock(), threading.Event()

    def __enter__(self) -> "Lease":
        seen = self._store.writer_and_version(self._path)
        deadline = time.monotonic() + _SECONDS_IN_TERM
        while seen and seen[0] and time.monotonic() < deadline:
            time.sleep(_SECONDS_TO_RENEWAL)
            if self._store.writer_and_version(self._path) != seen:
                raise OSError(_TAKEN)
        self._version = seen[1] if seen else None
        self.is_unfinished = seen is not None
        self._write(self._holder)
        threading.Thread(target=self._keep, daemon=True).start()
        return self

    def _write(self, holder: str) -> None:
        if not self._try_write(holder):  # an earlier write of this job's arrived, though it seemed to fail
            self._try_write(holder)

    def _try_write(self, holder: str) -> bool:
        """False if the object is this holder's, but at a version that it did not expect."""
        began = time.time()  # unlike the monotonic clock, it goes on while the machine sleeps
        upload = self._store.upload(self._path, holder)
        upload.write(f"{holder} {began}".encode())  # a version is a digest of the content, which must differ
        is_written = False
        with suppress(FileExistsError, FileNotFoundError):
            upload.complete(**if_version(self._version))
            is_written = True
        now = self._store.writer_and_version(self._path)
        if not now or now[0] != holder:
            raise OSError(_TAKEN)
        self._version, self._renewed = now[1], began if is_written else self._renewed
        return is_written

    def _keep(self) -> None:
        while not self._ended.wait(_SECONDS_TO_RENEWAL / 2):
            with suppress(OSError):  # the holder's own next check meets it too
                self.check()

    def check(self) -> None:
        """Renew the lease if that is due. Raises if it has been lost."""
        with self._mutex:
            if self._ended.is_set():
                raise OSError("the commit was interrupted")
            if abs(time.time() - self._renewed) >= _SECONDS_TO_RENEWAL:
                self._write(self._holder)

    def __exit__(self, *_: object) -> None:
        """After unfinished work the object stays, with no holder, as a warning to readers."""
        self._ended.set()
        with self._mutex, suppress(OSError):  # at worst, the next job waits for a term
            now = self._store.writer_and_version(self._path)
            if now and now[0] == self._holder:
                self._version = now[1]
                if self.is_unfinished:
                    self._write("")
                else:
                    self._store.remove_file(self._path, self._version)
