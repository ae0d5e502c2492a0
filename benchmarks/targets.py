"""What a row has to achieve, through the command line and the Python API alike."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.results import Measurement, Outcome

UNITS = {"MB": 10**6, "MiB": 2**20}
# Sampled peaks of one program differ by about this much from run to run.
MEMORY_NOISE = 0.1
MOST_SERIAL = 0.1


@dataclass(frozen=True)
class Target:
    text: str
    holds: Callable[[Outcome, Measurement], bool | None]  # None: no peer finished
    speedup: Callable[[Outcome], float] | None = None  # the least that meets it, if it is about speed-up

    def is_met(self, outcome: Outcome) -> bool | None:
        verdicts = [self.holds(outcome, ours) for ours in outcome.ours]
        return None if None in verdicts else all(verdicts)


def faster(times: float) -> Target:
    return _speedup(f"{times:g}x" if times != 1 else "no slower", lambda o: times)


def slower_at_most(times: float) -> Target:
    return _speedup(f"within {times:g}x", lambda o: 1 / times)


def faster_or_near_limit(times: float, limit_times: float) -> Target:
    return _speedup(
        f"{times:g}x, or {limit_times:g}x the limit",
        lambda o: min(times, o.fastest.seconds / (limit_times * o.limit.seconds)),
    )


def time_under(milliseconds: int) -> Target:
    return Target(f"under {milliseconds} ms", lambda o, ours: ours.seconds * 1000 < milliseconds)


def memory_under(size: int, unit: str) -> Target:
    return Target(f"under {size} {unit}", lambda o, ours: ours.memory < size * UNITS[unit])


def half_the_memory() -> Target:
    return _memory("half the memory", 0.5)


def same_memory() -> Target:
    return _memory(f"memory within {MEMORY_NOISE:.0%}", 1 + MEMORY_NOISE)


def _speedup(text: str, least: Callable[[Outcome], float]) -> Target:
    return Target(text, lambda o, ours: o.fastest and o.speedup(ours) >= least(o), least)


def _memory(text: str, share: float) -> Target:
    return Target(text, lambda o, ours: o.fastest and ours.memory <= share * o.fastest.memory)
