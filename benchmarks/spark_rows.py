"""The rows for Spark. Both sides get the same Spark and SETTINGS; a session that mapfold starts adds its own."""

import sys

from benchmarks import answers
from benchmarks.inputs import ENGLISH
from benchmarks.programs import HERE, OUTPUT, SECONDS, Program, mapfold
from benchmarks.row import Row
from benchmarks.spark_session import SETTINGS
from benchmarks.targets import faster

_OPTIONS = ("--engine", "spark", *(f"-D{key}={value}" for key, value in SETTINGS.items()))
_PEER = (sys.executable, "-m", "benchmarks.peers.with_spark")
_WARM_WORDS = (sys.executable, "-m", "benchmarks.jobs.warm_spark")

ROWS = (
    Row(
        "spark-python",
        "Python mapper and `Sum()` on Spark, start-up included",
        mapfold(
            "run",
            f"{HERE / 'jobs/word_count.py'}:with_fold",
            ENGLISH,
            "-o",
            OUTPUT,
            *_OPTIONS,
            answer=answers.any_order,
        ),
        (Program("PySpark reduceByKey", (*_PEER, "reduce_by_key", ENGLISH, OUTPUT), answers.any_order),),
        (faster(3),),
    ),
    Row(
        "spark-words",
        "`words --tokens space` on Spark, the second run in a session",
        Program("mapfold", (*_WARM_WORDS, ENGLISH, OUTPUT, SECONDS), times_itself=True),
        (Program("Spark SQL", (*_PEER, "space_words", ENGLISH, OUTPUT, SECONDS), times_itself=True),),
        (faster(2),),
    ),
)
