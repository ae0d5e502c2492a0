"""A worker process. It is sent a job and then tasks, and answers each with reports of progress and one result."""

import fcntl
import gc
import os
import pickle
import select
import signal
import sys
import time
from typing import Any

from ..errors import Error, JobError
from ..tasks.attempt import run_task
from ..tasks.failures import blaming
from . import channel

_REPORT_SECONDS = 0.1


def _end_with_parent(lifeline: int) -> None:
    """The parent holds the pipe's other end. When that closes, the system signals this process and its children.

    On Linux SIGIO is fatal by default, so it works even while the job's code is stuck in C.
    """
    on_signal = signal.SIG_DFL if sys.platform == "linux" else lambda *_: os.killpg(0, signal.SIGKILL)
    signal.signal(signal.SIGIO, on_signal)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    poller = select.poll()
    poller.register(lifeline)
    if poller.poll(0):
        sys.exit()


class _Reporter:
    def __init__(self, pipe: int) -> None:
        self.pipe = pipe
        self.read = 0
        self.due = time.monotonic() + _REPORT_SECONDS

    def __call__(self, count: int) -> None:
        self.read += count
        if (now := time.monotonic()) >= self.due:
            self.due = now + _REPORT_SECONDS
            channel.send(self.pipe, pickle.dumps(self.read))


def serve(orders: int, answers: int, lifeline: int) -> None:
    _end_with_parent(lifeline)
    for pipe in (orders, answers, lifeline):
        os.set_inheritable(pipe, False)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # workers are in the background, and may still print
    sys.stdout = sys.stderr
    context = None
    dump = pickle.dumps
    try:
        sys.path[:], sys.argv[:], is_plain = pickle.loads(channel.receive(orders))
        if not is_plain:
            from .. import pickling

            dump = pickling.dump_value  # type: ignore[assignment]
        gc.freeze()  # spares the collector a walk over every module, during the job and at exit
        shipment = channel.receive(orders)
        while True:
            order = channel.receive(orders)
            answer: Any
            try:
                with blaming("", None, " as a worker loaded it"):
                    context = context or (pickle.loads if is_plain else pickling.receive)(shipment)[0]
                    task = pickle.loads(order)
                outcome = run_task(task, context, _Reporter(answers))
                with blaming("", None, " as a worker sent back its counters"):
                    answer = dump(outcome)
            except Error as error:
                answer = pickle.dumps(error)
            except MemoryError:
                answer = pickle.dumps(JobError("a worker ran out of memory; lower --memory or --workers"))
            sys.stderr.flush()
            channel.send(answers, answer)
    except (EOFError, BrokenPipeError):
        if context and context.plan.is_stock:
            os._exit(0)  # there is nothing to tidy, and the job is waiting
