"""Keys that are folded by hash before they are sorted give what they would without."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf
from mapfold.planning import planner

KEYS = st.sampled_from(["a", "悟空", "a key of more than fifteen bytes", "1", "1.0", "2.0", "2"])
NUMBERS = st.sampled_from([0, 1, -7, 2**62, 2**63 - 1, -(2**70)])


def ints(offset, line):
    key, number = line.split("\t")
    yield (key if not key[0].isdigit() else float(key) if "." in key else int(key),), int(number)


def floats(offset, line):
    key, number = line.split("\t")
    yield key, int(number) if len(number) == 1 else int(number) / 3


def total(key, numbers):
    yield key, sum(numbers)


def highest(key, numbers):
    yield key, max(numbers)


def stages_and_rows(job, source, threshold, engine):
    stages = set()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(planner, "_WORTH_ANOTHER_STAGE", threshold)
        rows = job.run(source, engine=engine, compile=True, progress=lambda stage, *_: stages.add(stage))
    return stages, repr(list(rows)), rows.summary.keys


@pytest.mark.parametrize(
    "job",
    [
        mf.Job(ints, total),
        mf.Job(ints, total, combiner=total),
        mf.Job(floats, highest),
        mf.Job(floats, mf.Sum()),
        mf.Job(floats, mf.Mean()),
        mf.Job(ints, mf.Min()),
        mf.Job(ints, mf.Count()),
    ],
)
@given(st.lists(st.tuples(KEYS, NUMBERS), min_size=1, max_size=40), st.sampled_from(["1K", "64M"]))
def test_the_rows_are_the_same(sh, job, rows, memory):
    source = sh.write("a.tsv", "".join(f"{key}\t{number}\n" for key, number in rows))
    engine = mf.Inline(memory=memory, split_size=100)
    (stages, *folded), (others, *plain) = (stages_and_rows(job, source, size, engine) for size in (0, 1 << 60))
    assert (folded, stages - others) == (plain, {"fold"})


@pytest.mark.kernels
def test_many_keys_make_several_runs(sh):
    source = sh.write("a.tsv", "".join(f"k{number % 150_000}\t{number}\n" for number in range(300_000)))
    _, rows, _ = stages_and_rows(mf.Job(ints, total), source, 0, mf.Local(2))
    assert rows == repr(sorted(((f"k{number}",), 2 * number + 150_000) for number in range(150_000)))
