"""Batched mappers, Columns, and the values and keys that they deal in."""

import math
from collections import namedtuple
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mapfold as mf
from mapfold.kernels import key_bytes

Point = namedtuple("Point", "x y")


@dataclass(frozen=True)
class Sale:
    item: str
    price: object


def run(job, source, *to, **options):
    return job.run(source, *to, engine=mf.Inline(), **options)


class Popping(mf.Mapper):
    @mf.batched(16)
    def map(self, offsets, rows):
        for row in rows:
            self.counters["seen"] += 1
            yield "total", int(row.pop("n"))


def test_a_failed_batch_leaves_no_trace_but_its_bad_records(sh):
    sh.write("a.jsonl", "".join("{\n" if n == 20 else f'{{"n": "{"x" * (n in (7, 8)) or n}"}}\n' for n in range(50)))
    job = mf.Job(Popping(), mf.Sum(), input=mf.JsonLines())
    result = run(job, "a.jsonl", skip_bad=True)
    assert dict(result) == {"total": sum(range(50)) - 35}
    assert (result.counters["seen"], result.summary.records, result.summary.skipped) == (49, 50, 3)
    with pytest.raises(mf.JobError, match="line 8"):
        run(job, "a.jsonl")


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (mf.Lines(), "\ufeffa\r\n\r\n北京\r\nlast"),
        (mf.Lines(), "a\rb\n\n"),
        (mf.Lines(), "\n"),
        (mf.Csv(), 'id,note\n007,"a, ""b"""\n, NA \n'),
        (mf.Csv(), 'id,note\r\n1,"two\nlines"\r\n\r\n2,x\r\n'),
        (mf.Csv(), "id,note\n1,a\n2\n3,c\n"),
        (mf.JsonLines(), '{"a": 1, "at": "2020-01-02", "b": [1]}\n{"a": null, "at": "2021-01-02", "b": []}\n'),
        (mf.JsonLines(), '{"a": 1}\n{"a": "x"}\n\n{oops\n{"a": 9007199254740993}\n5\n'),
        (mf.KeyValueLines(), "a\tb\nc\n"),
    ],
)
def test_arrow_batches_hold_the_formats_own_records(sh, format, text):
    job = mf.Job(mf.batched(2, arrow=True)(lambda keys, batch: mf.Columns(keys, batch)), input=format)
    source = sh.write("a", text)
    assert list(run(job, source, skip_bad=True)) == list(run(mf.Job(input=format), source, skip_bad=True))


@pytest.mark.parametrize("keys", [np.arange(900) % 3, np.arange(900) % 3 - 1, pa.array(list("abc") * 300)])
@pytest.mark.parametrize("spread", [0, 20, 250])
def test_vectors_add_up_exactly(keys, spread):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(900, 2)) * 10.0 ** rng.integers(-spread, spread + 1, size=(900, 2))
    mapper = mf.batched(1)(lambda *_: [mf.Columns(keys, rows)])
    for fold, count in (mf.Sum(), 1), (mf.Mean(), 600):
        result = run(mf.Job(mapper, fold), mf.Items([(0, 0), (1, 1)]))
        expected = [[2 * math.fsum(column) / count for column in rows[at::3].T] for at in range(3)]
        assert [total.tolist() for _, total in result] == expected
        assert result.summary.pairs == 1800


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        (mf.Columns(None, pa.table({"a": pa.array([1, None], "int8"), "b": ["x", "y"]})), None),
        (mf.Columns(None, {"a": np.ones(2, "f4"), "v": np.eye(2, dtype="f4")}), None),
        (mf.Columns(None, pa.table({"nested": [{"a": 1}, {"a": 2}]})), None),
        (mf.Columns(np.arange(2), np.eye(2)), None),
        (mf.Columns(np.arange(2), (np.ones(2), pa.array(["a", "b"]))), ["id", "n", "text"]),
    ],
)
def test_columns_make_the_same_parquet_as_their_pairs(sh, columns, names):
    job = mf.Job(mf.batched()(lambda *_: [columns]), output=mf.Parquet(names))
    for keep in True, False:
        assert len(run(job, mf.Items([(0, 0)]), f"{keep}.parquet", keep=keep)) == 2
    assert pq.read_table("True.parquet").equals(pq.read_table("False.parquet"))


def test_batches_in_a_later_step_a_trace_and_a_check(sh):
    class Doubling(mf.Mapper):
        @mf.batched(arrow=True)
        def map(self, keys, values):
            yield mf.Columns(keys, values.to_numpy() * 2)

    job = mf.Job(reducer=lambda key, values: [mf.Columns([key], [sum(values)])]).then(mf.Job(Doubling()))
    source = mf.Items([("a", 1), ("b", 2), ("a", 20)])
    assert dict(mf.check(job, source, engine=mf.Inline())) == {"a": 42, "b": 4}
    assert "42" in str(mf.trace(job, source, engine=mf.Inline()))
    assert "77" in str(mf.trace(mf.Job(lambda *_: [mf.Columns([0], [77])], mf.Sum()), source, engine=mf.Inline()))
    assert "Arrow batches of up to 65,536" in job.explain()


def test_mistakes_are_named():
    with pytest.raises(mf.UsageError, match="batched"):
        mf.batched(len)
    with pytest.raises(mf.UsageError, match="for mappers"):
        mf.Job(reducer=mf.batched()(lambda key, values: None))
    with pytest.raises(mf.JobError, match="one length"):
        run(mf.Job(lambda *_: mf.Columns([1], [1, 2])), mf.Items([(0, 0)]))
    with pytest.raises(mf.JobError, match="one pair or two"):
        run(mf.Job(mf.batched()(lambda keys, values: (keys, values))), mf.Items([(0, 0)]))


VALUES = [np.float64(0.1), np.float32(0.1), np.int8(-3), np.uint64(2**64 - 1), np.True_, Point(1, "a"), Point([1], 2)]
VALUES += [Sale("tea", 2.5), Sale("tea", [1]), date(2020, 1, 2), np.arange(3.0), np.eye(2), (np.int32(1), 2)]


@pytest.mark.parametrize("compile", [False, True])
def test_values_keep_their_types(compile):
    def same(key, value):
        yield key, value

    def each(key, values):
        for value in values:
            yield key, value

    pairs = [(date(2020, 1, 1 + at), value) for at, value in enumerate(VALUES)]
    for pairs_in in pairs, list(enumerate(VALUES)), [(np.int64(1), 1), (np.float32(2.5), 1)]:
        assert repr(list(run(mf.Job(same, each), mf.Items(pairs_in), compile=compile))) == repr(pairs_in)


def test_folds_of_numpy_numbers():
    pairs = mf.Items([("a", np.int8(100)), ("a", np.int8(101)), ("b", np.float32(0.5)), ("c", np.True_)])
    assert repr(dict(run(mf.Job(reducer=mf.Sum()), pairs))) == "{'a': 201, 'b': 0.5, 'c': 1}"
    assert repr(dict(run(mf.Job(reducer=mf.Max()), pairs))["a"]) == "np.int8(101)"


def test_times_are_keys():
    east = timezone(timedelta(hours=8))
    keys = [date.min, date(2020, 1, 2), datetime.min, datetime(2020, 1, 2, 0, 0, 0, 1), datetime.max]
    keys += [datetime.min.replace(tzinfo=east), datetime(2020, 1, 2, 7, tzinfo=east), datetime(2020, 1, 2, tzinfo=UTC)]
    keys += [time(0), time(1, 1), time(1, tzinfo=east), timedelta.min, timedelta(-1, 1), timedelta(0), timedelta.max]
    for ordered in keys, [(key, 1) for key in keys]:
        result = run(mf.Job(reducer=mf.Count()), mf.Items((key, 1) for key in reversed(ordered)))
        assert repr([key for key, _ in result]) == repr(ordered)
    assert key_bytes(datetime(2020, 1, 2, 8, tzinfo=east)) == key_bytes(datetime(2020, 1, 2, tzinfo=UTC))
    assert key_bytes(np.datetime64("2020-01-02T00:00", "ns")) == key_bytes(datetime(2020, 1, 2))


def test_top_and_count_distinct_through_spills():
    pairs, engine = mf.Items(("k", n * 7 % 500) for n in range(2000)), mf.Inline(split_size="4K")
    assert dict(mf.Job(reducer=mf.Top(5)).run(pairs, engine=engine)) == {"k": [499, 499, 499, 499, 498]}
    assert dict(mf.Job(reducer=mf.CountDistinct()).run(pairs, engine=engine)) == {"k": 500}


def test_a_mapper_of_access_rows_gets_names_and_no_none(sh):
    line = '192.0.2.1 - - [01/Jan/2020:00:00:00 +0000] "GET /{0} HTTP/1.1" {0} 5\n'
    source, input = sh.write("log", line.format(200) + line.format(404)), mf.Records("access", where="status = 404")
    for mapper in (
        lambda _, row: [(row.path, row[4])],
        mf.batched()(lambda _, rows: [(row.path, row.status) for row in rows]),
        mf.batched(arrow=True)(lambda _, rows: mf.Columns(rows["path"], rows["status"])),
    ):
        assert list(run(mf.Job(mapper, input=input), source)) == [("/404", "404")]
