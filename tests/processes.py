"""Watching the processes of a job that a test has started."""

import subprocess
import time


def table():
    """The parent of each process that is still running."""
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True, check=True).stdout
    return {int(pid): int(parent) for pid, parent, state in map(str.split, listing.splitlines()) if state[0] != "Z"}


def children(pid):
    return sorted(child for child, parent in table().items() if parent == pid)


def descendants(pid):
    """A job's workers, and the process that forks them if it has one."""
    parents, found = table(), [pid]
    for parent in found:
        found += sorted(child for child in parents if parents[child] == parent)
    return found[1:]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return found
