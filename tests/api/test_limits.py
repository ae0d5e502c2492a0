"""The stated limits, and the memory budget."""

import gzip
import io
import os

import pytest

import mapfold as mf
from mapfold import limits

INLINE = mf.Inline()


def nested(depth):
    return (nested(depth - 1),) if depth else 1


def count_keys(keys, **options):
    return list(mf.Job(lambda *_: ((key, 1) for key in keys), mf.Sum(), **options).run(mf.Items({0: 0}), engine=INLINE))


@pytest.mark.kernels
def test_key_nesting():
    assert count_keys([nested(limits.TUPLE_DEPTH)]) == [(nested(limits.TUPLE_DEPTH), 1)]
    with pytest.raises(mf.JobError, match="nested more than 32 deep"):
        count_keys([nested(limits.TUPLE_DEPTH + 1)])


@pytest.mark.kernels
@pytest.mark.parametrize("reducer", [None, mf.Sum()])
def test_a_value_nested_without_end_is_refused_not_a_crash(reducer):
    def mapper(key, value):
        for _ in range(300_000):
            value = (value,)
        yield key, value

    with pytest.raises(mf.JobError, match="nested more than 32 deep"):
        mf.Job(mapper, reducer).run(mf.Items({0: 0}), io.BytesIO(), engine=INLINE, keep=False)


@pytest.mark.kernels
def test_key_size():
    assert count_keys(["x" * (limits.KEY_BYTES - 1)])[0][1] == 1
    with pytest.raises(mf.JobError, match="over the limit of 64 MiB"):
        count_keys(["x" * limits.KEY_BYTES])


def test_a_key_that_is_small_only_because_it_repeats_itself():
    key = "x" * 1000
    for _ in range(30):
        key = key, key
    with pytest.raises(mf.JobError, match="over the limit of 64 MiB"):
        count_keys([key])


def test_a_token_over_the_key_size_names_its_file(sh):
    sh.write("a.txt", "fine\n" + "x" * limits.KEY_BYTES)
    assert "a.txt, line 2: a key is over the limit" in sh.fails("words", "a.txt")
    assert sh.lines("words", "a.txt", "--skip-bad") == ["fine\t1"]


def test_partitions():
    with pytest.raises(mf.UsageError, match="limit of 10,000"):
        mf.Job(partitions=limits.PARTITIONS + 1)
    with pytest.raises(mf.JobError, match="over 10,000 different names"):
        count_keys(range(10**9), partitioner=lambda key, n: str(key))


@pytest.mark.parametrize(
    "name",
    ["", ".", "..", "../x", "a/../../x", "/tmp/x", "a//b", "a/", "a\\b", "a\0", "a\n", ".hidden", "_SUCCESS", "a/_logs",
     "_mapfold.json", "part-r-00000", "a/part-m-00000", "x" * 256, "\udcff"],
)  # fmt: skip
def test_a_partition_name_stays_inside_the_output(sh, name):
    with pytest.raises(mf.JobError, match=r"cannot name a folder|over the limit"):
        mf.Job(None, mf.Sum(), partitioner=lambda key, n: name).run(mf.Items({1: 1}), "out", engine=INLINE)
    assert os.listdir() == []


def test_a_small_archive_that_unpacks_to_an_endless_line(sh):
    sh.write("bomb.gz", gzip.compress(b"a" * (1 << 24)) * 256)
    assert "bomb.gz has a line or record over the limit of 1,024 MiB" in sh.fails("words", "bomb.gz", "--skip-bad")


@pytest.mark.parametrize("format", [mf.Lines, mf.Paragraphs, mf.WholeFiles])
@pytest.mark.parametrize("split_size", [100, "64M"])
def test_record_size(sh, monkeypatch, format, split_size):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1 << 20)
    run = lambda name: len(mf.Job(input=format()).run(name, engine=mf.Inline(split_size=split_size)))  # noqa: E731
    assert run(sh.write("a", "x" * (1 << 20))) == 1
    with pytest.raises(mf.InputError, match="b has a line or record over the limit of 1 MiB"):
        run(sh.write("b", "x" * (2 << 20) + "\n\ny"))


@pytest.mark.kernels
def test_keys_built_to_collide_or_to_tie():
    """With Hadoop's hash or a comparison of whole keys at every step, these would take hours."""
    colliding = [f"{n:017b}".replace("0", "Aa").replace("1", "BB") for n in range(1 << 17)]
    prefixes = ["p" * n for n in range(3000)]
    assert count_keys(prefixes[::-1] + colliding[::-1]) == [(key, 1) for key in sorted(colliding + prefixes)]


MEASURED = """
    import resource, sys, mapfold as mf

    def inflate(n, _):
        for index in range(n * 1000, n * 1000 + 1000):
            yield {key}, {value}

    class Gather(mf.Fold):
        start, add, merge, finish = list, lambda _, a, b: a.append(b) or a, lambda _, a, b: a + b, lambda _, a: len(a)

    def size(key, values):
        yield key, sum(1 for _ in values)

    job = {job}
    result = job.run(mf.Items(dict.fromkeys(range({thousands}))), engine=mf.Local(2, memory="32M"))
    print(len(result), next(iter(result))[1])
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == "darwin" else 10))
"""


@pytest.mark.parametrize(
    ("job", "key", "value", "thousands", "expected"),
    [
        ("mf.Job(inflate, mf.Sum()).top()", "f'{index:0100}'", "index", 1500, "1500000 1499999"),
        ("mf.Job(inflate, size)", "'hot'", "f'{index:01000}'", 400, "1 400000"),
        ("mf.Job(inflate, size)", "index // 250", "'x' * (1 << 21) if index % 250 == 0 else ''", 60, "240 250"),
        ("mf.Job(inflate, Gather())", "index % 1000", "f'{index:01000}'", 400, "1000 400"),
    ],
    ids=["distinct keys in order of count", "one huge group", "large values", "growing fold states"],
)
def test_workers_stay_near_the_budget_on_ten_times_as_much(sh, job, key, value, thousands, expected):
    answer, peak_mib = sh.python(MEASURED.format(job=job, key=key, value=value, thousands=thousands))
    assert answer == expected
    assert int(peak_mib) < 16 + 48  # a worker's share of the budget, and the interpreter
