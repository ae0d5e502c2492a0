"""A result as a table of HTML, and as a data frame."""

import sys
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import pytest
from kernel import Page

import mapfold as mf


@dataclass
class Traffic:
    up: int
    down: float


class Place(NamedTuple):
    city: str
    year: int


def result_of(pairs):
    return mf.Job().run(mf.Items(pairs), engine=mf.Inline())


def from_pandas(result, *columns):
    frame = result.to_pandas(*columns).astype(object)
    return frame.where(frame.notna(), None).to_dict("list")


def from_polars(result, *columns):
    return result.to_polars(*columns).to_dict(as_series=False)


@pytest.fixture(params=[from_pandas, from_polars])
def table(request):
    return request.param


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([], {"key": [], "value": []}),
        ([("a", 1), ("b", 2.5)], {"key": ["a", "b"], "value": [1, 2.5]}),
        ([(("a", 1), (2, 3))], {"key_1": ["a"], "key_2": [1], "value_1": [2], "value_2": [3]}),
        ([(Place("Oslo", 2026), Traffic(1, 2.5))], {"city": ["Oslo"], "year": [2026], "up": [1], "down": [2.5]}),
        ([("a", None)], {"key": ["a"]}),
        ([(None, 1), ("a", 2)], {"key": [None, "a"], "value": [1, 2]}),
        ([(None, {"a": 1}), (None, {"b": "x"})], {"a": [1, None], "b": [None, "x"]}),
        ([(1, [1, 2]), (2, [])], {"key": [1, 2], "value": [[1, 2], []]}),
        ([(1, date(2026, 1, 2))], {"key": [1], "value": [date(2026, 1, 2)]}),
    ],
)
def test_columns(table, pairs, expected):
    assert list(table(result_of(pairs)).items()) == list(expected.items())


@pytest.mark.parametrize(
    "values",
    [
        [2**53 + 1, None],
        [1, 2**70],
        [None, 1, 10**50],
        [[1], [2.5]],
        [date(2026, 1, 2), 1],
        [{"up": 1, "down": 2}, {"up": "x", "down": None}],
        [1, "a"],
        ["a", 1],
        [True, 2],
        [b"a", "a"],
        [{1}, {2, 3}],
        [[1, "a"], [2.5]],
        [{"a": 1}, {"b": 2}],
    ],
    ids=repr,
)
def test_no_value_is_changed_to_fit_its_column(table, values):
    assert table(result_of(enumerate(values)))["value"] == values


def test_columns_are_named_by_the_output_or_the_caller(table):
    result = mf.jobs.words(input=mf.Lines()).run(mf.Items({0: "a b a"}))
    assert table(result) == {"word": ["a", "b"], "count": [2, 1]}
    assert table(result, ["w", "n"]) == {"w": ["a", "b"], "n": [2, 1]}
    with pytest.raises(mf.UsageError, match=r"for each of \['word', 'count'\]"):
        table(result, ["w"])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_missing_library_is_named(monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(mf.UsageError, match=f"pip install {library}"):
        getattr(result_of({1: 1}), f"to_{library}")()


def test_text_stays_text_in_html():
    page = Page(result_of([(None, {"<b>": "<script>x</script> &amp;\n\u202e"})])._repr_html_())
    assert page.rows == [["<b>"], ["<script>x</script> &amp;\\n\\u202e"]]
    assert not page.tags & {"b", "script"}


def test_html_stays_small_and_tells_of_skipped_records():
    job = mf.Job(lambda key, count: [(key, ("x" * (10_000 // count),) * 100)])
    html = job.run(mf.Items(enumerate([0, 1])), engine=mf.Inline(), skip_bad=True)._repr_html_()
    assert len(html) < 10_000 and Page(html).rows[1][-1] == "…"
    assert "skipped 1 bad record: the key 0 of mf.Items: ZeroDivisionError" in Page(html).text


def test_the_built_in_jobs_show_under_their_own_headings(sh):
    source = sh.write("a.txt", "x y x\n")
    index, phrases = mf.jobs.index(), mf.jobs.phrases(["y"], by_file=True)
    assert Page(index.run(source)._repr_html_()).rows[:2] == [["word", "total", "files"], ["x", "2", '["a.txt:2"]']]
    assert Page(phrases.run(source)._repr_html_()).rows == [["phrase", "path", "count"], ["y", "a.txt", "1"]]
