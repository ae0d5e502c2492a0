"""One row of the table."""

from dataclasses import dataclass, replace

from benchmarks.programs import Program
from benchmarks.targets import Target

FULL, SMALL = "full", "small"


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    cli: Program
    rivals: tuple[Program, ...]  # the ratio is to the fastest of these; the likeliest comes first
    targets: tuple[Target, ...]
    references: tuple[Program, ...] = ()  # shown and checked, but not raced
    api: Program | None = None
    one_worker: Program | None = None
    limit: Program | None = None  # the part of the job that no program can avoid
    small_scale: float | None = None  # what makes its input about 1 MB
    small_targets: tuple[Target, ...] = ()

    def at(self, size: str) -> "Row | None":
        if size == FULL:
            return self
        return replace(self, targets=self.small_targets, one_worker=None) if self.small_scale else None
