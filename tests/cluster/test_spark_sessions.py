"""Programs that start a Spark application of their own."""

import importlib
import shutil
import subprocess
import sys
import venv
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest
from rig.servers import HOST, PATIENCE, free_port
from rig.spark import ENV, HOME, SETTINGS

import mapfold as mf
from mapfold.storage.compression import zstd

WORD_COUNT = Path(__file__).parents[2] / "examples" / "word_count.py"


def defines(settings):
    return ["--engine", "spark", *(f"-D{key}={value}" for key, value in settings.items())]


@pytest.fixture
def run(sh, monkeypatch):
    for name, value in ENV.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("PYSPARK_PYTHON", raising=False)

    def run(*arguments, program=sh.mapfold, stdin=b"", status=0):
        done = subprocess.run([*program, *map(str, arguments)], input=stdin, capture_output=True, timeout=PATIENCE)
        assert done.returncode == status, done.stderr.decode()
        return (done.stderr if status else done.stdout).decode()

    return run


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    return folder / "bin" / "python"


def test_the_cluster_listens_on_loopback_only(spark, spark_cluster):
    assert list(mf.Job().run(mf.Items({1: 1}), engine=mf.Spark(spark)))
    java = psutil.Process(spark.sparkContext._gateway.proc.pid)
    addresses = [
        *spark_cluster.listening(),
        *(each.laddr for each in java.net_connections() if each.status == psutil.CONN_LISTEN),
    ]
    assert len(addresses) > 6
    assert [address for address in addresses if not ip_address(address.ip).is_loopback] == []


def test_standard_input_on_a_local_master_leaves_nothing_behind(run, sh, monkeypatch):
    (sh.folder / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(sh.folder / "tmp"))
    text = b"".join(b"w%d w%d\n" % (line % 1000, line % 7) for line in range(40_000))
    options = defines({**SETTINGS, "spark.local.dir": sh.folder / "tmp"})
    assert run("words", "-", "--split-size", "100K", *options, stdin=text) == run("words", "-", stdin=text) != ""
    assert list((sh.folder / "tmp").iterdir()) == []


def test_a_local_master_uses_the_compiled_pyspark_and_ends_quietly(run, sh):
    sh.script(
        "job.py",
        """
        import atexit, sys
        import mapfold as mf
        from pyspark import SparkContext

        # Runs last. If Py4J were still connected, its own thread would now and then log a traceback.
        atexit.register(lambda: print(SparkContext._gateway._gateway_client.is_connected))
        job = mf.Job(lambda *_: [(sys.modules["pyspark"].__file__, None)])
        print(*dict(job.run(mf.Items({1: 1}), engine=mf.Spark())))
        """,
    )
    done = subprocess.run([sys.executable, "job.py"], capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout) == (0, f"{HOME / '__init__.py'}\nFalse\n"), done.stderr
    assert "Traceback" not in done.stderr


def test_yarn_with_an_environment_shipped_to_nodes_that_lack_it(run, yarn, on_hdfs, monkeypatch, bare_python):
    # What `pip install --target env ".[hdfs]"` gives, as far as this job needs it, without building it again.
    for name in ("mapfold", "cloudpickle", "fsspec", "hdfs_native", "typing_extensions", zstd().__name__):
        path = Path(importlib.import_module(name).__file__)
        if path.name != "__init__.py":
            shutil.copy(path, "env")
        elif "compression" not in name:  # which is part of Python from 3.14
            shutil.copytree(path.parent, Path("env", *name.split(".")))
    subprocess.run(["tar", "czf", "env.tar.gz", "-C", "env", "."], check=True)
    monkeypatch.setenv("HADOOP_CONF_DIR", str(yarn.conf_dir))
    source = on_hdfs.write("in.txt", "to be or not to be\n" * 1000)
    before = yarn.metrics()["appsSubmitted"]
    settings = {
        **SETTINGS,
        "spark.master": "yarn",
        "spark.executor.instances": 1,
        "spark.archives": "env.tar.gz#env",
        "spark.executorEnv.PYTHONPATH": "env",
        "spark.pyspark.python": bare_python,
        "spark.yarn.jars": f"local:{HOME}/jars/*",  # or they are all copied to HDFS first
        "spark.yarn.am.extraJavaOptions": SETTINGS["spark.executor.extraJavaOptions"],
    }
    run("run", WORD_COUNT, source, "-o", on_hdfs / "out", *defines(settings))
    assert on_hdfs.files("out") == {"part-r-00000": b"be\t2000\nnot\t1000\nor\t1000\nto\t2000\n", "_SUCCESS": b""}
    assert yarn.metrics()["appsSubmitted"] == before + 1


def test_spark_submit_with_speculation(run, sh, spark_cluster):
    sh.write("stems.py", "def stem(word):\n    return word.rstrip('s')\n")
    sh.script(
        "job.py",
        f"""
        import os, time
        import mapfold as mf
        from stems import stem

        class Straggler(mf.Mapper):
            def map(self, offset, line):
                self.counters["lines"] += 1
                yield stem(line), 1

            def cleanup(self):
                if self.split.start == 0:
                    attempts = {str(sh.folder / "attempts")!r}
                    with open(attempts, "a") as file:
                        file.write("x")
                    while os.path.getsize(attempts) < 2:  # until a copy has caught up, and then both end
                        time.sleep(0.01)

        result = mf.Job(Straggler()).run("in.txt", "out.txt", engine=mf.Spark(split_size=20), keep=False)
        print(dict(result.counters))
        """,
    )
    sh.write("in.txt", "cats\ndogs\n" * 8)
    settings = {
        **spark_cluster.settings,
        "spark.pyspark.python": sys.executable,
        "spark.speculation": "true",
        "spark.speculation.quantile": 0.5,
        "spark.speculation.efficiency.enabled": "false",
    }
    options = [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]
    assert "{'lines': 16}" in run(*options, "job.py", program=[HOME / "bin" / "spark-submit"])
    assert sh.read("out.txt") == "cat\t1\ndog\t1\n" * 8
    assert sh.read("attempts") == "xx"


@pytest.mark.parametrize(
    ("launcher", "problem"),
    [
        ('exec {python} "$@"', "cannot import what the job needs (No module named 'mapfold')"),
        (
            'PYTHONPATH={folder}/old:$PYTHONPATH exec {python} "$@"',
            f"has mapfold 0.0, but the driver has {mf.__version__}",
        ),
        ('exec {python} "$@"', "Python in worker has different version"),
        (None, "No such file or directory"),
    ],
    ids=["no mapfold", "another mapfold", "another Python", "no Python"],
)
def test_unfit_executors_give_one_message(spark, sh, monkeypatch, bare_python, launcher, problem):
    sh.write("old/mapfold/version.py", "__version__ = '0.0'")
    if "different version" in problem:
        monkeypatch.setattr(spark.sparkContext, "pythonVer", "3.99")
    python = sh.folder / "python"
    if launcher:
        python.write_text(f"#!/bin/sh\n{launcher.format(python=bare_python, folder=sh.folder)}\n")
        python.chmod(0o755)
    monkeypatch.setattr(spark.sparkContext, "pythonExec", str(python))
    with pytest.raises(mf.JobError) as failure:
        mf.Job().run(mf.Items({1: 1}), "out", engine=mf.Spark(spark))
    cause, advice = str(failure.value).split("\n")
    assert problem in cause and "spark.pyspark.python" in advice
    assert not Path("out").exists()


def test_a_session_that_spark_itself_ends_gives_one_message(run, sh):
    sh.script(
        "job.py",
        """
        import sys
        import mapfold as mf
        from pyspark import SparkContext

        def end_it(stage, done, total):  # as Spark does when it gives up on its master
            if stage == "map":
                SparkContext._active_spark_context._jsc.sc().stop()

        try:
            mf.Job().run(mf.Items({1: 1}), "out", engine=mf.Spark(), progress=end_it)
        except mf.JobError as error:
            print(error)
        """,
    )
    message = run("job.py", program=[sys.executable])
    assert "the session has ended" in message and message.count("\n") == 1
    assert not Path("out").exists()


def test_missing_java(run, sh, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(sh.folder))
    message = run("words", sh.write("in.txt", "a"), "--engine", "spark", status=1)
    assert message.startswith("mapfold: Spark needs Java 17 or later") and message.count("\n") == 1


@pytest.mark.parametrize("where", ["environment", "option", "defaults"])
def test_a_job_for_spark_connect_does_not_run_here_instead(run, sh, monkeypatch, where):
    url, options = f"sc://{HOST}:{free_port()}", ["--engine", "spark"]
    if where == "environment":
        monkeypatch.setenv("SPARK_REMOTE", url)
    elif where == "option":
        options.append(f"-Dspark.remote={url}")
    else:
        sh.write("conf/spark-defaults.conf", f"spark.remote {url}\n")
        monkeypatch.setenv("SPARK_CONF_DIR", str(sh.folder / "conf"))
    message = run("words", sh.write("in.txt", "a"), *options, status=2).splitlines()[-1]
    assert message.lower().replace("_", ".").startswith("mapfold: spark.remote is set") and "spark.master" in message


def test_the_client_of_spark_connect_is_not_enough(run, sh, monkeypatch):
    run("install", "--no-deps", "--target", "client", "pyspark-client==4.0.1", program=[sys.executable, "-m", "pip"])
    monkeypatch.setenv("PYTHONPATH", str(sh.folder / "client"), prepend=":")
    message = run("words", sh.write("in.txt", "a"), "--engine", "spark", status=1)
    assert "pip uninstall pyspark-client" in message and message.count("\n") == 1


def test_no_secret_is_on_javas_command_line():
    from mapfold.engines.spark.session import launch_settings

    keys = ["spark.hadoop.fs.s3a.encryption.key", "spark.hadoop.fs.s3a.secret.key", "spark.executorEnv.API_KEY"]
    public = dict(launch_settings({"spark.driver.memory": "2g", **dict.fromkeys(keys, "hush")}))
    assert public["spark.driver.memory"] == "2g" and "hush" not in public.values()
