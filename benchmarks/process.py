"""Running one program as a whole process, for its time, its CPU time and its memory."""

import ctypes
import os
import re
import resource
import subprocess
import threading
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.errors import BenchmarkError
from benchmarks.inputs.cache import remove
from benchmarks.programs import HERE, OUTPUT, SECONDS, Program

TOO_SLOW, OUT_OF_MEMORY = "stopped", "out of memory"
# A program is stopped when the machine has only this share of its memory left.
MEMORY_RESERVE = 0.15
SAYS_OUT_OF_MEMORY = re.compile(r"Out ?Of ?Memory|MEMORY_LIMIT_EXCEEDED|MemoryError|memory allocation of", re.I)
LONGEST_PAUSE = 0.1
SECONDS_TO_FOLLOW = 2
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu: float
    memory: int
    unfinished: str | None  # why, if it is


def run(program: Program, folder: Path, most_seconds: float, closely: bool) -> Run:
    """Run it in `folder`. Its memory is sampled ten times a second or, `closely`, more often at first."""
    # Workers that outlive the program become our children, so that their CPU time is counted and none is left over.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    remove(folder / OUTPUT)
    log = folder / f"{OUTPUT}.log"
    cpu = _cpu_of_children()
    with (
        log.open("wb") as stderr,
        nullcontext(stderr) if program.names_output else (folder / OUTPUT).open("wb") as stdout,
        TemporaryDirectory() as scratch,  # a program that is stopped leaves its spills behind
        _Watch(most_seconds, closely) as watch,
    ):
        status = subprocess.call(
            program.arguments,
            cwd=folder,
            env=_environment(scratch),
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
        )
        seconds = time.perf_counter() - watch.start
    said = log.read_text(errors="replace")
    log.unlink()
    unfinished = status and (watch.stopped_for or (SAYS_OUT_OF_MEMORY.search(said) and OUT_OF_MEMORY))
    if status and not unfinished:
        raise BenchmarkError(f"{program.label} ended with status {status}\n{said[-2000:]}")
    if program.times_itself and not status:
        seconds = float((folder / SECONDS).read_text())
    return Run(seconds, _cpu_of_children() - cpu, watch.peak, unfinished or None)


class _Watch:
    """Samples the memory of all that this process has started, and stops it if it takes too much or too long."""

    def __init__(self, most_seconds: float, closely: bool) -> None:
        self.most_seconds, self.closely = most_seconds, closely
        self.peak, self.stopped_for = 0, None
        self.ended = threading.Event()
        self.thread = threading.Thread(target=self._sample)

    def __enter__(self) -> "_Watch":
        self.start = time.perf_counter()
        self.thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.ended.set()
        self.thread.join()
        psutil.wait_procs(_descendants(), timeout=SECONDS_TO_FOLLOW)
        while left := _descendants():
            _kill(left)
            psutil.wait_procs(left, timeout=SECONDS_TO_FOLLOW)

    def _sample(self) -> None:
        elapsed = 0.0
        while not self.ended.wait(min(0.002 + elapsed / 20, LONGEST_PAUSE) if self.closely else LONGEST_PAUSE):
            elapsed = time.perf_counter() - self.start
            members, machine = _descendants(), psutil.virtual_memory()
            self.peak = max(self.peak, sum(_held(member.pid) for member in members))
            if machine.available < MEMORY_RESERVE * machine.total:
                self.stopped_for = OUT_OF_MEMORY
            elif elapsed > self.most_seconds:
                self.stopped_for = TOO_SLOW
            if self.stopped_for:
                _kill(members)


def _descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def _kill(members: list[psutil.Process]) -> None:
    for member in members:
        with suppress(psutil.NoSuchProcess):
            member.kill()


def _held(pid: int) -> int:
    """Resident memory other than cached files. Unlike PSS it costs nothing to read, so a timed run can be sampled."""
    with suppress(FileNotFoundError, ProcessLookupError):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith(("RssAnon:", "RssShmem:")))
    return 0


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _environment(scratch: str) -> dict[str, str]:
    """Without the settings that slow Python down, which containers often have."""
    slowing = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
    inherited = {key: value for key, value in os.environ.items() if key not in slowing}
    return inherited | {"PYTHONPATH": str(HERE.parent), "TMPDIR": scratch, "SPARK_LOCAL_DIRS": scratch}
