"""Measuring a row: warm the cache, time the programs in turn, compare their answers, sample memory."""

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

# A slow program stops repeating once it has had this long for each repeat asked for; noise matters less to it.
SECONDS_PER_REPEAT = 7
# A quick one goes on past the repeats asked for until it has had this long; one hiccup is all of its time.
LEAST_SECONDS = 1


@dataclass
class Bench:
    folder: Path
    scale: float
    repeat: int
    with_peers: bool
    peers_seen: dict[Program, Measurement] = field(default_factory=dict)

    def measure(self, row: Row) -> Outcome:
        programs = [p for p in (row.subject, *row.rivals, *row.references) if self.with_peers or not p.is_peer]
        results = {program: self.peers_seen.get(program) or Measurement(program) for program in programs}
        self._prepare(programs)
        while due := [result for result in results.values() if self._is_due(result, row)]:
            for result in due:
                self._time(result)
                _compare(list(results.values()))
        self.peers_seen |= {program: result for program, result in results.items() if program.is_peer}
        outcome = Outcome(
            subject=results[row.subject],
            rivals=[results[program] for program in row.rivals if program in results],
            references=[results[program] for program in row.references if program in results],
        )
        if not row.once:
            self._sample_memory(outcome)
        remove(self.folder / OUTPUT)
        return outcome

    def _prepare(self, programs: list[Program]) -> None:
        paths = {source.ensure(self.folder, self.scale) for program in programs for source in program.inputs}
        os.sync()  # or writing a new input back to disk would compete with the first runs
        for path in paths:
            _warm(path)

    def _is_due(self, result: Measurement, row: Row) -> bool:
        if row.once:
            return not result.times
        spent = sum(result.times)
        return spent < LEAST_SECONDS or (len(result.times) < self.repeat and not self._is_too_long(spent))

    def _is_too_long(self, seconds: float) -> bool:
        return seconds >= SECONDS_PER_REPEAT * self.repeat

    def _time(self, result: Measurement) -> None:
        program = result.program
        result.times.append(process.seconds(program, self.folder))
        if len(result.times) <= self.repeat:
            print(f"  {program.label}: {result.times[-1]:.3f} s", file=sys.stderr)
        if program.answer:
            result.answers.add(program.answer(self.folder / OUTPUT))

    def _sample_memory(self, outcome: Outcome) -> None:
        """In runs of their own, because reading a process's page tables slows it down."""
        for result in filter(None, (outcome.subject, outcome.fastest)):
            if not (result.program.is_peer and (result.memory or self._is_too_long(result.seconds))):
                result.memory = process.peak_memory(result.program, self.folder)


def _warm(path: Path) -> None:
    for name in files_in(path):
        with name.open("rb") as file:
            while file.read(1 << 20):
                pass


def _compare(results: list[Measurement]) -> None:
    if len(set().union(*(result.answers for result in results))) > 1:
        digests = [f"{r.program.label} {' and '.join(sorted(r.answers))}" for r in results if r.answers]
        raise BenchmarkError(f"outputs disagree: {', '.join(digests)}")
