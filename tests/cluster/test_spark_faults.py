"""Lost workers, repeated tasks, errors in a job, and Ctrl-C."""

import gzip
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from rig.spark import WORKERS

import mapfold as mf

LINES = "".join(f"w{line % 997} w{line % 13} line{line}\n" for line in range(20_000))


def words(offset, line):
    return ((word, 1) for word in line.split())


def is_first(path):
    """Whether this call is the first, in any process, with this path."""
    try:
        Path(path).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def wait_for(path):
    while not Path(path).exists():
        time.sleep(0.05)


class Counting(mf.Mapper):
    """Each attempt pads its values differently, so that its blocks end elsewhere than those of the one before."""

    def setup(self):
        self.padding = "x" * (os.urandom(1)[0] % 64)

    def map(self, offset, line):
        self.counters["lines"] += 1
        return ((word, (offset, self.padding)) for word in line.split())


def offsets(word, values):
    values = list(values)
    yield word, ([offset for offset, _ in values], values[0][1])


class Stalling(mf.Mapper):
    def map(self, word, value):
        self.counters["words"] += 1
        if word == "line5" and (folder := self.config.get("stall")):
            Path(folder, "stalled").touch()
            wait_for(Path(folder, "go"))
        yield word, tuple(value[0])


def test_killing_workers_changes_neither_output_nor_counters(spark, spark_cluster, on_hdfs, tmp_path):
    source = on_hdfs.write("in.txt", LINES)
    job = mf.Job(Counting(), offsets).then(mf.Job(Stalling(), lambda word, values: ((word, each) for each in values)))
    expected = job.run(source, on_hdfs / "local", keep=False)
    engine = mf.Spark(spark, split_size="100K")
    with ThreadPoolExecutor() as threads:
        running = threads.submit(
            job.run, source, on_hdfs / "spark", engine=engine, config={"stall": tmp_path}, keep=False
        )
        try:
            spark_cluster.wait_until("the second step", lambda: (tmp_path / "stalled").exists() or running.done())
            # One after the other, so that the stalled task is lost, and all that the first step left.
            for worker in WORKERS:
                spark_cluster.stop(worker)
                spark_cluster.start_workers()
        finally:
            (tmp_path / "go").touch()
        result = running.result()
    assert on_hdfs.files("spark") == on_hdfs.files("local") != {}
    assert result.counters == expected.counters == {"lines": 20_000, "words": 20_997}
    assert result.summary.records == 20_000


def test_a_result_that_spark_makes_again_is_cut_at_the_same_rows(spark, sh):
    result = mf.Job(Counting()).run(sh.write("in.txt", LINES), engine=mf.Spark(spark, split_size="200K"))
    for stage in result.stored()[1].persisted:
        stage.rdd.unpersist(blocking=True)
    bare = mf.Job(lambda word, value: [(word, value[0])])
    again = bare.run(result, engine=mf.Spark(spark, split_size="500K"))
    assert list(again) == list(mf.Job(Counting()).then(bare).run("in.txt"))


def test_the_task_of_a_python_that_dies_is_run_again(spark, sh):
    class Dying(Counting):
        def cleanup(self):
            if is_first(sh.folder / "died"):
                os._exit(1)

    job = mf.Job(Dying(), mf.Count())
    result = job.run(sh.write("in.txt", LINES), engine=mf.Spark(spark, split_size="200K"))
    assert (result.counters, result.summary.retries) == ({"lines": 20_000}, 1)
    assert list(result) == list(job.run("in.txt"))


def test_a_task_that_always_dies_fails_the_job_briefly(spark, sh):
    with pytest.raises(mf.JobError, match=r"Spark failed in the map stage: .*failed 4 times.*exited") as failure:
        mf.Job(lambda key, value: os._exit(1)).run(mf.Items({1: 1}), "out", engine=mf.Spark(spark))
    assert "\n" not in str(failure.value)
    assert os.listdir() == []


def test_an_error_in_the_job_reads_as_it_does_locally_and_is_not_retried(spark, sh):
    calls = sh.folder / "calls"

    def fragile(offset, line):
        if line.endswith("line12345"):
            with calls.open("a") as file:
                file.write("x")
            raise ValueError("not this one")

    messages = []
    for engine in (mf.Spark(spark, split_size="100K"), mf.Local()):
        with pytest.raises(mf.JobError, match=r"in.txt, line 12346") as failure:
            mf.Job(fragile, mf.Sum()).run(sh.write("in.txt", LINES), "out", engine=engine)
        messages.append(str(failure.value))
    assert messages[0] == messages[1]
    assert calls.read_text() == "xx"
    assert sorted(os.listdir()) == ["calls", "in.txt"]


def test_skipped_records_are_counted_and_located(spark, sh):
    data = LINES.encode().replace(b"line15000\n", b"\xff\n")
    sources = [sh.write("plain.txt", data), sh.write("packed.gz", gzip.compress(data))]
    job = mf.Job(words, mf.Sum()).top(1)
    summary = job.run(sources, engine=mf.Spark(spark, split_size="150K"), skip_bad=True).summary
    assert summary.skipped == 2
    assert summary.skipped_examples == job.run(sources, skip_bad=True).summary.skipped_examples
    assert summary.skipped_examples[1].startswith("packed.gz, line 15001:")


def test_ctrl_c_cancels_the_stage_and_leaves_no_output(spark, sh):
    def forever(key, value):
        (sh.folder / "started").touch()
        wait_for(sh.folder / "never")

    def interrupt():
        wait_for(sh.folder / "started")
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        mf.Job(forever).run(mf.Items({1: 1, 2: 2}), "out", engine=mf.Spark(spark))
    assert os.listdir() == ["started"]
    assert list(mf.Job().run(mf.Items({1: 1}), engine=mf.Spark(spark))) == [(1, 1)]  # so the cores are free again


def test_an_input_that_executors_cannot_see_is_refused_before_work_starts(spark, sh):
    sh.write("in.txt", "a")
    # For each process this leads to its own working folder, as a path on the driver's disk does on each machine.
    source = "/proc/thread-self/cwd/in.txt"
    with pytest.raises(mf.InputError, match=f"the executor at .* cannot read {source}: No such file.*HDFS or S3"):
        mf.Job(words).run(source, engine=mf.Spark(spark))


def test_a_running_session_is_not_silently_given_other_settings(spark, spark_cluster):
    assert list(mf.Job().run(mf.Items({1: 1}), engine=mf.Spark(), config={"spark.master": spark_cluster.url}))
    with pytest.raises(mf.UsageError, match=r"spark\.master cannot be changed"):
        mf.Job().run(mf.Items({1: 1}), engine=mf.Spark(), config={"spark.master": "local"})


def test_a_master_is_not_a_session(spark_cluster):
    with pytest.raises(mf.UsageError, match="takes a SparkSession or nothing, not a str"):
        mf.Job().run(mf.Items({1: 1}), engine=mf.Spark(spark_cluster.url))
