"""A worker process. It is sent a job and then tasks, and answers each with reports of progress and one result."""

import fcntl
import gc
import os
import pickle
import select
import signal
import sys
import time
from functools import partial
from typing import cast

from ...support.garbage import collection_paused
from ...tasks.attempt import Context, Outcome, run_task
from ...tasks.failures import blaming
from ..answers import answer_of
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
    context: Context | None = None
    load, dump = pickle.loads, pickle.dumps

    def work(order: bytes) -> Outcome:
        nonlocal context
        with blaming("", None, " as a worker loaded it"), collection_paused():
            context = context or cast(Context, load(shipment)[0]).adopted()
            task = pickle.loads(order)
        return run_task(task, context, _Reporter(answers))

    try:
        sys.path[:], sys.argv[:], is_plain = pickle.loads(channel.receive(orders))
        if not is_plain:
            from ...sending import pickling

            load, dump = pickling.receive, pickling.dump_value  # type: ignore[assignment]
        gc.freeze()  # spares the collector a walk over every module, during the job and at exit
        gc.enable()
        shipment = channel.receive(orders)
        while True:
            _, answer = answer_of(partial(work, channel.receive(orders)), dump, "a worker")
            sys.stderr.flush()
            channel.send(answers, answer)
    except (EOFError, BrokenPipeError):
        if context and context.plan.is_built_in:
            os._exit(0)  # there is nothing to tidy, and the job is waiting
