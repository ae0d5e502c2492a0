"""The results as Markdown."""

import os
import platform
import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

import psutil

from benchmarks import hadoop
from benchmarks.results import Measurement, Outcome
from benchmarks.row import Row
from benchmarks.targets import UNITS

COLUMNS = ("row", "job", "mapfold, s", "against, s", "speed-up", "peak MB", "fastest's MB", "target", "output")
PACKAGES = ("mapfold", "chdb", "duckdb", "polars", "pyspark", "rjieba")
VERDICTS = {True: "met", False: "**missed**", None: "not measured"}
ABSENT = "–"


def table(outcomes: dict[Row, Outcome | None]) -> str:
    """One line a row; a row that failed has no outcome."""
    lines = [COLUMNS, ["---"] * len(COLUMNS)]
    lines += [(row.name, row.title, *_cells(row, outcome)) for row, outcome in outcomes.items()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def setting(scale: float, repeat: int) -> str:
    versions = [f"Python {platform.python_version()}", *(f"{name} {_version(name)}" for name in PACKAGES)]
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"- Whole processes on a warm page cache, inputs at scale {scale:g}, best of {repeat} runs (more when quick, "
        "fewer when slow). Programs in brackets are for reference and not part of the speed-up.\n"
        "- Memory is the peak of anonymous and shared PSS over all processes, sampled in a separate run.\n"
        f"- {', '.join(versions)}, Hadoop {hadoop.version()}, {_java()}.\n"
        f"- {_processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()} {platform.machine()}."
    )


def _cells(row: Row, outcome: Outcome | None) -> list[str]:
    if outcome is None:
        return [ABSENT] * (len(COLUMNS) - 3) + ["**failed**"]
    others = [_timing(rival) for rival in outcome.rivals] + [f"({_timing(other)})" for other in outcome.references]
    return [
        _seconds(outcome.subject),
        ", ".join(others) or ABSENT,
        f"{outcome.speedup:.2f}x" if outcome.speedup else ABSENT,
        _megabytes(outcome.subject),
        _megabytes(outcome.fastest),
        "; ".join(f"{target.text}: {VERDICTS[target.is_met(outcome)]}" for target in row.targets),
        "agrees" if outcome.was_compared else "not compared",
    ]


def _timing(result: Measurement) -> str:
    return f"{result.program.label} {_seconds(result)}"


def _seconds(result: Measurement) -> str:
    return f"{result.seconds:.{3 if result.seconds < 1 else 2}f}"


def _megabytes(result: Measurement | None) -> str:
    return f"{result.memory / UNITS['MB']:.0f}" if result and result.memory else ABSENT


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def _java() -> str:
    if not shutil.which("java"):
        return "Java not installed"
    return subprocess.run(["java", "--version"], capture_output=True, text=True).stdout.partition("\n")[0]


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    model = info.exists() and re.search(r"model name\s*: (.+)", info.read_text())
    return model[1] if model else platform.processor() or "unnamed processor"
