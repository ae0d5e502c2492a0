"""The machine and the versions that a result was measured with."""

import platform
import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

import psutil

from benchmarks import hadoop, real_mrjob
from benchmarks.shares import CORES
from benchmarks.streaming_rows import STREAMING_VERSION

PACKAGES = (
    "mapfold",
    "chdb",
    "DuckDB",
    "Polars",
    "PySpark",
    "Dask",
    "Ray",
    "NumPy",
    "rjieba",
    "ahocorasick-rs",
)


def describe() -> str:
    versions = [
        f"Python {platform.python_version()}",
        *(f"{name} {_package_version(name)}" for name in PACKAGES),
        f"ripgrep {_program_version('rg')}",
        f"mrjob {real_mrjob.VERSION}",
        f"Hadoop {hadoop.version()} with the Streaming jar of {STREAMING_VERSION}",
        f"Java {_program_version('java')}",
    ]
    memory = psutil.virtual_memory().total / 2**30
    machine = f"{_processor()}, {CORES} cores, {memory:.0f} GiB, {platform.system()} {platform.machine()}"
    return f"{machine}. {', '.join(versions)}."


def _package_version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def _program_version(program: str) -> str:
    if not shutil.which(program):
        return "not installed"
    return subprocess.run([program, "--version"], capture_output=True, text=True).stdout.split()[1]


def _processor() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.processor() or "unnamed processor"
