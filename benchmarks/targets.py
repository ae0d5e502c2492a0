"""What a row has to achieve."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.results import Outcome

UNITS = {"MB": 10**6, "MiB": 2**20}
# Sampled peaks of one program differ by about this much from run to run.
MEMORY_NOISE = 0.1


@dataclass(frozen=True)
class Target:
    text: str
    is_met: Callable[[Outcome], bool | None]  # None: what it needs was not measured


def faster(times: float) -> Target:
    return Target(f"{times:g}x" if times != 1 else "no slower", lambda o: o.speedup and o.speedup >= times)


def slower_at_most(times: float) -> Target:
    return Target(f"at most {times:g}x the time", lambda o: o.speedup and 1 / o.speedup <= times)


def time_under(milliseconds: int) -> Target:
    return Target(f"under {milliseconds} ms", lambda o: o.subject.seconds * 1000 < milliseconds)


def memory_under(size: int, unit: str) -> Target:
    return Target(f"under {size} {unit}", lambda o: o.subject.memory and o.subject.memory < size * UNITS[unit])


def same_memory() -> Target:
    return Target(
        f"memory within {MEMORY_NOISE:.0%}",
        lambda o: o.subject.memory and o.fastest.memory and o.subject.memory <= o.fastest.memory * (1 + MEMORY_NOISE),
    )
