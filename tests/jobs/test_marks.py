"""The limit on combining marks in a row, in every job that composes accents."""

import json

import pytest

import mapfold as mf
from mapfold.limits import MARKS
from mapfold.tokens import composing

pytestmark = pytest.mark.kernels
JOBS = {
    "words": mf.jobs.words(),
    "n-grams": mf.jobs.words(mf.Words(ngram=2)),
    "a pattern": mf.jobs.words(mf.Words(pattern=r"\w+")),
    "index": mf.jobs.index(),
    "phrases": mf.jobs.phrases(["a"]),
    "phrases that wrap": mf.jobs.phrases(["a b", "b a"]),
    "phrases in any case": mf.jobs.phrases(mf.Phrases(["a"], ignore_case=True)),
    "regular expressions": mf.jobs.phrases(mf.Phrases(["a"], regex=True)),
    "top": mf.jobs.top(),
    "a condition": mf.jobs.top(input=mf.Records(fields=1, where="1 != x")),
}


def marks(count):
    return "x" + ("\u0301\u0323" * count)[:count]


@pytest.mark.parametrize("name", JOBS)
@pytest.mark.parametrize("count", [MARKS + 1, 300_000])
def test_a_longer_run_is_a_bad_record(sh, name, count):
    job, paths = JOBS[name], [sh.write("1", "a b\n"), sh.write("2", f"a b\na b\n{marks(count)}\na b\n")]
    with pytest.raises(mf.InputError, match=r"2, line 3: it has more combining marks in a row than the limit of 1,000"):
        job.run(paths, engine=mf.Inline())
    skipped = job.run(paths, engine=mf.Inline(split_size=5), skip_bad=True)
    sh.write("2", "a b\na b\n\na b\n")
    assert (list(skipped), skipped.summary.skipped) == (list(job.run(paths, engine=mf.Inline())), 1)


@pytest.mark.parametrize("name", JOBS)
def test_a_run_at_the_limit_is_taken(sh, name):
    path = sh.write("a", f"a b\n{marks(MARKS) * 3} {'━' * 2000}\n")
    assert JOBS[name].run(path, engine=mf.Inline()).summary.records == 2


@pytest.mark.parametrize("between", ["\u00ad", "\x1b[0m"])
def test_what_tokens_ignore_does_not_end_a_run(sh, between):
    with pytest.raises(mf.InputError, match="line 1: it has more combining marks"):
        mf.jobs.words().run(sh.write("a", "x" + f"\u0301{between}" * 2000), engine=mf.Inline())


def test_escaped_marks_and_lists_have_the_limit_too(sh):
    path = sh.write("a.jsonl", json.dumps({"k": marks(2000)}))
    with pytest.raises(mf.InputError, match="line 1: it has more combining marks"):
        mf.jobs.top("k").run(path, engine=mf.Inline())
    with pytest.raises(mf.InputError, match="stop, line 2: it has more combining marks"):
        mf.Words(stopwords=sh.write("stop", f"a\n{marks(2000)}"))
    with pytest.raises(mf.UsageError, match="more combining marks"):
        mf.Phrases([marks(2000)])


def test_slices_do_not_part_what_composes(monkeypatch):
    monkeypatch.setattr(composing, "_SLICE", 1)
    assert composing.in_nfc("e\u0301\u0323 \u1100\u1161\u11a8=\u0338") == "\u1eb9\u0301 각≠"
