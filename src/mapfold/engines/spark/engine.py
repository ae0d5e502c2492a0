"""The engine's settings. Spark itself is not imported until a job runs."""

import os
from typing import TYPE_CHECKING

from ...errors import JobError
from ...sending.classes import Classes
from ...tasks.attempt import Context
from ..base import Engine, Runner

if TYPE_CHECKING:
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

# With Python itself, this fits in the 384 MiB that YARN and Kubernetes allow beside an executor's heap by default.
_TASK_BUDGET = 256 << 20


class Spark(Engine):
    """Runs tasks on Spark: in `session`, in the one that is active, or in one made from the job's `spark.*` config.

    `memory` is the budget of each task. `tmp` replaces Spark's local folders for the tasks' temporary files.
    """

    splits_in_a_task = 4  # every split passes through the driver

    def __init__(
        self,
        session: "SparkSession | SparkContext | None" = None,
        *,
        memory: int | str | None = None,
        tmp: str | os.PathLike[str] | None = None,
        split_size: int | str | None = None,
    ) -> None:
        super().__init__(_TASK_BUDGET if memory is None else memory, tmp, split_size)
        self.session = session

    def __str__(self) -> str:
        return f"Spark, {self.task_budget >> 20:,} MiB for each task"

    def start(self, context: Context, classes: Classes) -> Runner:
        try:
            import pyspark
        except ImportError as error:
            raise JobError(
                f'the spark extra is needed ({error}); in mapfold\'s folder, run: pip install ".[spark]"'
            ) from None
        if not hasattr(pyspark, "SparkContext"):
            raise JobError(
                "this PySpark is only a client of Spark Connect, which has no RDDs; "
                "run: pip uninstall pyspark-client && pip install pyspark"
            )
        if not hasattr(pyspark.SparkContext, "addJobTag"):
            raise JobError(f"mapfold needs Spark 3.5 or later, but this is PySpark {pyspark.__version__}")
        from .runner import SparkRunner
        from .session import connect

        return SparkRunner(connect(self.session, context.plan.config), context, classes, self.tmp)
