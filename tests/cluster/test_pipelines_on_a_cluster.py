"""Batches, slow mappers, stored pairs and checkpoints, on Spark and HDFS."""

import time
from datetime import date

import numpy as np
import pytest

import mapfold as mf


def test_batches_and_stored_pairs(spark, on_hdfs):
    @mf.batched(arrow=True)
    def parity(offsets, lines):
        numbers = lines.cast("int64").to_numpy()
        yield mf.Columns(numbers % 2, np.column_stack([numbers, numbers / 2]))

    def dated(key, total):
        yield date(2020, 1, 1 + key), total

    source, engine = on_hdfs.write("in", "1\n2\nthree\n4\n"), mf.Spark(spark)
    job = mf.Job(parity, mf.Sum()).then(mf.Job(dated, output=mf.Stored()))
    assert job.run(source, on_hdfs / "saved", engine=engine, skip_bad=True).summary.skipped == 1
    saved = mf.Job(input=mf.Stored()).run(on_hdfs / "saved", engine=engine)
    assert [(day.day, total.tolist()) for day, total in saved] == [(1, [6, 3]), (2, [1, 0.5])]


def test_a_chain_with_a_slow_step_resumes_from_hdfs(spark, on_hdfs):
    def slow(offset, line):
        time.sleep(0.02)
        yield int(line), 1

    def run(divisor):
        job = mf.Job(slow).then(mf.Job(lambda key, one: [(key, one // divisor)]))
        return job.run(source, on_hdfs / "out", engine=mf.Spark(spark), checkpoint=on_hdfs / "steps")

    source = on_hdfs.write("in", "".join(f"{n}\n" for n in range(20)))
    with pytest.raises(mf.JobError, match="step 2"):
        run(0)
    result = run(1)
    assert (list(result), result.summary.resumed) == ([(n, 1) for n in range(20)], 1)
