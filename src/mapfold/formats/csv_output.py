"""CSV as output."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import IO, Any

from ..errors import OutputError
from .output import StockOutput
from .pairs_as_rows import batches, header_of, set_aside, simple
from .selection import is_number

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


class CsvOutput(StockOutput):
    suffixes = (".csv",)
    delimiter: str | None
    header: bool
    guard: bool
    output_encoding: str

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        if self.columns is not None:
            self._write(header_of(self.columns), batches(pairs, self.columns), file)
            return
        names: dict[str, Any] = {}

        def as_text() -> Iterator[list[dict[str, Any]]]:
            for batch in batches(pairs, None):
                names.update(dict.fromkeys(chain.from_iterable(batch)))
                yield [{name: simple(cell) for name, cell in row.items()} for row in batch]

        with set_aside(as_text(), file) as again:
            self._write(list(names), again, file)

    def _write(self, names: Sequence[str], batches: Iterable[list[dict[str, Any]]], file: IO[bytes]) -> None:
        lines: list[str] = []
        # The csv module quotes only the line breaks that are in its own line end, so it is given both.
        writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=self.delimiter or ",", lineterminator="\r\n")
        encode = codecs.getincrementalencoder(self.output_encoding)().encode
        cell = _guarded if self.guard else simple
        header = [[dict(zip(names, names, strict=True))]] if self.header and names else []
        for batch in chain(header, batches):
            writer.writerows([cell(row.get(name)) for name in names] for row in batch)
            try:
                file.write(encode("".join(f"{line[:-2]}\n" for line in lines)))
            except UnicodeEncodeError as error:
                culprit = error.object[error.start : error.end]
                raise OutputError(f"{culprit!r} cannot be written in {self.output_encoding}") from None
            lines.clear()


def _guarded(cell: Any) -> str | int | float | None:
    text = simple(cell)
    if isinstance(text, str) and (text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))):
        return text if text[0] == "-" and is_number(text) else f"'{text}"
    return text
