"""A standalone Spark master with two workers, from the pyspark package."""

import importlib.util
import sys
from pathlib import Path

import pytest

from .hadoop import get_json
from .servers import HOST, Servers, free_port

HOME = Path(importlib.util.find_spec("pyspark").origin).parent
# Each has a loopback address of its own, because Spark puts a speculative copy of a task only on another host.
WORKERS = {"worker-1": HOST, "worker-2": "127.0.0.2"}
# Short-lived JVMs on a small machine are quicker without the optimising compiler and a parallel collector.
JAVA_OPTIONS = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.net.preferIPv4Stack=true"
# For any master. Every port that Spark opens follows SPARK_LOCAL_IP.
ENV = {"SPARK_LOCAL_IP": HOST, "SPARK_HOME": str(HOME)}
SETTINGS = {
    "spark.driver.host": HOST,
    "spark.ui.enabled": "false",
    "spark.driver.extraJavaOptions": JAVA_OPTIONS,
    "spark.executor.extraJavaOptions": JAVA_OPTIONS,
    "spark.executor.memory": "512m",
    "spark.locality.wait": "100ms",
}


class SparkCluster(Servers):
    """`settings` lead an application to it, and ask for two executors of one core.

    A worker has room for both of the shared session's, which gather on it when the other is killed, and for one more.
    """

    def __init__(self, folder):
        super().__init__(folder)
        self._port, self._web = free_port(), free_port()
        self.url = f"spark://{HOST}:{self._port}"
        self.settings = {
            **SETTINGS,
            "spark.master": self.url,
            "spark.executor.cores": "1",
            "spark.cores.max": "2",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
        }

    def launch(self):
        self._daemon("master", "master.Master", "--port", self._port, "--webui-port", self._web)
        self.wait_until("the Spark master", lambda: self.state()["status"] == "ALIVE")
        self.start_workers()
        return self

    def start_workers(self):
        """Those that are not running."""
        for name in sorted(set(WORKERS) - set(self.started)):
            options = ("--webui-port", free_port(), "--cores", 3, "--memory", "2g", "--work-dir", self.folder / name)
            self._daemon(name, "worker.Worker", *options, self.url)
        self.wait_until("the Spark workers", lambda: self.state()["aliveworkers"] == len(WORKERS))

    def state(self):
        return get_json(f"{HOST}:{self._web}", "json/")

    def _daemon(self, name, main, *arguments):
        host = WORKERS.get(name, HOST)
        env = {
            **ENV,
            "SPARK_LOCAL_IP": host,
            "SPARK_LOCAL_DIRS": str(self.folder / f"{name}-local"),
            "SPARK_DAEMON_MEMORY": "256m",
            "SPARK_DAEMON_JAVA_OPTS": f"{JAVA_OPTIONS} -Dspark.master.rest.enabled=false",
        }
        command = [HOME / "bin" / "spark-class", f"org.apache.spark.deploy.{main}", "--host", host, *arguments]
        self.start(name, command, env)


@pytest.fixture(scope="session")
def spark_cluster(tmp_path_factory):
    with SparkCluster(tmp_path_factory.mktemp("spark")) as servers, pytest.MonkeyPatch.context() as patch:
        for name, value in ENV.items():
            patch.setenv(name, value)
        for name in ("PYSPARK_PYTHON", "PYSPARK_SUBMIT_ARGS", "SPARK_CONF_DIR", "SPARK_REMOTE"):
            patch.delenv(name, raising=False)
        yield servers.launch()


@pytest.fixture(scope="session")
def spark(spark_cluster):
    """The session that most tests share, as a user would make it. Being active, it is what `--engine spark` uses."""
    from pyspark.sql import SparkSession

    settings = {**spark_cluster.settings, "spark.log.level": "ERROR", "spark.ui.showConsoleProgress": "false"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.config(map=settings).getOrCreate()
    with session:
        yield session
