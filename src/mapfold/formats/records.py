"""The input of the built-in jobs."""

import re
from collections.abc import Iterable, Set
from typing import Any

from ..components import InputFormat, Split
from ..compression import split_suffix
from ..errors import InputError, UsageError
from .encoding import canonical
from .json_values import Nested
from .lines import Lines, Paragraphs, WholeFiles
from .selection import Condition, Field, Selection, parse_fields
from .textual import TextFormat

# What a built-in's mapper receives: a text, the chosen fields of a row, or None for a row that was filtered out.
Record = str | tuple[str, ...] | None
TEXTS = {"lines": Lines, "paragraphs": Paragraphs, "files": WholeFiles}
FORMATS = (*TEXTS, "tsv", "csv", "jsonl", "parquet", "access")
_BY_SUFFIX = {"csv": "csv", "jsonl": "jsonl", "ndjson": "jsonl", "json": "jsonl", "parquet": "parquet"}
# Rotation puts a number or a date after the suffix: a.csv.1, a.jsonl-20240131, a.jsonl.2024-01-31_09.
_SUFFIX = r"\.([a-z]+)(?:[-._]\d[-._:t\d]*)?$"


class Records(InputFormat):
    """Reads each file as `format` or its suffix says, and refuses binary files.

    `fields` are names, or positions from 1. `where` holds conditions such as "status >= 400", which must all be met.
    """

    def __init__(
        self,
        format: str | None = None,
        *,
        fields: Field | Iterable[Field] = (),
        delimiter: str | None = None,
        header: bool | None = None,
        where: str | Iterable[str] = (),
        encoding: str | None = None,
    ) -> None:
        if format is not None and format not in FORMATS:
            raise UsageError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
        conditions = tuple(map(Condition.parse, [where] if isinstance(where, str) else where))
        self.selection = Selection(parse_fields(fields), conditions)
        self.format, self.delimiter, self.header, self.encoding = format, delimiter, header, canonical(encoding)
        self.names = [field for field in self.selection.needed if isinstance(field, str)]
        self.wants_table = bool(self.selection.needed) or delimiter is not None or header is not None
        if format in TEXTS and self.wants_table:
            raise UsageError(f"--format {format} has no fields, so --field, --where and the like do not apply to it")
        if format not in (None, "tsv", "csv") and (delimiter is not None or header is not None):
            raise UsageError(f"--format {format} has no delimiter or header")
        if self.names and header is False:
            raise UsageError(f"without a header there is no field called {self.names[0]!r}; give its number")
        self._texts = {name: _refusing_binary(kind(self.encoding)) for name, kind in TEXTS.items()}
        self.for_file(Split(""))  # refuses wrong settings now

    def format_of(self, path: str) -> str:
        if self.format:
            return self.format
        suffix = _suffix_of(path)
        if not self.wants_table:  # many a .json file is one document, which only `lines` can read
            return "lines" if suffix == "json" else _BY_SUFFIX.get(suffix, "lines")
        return _BY_SUFFIX.get(suffix, "tsv")

    def splits(self, source: str) -> Iterable[Split]:
        splits = list(super().splits(source))
        if any(self.format_of(split.path) == "parquet" for split in splits):
            from .parquet import require_pyarrow

            require_pyarrow(InputError)
        return splits

    def for_file(self, split: Split) -> InputFormat:
        format = self.format_of(split.path)
        return self._texts.get(format) or _refusing_binary(self._table(format)).for_file(split)

    def review(self, facts: Set[Any]) -> Iterable[str]:
        return self._table("jsonl").review(facts) if facts else ()

    def _table(self, format: str) -> InputFormat:
        if format == "access":
            from .access_log import AccessLog

            return AccessLog(self.selection, self.encoding)
        if format == "jsonl":
            from .json_fields import JsonFields

            return JsonFields(self.selection, self.encoding)
        if format == "parquet":
            from .parquet import ParquetFields

            return ParquetFields(self.selection)
        from .delimited import Delimited

        is_csv = format == "csv"
        header = is_csv or bool(self.names) if self.header is None else self.header
        delimiter = "\t" if self.delimiter is None and not is_csv else self.delimiter
        return Delimited(self.selection, delimiter, is_csv, header, self.encoding)


def _suffix_of(path: str) -> str:
    """The one that says what a file holds, which those of rotation and compression may follow."""
    name = path.rpartition("/")[2].lstrip(".").lower()
    suffix, compression = split_suffix(name)
    if suffix[1:].isalpha():  # the quick way, for there may be a million files
        return suffix[1:]
    found = re.search(_SUFFIX, name.removesuffix(compression))
    return found[1] if found else ""


def _refusing_binary(format: InputFormat) -> InputFormat:
    if isinstance(format, TextFormat):
        format.refuses_binary = True
    return format


def texts_of(record: Record) -> tuple[str, ...]:
    """A cell that is a list or an object gives the strings inside it."""
    if isinstance(record, str) or record is None:
        return () if record is None else (record,)
    for cell in record:
        if type(cell) is Nested:
            return tuple(text for cell in record for text in (cell.strings() if type(cell) is Nested else [cell]))
    return record
