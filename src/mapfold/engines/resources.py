"""The cores and memory that this process may use: the machine's, or less if a container says so."""

import math
import os
from collections.abc import Iterator

_CGROUPS = "/sys/fs/cgroup"
_MEMBERSHIP = "/proc/self/cgroup"


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for folder in _cgroups("cpu"):
        quota = _numbers(f"{folder}/cpu.max") or [
            *_numbers(f"{folder}/cpu.cfs_quota_us"),
            *_numbers(f"{folder}/cpu.cfs_period_us"),
        ]
        if len(quota) == 2:
            count = min(count, math.ceil(quota[0] / quota[1]))
    return count


def memory() -> int:
    names = ("memory.max", "memory.limit_in_bytes")
    limits = [limit for folder in _cgroups("memory") for name in names for limit in _numbers(f"{folder}/{name}")]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits])


def _cgroups(controller: str) -> Iterator[str]:
    """The folders of this process's control group and those above it, in versions 1 and 2."""
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            parts = [part for part in path.split("/") if part]
            for depth in range(len(parts) + 1):
                yield os.path.join(_CGROUPS, controllers, *parts[:depth])


def _numbers(path: str) -> list[int]:
    """'max' and -1 mean no limit, and are left out."""
    return [int(word) for word in _read(path).split() if word.isdigit()]


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
