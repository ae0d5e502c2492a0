"""Before work starts, make sure that the executors have the same mapfold and can reach the job's files."""

import os
import pickle
import socket
import sys
from collections.abc import Callable, Iterable
from itertools import islice

from ...commit.staging import Staging
from ...components import Split
from ...errors import Error, InputError, JobError, OutputError
from ...version import __version__
from .actions import Actions, SparkFailure

_MOST_TASKS = 256
_MOST_FOLDERS = 16
_ADVICE = (
    "Executors need Python {}.{} with mapfold {}: name such a Python with -D spark.pyspark.python=PATH, "
    "or ship the packages with -D spark.archives=env.tar.gz#env -D spark.executorEnv.PYTHONPATH=env"
).format(*sys.version_info[:2], __version__)


def check_executors(
    actions: Actions, splits: Iterable[Split], staging: Staging | None, watch: Callable[[], object]
) -> None:
    """Only one input file in each folder is tried."""
    folders = {
        file.in_folder or os.path.dirname(file.location): Split(split.path, file=file)
        for split in splits
        if (file := split.file) and not file.is_pipe and not split.is_stored
    }
    spark = actions.spark
    count = min(spark.defaultParallelism, _MOST_TASKS)
    samples = list(islice(folders.values(), _MOST_FOLDERS))
    inspect = _inspector(__version__, pickle.dumps((_check_access, samples, staging)))
    try:
        problems = actions.perform("check", spark.parallelize([None] * count, count).map(inspect).collect, watch)
    except SparkFailure as failure:
        if "Job aborted due to stage failure" in failure.cause or "PYTHON" in failure.cause:
            raise JobError(f"the executors cannot run {spark.pythonExec}: {failure.cause}\n{_ADVICE}") from None
        raise
    for problem in filter(None, problems):
        raise problem if isinstance(problem, Error) else JobError(f"{problem}.\n{_ADVICE}")


def _inspector(wanted: str, pickled_call: bytes) -> Callable[[object], str | Error | None]:
    def inspect(_: object) -> "str | Error | None":
        """Nested, and free of mapfold's names, so that it travels whole and runs where mapfold is missing."""
        where = f"{sys.executable} on the executor at {socket.gethostname()}"
        try:
            from mapfold.version import __version__ as found

            if found != wanted:
                return f"{where} has mapfold {found}, but the driver has {wanted}"
            check, *arguments = pickle.loads(pickled_call)
        except ImportError as error:
            return f"{where} cannot import what the job needs ({error})"
        return check(*arguments)  # type: ignore[no-any-return]

    return inspect


def _check_access(splits: Iterable[Split], staging: Staging | None) -> Error | None:
    executor = f"the executor at {socket.gethostname()}"
    for split in splits:
        try:
            with split.open():
                pass
        except (OSError, Error) as error:
            is_local = split.file and split.file.store is None
            advice = ". Put the input on HDFS or S3, or on a disk that every node mounts at the same path"
            return InputError(
                f"{executor} cannot read {split.path}: {getattr(error, 'strerror', None) or error}"
                + (advice if is_local else "")
            )
    if staging and not staging.is_visible():
        return OutputError(f"{executor} cannot reach the output; check that it may connect to the same store")
    return None
