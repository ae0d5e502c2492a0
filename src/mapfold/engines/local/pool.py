"""Worker processes: start them, keep each busy, and run again the task of one that dies."""

import os
import pickle
import select
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from ... import limits
from ...errors import Error, JobError
from ...sending.classes import Classes
from ...sending.python_settings import current_settings
from ...tasks.attempt import Context, Outcome
from ..answers import FirstFailure
from ..base import T, sending
from ..resources import cores
from . import channel
from .launch import Launcher
from .printing import PrintForwarder

_POLL_MILLISECONDS = 100
_SECONDS_TO_EXIT = 5
_SECONDS_FOR_EARLIER_FAILURES = 1


class _Worker:
    def __init__(self, launcher: Launcher) -> None:
        (their_orders, self.orders), (self.answers, their_answers) = os.pipe(), os.pipe()
        their_lifeline, self.lifeline = os.pipe()
        theirs = (their_orders, their_answers, their_lifeline)
        try:
            self.process = launcher.launch(theirs)
        except BaseException:  # if it has been forked all the same, this ends it
            for pipe in self.orders, self.answers, self.lifeline:
                os.close(pipe)
            raise
        finally:
            for pipe in theirs:
                os.close(pipe)
        self.has_job = False
        self.order: _Order | None = None

    def send(self, message: bytes) -> None:
        with suppress(BrokenPipeError):  # its death is noticed when its answer is awaited
            channel.send(self.orders, message)

    def dismiss(self) -> None:
        """An idle worker ends when its orders do. A busy one is killed."""
        os.close(self.orders)
        if self.order:
            self._kill()

    def bury(self) -> int:
        deadline = time.monotonic() + _SECONDS_TO_EXIT
        poller = select.poll()
        poller.register(self.answers, select.POLLHUP)
        while self.process.poll() is None and time.monotonic() < deadline and not poller.poll(_POLL_MILLISECONDS):
            pass
        self._kill()
        os.close(self.answers)
        os.close(self.lifeline)
        return self.process.wait()

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)


class _Order:
    def __init__(self, index: int, task: Any) -> None:
        self.index, self.task, self.size = index, task, task.size
        self.attempts = 0
        self.read = 0


class Pool:
    def __init__(self, context: Context, classes: Classes) -> None:
        self.context, self.classes = context._replace(python_settings=current_settings()), classes
        has_only_text = all(type(side) is str for setting in context.plan.config.items() for side in setting)
        self.is_plain = context.plan.is_built_in and not classes and has_only_text
        self.printed = PrintForwarder(context.folder)
        self.launcher = Launcher(self.is_plain, self.printed.target, max(cores() // context.workers, 1))
        self.workers: list[_Worker] = []
        self.shipment: bytes | None = None
        self.retries = 0

    def run(self, tasks: Iterable[T], report: Callable[[int], None]) -> Iterator[tuple[int, T, Outcome]]:
        # Tasks are drawn only as workers come free, since drawing one may copy a piece of a stream to disk.
        coming = (_Order(index, task) for index, task in enumerate(tasks))
        waiting: deque[_Order] = deque()
        done = 0
        failure = FirstFailure(_SECONDS_FOR_EARLIER_FAILURES)
        while True:
            failure.raise_if_due(order.index for order in self._busy())
            if not failure.errors:
                self._assign(waiting, coming)
            if not self._busy():
                return
            for order, answer in self._answers():
                if isinstance(answer, Error):
                    failure.add(order.index, answer)
                elif failure.errors:
                    continue
                elif isinstance(answer, Outcome):
                    done += order.size
                    yield order.index, order.task, answer
                else:
                    self._retry(order, answer)
                    waiting.appendleft(order)
            report(done + sum(min(order.read, order.size) for order in self._busy()))

    def _busy(self) -> list[_Order]:
        return [worker.order for worker in self.workers if worker.order]

    def _assign(self, waiting: deque[_Order], coming: Iterator[_Order]) -> None:
        """Give every worker a task, and have one more ready."""
        assigned = []
        while True:
            if not waiting and (order := next(coming, None)):
                waiting.append(order)
            if not waiting or len(self._busy()) == self.context.workers:
                break
            worker = next((worker for worker in self.workers if not worker.order), None) or self._start_worker()
            worker.order = waiting.popleft()
            if worker.has_job:
                worker.send(self._dump(worker.order.task))
            else:
                assigned.append((worker, worker.order))
        # New workers are all started before any is sent the job, which it may take a while to read.
        for worker, order in assigned:
            worker.send(self._job())
            worker.has_job = True
            worker.send(self._dump(order.task))

    def _start_worker(self) -> _Worker:
        self._job()  # pickled first, since a fork server may still be loading
        try:
            worker = _Worker(self.launcher)
        except OSError as error:
            raise JobError(f"cannot start a worker: {error.strerror}; lower --workers") from None
        self.workers.append(worker)
        worker.send(pickle.dumps(([os.path.abspath(path) for path in sys.path], sys.argv, self.is_plain)))
        return worker

    def _job(self) -> bytes:
        if self.shipment is None and self.is_plain:
            self.shipment = pickle.dumps((self.context,))
        elif self.shipment is None:
            from ...sending import pickling

            with sending():
                self.shipment, shipped = pickling.ship((self.context, self.classes))
            self.classes.update(shipped)
        return self.shipment

    def _dump(self, task: object) -> bytes:
        if self.is_plain:
            return pickle.dumps(task)
        from ...sending import pickling

        with sending():
            return pickling.dump_value(task)

    def _answers(self) -> Iterator[tuple[_Order, Outcome | Error | int]]:
        """Wait a moment for tasks to end. An int is the exit status of a worker that died."""
        busy = [(worker, worker.order) for worker in self.workers if worker.order]
        poller = select.poll()
        for worker, _ in busy:
            poller.register(worker.answers, select.POLLIN)
        ready = dict(poller.poll(_POLL_MILLISECONDS))
        self.printed.pass_on()
        for worker, order in busy:
            try:
                if worker.answers not in ready:
                    if worker.process.poll() is None:
                        continue
                    raise EOFError  # it is dead, though a child of its own keeps the pipe open
                answer = pickle.loads(channel.receive(worker.answers))
            except EOFError:
                self.workers.remove(worker)
                worker.dismiss()
                yield order, worker.bury()
                continue
            if isinstance(answer, int):
                order.read = answer
            else:
                worker.order = None
                yield order, answer

    def _retry(self, order: _Order, status: int) -> None:
        order.attempts += 1
        order.read = 0
        self.retries += 1
        if order.attempts >= limits.TASK_ATTEMPTS:
            how = f"by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"with status {status}"
            hint = " If the system is out of memory, lower --memory or --workers." if status == -signal.SIGKILL else ""
            raise JobError(f"a worker died {order.attempts} times on {order.task}, the last time {how}.{hint}")

    def close(self) -> None:
        workers, self.workers = self.workers, []
        for worker in workers:
            worker.dismiss()
        for worker in workers:
            worker.bury()
        self.launcher.close()
        self.printed.close()
