"""How a task that ran in another process answers, and which of several failures is reported."""

import pickle
import time
from collections.abc import Callable, Iterable

from ..errors import Error, JobError
from ..tasks.attempt import Outcome
from ..tasks.failures import blaming


def answer_of(work: Callable[[], Outcome], dump: Callable[[Outcome], bytes], who: str) -> tuple[bool, bytes]:
    """Whether it succeeded, and its Outcome or its Error, pickled. `who` is 'a worker' or the like."""
    try:
        outcome = work()
        with blaming("", None, f" as {who} sent back its counters"):
            return True, dump(outcome)
    except Error as error:
        return False, pickle.dumps(error)
    except MemoryError:
        return False, pickle.dumps(JobError(f"{who} ran out of memory; lower --memory, or run fewer tasks at once"))


class FirstFailure:
    """After a failure, earlier tasks get some seconds to fail too, so that the first bad record is named."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.errors: dict[int, Error] = {}
        self.deadline = float("inf")

    def add(self, index: int, error: Error) -> None:
        self.errors[index] = error
        self.deadline = min(self.deadline, time.monotonic() + self.seconds)

    def raise_if_due(self, unfinished: Iterable[int]) -> None:
        if self.errors:
            first = min(self.errors)
            if time.monotonic() > self.deadline or all(index > first for index in unfinished):
                raise self.errors[first]
