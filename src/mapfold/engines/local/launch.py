"""Start a worker's process. In a group of its own, it is spared Ctrl-C, and can be killed with whatever it starts."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn, Protocol

from .worker import serve

_BOOT = """
import gc, sys
gc.disable()  # until the modules are loaded
sys.path.append(sys.argv[1])
from mapfold.engines.local.worker import serve
serve(*map(int, sys.argv[2:]))
"""
_LARGEST_FORK_KIB = 1 << 20
_PACKAGE_PARENT = os.path.dirname(sys.modules["mapfold"].__path__[0])


class Process(Protocol):
    pid: int

    def poll(self) -> int | None: ...

    def wait(self) -> int: ...


def launch(pipes: tuple[int, int, int], is_built_in: bool, prints_to: int, threads: int) -> Process:
    """A fork is ready a tenth of a second sooner, but is safe only without threads, and would show a user's code the
    caller's open files and random state.
    """
    if is_built_in and _is_small_and_alone():
        return _Fork(pipes)
    import subprocess

    # A partitioner may call `hash`, which must then agree between workers. Spark gives its own the seed 0 too.
    seed = os.environ.get("PYTHONHASHSEED", "")
    # OpenBLAS, MKL, Arrow and PyTorch follow the first, and Apple's Accelerate the second.
    limits = dict.fromkeys(("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), str(threads))
    return subprocess.Popen(
        [sys.executable, "-P", f"-Xutf8={sys.flags.utf8_mode}", "-c", _BOOT, _PACKAGE_PARENT, *map(str, pipes)],
        env={**limits, **os.environ, "PYTHONHASHSEED": seed if seed.isdecimal() else "0"},
        stdin=subprocess.DEVNULL,
        stdout=prints_to,
        stderr=prints_to,
        pass_fds=pipes,
        process_group=0,
    )


def _is_small_and_alone() -> bool:
    """Whether this process is quick to copy and has one thread. Only Linux tells of those that libraries start."""
    try:
        with open("/proc/self/status", "rb") as file:
            status = dict(line.split()[:2] for line in file if line.startswith((b"Threads:", b"VmData:")))
        return status[b"Threads:"] == b"1" and int(status[b"VmData:"]) < _LARGEST_FORK_KIB
    except (OSError, KeyError):
        return False


class _Fork:
    def __init__(self, pipes: tuple[int, int, int]) -> None:
        self.status: int | None = None
        # No handler of the caller's may run in the worker.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _handled_signals())
        try:
            self.pid = os.fork()
            if not self.pid:
                _become_worker(pipes, blocked)
            with suppress(OSError):
                os.setpgid(self.pid, 0)  # on both sides, since either may run first
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def poll(self, flags: int = os.WNOHANG) -> int | None:
        if self.status is None:
            try:
                pid, status = os.waitpid(self.pid, flags)
            except ChildProcessError:  # the caller reaps its children itself
                pid, status = self.pid, 0
            self.status = os.waitstatus_to_exitcode(status) if pid else None
        return self.status

    def wait(self) -> int:
        return self.poll(0) or 0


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
