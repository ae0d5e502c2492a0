"""Which format, header, columns and quotes a table is read with."""

import pytest

import mapfold as mf


@pytest.mark.parametrize(
    "name, with_field, without",
    [
        ("a.json.gz", "jsonl", "lines"),
        ("a.jsonl.2.gz", "jsonl", "jsonl"),
        ("logs.csv/A.NDJSON-20240131.zst", "jsonl", "jsonl"),
        ("a.csv.1", "csv", "csv"),
        ("a.v2.csv.2024-01-31_09", "csv", "csv"),
        ("a.csv.1.txt", "tsv", "lines"),
        ("a.csv/part.1", "tsv", "lines"),
        ("csv.1", "tsv", "lines"),
    ],
)
def test_the_name_chooses_the_format(name, with_field, without):
    assert (mf.Records(fields=1).format_of(name), mf.Records().format_of(name)) == (with_field, without)
