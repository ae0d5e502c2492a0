"""Tracing and checking reach into Spark's executors."""

import pytest

import mapfold as mf

SCORES = mf.Items([("a", 1), ("a", 2), ("a", 6), ("b", 5)])


def test_a_trace(spark):
    trace = mf.trace(mf.Job(None, mf.Sum()).top(1), SCORES, engine=mf.Spark(spark, split_size="1M"))
    assert list(trace.result) == [("a", 9)]
    assert "a → [1, 2, 6] ⇒ (a, 9)" in trace.text() and trace.text().endswith("all partitions\n    (a, 9)")


def test_a_trace_of_a_failure(spark):
    job = mf.Job(lambda key, score: [(key, 1 / (score - 2))], mf.Sum())
    with pytest.raises(mf.JobError, match="ZeroDivisionError") as failure:
        mf.trace(job, SCORES, engine=mf.Spark(spark))
    assert "(a, 1) ⇒ (a, -1.0)" in failure.value.__notes__[0] and "(a, 2) ⇒ failed" in failure.value.__notes__[0]


def test_a_check(spark):
    def mean(key, scores):
        scores = list(scores)
        yield key, sum(scores) / len(scores)

    assert dict(mf.check(mf.Job(None, mean), SCORES, engine=mf.Spark(spark))) == {"a": 3, "b": 5}
    with pytest.raises(mf.JobError, match="the combiner mean"):
        mf.check(mf.Job(None, mean, combiner=mean), SCORES, engine=mf.Spark(spark))
