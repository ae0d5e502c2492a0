"""What a job did, gathered from the attempts that succeeded."""

import time
from collections import Counter

from ..engines.base import Runner
from ..errors import InputError
from ..result import Summary
from ..support.redaction import without_secrets
from ..tasks.attempt import Outcome
from ..tasks.locate_task import LocateTask
from ..tasks.map_result import EXAMPLES, MapResult
from ..tasks.map_task import MapTask

_BAD_RECORDS_ALWAYS_ALLOWED = 10


class StageFigures:
    """Of the tasks of one stage that have finished."""

    def __init__(self, name: str) -> None:
        self.name, self.started = name, time.monotonic()
        self.tasks = self.shuffled = self.spills = 0
        self.seconds = self.slowest = 0.0
        self.workers: set[object] = set()

    def add(self, outcome: Outcome) -> None:
        self.tasks += 1
        self.workers.add(outcome.worker)
        self.slowest = max(self.slowest, outcome.seconds)
        self.shuffled += sum(run.offsets[-1] for run in outcome.runs)
        self.spills += outcome.spills


class SkippedRecords:
    """Watches the bad records of one step, so that skipping cannot hide a wrong option or a bug."""

    def __init__(self, summary: Summary, runner: Runner) -> None:
        self.summary, self.runner = summary, runner
        self.bad: Counter[str] = Counter()
        self.good: Counter[str] = Counter()
        self.reasons: dict[str, tuple[int, str]] = {}
        self.examples: list[tuple[int, str]] = []

    def add(self, index: int, task: MapTask, result: MapResult) -> None:
        for path, bad in result.bad.items():
            self.bad[path] += bad.count
            self.good[path] += bad.good
            for place, key, record, reason in bad.examples:
                self.reasons[path] = min(self.reasons.get(path, (index, reason)), (index, reason), key=lambda at: at[0])
                # Finding a line means reading up to it, so that is done only for those that may be shown.
                if sum(earlier <= index for earlier, _ in self.examples) < EXAMPLES:
                    where = self.runner.run_aside(LocateTask(task.splits[place], key, record)).result
                    self.examples.append(
                        (index, without_secrets(f"{where}: {reason}", self.runner.context.plan.config))
                    )

    def finish(self) -> None:
        for path, count in self.bad.items():
            if count > max(_BAD_RECORDS_ALWAYS_ALLOWED, self.good[path]):
                raise InputError(
                    f"{count:,} of the {count + self.good[path]:,} records of {path} are bad, too many to skip: "
                    f"an option is wrong, or the job has a bug. The first: {self.reasons[path][1]}"
                )
        self.summary.skipped += self.bad.total()
        self.summary.skipped_examples += [text for _, text in sorted(self.examples, key=lambda example: example[0])]
        del self.summary.skipped_examples[EXAMPLES:]
