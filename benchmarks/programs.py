"""The command lines that are timed."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import answers
from benchmarks.errors import BenchmarkError
from benchmarks.inputs import ARCHIVE, Input

HERE = Path(__file__).resolve().parent
MAPFOLD = str(Path(sys.executable).with_name("mapfold"))
# Where a program is to write. One that is not given this argument has its stdout sent there.
OUTPUT = "output"
SECONDS = "seconds"
INDEX_BYTES = 1_000_000_000

Answer = Callable[[Path], str] | None


@dataclass(frozen=True)
class Program:
    label: str
    command: tuple[str | Input, ...]
    answer: Answer = answers.exact  # None: it has no output to compare
    needs: tuple[Input, ...] = ()  # inputs that are not arguments
    times_itself: bool = False  # it writes the seconds that count to the file SECONDS

    @property
    def is_peer(self) -> bool:
        return self.command[0] != MAPFOLD and self.label != "mapfold"

    @property
    def inputs(self) -> list[Input]:
        return [argument for argument in self.command + self.needs if isinstance(argument, Input)]


def mapfold(*arguments: str | Input, label: str = "mapfold", answer: Answer = answers.exact) -> Program:
    return Program(label, (MAPFOLD, *arguments), answer)


def word_count(job: str, source: Input, answer: Answer = answers.exact) -> Program:
    return mapfold("run", f"{HERE / 'jobs/word_count.py'}:{job}", source, "-o", OUTPUT, answer=answer)


def mapper_only(source: Input) -> Program:
    return Program("mapper only", (sys.executable, "-m", "benchmarks.jobs.mapper_only", source), answer=None)


def peer(tool: str, job: str, source: Input, *words: str) -> Program:
    return Program(tool, (sys.executable, "-m", f"benchmarks.peers.with_{tool.lower()}", job, source, OUTPUT, *words))


def query_engines(job: str, source: Input, *words: str) -> tuple[Program, ...]:
    return tuple(peer(tool, job, source, *words) for tool in ("chdb", "DuckDB", "Polars"))


def grep(word: str, index: Input) -> Program:
    return Program("grep", ("env", "LC_ALL=C", "grep", "-rh", "-m1", "--include=part-*", f"^{word}\t", index))


def _write_index(path: Path, scale: float, archive: Path) -> None:
    subprocess.run([MAPFOLD, "index", archive.name, "-o", path.name, "-q"], cwd=path.parent, check=True)
    size = sum(part.stat().st_size for part in answers.parts(path))
    if size < INDEX_BYTES * scale:
        raise BenchmarkError(f"the index is too small to test lookup: {size:,} bytes")


ARCHIVE_INDEX = Input("archive-index", _write_index, needs=(ARCHIVE,))
