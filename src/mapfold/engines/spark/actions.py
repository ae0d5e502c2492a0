"""Run one Spark action so that it can be watched and cancelled, and say in a line why one failed."""

import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

from py4j.protocol import Py4JError
from pyspark import InheritableThread, SparkContext
from pyspark.errors import PySparkException

from ...errors import Error, JobError

T = TypeVar("T")
_POLL_SECONDS = 0.05
_SECONDS_FOR_TASKS_TO_END = 10


class SparkFailure(JobError):
    """Spark gave up on a stage."""

    def __init__(self, stage: str, cause: str) -> None:
        super().__init__(f"Spark failed in the {stage} stage: {cause}")
        self.cause = cause

    def __reduce__(self) -> tuple[object, ...]:
        return JobError, self.args


def is_stopped(spark: SparkContext) -> bool:
    """By the program, or by Spark itself, as when it gives up on its master."""
    return spark._jsc is None or spark._jsc.sc().isStopped()


@contextmanager
def calling_java() -> Iterator[None]:
    """Any call may find that the session has ended."""
    try:
        yield
    except ConnectionRefusedError:
        raise JobError("Spark's driver has died; if it ran out of memory, raise spark.driver.memory") from None
    except Py4JError as error:
        cause = cause_of(error)
        if "stopped SparkContext" in cause:
            cause = "the session has ended; Spark's log says why. Check spark.master, and that the cluster is up"
        raise JobError(f"Spark failed: {cause}") from None


class Actions:
    """The actions of one job. They carry a tag, so that other work in the same session is left alone."""

    def __init__(self, spark: SparkContext) -> None:
        self.spark = spark
        self.tag = f"mapfold-{os.urandom(8).hex()}"

    def perform(self, stage: str, action: Callable[[], T], watch: Callable[[], object] = lambda: None) -> T:
        """`watch` is called while the action runs. If it raises, or Ctrl-C does, the action is cancelled."""
        future: Future[T] = Future()

        def work() -> None:
            try:
                self.spark.addJobTag(self.tag)
                self.spark.setJobDescription(f"mapfold: {stage}")
                future.set_result(action())
            except BaseException as error:
                future.set_exception(error)

        thread = InheritableThread(work, daemon=True)
        try:
            thread.start()
            while not wait([future], _POLL_SECONDS).done:
                watch()
        finally:
            while thread.is_alive() and not future.done():  # again and again, as it may not have been submitted yet
                with suppress(Py4JError, OSError):
                    self.spark.cancelJobsWithTag(self.tag)
                wait([future], _POLL_SECONDS)
        try:
            return future.result()
        except (Py4JError, PySparkException) as error:
            raise SparkFailure(stage, cause_of(error)) from None

    def wait_for_tasks(self) -> None:
        """A task that was cancelled, or that lost to a speculative copy, goes on for a moment after its stage."""
        deadline = time.monotonic() + _SECONDS_FOR_TASKS_TO_END
        with suppress(Py4JError, OSError):
            tracker = self.spark.statusTracker()
            last = tracker.getJobInfo(max(tracker._jtracker.getJobIdsForTag(self.tag), default=-1))
            for stage in last.stageIds if last else ():
                while (info := tracker.getStageInfo(stage)) and info.numActiveTasks and time.monotonic() < deadline:
                    time.sleep(_POLL_SECONDS)


def cause_of(error: Exception) -> str:
    """What matters in a failure that comes as pages of Java and Python frames."""
    if isinstance(error, Error):
        return str(error)
    text = str(error).partition("Driver stacktrace:")[0]
    # The last line of a Python traceback, or else what Java said first.
    found = re.findall(r"^(?:\w+\.)*\w*Error: (.+)", text, re.MULTILINE) if "Traceback (most" in text else []
    said = found[-1:] or re.findall(r"^: (?:[\w.$]+: )?(.+)", text, re.MULTILINE) or [text.strip().split("\n")[0]]
    return re.sub(r"\b(?:[a-z]\w*\.)+\w+Exception: ", "", said[0]).strip()
