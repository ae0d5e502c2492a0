"""The rows for `words` on a column. Their limit is mapfold on the same text in a plain file."""

from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks.built_in_rows import built_in_row
from benchmarks.inputs import ENGLISH, Input
from benchmarks.programs import mapfold, query_engines
from benchmarks.row import Row
from benchmarks.targets import faster


def _write_paragraphs(suffix: str, path: Path, scale: float, text: Path) -> None:
    """A row for each paragraph: its number, and its text as one line."""
    import polars

    paragraphs = [each.replace("\n", " ") for each in text.read_text(encoding="utf-8").split("\n\n")]
    table = pa.table({"id": range(len(paragraphs)), "text": paragraphs})
    writers = {"csv": csv.write_csv, "parquet": partial(parquet.write_table, row_group_size=100_000)}
    writers.get(suffix, lambda table, path: polars.from_arrow(table).write_ndjson(path))(table, path)


def _row(suffix: str, name: str) -> Row:
    source = Input(f"paragraphs.{suffix}", partial(_write_paragraphs, suffix), needs=(ENGLISH,))
    title = f"`words --field text`, the English books as a column of {name}"
    job = ("words", "--field", "text"), "words(input=mf.Records(fields='text'))"
    rivals, plain = (
        query_engines("column_words", source, tools=("chdb", "DuckDB")),
        mapfold("words", ENGLISH, label="plain text"),
    )
    return built_in_row(f"column-{suffix}", title, job, source, rivals, faster(2), limit=plain)


ROWS = (_row("jsonl", "JSON Lines"), _row("csv", "CSV"), _row("parquet", "Parquet"))
