"""The Spark that mapfold and its peers are timed on: every core of this machine."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

SETTINGS = {
    "spark.master": "local[*]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "4g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": str(os.cpu_count()),  # the default of 200 is for a cluster
}


def start():
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    return SparkSession.builder.config(map=SETTINGS).getOrCreate()


def time_warm(job: Callable[[], object], report: str) -> None:
    """The first run starts the workers and lets Java compile what is hot."""
    job()
    started = time.perf_counter()
    job()
    Path(report).write_text(str(time.perf_counter() - started))
