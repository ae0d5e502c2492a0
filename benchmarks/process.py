"""Running one program as a whole process, for its time or for its memory."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import psutil

from benchmarks.errors import BenchmarkError
from benchmarks.inputs.cache import remove
from benchmarks.programs import HERE, OUTPUT, SECONDS, Program

SAMPLE_SECONDS = 0.005


def seconds(program: Program, folder: Path) -> float:
    remove(folder / OUTPUT)
    start = time.perf_counter()
    with _running(program, folder):
        pass
    elapsed = time.perf_counter() - start
    return float((folder / SECONDS).read_text()) if program.times_itself else elapsed


def peak_memory(program: Program, folder: Path) -> int | None:
    """The most bytes that the process tree held at once, or None on a system that does not tell."""
    remove(folder / OUTPUT)
    peak = 0
    with _running(program, folder) as process:
        root = psutil.Process(process.pid)
        while process.poll() is None:
            peak = max(peak, sum(_held(member.pid) for member in [root, *root.children(recursive=True)]))
            time.sleep(SAMPLE_SECONDS)
    return peak or None


def _held(pid: int) -> int:
    """Anonymous and shared PSS: a page that workers share counts once, and cached files do not count."""
    with suppress(FileNotFoundError, ProcessLookupError):
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith(("Pss_Anon:", "Pss_Shmem:")))
    return 0


@contextmanager
def _running(program: Program, folder: Path) -> Iterator[subprocess.Popen]:
    """Start the program in `folder`; on leaving, wait for it and raise if it failed."""
    command = [str(argument) for argument in program.command]
    environment = os.environ | {"PYTHONPATH": str(HERE.parent)}
    log = folder / "stderr.log"
    with (
        log.open("wb") as stderr,
        nullcontext(stderr) if OUTPUT in command else (folder / OUTPUT).open("wb") as stdout,
        subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        ) as process,
    ):
        yield process
    if process.returncode:
        said = log.read_text(errors="replace")[-2000:]
        raise BenchmarkError(f"{program.label} ended with status {process.returncode}\n{said}")
