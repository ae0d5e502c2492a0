"""The input of the built-in jobs."""

import copy
import re
import sys
from collections.abc import Iterable, Set
from typing import Any, Self

from ..components import InputFormat, Split, built_in
from ..errors import InputError, UsageError
from ..storage.compression import split_suffix
from .tables.delimited import Delimited
from .tables.json_values import Nested
from .tables.selection import Condition, Field, Selection, parse_fields
from .tables.settings import Settings
from .tables.tabular import remarks_among
from .text.blocks import TextFormat
from .text.encoding import canonical, checked_errors
from .text.lines import Lines, Paragraphs, WholeFiles

# What a built-in's mapper receives: a text, the chosen fields of a row, or None for a row that was filtered out.
Record = str | tuple[str, ...] | None
TEXTS = {"lines": Lines, "paragraphs": Paragraphs, "files": WholeFiles}
FORMATS = (*TEXTS, "tsv", "csv", "jsonl", "parquet", "access")
_BY_SUFFIX = {"csv": "csv", "jsonl": "jsonl", "ndjson": "jsonl", "json": "jsonl", "parquet": "parquet"}
# Rotation puts a number or a date after the suffix: a.csv.1, a.jsonl-20240131, a.jsonl.2024-01-31_09.
_SUFFIX = r"\.([a-z]+)(?:[-._]\d[-._:t\d]*)?$"


@built_in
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
        skip_rows: int | None = None,
        quotes: str | None = None,
        where: str | Iterable[str] = (),
        encoding: str | None = None,
        errors: str = "strict",
    ) -> None:
        if format is not None and format not in FORMATS:
            raise UsageError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
        conditions = tuple(map(Condition.parse, [where] if isinstance(where, str) else where))
        self.format, self.delimiter, self.header = format, delimiter, header
        self.skip_rows, self.quotes = skip_rows, quotes
        self._set_encoding(encoding, errors)
        self._select(Selection(parse_fields(fields), conditions))

    def choosing(self, fields: Iterable[Field]) -> Self:
        """A copy that gives these fields instead."""
        changed = copy.copy(self)
        changed._select(self.selection._replace(fields=tuple(fields)))
        return changed

    def _select(self, selection: Selection) -> None:
        self.selection, format, header = selection, self.format, self.header
        self.names = [field for field in self.selection.needed if isinstance(field, str)]
        has_settings = any(setting is not None for setting in (self.delimiter, header, self.skip_rows, self.quotes))
        self.wants_table = bool(self.selection.needed) or has_settings
        if format in TEXTS and self.wants_table:
            raise UsageError(f"--format {format} has no fields, so --field, --where and the like do not apply to it")
        if format not in (None, "tsv", "csv") and has_settings:
            raise UsageError(f"--format {format} has no delimiter or header, and takes no --skip-rows or --quotes")
        if self.names and header is False:
            raise UsageError(f"without a header there is no field called {self.names[0]!r}; give its number")
        self.for_file(Split(""))  # refuses wrong settings now

    def _set_encoding(self, encoding: str | None, errors: str) -> None:
        self.encoding, self.errors = canonical(encoding), checked_errors(errors)
        self._texts = {name: self._prepared(kind(encoding)) for name, kind in TEXTS.items()}

    def _prepared(self, format: InputFormat) -> InputFormat:
        if isinstance(format, TextFormat):
            format.refuses_binary, format.errors = True, self.errors
        return format

    def with_encoding(self, encoding: str | None = None, errors: str | None = None) -> Self:
        changed = copy.copy(self)
        changed._set_encoding(encoding or self.encoding, errors or self.errors)
        return changed

    def format_of(self, path: str) -> str:
        if self.format:
            return self.format
        suffix = _suffix_of(path)
        if not self.wants_table:  # many a .json file is one document, which only `lines` can read
            return "lines" if suffix == "json" else _BY_SUFFIX.get(suffix, "lines")
        return _BY_SUFFIX.get(suffix, "tsv")

    def splits(self, source: str) -> Iterable[Split]:
        may_lack_pyarrow = not sys.modules.get("pyarrow")
        for split in super().splits(source):
            if may_lack_pyarrow and (
                self.format == "parquet"
                or (".parquet" in split.path.lower() and self.format_of(split.path) == "parquet")
            ):
                from .tables.parquet import require_pyarrow

                require_pyarrow(InputError)
                may_lack_pyarrow = False
            yield split

    def for_file(self, split: Split) -> InputFormat:
        format = self.format_of(split.path)
        return self._texts.get(format) or self._prepared(self._table(format, split.path)).for_file(split)

    def review(self, facts: Set[Any]) -> Iterable[str]:
        return [*remarks_among(facts), *self._table("jsonl").review(facts)] if facts else ()

    def _table(self, format: str, path: str = "") -> InputFormat:
        if format == "access":
            from .tables.access_log import AccessLog

            return AccessLog(self.selection, self.encoding)
        if format == "jsonl":
            from .tables.json_fields import JsonFields

            return JsonFields(self.selection, self.encoding)
        if format == "parquet":
            from .tables.parquet import ParquetFields

            return ParquetFields(self.selection)
        return Delimited(self.selection, self._settings(format == "csv", path), self.encoding)

    def _settings(self, is_csv: bool, path: str) -> Settings:
        header = is_csv or bool(self.names) if self.header is None else self.header
        delimiter = "\t" if self.delimiter is None and not is_csv else self.delimiter
        # What a spreadsheet saves with tabs has a header or a name that says so. Anything else is a log.
        may_be_quoted = is_csv or (delimiter == "\t" and (header or _suffix_of(path) in ("tsv", "tab")))
        quotes = self.quotes or (None if may_be_quoted else "none")
        finds_titles = self.header is None and self.skip_rows is None
        return Settings(is_csv, delimiter, quotes, header, finds_titles, self.skip_rows)


def _suffix_of(path: str) -> str:
    """The one that says what a file holds, which those of rotation and compression may follow."""
    name = path.rpartition("/")[2].lstrip(".").lower()
    suffix, compression = split_suffix(name)
    if suffix[1:].isalpha():  # the quick way, for there may be a million files
        return suffix[1:]
    found = re.search(_SUFFIX, name.removesuffix(compression))
    return found[1] if found else ""


def texts_of(record: Record) -> tuple[str, ...]:
    """A cell that is a list or an object gives the strings inside it."""
    if isinstance(record, str) or record is None:
        return () if record is None else (record,)
    for cell in record:
        if type(cell) is Nested:
            return tuple(text for cell in record for text in (cell.strings() if type(cell) is Nested else [cell]))
    return record
