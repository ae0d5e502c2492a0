"""Output formats that have columns, by suffix. Only the one that is used is imported."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module

from ..components import OutputFormat


def _make(module: str, name: str, columns: Sequence[str] | None) -> OutputFormat:
    format: OutputFormat = getattr(import_module(f".{module}", __package__), name)(columns=columns)
    return format


FORMATS = {
    ".csv": partial(_make, "tables.csv", "Csv"),
    ".jsonl": partial(_make, "tables.json_lines", "JsonLines"),
    ".parquet": partial(_make, "tables.parquet", "Parquet"),
    ".xlsx": partial(_make, "output.excel", "Excel"),
    ".html": partial(_make, "output.html", "Html"),
}
