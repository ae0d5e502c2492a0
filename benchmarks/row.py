"""One row of the table."""

from dataclasses import dataclass

from benchmarks.programs import Program
from benchmarks.targets import Target


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    subject: Program
    rivals: tuple[Program, ...]  # the ratio is to the fastest of these
    targets: tuple[Target, ...]
    references: tuple[Program, ...] = ()  # shown and checked, but not raced
    once: bool = False  # its programs take so long to start that each runs once, and memory is not sampled
