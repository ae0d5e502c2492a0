"""Find the Spark session that a job runs in, or start one that lasts until the process ends."""

import atexit
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakKeyDictionary

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from ... import limits
from ...configuration import as_property
from ...errors import JobError, UsageError
from ...support.redaction import is_secret
from .actions import calling_java, cause_of, is_stopped

_DEFAULTS = {"spark.app.name": "mapfold", "spark.log.level": "ERROR"}
_LAUNCH_DEFAULTS = {"spark.ui.showConsoleProgress": "false"}  # or the launcher turns it on, as for a shell
_LOCAL_DEFAULTS = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
# What Spark itself hides, by its default for `spark.redaction.regex`, and more.
_REDACTED = re.compile(r"(?i)secret|password|token|access[.]?key|credential|account\.key")
_SECONDS_TO_EXIT = 30
_NO_CONNECT = "mapfold needs a classic Spark session: Spark Connect has no RDDs"

# The settings that a session was made with, some of which Spark rewrites.
_asked: WeakKeyDictionary[SparkContext, Mapping[str, str]] = WeakKeyDictionary()
_starting = threading.Lock()


@calling_java()
def connect(session: object, config: Mapping[str, Any]) -> SparkContext:
    settings = {key: as_property(value) for key, value in config.items() if str(key).startswith("spark.")}
    with _starting:
        spark = (SparkContext._active_spark_context or _start(settings)) if session is None else _context_of(session)
    if is_stopped(spark):
        raise JobError("the Spark session has ended. If that was not meant, check spark.master and Spark's log")
    for key, value in settings.items():
        if value not in (spark.getConf().get(key), _asked.get(spark, {}).get(key)):
            raise UsageError(
                f"{key} cannot be changed in a Spark session that is already running; set it where the session is made"
            )
    # On HDFS without Kerberos, tasks act as the job's user, as Spark's own do, and not as the node's service account.
    spark.environment.setdefault("HADOOP_USER_NAME", os.environ.get("HADOOP_USER_NAME") or spark.sparkUser())
    return spark


def _context_of(session: object) -> SparkContext:
    if isinstance(session, SparkContext):
        return session
    if type(session).__module__.startswith("pyspark.sql.connect"):
        raise UsageError(_NO_CONNECT)
    if not isinstance(session, SparkSession):
        raise UsageError(
            f"mf.Spark takes a SparkSession or nothing, not a {type(session).__name__}; "
            "name a master with config={'spark.master': ...}"
        )
    return session.sparkContext


def _refuse_connect(setting: Callable[[str], str | None]) -> None:
    """A job that was meant for a Spark Connect server must not run on this machine instead."""
    if name := next(filter(setting, ("SPARK_REMOTE", "spark.remote", "SPARK_CONNECT_MODE_ENABLED")), None):
        raise UsageError(f"{name} is set, but {_NO_CONNECT}. Unset it, and name a master with -D spark.master=URL")


def _start(settings: Mapping[str, str]) -> SparkContext:
    _refuse_connect({**os.environ, **settings}.get)
    if SparkContext._gateway is None:
        _launch_java(settings)
    conf = SparkConf().setAll(list(settings.items()))  # over spark-defaults.conf and spark-submit's arguments
    _refuse_connect(conf.get)
    master = conf.get("spark.master") or "local[*]"
    python = conf.get("spark.pyspark.python") or os.environ.get("PYSPARK_PYTHON") or sys.executable
    defaults = dict(_DEFAULTS)
    if re.fullmatch(r"local(\[.*\])?", master):
        defaults |= _LOCAL_DEFAULTS
        if python == sys.executable:  # another may have no mapfold, which the check must be able to say
            defaults["spark.python.daemon.module"] = f"{__package__}.daemon"
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    # A local master tries a task only once, unless its name says otherwise.
    conf.setMaster(re.sub(r"^local\[(\*|\d+)\]$", rf"local[\1,{limits.TASK_ATTEMPTS}]", master))
    try:
        with _keeping_sigint():
            spark = SparkContext(conf=conf)
    except Exception as error:
        raise JobError(f"cannot start Spark with the master {master}: {cause_of(error)}") from None
    # PySpark reads spark.pyspark.python only under spark-submit, and otherwise runs whichever `python3` it finds.
    spark.pythonExec = python
    _asked[spark] = settings
    atexit.register(_stop, spark, os.getpid())
    return spark


def launch_settings(settings: Mapping[str, str]) -> list[tuple[str, str]]:
    """These become Java's command line, which anyone on the machine can read. The session is given the rest later."""
    every = (_LAUNCH_DEFAULTS | dict(settings)).items()
    return [(key, value) for key, value in every if not (is_secret(key) or _REDACTED.search(key))]


def _launch_java(settings: Mapping[str, str]) -> None:
    home = os.environ.get("JAVA_HOME")
    if "PYSPARK_GATEWAY_PORT" not in os.environ and not shutil.which(f"{home}/bin/java" if home else "java"):
        where = f"JAVA_HOME is {home}, which has no bin/java" if home else "there is no java on the PATH"
        raise JobError(f"Spark needs Java 17 or later, but {where}. Install it, and set JAVA_HOME to its folder")
    try:
        SparkContext._ensure_initialized(conf=SparkConf().setAll(launch_settings(settings)))
    except Exception:
        raise JobError(
            "Spark did not start, for the reason that it gave above. Check the spark.* settings, "
            "and that Java is version 17 or later"
        ) from None
    atexit.register(_end_java, SparkContext._gateway, os.getpid())


@contextmanager
def _keeping_sigint() -> Iterator[None]:
    """A new context takes over Ctrl-C for good, though the program never asked for Spark's handler."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)


def _stop(spark: SparkContext, owner: int) -> None:
    """Only Java's side: `spark.stop()` would then idle for a second, until its accumulator server next polls."""
    if os.getpid() != owner:
        return
    if server := spark._accumulatorServer:  # its thread would report the end of Java as an error
        vars(server)["handle_error"] = lambda *_: None
    with suppress(JobError), calling_java():
        if not is_stopped(spark):
            spark._jsc.stop()


def _end_java(gateway: Any, owner: int) -> None:
    """Java ends when its stdin closes. Waiting for it means that nothing is left running, or left on disk."""
    java = getattr(gateway, "proc", None)  # none under spark-submit
    if java and java.stdin and os.getpid() == owner:
        # Py4J frees Java's objects from a thread of its own, which would log a traceback if Java went meanwhile.
        gateway._gateway_client.is_connected = False
        java.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            java.wait(_SECONDS_TO_EXIT)
