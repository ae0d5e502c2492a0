"""The rows for Hadoop Streaming."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import answers, hadoop
from benchmarks.inputs import Input
from benchmarks.mrjob_rows import TEXT
from benchmarks.programs import HERE, OUTPUT, Program, mapfold, shell
from benchmarks.row import Row
from benchmarks.shares import CORES
from benchmarks.targets import faster

STREAMING_VERSION = "3.4.2"
# -E keeps a PYTHONUNBUFFERED in the environment from slowing the scripts down.
MAPPER, REDUCER = (
    shlex.join([sys.executable, "-E", "-Xutf8", str(HERE / f"jobs/streaming_{name}.py")]) for name in ("map", "reduce")
)
# As for the Java word count: every core, no waiting to be polled, and the sort buffer that was fastest.
TUNING = {
    "mapreduce.local.map.tasks.maximum": CORES,
    "mapreduce.local.reduce.tasks.maximum": CORES,
    "mapreduce.client.completion.pollinterval": 50,
    "mapreduce.client.progressmonitor.pollinterval": 50,
    "mapreduce.task.io.sort.mb": 4,
    "mapreduce.task.io.sort.factor": 100,
    "hadoop.tmp.dir": f"{tempfile.gettempdir()}/hadoop",
}


def _fetch_jar(path: Path, scale: float) -> None:
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"
    artifact = f"-Dartifact=org.apache.hadoop:hadoop-streaming:{STREAMING_VERSION}"
    command = ["mvn", "--batch-mode", "--quiet", goal, artifact, f"-DoutputDirectory={path}"]
    subprocess.run(command, cwd=path.parent, stdout=sys.stderr, check=True)


JAR = Input(f"hadoop-streaming-{STREAMING_VERSION}", _fetch_jar)
_JOB = ("-input", TEXT, "-output", OUTPUT, "-mapper", MAPPER, "-reducer", REDUCER, "-numReduceTasks", str(CORES))
_CLASS_PATH = os.pathsep.join([f"{JAR}/*", hadoop.LIBRARIES, *map(str, hadoop.JARS.glob("commons-cli-*"))])
_JAVA = ("java", "-XX:+UseParallelGC", "-cp", _CLASS_PATH, "org.apache.hadoop.streaming.HadoopStreaming")
_HADOOP = (*_JAVA, *(f"-D{key}={value}" for key, value in TUNING.items()), *_JOB)
_PIPELINE = f'{MAPPER} < "$1" | LC_ALL=C sort | {REDUCER}'
_SUBJECT = mapfold("streaming", *_JOB, answer=answers.any_order)

ROWS = (
    Row(
        "streaming-hadoop",
        "Streaming scripts, against Hadoop's local runner",
        _SUBJECT,
        (Program("Hadoop Streaming", _HADOOP, answers.any_order, needs=(JAR,)),),
        (faster(2),),
    ),
    Row(
        "streaming-shell",
        "Streaming scripts, against a pipeline through `sort`",
        _SUBJECT,
        (shell("shell", _PIPELINE, TEXT, answer=answers.any_order),),
        (faster(1),),
    ),
)
