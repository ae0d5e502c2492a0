"""The inside of a fork server."""

import gc
import os
import signal
import socket
from contextlib import suppress
from importlib import import_module

from .channel import FORK_MESSAGE
from .worker import serve

# What workers are likely to need.
_LOADED_AHEAD = ("sending.pickling", "tasks.map_task", "tasks.reduce_task", "formats.text.lines", "tasks.compiled")


def serve_forks(descriptor: int) -> None:
    """Returns when the caller has gone or, in a worker, when its work is done."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if the caller ignores it, no worker's status would be kept
    with socket.socket(fileno=descriptor) as caller:
        for module in _LOADED_AHEAD:
            with suppress(ImportError):  # a worker has the caller's path, and so may still find it
                import_module(f"mapfold.{module}")
        gc.freeze()
        try:
            *pipes, prints_to = _until_forked(caller)
        except (EOFError, ConnectionError):
            return
    os.dup2(prints_to, 1)
    os.dup2(prints_to, 2)
    os.close(prints_to)
    serve(*pipes)


def _until_forked(caller: socket.socket) -> list[int]:
    """Answer the caller. Only a new worker returns, with its descriptors."""
    while True:
        request, descriptors, _, _ = socket.recv_fds(caller, FORK_MESSAGE.size, 4)
        if not request:
            raise EOFError
        pid, number = FORK_MESSAGE.unpack(request)
        try:
            answer = os.waitpid(pid, number) if pid else (os.fork(), 0)
        except OSError as error:
            answer = 0, error.errno or 0
        if not pid and answer == (0, 0):
            os.setpgid(0, 0)
            # OpenBLAS, MKL, Arrow and PyTorch follow the first, and Apple's Accelerate the second.
            for name in "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS":
                os.environ.setdefault(name, str(number))
            return descriptors
        if not pid and answer[0]:
            with suppress(OSError):
                os.setpgid(answer[0], 0)  # on both sides, since either may run first
        for descriptor in descriptors:
            os.close(descriptor)
        caller.sendall(FORK_MESSAGE.pack(*answer))
