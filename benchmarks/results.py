"""What was measured."""

from dataclasses import dataclass, field

from benchmarks.programs import Program


@dataclass
class Measurement:
    program: Program
    times: list[float] = field(default_factory=list)
    answers: set[str] = field(default_factory=set)  # the digests of its runs' outputs
    memory: int | None = None

    @property
    def seconds(self) -> float:
        return min(self.times)


@dataclass(frozen=True)
class Outcome:
    subject: Measurement
    rivals: list[Measurement]
    references: list[Measurement]

    @property
    def fastest(self) -> Measurement | None:
        return min(self.rivals, key=lambda rival: rival.seconds, default=None)

    @property
    def speedup(self) -> float | None:
        return self.fastest and self.fastest.seconds / self.subject.seconds

    @property
    def was_compared(self) -> bool:
        return any(other.answers for other in self.rivals + self.references)
