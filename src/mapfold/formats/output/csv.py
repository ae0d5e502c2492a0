"""CSV as output."""

import codecs
import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import IO, Any

from ...components import built_in
from ...errors import OutputError
from ...support.numerals import is_number
from .base import TableOutput
from .pairs_as_rows import Row, Rows, batches, merged_names, row_batches, set_aside
from .value_text import simple

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


@built_in
class CsvOutput(TableOutput):
    suffixes = (".csv",)
    writes_empty_parts = False  # pandas and Polars would take the columns of a header alone for text
    delimiter: str | None
    header: bool
    guard: bool
    output_encoding: str

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        rows = Rows(self.columns, self.overview.schema or ())
        if self.columns:
            self._write(list(rows.names), rows.of(pairs), file)
            return
        with set_aside(row_batches(rows.of(pairs), simple), file) as again:
            self.schema = tuple(rows.names)
            self._write(self.schema, chain.from_iterable(again), file)

    def shared_schema(self, schemas: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
        return tuple(merged_names(schemas))

    def _write(self, names: Sequence[str], rows: Iterable[Row], file: IO[bytes]) -> None:
        # A built-in's file is likely to be opened in Excel, which reads UTF-8 only after a BOM.
        encode = codecs.getincrementalencoder("utf-8-sig" if self.question.job else self.output_encoding)().encode
        # The csv module quotes only the line breaks that are in its own line end, so it is given both.
        writer = csv.writer(SimpleNamespace(write=str), delimiter=self.delimiter or ",", lineterminator="\r\n")
        cell = _guarded if self.guard else simple
        header = [dict(zip(names, names, strict=True))] if self.header and names else []
        # `writerow` returns what `write` does, which here is the line.
        lines = (writer.writerow(map(cell, map(row.get, names)))[:-2] for row in chain(header, rows))
        try:
            for some in batches(lines, lambda line: len(line) + 1):
                file.write(encode("\n".join(some) + "\n"))
        except UnicodeEncodeError as error:
            culprit = error.object[error.start : error.end]
            raise OutputError(f"{culprit!r} cannot be written in {self.output_encoding}") from None


def _guarded(cell: Any) -> str | int | float | None:
    if (kind := type(cell)) is int or kind is float or (kind is str and cell[:1].isalnum()):  # most cells
        return cell  # type: ignore[no-any-return]
    text = simple(cell)
    if isinstance(text, str) and (text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))):
        return text if text[0] == "-" and is_number(text) else f"'{text}"
    return text
