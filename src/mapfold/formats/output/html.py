"""The HTML report as an output format."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import IO, Any, BinaryIO, cast

from ...components import built_in
from ...display.report import write_report
from ...display.text import is_number
from .base import StockOutput
from .pairs_as_rows import Rows, cells_of, row_batches, set_aside
from .value_text import simple


@built_in
class Html(StockOutput):
    """One self-contained page, with charts and a table."""

    suffixes = (".html",)

    def __init__(self, columns: Sequence[str] | None = None, *, title: str | None = None) -> None:
        super().__init__(columns)
        self.title = title

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        pairs = iter(pairs)
        first = list(islice(pairs, 1))
        key_cells = sum(len(cells_of((key, None))) for key, value in first if value is not None)
        table = Rows(self.columns)
        if self.columns and self.columns[-1].startswith("*"):
            # The report gathers surplus cells itself, more readably than as a list.
            self._write(list(table.names), map(cells_of, chain(first, pairs)), key_cells, file)
        elif self.columns:
            self._write(list(table.names), (row.values() for row in table.of(chain(first, pairs))), key_cells, file)
        else:
            with set_aside(row_batches(table.of(chain(first, pairs)), _shown), file) as again:
                rows = (map(row.get, table.names) for row in chain.from_iterable(again))
                self._write(list(table.names), rows, key_cells, file)

    def _write(self, header: list[str], rows: Iterable[Iterable[Any]], key_cells: int, file: IO[bytes]) -> None:
        question, title = self.question, "Results"
        if question.job == "context":
            title = "Phrases in context"
        elif header[-1:] == ["count"] or question.job == "top":
            title = f"{header[-1][:1].upper()}{header[-1][1:]} by {', '.join(header[:-1])}"
        title = self.title or (f"{question.inputs}: {title}" if question.inputs else title)
        shown = (list(map(_shown, row)) for row in rows)
        _, is_cut, total = self.overview
        write_report(
            cast(BinaryIO, file),
            title,
            header,
            shown,
            key_cells=key_cells,
            total=total,
            is_cut=is_cut,
            question=question,
        )


def _shown(cell: Any) -> Any:
    if is_number(cell) and not isinstance(cell, (int, float)):
        return cell  # a Decimal
    return "" if (text := simple(cell, "backslashreplace")) is None else text
