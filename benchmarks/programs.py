"""The command lines that are timed."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import answers
from benchmarks.errors import BenchmarkError
from benchmarks.inputs import ARCHIVE, Input

HERE = Path(__file__).resolve().parent
MAPFOLD = str(Path(sys.executable).with_name("mapfold"))
# Where a program is to write. One that is not given this argument has its stdout sent there.
OUTPUT = f"output-{os.getpid()}"
SECONDS = "seconds"
INDEX_BYTES = 1_000_000_000
ENGINES = ("chdb", "DuckDB", "Polars")

Answer = Callable[[Path], str] | None


@dataclass(frozen=True)
class Program:
    label: str
    command: tuple[str | Input, ...]
    answer: Answer = answers.exact  # None: it has no output to compare
    needs: tuple[Input, ...] = ()  # inputs that are not arguments
    times_itself: bool = False  # it writes the seconds that count to the file SECONDS

    @property
    def arguments(self) -> list[str]:
        return [str(argument) for argument in self.command]

    @property
    def names_output(self) -> bool:
        return OUTPUT in self.command

    @property
    def inputs(self) -> list[Input]:
        return [argument for argument in self.command + self.needs if isinstance(argument, Input)]


def mapfold(*arguments: str | Input, label: str = "mapfold", answer: Answer = answers.exact) -> Program:
    return Program(label, (MAPFOLD, *arguments), answer)


def script(job: str, source: str | Input, imports: str = "import mapfold as mf") -> Program:
    """A user's script that runs the job of this expression, with the defaults of `run`."""
    code = f"import sys; {imports}; {job}.run(sys.argv[1], sys.argv[2])"
    return Program("API", (sys.executable, "-c", code, source, OUTPUT))


def run_job(module: str, job: str, source: Input, answer: Answer = answers.exact) -> Program:
    return mapfold("run", f"{HERE / 'jobs' / module}.py:{job}", source, "-o", OUTPUT, answer=answer)


def with_one_worker(program: Program) -> Program:
    return replace(program, label="one worker", command=(*program.command, "--workers", "1"))


def shell(label: str, line: str, *arguments: str | Input, answer: Answer = answers.exact) -> Program:
    return Program(label, ("sh", "-c", line, "sh", *arguments), answer)


def piped(source: Input, program: Program, reader: str = "cat $0") -> Program:
    """The program with a pipe for its standard input. The reader's $0 is the source."""
    return replace(program, command=("sh", "-c", f'{reader} | "$@"', source, *program.command))


def reading(source: Input) -> Program:
    return shell("read", 'find "$1" -type f -exec cat {} + > /dev/null', source, answer=None)


def only(label: str, part: str, source: Input) -> Program:
    return Program(label, (sys.executable, "-m", "benchmarks.limits", part, source), answer=None)


def peer(tool: str, job: str, source: str | Input, *words: str | Input, label: str | None = None) -> Program:
    module = f"benchmarks.peers.with_{tool.lower()}"
    return Program(label or tool, (sys.executable, "-m", module, job, source, OUTPUT, *words))


def query_engines(job: str, source: str | Input, *words: str, tools: tuple[str, ...] = ENGINES) -> tuple[Program, ...]:
    return tuple(peer(tool, job, source, *words) for tool in tools)


def ripgrep(source: Input, *phrases: str) -> Program:
    """One pass, which beats a process for each phrase although it leaves a core idle."""
    patterns = " ".join(f"-e {phrase}" for phrase in phrases)
    rows = "; ".join(f'print "{phrase}\\t" n["{phrase}"] + 0' for phrase in phrases)
    return shell("ripgrep", f"""rg --no-config -oFN {patterns} "$1" | awk '{{ n[$0]++ }} END {{ {rows} }}'""", source)


def ripgrep_pattern(source: Input, pattern: str) -> Program:
    return shell("ripgrep", """printf '%s\\t' "$2"; rg --no-config --count-matches -e "$2" "$1" """, source, pattern)


def grep(word: str, index: Input) -> Program:
    return Program("grep", ("env", "LC_ALL=C", "grep", "-rh", "-m1", "--include=part-*", f"^{word}\t", index))


def _write_index(path: Path, scale: float, archive: Path) -> None:
    subprocess.run([MAPFOLD, "index", archive.name, "-o", path.name, "-q"], cwd=path.parent, check=True)
    size = sum(part.stat().st_size for part in answers.parts(path))
    if size < INDEX_BYTES * scale:
        raise BenchmarkError(f"the index is too small to test lookup: {size:,} bytes")


ARCHIVE_INDEX = Input("archive-index", _write_index, needs=(ARCHIVE,))
