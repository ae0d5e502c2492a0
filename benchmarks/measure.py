"""Measuring a row: warm the cache, time the programs in turn, and compare their answers."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import process
from benchmarks.errors import BenchmarkError
from benchmarks.inputs.cache import files_in, remove
from benchmarks.programs import OUTPUT, Program
from benchmarks.results import Measurement, Outcome
from benchmarks.row import Row
from benchmarks.shares import CORES

FAILED = "failed"
# A program stops repeating once it has had this long; noise matters less to a slow one.
ENOUGH_SECONDS = 3
# A quick one goes on past the repeats asked for until it has had this long; one hiccup is all of its time.
LEAST_SECONDS = 0.4
MOST_SECONDS = 240
# A rival that takes this many times as long as another has lost. It is not repeated, and may be stopped.
LOST = 1.25


@dataclass
class Bench:
    data: Path
    repeat: int
    setting: str
    seen: dict[tuple[Program, float], Measurement] = field(default_factory=dict)  # some rows share a program

    def prepare(self, row: Row, scale: float) -> set[Path]:
        """Make the inputs that the row lacks, and give the paths of all."""
        folder = self.folder(scale)
        folder.mkdir(parents=True, exist_ok=True)
        return {source.ensure(folder, scale) for program in _programs(row) for source in program.inputs}

    def folder(self, scale: float) -> Path:
        return self.data / f"scale-{scale:g}"

    def measure(self, row: Row, scale: float, patient: bool) -> Outcome:
        """Unless `patient`, a rival that has lost is stopped."""
        for path in self.prepare(row, scale):
            _warm(path)
        results = {p: self.seen.get((p, scale)) or Measurement(p.label) for p in _programs(row)}
        rivals, references = ([results[program] for program in group] for group in (row.rivals, row.references))
        ours = (results.get(program) for program in (row.cli, row.api, row.one_worker, row.limit))
        outcome = Outcome(self.setting, CORES, *ours, rivals, references)
        try:
            while due := [p for p, result in results.items() if self._is_due(result, _losing_time(p, row, outcome))]:
                for program in due:
                    losing = MOST_SECONDS if patient else max(_losing_time(program, row, outcome), ENOUGH_SECONDS)
                    _run(program, results[program], self.folder(scale), losing, program in row.rivals + row.references)
                    _compare(list(results.values()))
        finally:
            remove(self.folder(scale) / OUTPUT)
        self.seen |= {(program, scale): result for program, result in results.items() if not result.unfinished}
        return outcome

    def _is_due(self, result: Measurement, losing_time: float) -> bool:
        if not result.runs:
            return True
        # The first run is sampled closely, which slows a quick program, so that alone never shows that it has lost.
        has_lost = result.seconds > losing_time and result.spent > LEAST_SECONDS
        if result.unfinished or has_lost or result.spent > ENOUGH_SECONDS:
            return False
        return result.runs < self.repeat or result.spent < LEAST_SECONDS


def _programs(row: Row) -> list[Program]:
    return list(filter(None, (row.cli, row.api, *row.rivals, *row.references, row.one_worker, row.limit)))


def _losing_time(program: Program, row: Row, outcome: Outcome) -> float:
    best = outcome.fastest.seconds if program in row.rivals and outcome.fastest else MOST_SECONDS
    return min(LOST * best, MOST_SECONDS)


def _run(program: Program, result: Measurement, folder: Path, most_seconds: float, may_fail: bool) -> None:
    try:
        run = process.run(program, folder, MOST_SECONDS if result.runs else most_seconds, closely=not result.runs)
    except BenchmarkError as error:
        if not may_fail:
            raise
        print(error, file=sys.stderr)
        run = process.Run(0, 0, 0, FAILED)
    if run.unfinished and not may_fail:
        raise BenchmarkError(f"{program.label}: {run.unfinished} after {run.seconds:.0f} s")
    if not result.runs:
        print(f"  {program.label}: {run.seconds:.3f} s, CPU {run.cpu:.2f} s", run.unfinished or "", file=sys.stderr)
    result.seconds, result.cpu = min((result.seconds, result.cpu), (run.seconds, run.cpu))
    result.memory, result.unfinished = max(result.memory, run.memory), run.unfinished
    result.runs += 1
    result.spent += run.seconds
    if program.answer and not run.unfinished:
        result.answers.add(program.answer(folder / OUTPUT))


def _warm(path: Path) -> None:
    for name in files_in(path):
        with name.open("rb", buffering=0) as file:
            while file.read(1 << 18):
                pass
    os.sync()  # or writing a new input back to disk would compete with the first runs


def _compare(results: list[Measurement]) -> None:
    if len(set().union(*(result.answers for result in results))) > 1:
        digests = [f"{r.label} {' and '.join(sorted(r.answers))}" for r in results if r.answers]
        raise BenchmarkError(f"outputs disagree: {', '.join(digests)}")
