"""Spark reads a folder of mapfold's as one table, and mapfold reads Spark's."""

from datetime import datetime

import pytest

import mapfold as mf


@pytest.mark.parametrize("format", [mf.Csv, mf.JsonLines, mf.Parquet])
def test_parts_with_different_columns(spark, sh, format):
    rows = {1: {"item": "tea", "price": 1}, 3: {"item": "rice", "price": 2.5, "note": "new"}}
    job = mf.Job(
        reducer=lambda _, rows: [(None, row) for row in rows],
        partitioner=lambda part, _: part,
        partitions=4,
        output=format(),
    )
    job.run(mf.Items(rows), "local", engine=mf.Inline())
    job.run(mf.Items(rows), "spark", engine=mf.Spark(spark))
    local, on_spark = (
        {p.name: p.read_bytes() for p in (sh.folder / name).glob("part-*")} for name in ("local", "spark")
    )
    assert on_spark == local
    kind = {mf.Csv: "csv", mf.JsonLines: "json", mf.Parquet: "parquet"}[format]
    table = spark.read.load(f"file://{sh.folder}/spark", kind, header=True, inferSchema=True)
    assert sorted(table.select("item", "price", "note").collect()) == [("rice", 2.5, "new"), ("tea", 1.0, None)]


def test_a_lake_that_spark_wrote(spark, sh):
    table = spark.sql(
        "select cast(253402214400 as timestamp) as until, map('os', 'linux') as tags, place "
        "from values ('a/b: 北'), (null) as places(place)"
    )
    table.write.partitionBy("place").parquet(f"file://{sh.folder}/lake")
    rows = [row for _, row in mf.Job(input=mf.Parquet()).run("lake", engine=mf.Inline())]
    assert rows == [{"until": datetime(9999, 12, 31), "tags": {"os": "linux"}, "place": at} for at in (None, "a/b: 北")]
