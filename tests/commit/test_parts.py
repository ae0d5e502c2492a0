"""The parts of an output folder: their names, and that together they are one table."""

import json
import os
from glob import glob

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mapfold as mf
from mapfold.commit.output import Output

# Parts 0 and 2 are empty, and the others differ in their columns and types.
ROWS = {1: {"item": "tea", "price": 1}, 3: {"item": "rice", "price": 2.5, "note": "new"}}


def write(output, rows=ROWS):
    job = mf.Job(
        reducer=lambda _, rows: [(None, row) for row in rows],
        partitioner=lambda part, _: part,
        partitions=4,
        output=output,
    )
    return job.run(mf.Items(rows), "out", engine=mf.Inline(), overwrite=True)


def named(name):
    return type("Named", (mf.Text,), {"part_name": lambda self, kind, number, rows: name(number)})()


@pytest.mark.parametrize("format", [mf.Csv, mf.JsonLines, mf.Parquet])
def test_a_folder_is_one_table(sh, format):
    suffix = format.suffixes[0]
    write(format())
    write(format())  # and it can be replaced
    parts = sorted(glob(f"out/*{suffix}"))
    assert f"out/part-r-00003{suffix}" in parts
    in_pandas, in_polars = {
        ".csv": (lambda: pd.concat(map(pd.read_csv, parts)), pl.read_csv),
        ".jsonl": (lambda: pd.concat(pd.read_json(part, lines=True) for part in parts), pl.read_ndjson),
        ".parquet": (lambda: pd.read_parquet("out"), pl.read_parquet),
    }[suffix]
    tables = [
        in_pandas().to_dict("records"),
        in_polars(f"out/*{suffix}").to_dicts(),
        duckdb.sql(f"from 'out/*{suffix}'").pl().to_dicts(),
        [row for _, row in mf.Job(input=format()).run("out", engine=mf.Inline())],
    ]
    for table in tables:
        assert [(row["item"], float(row["price"])) for row in table] == [("tea", 1), ("rice", 2.5)]
        if (format, table) != (mf.JsonLines, tables[1]):  # Polars takes the keys of its first rows
            assert table[1]["note"] == "new"
    assert list(mf.jobs.top("item").run("out", engine=mf.Inline())) == [("rice", 1), ("tea", 1)]


def test_every_part_has_the_same_columns(sh):
    write(mf.Csv())
    assert {sh.read(part).split("\n")[0] for part in glob("out/*.csv")} == {"item,price,note"}
    write(mf.Parquet())
    schema = pa.schema({"item": pa.string(), "price": pa.float64(), "note": pa.string()})
    assert [pq.read_schema(part) for part in glob("out/*.parquet")] == [schema] * 4


@pytest.mark.parametrize("values", [(1, "a"), (2**53 + 1, 0.5), ("a", b"a")])
def test_parts_that_fit_no_one_schema_are_refused(sh, values):
    with pytest.raises(mf.OutputError, match="values of price"):
        write(mf.Parquet(), {part: {"price": value} for part, value in enumerate(values)})
    assert not os.path.exists("out")


def test_a_part_that_is_written_again_is_counted_once(sh):
    class Renaming(mf.Csv):
        def write(self, pairs, file):
            self.counters["parts"] += 1
            super().write(((None, {name.upper(): cell for name, cell in row.items()}) for _, row in pairs), file)

    assert write(Renaming()).counters == {"parts": 2}
    assert sh.read("out/part-r-00001.csv") == "ITEM,PRICE,NOTE\ntea,1,\n"


def test_parts_of_the_first_release_are_read_whole(sh):
    os.mkdir("old")
    for part, columns in enumerate([{}, {"key": ["a"], "value": [1]}, {"key": ["b"], "value": [2.5]}]):
        pq.write_table(pa.table(columns), f"old/part-r-0000{part}")
    rows = mf.Job(input=mf.Parquet(["key", "value"])).run("old", engine=mf.Inline())
    assert [row for _, row in rows] == [{"key": "a", "value": 1}, {"key": "b", "value": 2.5}]
    assert sh.lines("top", "old", "--format", "parquet", "--field", "key") == ["a\t1", "b\t1"]


@pytest.mark.parametrize("name", [lambda _: "all.txt", lambda number: "a" + "/a" * number])
def test_two_parts_in_one_place_are_refused(sh, name):
    with pytest.raises(mf.OutputError, match="two parts"):
        write(named(name))
    assert os.listdir() == []


@pytest.mark.parametrize("name", ["_SUCCESS", "_success", "_metadata", "../a", "/a", "a//b", ".a", "a/", "\0", 7])
def test_a_part_cannot_hide_or_leave_the_folder(sh, name):
    with pytest.raises(mf.OutputError, match="part_name gave"):
        write(named(lambda number: name if number == 1 else None))
    assert os.listdir() == []


def test_names_that_the_file_system_takes_for_one_are_refused(sh):
    """As US and us are where case is ignored. These two are one file on every system."""
    output = Output("out", False)
    with pytest.raises(mf.OutputError, match="takes us//a for"), output.claimed():
        output.check([], [])
        output.commit({"us/a": [sh.write("one", "1")], "us//a": [sh.write("two", "2")]}, None)
    assert not os.path.exists("out")


def page_of(sh, job, source):
    job.run(source, "page.html", engine=mf.Inline(), overwrite=True)
    return sh.read("page.html")


@pytest.mark.parametrize("job", [mf.jobs.top(n=1), mf.jobs.words(n=1), mf.jobs.words(min_count=2)])
def test_a_pages_shares_are_of_the_whole(sh, job):
    page = page_of(sh, job, sh.write("a.txt", "a\na\nb\nc\nd\n"))
    assert '<span class="share">40.0%' in page and "<dt>Total</dt><dd>5<" in page and "100.0%" not in page


def test_a_page_has_no_shares_of_a_whole_that_is_not_known(sh):
    job, source = mf.Job(reducer=mf.Sum()), mf.Items({2020: 1, 2021: 3})
    assert '<span class="share">75.0%' in page_of(sh, job, source)
    assert '<span class="share"></span>' in page_of(sh, job.top(1), source)


def test_a_page_keeps_each_cell_in_its_column(sh):
    page = page_of(sh, mf.Job(), mf.Items([(None, {"a": "x"}), (None, {"b": "y", "a": "z"})]))
    assert json.loads(page.split('type="application/json">')[1].split("</script>")[0]) == [["x", ""], ["z", "y"]]
