"""The HTML report as an output format."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import IO, Any, BinaryIO, cast

from ..display.report import write_report
from .output import StockOutput
from .pairs_as_rows import cells_of, header_of, row_of, simple


class Html(StockOutput):
    """One self-contained page, with charts and a table."""

    suffixes = (".html",)

    def __init__(self, columns: Sequence[str] | None = None, *, title: str | None = None) -> None:
        super().__init__(columns)
        self.title = title

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        pairs = iter(pairs)
        first = list(islice(pairs, 1))
        header = header_of(self.columns) if self.columns else [name for pair in first for name in row_of(pair, None)]
        # The report gathers surplus cells itself, more readably than as a list.
        spreads = bool(self.columns and self.columns[-1].startswith("*"))
        rows = (cells_of(pair) if spreads else row_of(pair, self.columns).values() for pair in chain(first, pairs))
        shown = (["" if (text := simple(cell)) is None else text for cell in row] for row in rows)
        title = self.title or (f"Count by {', '.join(header[:-1])}" if header[-1:] == ("count",) else "Results")
        write_report(cast(BinaryIO, file), title, header, shown)
