"""Carry what workers print to a `sys.stderr` that is not the process's own, as in a notebook."""

import codecs
import os
import sys

_READ_BYTES = 1 << 16


class PrintForwarder:
    """Workers write to the descriptor `target`. It is a file and not a pipe, so that they never wait for a reader."""

    def __init__(self, folder: str) -> None:
        self.target = 2
        self._stream = None if sys.stderr is sys.__stderr__ else sys.stderr
        self._passed = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        if self._stream is not None:
            path = os.path.join(folder, "printed")
            self.target = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
            os.unlink(path)

    def pass_on(self) -> None:
        """Show what has been written since the last call."""
        if self._stream is not None:
            for start in range(self._passed, os.fstat(self.target).st_size, _READ_BYTES):
                data = os.pread(self.target, _READ_BYTES, start)
                self._passed = start + len(data)
                self._stream.write(self._decoder.decode(data))

    def close(self) -> None:
        if self._stream is not None:
            try:
                self.pass_on()
            finally:
                self._stream = None
                os.close(self.target)
