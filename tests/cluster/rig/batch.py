"""Many Streaming jobs and SequenceFile chores in one JVM, on Hadoop's local runner."""

import os
import subprocess
import tempfile
from pathlib import Path

from .hadoop import java, write_site
from .servers import cached, run

_SOURCE = Path(__file__).with_name("Batch.java")
_LZ4 = "org.lz4:lz4-java:1.8.0"  # Hadoop's codec needs it, but leaves it out of its dependencies


def _tools(jars):
    def build(folder):
        folder.mkdir()
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"
        run("mvn", "--batch-mode", "--quiet", goal, f"-Dartifact={_LZ4}", f"-DoutputDirectory={folder}", cwd=folder)
        run("javac", "-proc:none", "-cp", jars, "-d", folder, _SOURCE)

    folder = cached("batch", _SOURCE.read_text() + _LZ4 + jars, build)
    return os.pathsep.join([str(folder), str(folder / "*"), jars])


def run_batch(jars, folder, orders):
    """Run each order, a list of words, in `folder`. Returns their statuses, and what Hadoop logged."""
    with tempfile.TemporaryDirectory() as name:
        own = Path(name)
        settings = {
            "hadoop.tmp.dir": own / "tmp",
            "mapreduce.jobtracker.staging.root.dir": own / "staging",
            "mapreduce.client.completion.pollinterval": 20,
            "mapreduce.client.progressmonitor.pollinterval": 20,
            "mapreduce.task.io.sort.mb": 4,
        }
        write_site(own / "mapred-site.xml", settings)
        write_site(own / "core-site.xml", settings)
        (own / "log4j.properties").write_text(
            "log4j.rootLogger=WARN,console\nlog4j.appender.console=org.apache.log4j.ConsoleAppender\n"
            "log4j.appender.console.layout=org.apache.log4j.SimpleLayout\n"
        )
        (own / "orders").write_bytes("\1".join("\0".join(map(str, order)) for order in orders).encode())
        done = subprocess.run(
            java(_tools(jars), own, "Batch", own / "orders", own / "statuses"),
            cwd=folder,
            env={**os.environ, "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=1200,
        )
        log = done.stdout.decode(errors="replace")
        assert done.returncode == 0, log[-4000:]
        return [int(status) for status in (own / "statuses").read_text().split()], log
