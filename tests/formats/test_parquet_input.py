"""Parquet as other tools write it."""

import os
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mapfold as mf
from mapfold.storage.files import list_files

ID = uuid.UUID(int=255 << 120)
TIMES = [datetime(2024, 1, 1, hour) for hour in (5, 6, 7)]


def saved(columns, path="a.parquet", **options):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    pq.write_table(pa.table(columns), path, store_schema=False, **options)
    return path


def rows(source, columns=None):
    return [row for _, row in mf.Job(input=mf.Parquet(columns)).run(source, engine=mf.Inline())]


def items(source, fields, where=()):
    """By the fast path, which must agree with a mapper of one's own."""
    records = mf.Records(fields=fields, where=where)
    found = [item for item, _ in mf.jobs.top(input=records, sort="item").run(source, engine=mf.Inline())]
    cells = {row for _, row in mf.Job(input=records).run(source, engine=mf.Inline()) if row}
    assert found == sorted(row[0] if len(row) == 1 else row for row in cells)
    return found


def test_sparks_timestamps(sh):
    ends = [datetime(1, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 999999)]
    path = saved({"t": ends}, use_deprecated_int96_timestamps=True)
    assert rows(path) == [{"t": end} for end in ends]
    assert items(path, "t", "t > 2262-04-12") == ["9999-12-31 23:59:59.999999"]


@pytest.mark.parametrize(
    ("column", "field", "texts"),
    [
        (pa.array([Decimal(0), Decimal("1E-7")], pa.decimal128(20, 8)), "v", ["0.00000000", "0.00000010"]),
        (pa.array([ID.bytes, None], pa.uuid()), "v", ["", str(ID)]),
        (pa.array([b"tea", b"\xff"]), "v", ["\\xff", "tea"]),
        (pa.array([b"a\xff"], pa.binary(2)), "v", ["a\\xff"]),
        (pa.array(['{"a": 1}'], pa.json_()), "v", ['{"a": 1}']),
        (pa.array([[("os", "linux")], [], None], pa.map_(pa.string(), pa.string())), "v.os", ["", "linux"]),
        (pa.array([[(7, b"x")]], pa.map_(pa.int8(), pa.binary())), "v.7", ["x"]),
        (pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())), "v", ['{"a":1}']),
        (pa.array([[Decimal(0)]], pa.list_(pa.decimal128(20, 8))), "v.1", ["0.00000000"]),
        (pa.array([[date(2024, 1, 1)]]), "v.1", ["2024-01-01"]),
    ],
)
def test_values_as_text(sh, column, field, texts):
    assert items(saved({"v": column}), field) == texts


def test_values_as_python_has_them(sh):
    row = {"id": ID, "price": Decimal("1.50"), "raw": b"\xff", "tags": {"os": "linux"}}
    types = {"id": pa.uuid(), "tags": pa.map_(pa.string(), pa.string())}
    columns = {name: pa.array([cell], types.get(name)) for name, cell in (row | {"id": ID.bytes}).items()}
    assert rows(saved(columns)) == [row]


@pytest.mark.parametrize(
    ("column", "condition", "kept"),
    [
        (TIMES, "t >= 2024-01-01T06:00", "bc"),
        (TIMES, "t > 2024-01-01 06:00", "c"),
        (TIMES, "t <= 2024-01-01 06:00:00", "ab"),
        (TIMES, "t = 2024-01-01T07:00+01:00", "b"),
        (TIMES, "t != 2024-01-01T06:00Z", "acd"),
        (TIMES, "t < 2024-02", "abc"),
        (TIMES, 't = ""', "d"),
        (TIMES, "t ~ 07:", "c"),
        (pa.array(TIMES, pa.timestamp("ms")), "t < 2024-01-01T06:00:00.0001", "ab"),
        (pa.array([1, 2, 3], pa.timestamp("ns")), "t = 1970-01-01 00:00:00.000000002", "b"),
        (pa.array([1, 2, 3], pa.timestamp("ns")), "t < 9999-12-31", "abc"),
        ([each.replace(tzinfo=UTC) for each in TIMES], "t < 2024-01-01T06:00", "a"),
        ([date(2024, 1, day) for day in (1, 2, 3)], "t >= 2024-01-02T00:00", "bc"),
        (pa.array([time(5), time(6), time(7)], pa.time32("ms")), "t <= 06:00", "ab"),
    ],
)
def test_times_compare_as_times(sh, column, condition, kept):
    column = pa.array(column)
    path = saved({"k": list("abcd"), "t": pa.concat_arrays([column, pa.nulls(1, column.type)])})
    assert "".join(items(path, "k", condition)) == kept


def test_a_time_without_a_zone_is_in_its_columns(sh):
    pq.write_table(pa.table({"t": pa.array(TIMES, pa.timestamp("us", "+02:00"))}), "a.parquet")
    assert items("a.parquet", "t", "t = 2024-01-01T08:00") == ["2024-01-01 08:00:00.000000+0200"]


@pytest.mark.parametrize("value", ["2024/01/02", "2024", "2024-13-01"])
def test_a_time_is_compared_only_with_a_time(sh, value):
    with pytest.raises(mf.InputError, match="holds times"):
        items(saved({"t": TIMES}), "t", f"t > {value}")


def test_folders_are_columns(sh):
    saved({"k": ["tea", "tea"]}, "lake/day=1/place=a%2Fb%3A北+c/0.parquet")
    saved({"k": ["rice"]}, "lake/day=2/k=other/place=__HIVE_DEFAULT_PARTITION__/0.parquet")
    assert rows("lake")[1:] == [{"k": "tea", "day": "1", "place": "a/b:北+c"}, {"k": "rice", "day": "2", "place": None}]
    assert rows("lake/day=1", ["day"]) == [{"day": "1"}] * 2
    assert items("lake", "place,k") == [("", "rice"), ("a/b:北+c", "tea")]
    assert items("lake/*/**/*.parquet", "day", "day > 1") == ["2"]


def test_a_changed_byte_is_noticed(sh):
    mf.Job().run(mf.Items({"hello": 1}), "a.parquet", engine=mf.Inline())
    sh.write("b.parquet", (sh.folder / "a.parquet").read_bytes().replace(b"hello", b"jello", 1))
    for read in lambda: rows("b.parquet"), lambda: items("b.parquet", "key"):
        with pytest.raises(mf.InputError, match=r"b\.parquet.*checksum"):
            read()


def batch_sizes(path):
    ((_, file),) = list_files(path)
    return [(batch.num_rows, batch.nbytes) for batch, _ in mf.Parquet().arrow_batches(mf.Split(path, file=file))]


def test_batches_are_counted_in_bytes(sh):
    large = ["x" * (1 << 20)] * 20
    assert max(size for _, size in batch_sizes(saved({"v": large}))) < 5 << 20
    assert len(batch_sizes(saved({"v": range(20_000)}))) < 10
    mf.Job().run(mf.Items(enumerate(["small"] * 99 + large * 2)), "b.parquet", engine=mf.Inline())
    assert max(size for _, size in batch_sizes("b.parquet")) < 18 << 20
