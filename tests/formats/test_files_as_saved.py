"""A file as a person or a spreadsheet saved it gives the right answer, or a message that names the cause."""

import json
import re
from collections import namedtuple
from datetime import date, datetime
from itertools import product

import pytest

import mapfold as mf

Point = namedtuple("Point", "x")


def names_where(sh, name, condition, days, **options):
    """Those of the rows a, b, c... that meet it, on the compiled path and in Python."""
    rows = list(zip("abcd", days, strict=False))
    lines = [json.dumps({"name": each, "day": day}) for each, day in rows]
    sh.write(name, "\n".join(lines if name.endswith(".jsonl") else map(",".join, [("name", "day"), *rows])))
    input = mf.Records(fields="name", where=condition)
    jobs = mf.jobs.top(input=input), mf.Job(lambda _, cells: [(cells[0], 1)], input=input)
    fast, slow = ("".join(dict(job.run(name, engine=mf.Inline(), **options))) for job in jobs)
    assert fast == slow
    return fast


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
@pytest.mark.parametrize("day", ["31/01/2024", "1/31/2024", "2024/01/31", "2024-1-31", "2024-01-3", "31 Jan", "45322"])
def test_a_date_in_another_spelling_is_not_compared_as_text(sh, name, day):
    with pytest.raises(mf.InputError, match=f"line .*'{day}', not a YYYY-MM-DD date"):
        names_where(sh, name, "day >= 2024-02-01", ["2024-02-13", day])
    assert names_where(sh, name, "day >= 2024-02-01", ["2024-02-13", day], skip_bad=True) == "a"


@pytest.mark.parametrize(
    ("condition", "days", "names"),
    [
        ("day >= 2024-01-31T06:00", ["2024-01-31 07:00", "2024-01-31T05:00", "2024-01-31T06:00"], "ac"),
        ("day < 2024-01-31 06:00", ["2024-01-31 07:00", "2024-01-31T05:00", "2024-01-31"], "bc"),
        ("day > 2024-02", ["2024-02-01", "2024-01", "NA", ""], "a"),
        ("day > 2024-0001", ["2024-0002", "draft", "2023-9"], "ab"),
    ],
)
def test_dates_and_times_in_order(sh, condition, days, names):
    assert names_where(sh, "a.csv", condition, days) == names


def test_a_bound_that_does_not_sort_is_refused(sh):
    with pytest.raises(mf.UsageError, match="do not sort"):
        mf.Records(where="day < 01/02/2024")
    assert names_where(sh, "a.csv", "day = 01/02/2024", ["01/02/2024", "02/01/2024"]) == "a"


@pytest.mark.parametrize(
    ("last", "label"),
    [("Total,3", "Total"), ('"Grand total:",3\r\n,\r\n', "Grand total"), ("合计,3\n", "合计"), ("Totally,3\n", None)],
)
def test_a_row_of_totals_is_data_and_is_pointed_out(sh, last, label):
    done = sh.run("top", sh.write("a.csv", f"kind,n\ntea,1\nrice,2\n{last}"), "--field", "n")
    assert done.stdout == b"1\t1\n2\t1\n3\t1\n"
    assert re.findall("counted the row '(.*)' as data", done.stderr.decode()) == ([label] if label else [])


@pytest.mark.parametrize(("between", "cell", "notes"), [(";", "1.200", 1), (";", "0.125", 0), (",", "1.200", 0)])
def test_a_point_that_may_mark_thousands_is_pointed_out(sh, between, cell, notes):
    sh.write("a.csv", f"kind;n\ntea;{cell}\n".replace(";", between))
    done = sh.run("top", "a.csv", "--field", "kind", "--sum", "n")
    assert (done.stdout.decode(), done.stderr.count(b"if it marks thousands")) == (f"tea\t{cell}\n", notes)


@pytest.mark.parametrize(
    ("text", "cities"),
    [
        ('name, city\nann, Oslo\nbob, "Rome, IT"\n', ["Oslo", "Rome, IT"]),
        ("name; city\nann; Oslo\nbob;Rome\n", ["Oslo", "Rome"]),
        ('"name, full",city\nann, Oslo\nbob,Rome \n', [" Oslo", "Rome "]),
    ],
)
def test_a_header_with_a_space_after_each_delimiter_shows_padding(sh, text, cities):
    def by_row(_, row):
        yield row["city"], 1

    @mf.batched(arrow=True)
    def by_batch(_, batch):
        return [(city, 1) for city in batch["city"].to_pylist()]

    for mapper, size in product([by_row, by_batch], [None, 4]):
        job = mf.Job(mapper, mf.Sum(), input=mf.Csv())
        assert list(dict(job.run(sh.write("a.csv", text), engine=mf.Inline(split_size=size)))) == cities


def test_blanks_after_a_heading_do_not_hide_it(sh):
    job = mf.jobs.phrases(["x"], by_section=r"^Part \d$")
    rows = job.run(sh.write("a.txt", "Part 1\nx\nPart 2 \t\nx x\nPart 3\u3000\n"), engine=mf.Inline())
    assert list(rows) == [(("x", "Part 1"), 1), (("x", "Part 2"), 2), (("x", "Part 3"), 0)]


@pytest.mark.parametrize(
    "values",
    [
        [{"a": 2.5}, {"a": True}],
        [{"a": {"b": [2.5]}}, {"a": {"b": [True]}}],
        [{"a": date(2020, 1, 1)}, {"a": datetime(2020, 1, 1, 3)}],
        [{"a": "x"}, {"a": b"y"}],
        [Point(1), None, Point(2)],
    ],
    ids=repr,
)
def test_an_arrow_batch_bends_no_value_to_its_neighbours_type(values):
    job = mf.Job(mf.batched(arrow=True)(lambda keys, batch: mf.Columns(keys, batch)))
    found = [value for _, value in job.run(mf.Items(enumerate(values)), engine=mf.Inline())]
    assert repr(found) == repr([value._asdict() if isinstance(value, Point) else value for value in values])
