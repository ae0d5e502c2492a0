"""A fresh interpreter that loads mapfold once, and forks the workers for a user's code.

A fork of the caller would show that code the caller's open files, threads and random state, and could not be given a
hash seed. An interpreter for each worker would load the same modules again and again.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from .channel import FORK_MESSAGE

_BOOT = """
import gc, sys
gc.disable()  # until the modules are loaded
sys.path.append(sys.argv[1])
from mapfold.engines.local.forking import serve_forks
serve_forks(int(sys.argv[2]))
"""
_PACKAGE_PARENT = os.path.dirname(sys.modules["mapfold"].__path__[0])
_started_early: list["ForkServer"] = []


def _inheritance() -> object:
    """What a worker takes from the caller, and a job's file may change as it loads."""
    mask = os.umask(0o077)
    os.umask(mask)
    return os.getpid(), dict(os.environ), os.stat(".")[1:3], mask


class ForkServer:
    """Its methods raise OSError if it has died."""

    def __init__(self) -> None:
        self.inherited: object = None  # noted if it may be out of date by the time that it is used
        self.socket, theirs = socket.socketpair()
        for end in self.socket, theirs:
            end.setblocking(True)  # whatever the caller's default timeout
        # A partitioner may call `hash`, which must then agree between workers. Spark gives its own the seed 0 too.
        seed, options = os.environ.get("PYTHONHASHSEED", ""), ["-P", f"-Xutf8={sys.flags.utf8_mode}"]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, *options, "-c", _BOOT, _PACKAGE_PARENT, str(theirs.fileno())],
                env={**os.environ, "PYTHONHASHSEED": seed if seed.isdecimal() else "0"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )

    def fork(self, descriptors: Sequence[int], threads: int) -> int:
        """A worker is given its three pipes, and where to print."""
        socket.send_fds(self.socket, [FORK_MESSAGE.pack(0, threads)], descriptors)
        pid, error = self._answer()
        if not pid:
            raise OSError(error, os.strerror(error))
        return pid

    def waitpid(self, pid: int, flags: int) -> tuple[int, int]:
        self.socket.sendall(FORK_MESSAGE.pack(pid, flags))
        return self._answer()

    def _answer(self) -> tuple[int, int]:
        if not (answer := self.socket.recv(FORK_MESSAGE.size, socket.MSG_WAITALL)):
            raise ConnectionError(0, "the process that forks them has died")
        return FORK_MESSAGE.unpack(answer)

    def close(self) -> None:
        self.socket.close()
        self.process.kill()
        self.process.wait()


@contextmanager
def starting_early(is_job_loaded: bool) -> Iterator[None]:
    """Have a server load on another core, while the caller loads and plans the job."""
    if not _started_early:
        with suppress(OSError):  # it is reported if a server turns out to be needed
            inherited, server = None if is_job_loaded else _inheritance(), ForkServer()
            server.inherited = inherited
            _started_early.append(server)
    try:
        yield
    finally:
        while unused := _take_early():
            unused.close()


def _take_early() -> ForkServer | None:
    with suppress(IndexError):
        return _started_early.pop()
    return None


def fork_server() -> ForkServer:
    if server := _take_early():
        if server.inherited is None or server.inherited == _inheritance():
            return server
        server.close()
    return ForkServer()
