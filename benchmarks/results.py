"""What was measured, and the files that keep it between runs."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import msgspec


@dataclass
class Measurement:
    label: str
    times: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)  # of all its processes
    memory: int = 0
    answers: set[str] = field(default_factory=set)  # the digests of its runs' outputs
    unfinished: str | None = None  # why, if it is

    @property
    def runs(self) -> int:
        return len(self.times)

    @property
    def seconds(self) -> float:
        return median(self.times or [float("inf")])

    @property
    def cpu(self) -> float:
        return median(self.cpu_times or [0])

    def serial_share(self, cores: int) -> float | None:
        """With s seconds of serial work and p of parallel, wall = s + p / cores and cpu = s + p."""
        if cores < 2 or not self.cpu:
            return None
        return min(max((cores * self.seconds - self.cpu) / (cores - 1) / self.cpu, 0), 1)


@dataclass
class Outcome:
    setting: str  # the machine and the versions
    cores: int
    cli: Measurement
    api: Measurement | None
    one_worker: Measurement | None
    limit: Measurement | None
    rivals: list[Measurement]
    references: list[Measurement]

    @property
    def ours(self) -> list[Measurement]:
        return [self.cli, self.api] if self.api else [self.cli]

    @property
    def fastest(self) -> Measurement | None:
        return min((rival for rival in self.rivals if not rival.unfinished), key=lambda r: r.seconds, default=None)

    @property
    def was_compared(self) -> bool:
        return any(other.answers for other in self.rivals + self.references)

    def speedup(self, ours: Measurement) -> float | None:
        return self.fastest and self.fastest.seconds / ours.seconds


@dataclass(frozen=True)
class Store:
    """The latest outcome of each row at each size. A row that failed has None."""

    folder: Path

    def save(self, size: str, name: str, outcome: Outcome | None) -> None:
        (self.folder / size).mkdir(parents=True, exist_ok=True)
        (self.folder / size / f"{name}.json").write_bytes(msgspec.json.format(msgspec.json.encode(outcome)))

    def load(self, size: str) -> dict[str, Outcome | None]:
        files = (self.folder / size).glob("*.json")
        return {file.stem: msgspec.json.decode(file.read_bytes(), type=Outcome | None) for file in files}
