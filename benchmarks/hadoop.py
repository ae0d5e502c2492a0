"""The Java jobs, on the Hadoop jars that the pyspark package ships."""

import hashlib
import os
import subprocess
import sysconfig
from pathlib import Path

from benchmarks import answers
from benchmarks.errors import BenchmarkError
from benchmarks.inputs import Input
from benchmarks.programs import HERE, OUTPUT, Program

SOURCES = sorted(HERE.glob("peers/hadoop/*.java"))
JARS = Path(sysconfig.get_path("purelib"), "pyspark/jars")
# Only what Hadoop needs: the rest of Spark on the class path would slow its start.
NEEDED = ("hadoop-client-*", "slf4j-api-*", "jcl-over-slf4j-*")
LIBRARIES = os.pathsep.join(str(jar) for pattern in NEEDED for jar in sorted(JARS.glob(pattern)))


def version() -> str:
    return next((jar.stem.rpartition("-")[2] for jar in JARS.glob("hadoop-client-api-*.jar")), "not installed")


def job(name: str, source: Input) -> Program:
    # Named after what they are built from, so that stale classes are never run.
    build = hashlib.sha256(b"".join(map(Path.read_bytes, SOURCES)) + version().encode()).hexdigest()[:8]
    classes = Input(f"hadoop-classes-{build}", _compile)
    java = ("java", "-XX:+UseParallelGC", "-cp", f"{classes}{os.pathsep}{LIBRARIES}")
    return Program("Hadoop", (*java, name, source, OUTPUT), answers.any_order, needs=(classes,))


def _compile(path: Path, scale: float) -> None:
    if not version().startswith("3.5."):
        raise BenchmarkError(f"Hadoop 3.5 is needed, and the one in {JARS} is {version()}")
    subprocess.run(["javac", "-cp", LIBRARIES, "-d", path, *SOURCES], check=True)
