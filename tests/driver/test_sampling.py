"""A sieve keeps rare keys out of the shuffle, and changes nothing but the time and `summary.keys`."""

import gzip
import random
from collections import Counter
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf
from mapfold.driver import stages
from mapfold.planning import planner

COMMON = ["the", "café", "cafe\u0301", "a-key-that-is-longer-than-fifteen-bytes", "悟空"]


@pytest.fixture(autouse=True)
def sampling_any_input(monkeypatch):
    monkeypatch.setattr(planner, "_WORTH_ANOTHER_STAGE", 0)


def skewed(count):
    draw = random.Random(count)
    return [draw.choice(COMMON) if draw.random() < 0.4 else f"rare{draw.randrange(count)}" for _ in range(count)]


def with_and_without(job, source, engine=None, **options):
    """The summary with a sieve, once its rows and figures have been compared with those without."""
    engine = engine or mf.Inline(split_size="64K")
    sieved = job.run(source, engine=engine, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(planner, "_WORTH_ANOTHER_STAGE", 1 << 60)
        plain = job.run(source, engine=engine, **options)
    assert list(sieved) == list(plain)
    assert vars(sieved.summary) == vars(plain.summary) | {"keys": sieved.summary.keys and plain.summary.keys}
    return sieved.summary


@pytest.mark.kernels
@pytest.mark.parametrize(
    "job",
    [
        mf.jobs.top(1, n=3),
        mf.jobs.top(1, 2, n=3),
        mf.jobs.top(1, pattern=r"(?<!x)\w+", n=3),
        mf.jobs.words(mf.Words("space"), n=3),
        mf.jobs.words(mf.Words("space", ngram=2), n=3, min_count=5),
        mf.jobs.words(mf.Words("space", ngram=2, once=True), n=3),
    ],
)
def test_rare_keys_are_left_out(sh, job):
    source = sh.write("a.tsv", "\n".join(map("{}\t{}".format, skewed(20_000), skewed(20_001))))
    assert with_and_without(job, source).keys is None


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_table_is_sampled_too(sh, suffix):
    rows = mf.Items(list(enumerate(skewed(20_000))))
    mf.Job(None).run(rows, f"a.{suffix}", engine=mf.Inline())
    assert with_and_without(mf.jobs.top("value", n=3), f"a.{suffix}").keys is None


def test_workers_agree_on_the_bins(sh):
    source = sh.write("a.tsv", "\n".join(skewed(20_000)))
    assert with_and_without(mf.jobs.top(1, n=3), source, mf.Local(2, split_size="16K")).keys is None


def test_a_burst_that_the_sample_misses_wins_in_a_second_pass(sh):
    source = sh.write("a.tsv", "\n".join([*skewed(150_000), *["burst"] * 30_000]).encode() + b"\n\xff")
    job, engine, seen = mf.jobs.top(1, n=3), mf.Inline(split_size="4M"), []
    assert with_and_without(job, source, engine, skip_bad=True).skipped == 1
    rows = job.run(source, engine=engine, skip_bad=True, progress=lambda stage, *_: seen.append(stage))
    assert next(iter(rows)) == ("burst", 30_000)
    assert [stage for stage, _ in groupby(seen)].count("map") == 2


@pytest.mark.parametrize("name", ["utf-16.tsv", "a.tsv.gz"])
def test_a_stream_is_read_only_once(sh, name):
    text = "\n".join(skewed(20_000))
    source = sh.write(name, gzip.compress(text.encode()) if name.endswith("gz") else text.encode("utf-16"))
    assert with_and_without(mf.jobs.top(1, n=3), source).keys > 5_000


@pytest.mark.parametrize("items", [["a", "b", "c", "d"] * 5_000, list(map(str, range(20_000)))], ids=["few", "even"])
def test_keys_that_a_sieve_would_not_help_are_all_counted(sh, items):
    assert with_and_without(mf.jobs.top(1, n=3), sh.write("a.tsv", "\n".join(items))).keys == len(set(items))


def test_a_bad_record_in_the_sample_is_reported_by_its_line(sh):
    with pytest.raises(mf.InputError, match=r"a\.tsv, line 2: it has no field 2"):
        mf.jobs.top(2).run(sh.write("a.tsv", "a\tb\nc\n"), engine=mf.Inline())


@given(st.lists(st.sampled_from("abcdefg"), max_size=40), st.integers(1, 5), st.integers(), st.integers(1, 3))
def test_any_choice_of_bins_gives_the_same_rows(sh, items, n, seed, min_count):
    source = sh.write("a.tsv", "".join(f"{item}\n" for item in items))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stages, "bins_to_open", lambda *_: range(seed % 30_000, seed % 30_000 + 35_000))
        rows = list(mf.jobs.top(1, n=n, min_count=min_count).run(source, engine=mf.Inline(split_size=16)))
    ranked = sorted(Counter(items).items(), key=lambda row: (-row[1], row[0]))
    assert rows == [row for row in ranked if row[1] >= min_count][:n]
