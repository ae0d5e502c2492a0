"""Start a worker's process. In a group of its own, it is spared Ctrl-C, and can be killed with whatever it starts."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from ... import limits
from .worker import serve

if TYPE_CHECKING:
    from .fork_server import ForkServer

_LARGEST_FORK_KIB = 1 << 20


class Process:
    """`waitpid` is that of its parent."""

    def __init__(self, pid: int, waitpid: Callable[[int, int], tuple[int, int]]) -> None:
        self.pid, self.waitpid = pid, waitpid
        self.status: int | None = None

    def poll(self, flags: int = os.WNOHANG) -> int | None:
        if self.status is None:
            try:
                pid, status = self.waitpid(self.pid, flags)
            except ChildProcessError:  # the caller reaps its children itself
                pid, status = self.pid, 0
            except ConnectionError:  # its fork server was killed, so it is given up too
                pid, status = self.pid, signal.SIGKILL
            self.status = os.waitstatus_to_exitcode(status) if pid else None
        return self.status

    def wait(self) -> int:
        return self.poll(0) or 0


class Launcher:
    """A fork of the caller is ready soonest, but is safe only without threads, and for mapfold's own code."""

    def __init__(self, is_built_in: bool, prints_to: int, threads: int) -> None:
        self.is_built_in, self.prints_to, self.threads = is_built_in, prints_to, threads
        self.servers: list[ForkServer] = []

    def launch(self, pipes: tuple[int, int, int]) -> Process:
        if self.is_built_in and _is_small_and_alone():
            return _fork(pipes)
        from .fork_server import fork_server

        tries = limits.TASK_ATTEMPTS
        while True:
            if not self.servers:
                self.servers.append(fork_server())
            server = self.servers[-1]
            try:
                return Process(server.fork([*pipes, self.prints_to], self.threads), server.waitpid)
            except ConnectionError:
                if not (tries := tries - 1):
                    raise
                self.servers.append(fork_server())

    def close(self) -> None:
        while self.servers:
            self.servers.pop().close()


def _is_small_and_alone() -> bool:
    """Whether this process is quick to copy and has one thread. Only Linux tells of those that libraries start."""
    try:
        with open("/proc/self/status", "rb") as file:
            status = dict(line.split()[:2] for line in file if line.startswith((b"Threads:", b"VmData:")))
        return status[b"Threads:"] == b"1" and int(status[b"VmData:"]) < _LARGEST_FORK_KIB
    except (OSError, KeyError):
        return False


def _fork(pipes: tuple[int, int, int]) -> Process:
    # No handler of the caller's may run in the worker.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _handled_signals())
    try:
        if not (pid := os.fork()):
            _become_worker(pipes, blocked)
        with suppress(OSError):
            os.setpgid(pid, 0)  # on both sides, since either may run first
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    return Process(pid, os.waitpid)


def _handled_signals() -> list[int]:
    return [number for number in range(1, signal.SIGSYS + 1) if callable(signal.getsignal(number))]


def _become_worker(pipes: tuple[int, int, int], blocked: set[int | signal.Signals]) -> NoReturn:
    """Nothing of the caller's is finalized here: that would flush its buffers, or close descriptors now in new use."""
    try:
        gc.freeze()
        os.setpgid(0, 0)
        for number in _handled_signals():
            signal.signal(number, signal.SIG_DFL)
        signal.set_wakeup_fd(-1)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {0, 1, 2, *pipes}:
            with suppress(OSError):
                os.close(descriptor)
        _callers_streams = sys.stdout, sys.stderr
        sys.stderr = open(2, "w", closefd=False)  # noqa: SIM115
        serve(*pipes)
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.stderr.flush()
    finally:
        os._exit(1)
