"""A value is written whole and exact, in its own row and column, or it is refused."""

import csv
import json
import uuid
from collections import deque
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mapfold as mf

DAY, NOON = date(2020, 1, 1), datetime(2020, 1, 1, 12)
SEVENTHS = np.arange(2000) / 7


class Point:
    pass


def write(pairs, name=None, output=None):
    result = mf.Job(output=output).run(mf.Items(pairs), name, engine=mf.Inline(), overwrite=True)
    return name or result


def value_in(sh, name):
    if name.endswith(".parquet"):
        cell = pq.read_table(name)["value"][0].as_py()
        return json.loads(cell) if isinstance(cell, str) else cell
    if name.endswith(".jsonl"):
        return json.loads(sh.read(name))["value"]
    return json.loads(sh.read(name)[2:] if name.endswith(".txt") else list(csv.reader(sh.read(name).split("\n")))[1][1])


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl", "a.parquet"])
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (SEVENTHS, SEVENTHS.tolist()),
        (SEVENTHS.reshape(2, -1), SEVENTHS.reshape(2, -1).tolist()),
        ({"a": [SEVENTHS]}, {"a": [SEVENTHS.tolist()]}),
        (np.float32(0.1), float(np.float32(0.1))),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.array(7), 7),
        ([np.int8(1), np.float64(0.5)], [1, 0.5]),
        (np.array(["2020-01-01"], "datetime64[ns]"), ["2020-01-01T00:00:00.000000000"]),
        (pd.Series(SEVENTHS), SEVENTHS.tolist()),
        (pa.array(range(99)), list(range(99))),
        (deque([SEVENTHS]), [SEVENTHS.tolist()]),
        (range(3), [0, 1, 2]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_arrays_are_whole(sh, name, value, expected):
    assert value_in(sh, write([("k", value)], name)) == expected


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl", "a.parquet", "a.html", "sequence"])
@pytest.mark.parametrize(
    "value",
    [
        Point(),
        [Point()],
        lambda: 1,
        SimpleNamespace(weights=SEVENTHS),
        pd.DataFrame({"a": range(99)}),
        pd.Series({"tea": 1}),
        pl.DataFrame({"a": range(99)}),
        pa.table({"a": range(99)}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_has_no_whole_text_is_refused(sh, name, value):
    with pytest.raises(mf.Error, match=f"{type(value).__name__}|Point"):
        write([("k", value)], name, mf.SequenceFile() if name == "sequence" else None)


@pytest.mark.parametrize("value", [float("nan"), {"a": [float("-inf")]}, np.array([np.nan]), Decimal("Infinity")])
def test_json_lines_refuses_numbers_that_json_lacks(sh, value):
    with pytest.raises(mf.OutputError, match="JSON has no"):
        write([("k", value)], "a.jsonl")


def test_csv_refuses_what_it_would_blur(sh):
    with pytest.raises(mf.Error, match="not UTF-8"):
        write([("k", b"\xff")], "a.csv")
    with pytest.raises(mf.Error, match="same column"):
        write([(None, {1: "a", "1": "b"})], "a.csv")


def parquet_column(values, gap):
    """With a gap, each value is in a batch of its own."""
    write([("k" * gap, value) for value in values], "a.parquet")
    return pq.read_table("a.parquet")["value"].to_pylist()


@pytest.mark.parametrize("gap", [1, 1 << 18])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "values",
    [
        [DAY, 7],
        [DAY, NOON],
        [NOON, 7],
        [NOON, NOON.replace(tzinfo=UTC)],
        [timedelta(1), 7],
        [time(1, tzinfo=timezone(timedelta(hours=1)))],
        [2**53 + 1, 0.5],
        [np.int64(2**53 + 1), np.float64(0.5)],
        [[2**53 + 1], [0.5]],
        [True, 0.5],
        [True, 2],
        ["a", b"a"],
        [Decimal("0.1"), 0.1],
        [np.uint64(2**63), -1],
        [2**64],
    ],
    ids=repr,
)
def test_parquet_refuses_to_bend_a_value(sh, values, order, gap):
    with pytest.raises(mf.OutputError, match="one type"):
        parquet_column(values[::order], gap)


@pytest.mark.parametrize("gap", [1, 1 << 18])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "values",
    [
        [2**53, 0.5, None, float("inf")],
        [np.int8(1), 2**40],
        [np.float32(0.5), 2**30 + 1],
        [Decimal("1.5"), Decimal("1000.125"), 2**62],
        [[], [1], [0.5, None]],
        [NOON.replace(tzinfo=timezone(timedelta(hours=hours))) for hours in (1, 2)],
        [NOON, pd.Timestamp("2020-01-01 00:00:00.000001")],
        [uuid.UUID(int=1), None],
    ],
    ids=repr,
)
def test_a_parquet_column_widens(sh, values, order, gap):
    assert parquet_column(values[::order], gap) == values[::order]


@pytest.mark.parametrize(
    "values",
    [
        [2**53 + 1, 0.5],
        [np.int64(2**53 + 1), None],
        [np.uint64(2**63 + 1), np.int64(-1)],
        [DAY, NOON],
        [NOON, NOON.replace(tzinfo=UTC)],
        [True, 2],
        [Decimal("1.5"), Decimal("0.125"), 2],
    ],
    ids=repr,
)
def test_a_frame_changes_no_value(values):
    result = write(list(enumerate(values)))
    expected = [value.item() if isinstance(value, np.generic) else value for value in values]
    for column in result.to_pandas()["value"].tolist(), result.to_polars()["value"].to_list():
        assert [repr(None if cell is pd.NA else cell) for cell in column] == list(map(repr, expected))


def test_a_frame_holds_arrays_and_frames_whole():
    frame = pd.DataFrame({"a": range(99)})
    result = write([(0, (SEVENTHS, frame)), (1, (SEVENTHS, frame))])
    for table in result.to_pandas(), result.to_polars():
        assert list(table["value_1"][1]) == SEVENTHS.tolist() and table["value_2"][1].equals(frame)
    assert "99 rows" in result._repr_html_()


@pytest.mark.parametrize(
    ("pairs", "columns", "rows"),
    [
        ([(None, 5), ("no", 7)], ["country", "sum"], [[None, 5], ["no", 7]]),
        ([(None, (1, 2))], ["country", "n", "sum"], [[None, 1, 2]]),
        ([(None, 5), (("a", "b"), 7)], ["one", "two", "sum"], [[None, None, 5], ["a", "b", 7]]),
        ([(None, None), ("a", None)], ["country", "max"], [[None, None], ["a", None]]),
        ([(None, ("no", 7))], ["country", "sum"], [["no", 7]]),
        ([(None, {"sum": 7})], ["country", "sum"], [[None, 7]]),
        ([(None, {"x": 1}), (None, {"a": 7}), (None, {"x": 1})], ["a", "b"], [[None, None], [7, None], [None, None]]),
    ],
)
def test_a_none_key_keeps_its_column(sh, pairs, columns, rows):
    output, dicts = mf.Text(columns=columns), [dict(zip(columns, row, strict=True)) for row in rows]
    assert sh.read(write(pairs, "a.csv", output)).split()[1:] == [",".join(str(c or "") for c in row) for row in rows]
    assert list(map(json.loads, sh.read(write(pairs, "a.jsonl", output)).split())) == dicts
    assert pq.read_table(write(pairs, "a.parquet", output)).to_pylist() == dicts
    assert write(pairs, None, output).to_polars().to_dicts() == dicts


@pytest.mark.parametrize("format", [mf.Csv, mf.JsonLines, mf.Parquet])
def test_a_writer_leaves_its_pairs_as_they_are(sh, format):
    rows = [{"tags": {"b", "a"}, "n": np.int8(1)} for _ in range(2)]
    with open("out", "wb") as file:
        format().write([(None, row) for row in rows], file)
    assert [list(map(type, row.values())) for row in rows] == [[set, np.int8]] * 2


def test_a_none_key_in_odd_rows(sh):
    assert sh.read(write([(None, 5), ("no", 7)], "a.csv")) == "key,value\n,5\nno,7\n"
    assert sh.read(write([(None, {"x": 1})], "a.jsonl", mf.Text(columns=["k", "v"]))) == '{"k":null,"v":{"x":1}}\n'
    for columns, other in [(["a", "b", "c"], (None, (1, 2, 3))), (["a", "*b"], ("k", (1, 2)))]:
        with pytest.raises(mf.OutputError, match="cannot tell which of the columns"):
            write([(None, (1, 2)), other], "a.csv", mf.Csv(columns=columns))


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("pair", "escape", "line"),
    [
        (("x\nadmin", 1), None, "x\\nadmin\t1"),
        (("k", (b"a\r", "b\tc\n")), None, "k\ta\\r\tb\tc\\n"),
        ((None, ("a\n", 1)), None, "a\\n\t1"),
        (("k", "a\tb"), None, "k\ta\tb"),
        ((None, "a\r\nb"), None, "a\r\nb"),
        (("a\nb", None), None, "a\nb"),
        (("a\nb", 1), False, "a\nb\t1"),
        ((None, "a\t\n"), True, "a\\t\\n"),
    ],
)
def test_a_pair_is_one_row_of_text(sh, pair, escape, line):
    assert sh.read(write([pair], "a.txt", mf.Text(escape=escape))) == line + "\n"


@pytest.mark.parametrize("values", [["a", b"a"], [0.5, 2**53 + 1], [1, 0.5], [True, 2]])
def test_a_sequence_file_refuses_to_bend_a_value(sh, values):
    with pytest.raises(mf.Error, match="does not fit"):
        write(list(enumerate(values)), "out", mf.SequenceFile())
