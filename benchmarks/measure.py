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
ONCE_FROM_SECONDS = 20  # a peer that takes this long runs only once
# A quick row is repeated more often than was asked, until mapfold has had this long: one hiccup is all of its time.
LEAST_SECONDS = 0.4
MOST_SECONDS = 240
# A rival that takes this many times as long as another has lost. It is not repeated, and may be stopped.
LOST = 1.25
LEAST_PATIENCE = 3


@dataclass
class Bench:
    data: Path
    repeat: int
    setting: str
    slow: dict[tuple[Program, float], Measurement] = field(default_factory=dict)  # some rows share such a peer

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
        results = {program: self.slow.get((program, scale)) or Measurement(program.label) for program in _programs(row)}
        rivals, references = ([results[program] for program in group] for group in (row.rivals, row.references))
        ours = (results.get(program) for program in (row.cli, row.api, row.one_worker, row.limit))
        outcome = Outcome(self.setting, CORES, *ours, rivals, references)
        due = [program for program, result in results.items() if not result.runs]
        try:
            while outcome.cli.runs < self.repeat or sum(outcome.cli.times) < LEAST_SECONDS:
                for program in due:
                    losing = MOST_SECONDS if patient else max(_losing_time(program, row, outcome), LEAST_PATIENCE)
                    _run(program, results[program], self.folder(scale), losing, program in row.rivals + row.references)
                    _compare(list(results.values()))
                due = [program for program in due if _is_repeated(program, results[program], row, outcome)]
        finally:
            remove(self.folder(scale) / OUTPUT)
        self.slow |= {
            (program, scale): each for program, each in results.items() if _is_slow(each) and program in row.rivals
        }
        return outcome


def _is_slow(result: Measurement) -> bool:
    return not result.unfinished and result.seconds > ONCE_FROM_SECONDS


def _is_repeated(program: Program, result: Measurement, row: Row, outcome: Outcome) -> bool:
    """Those whose times are compared all run equally often."""
    if program not in row.rivals:
        return program in (row.cli, row.api)
    # The first run is sampled closely, which slows a quick program, so that alone never shows that it has lost.
    has_lost = result.seconds > _losing_time(program, row, outcome) and sum(result.times) > LEAST_SECONDS
    return not (result.unfinished or has_lost or _is_slow(result))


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
    result.times.append(run.seconds)
    result.cpu_times.append(run.cpu)
    result.memory, result.unfinished = max(result.memory, run.memory), run.unfinished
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
