"""An Excel workbook as output."""

import math
import os
import tempfile
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain
from typing import IO, Any

from ...components import built_in
from ...errors import OutputError
from .base import StockOutput
from .pairs_as_rows import Row, Rows, row_batches, set_aside
from .value_text import simple

# Excel's own limits.
SHEET_ROWS = 1 << 20
SHEET_COLUMNS = 1 << 14
CELL_CHARACTERS = 32_767
NUMBER_DIGITS = 15
_REMEDY = "write to a .csv or .parquet file instead"


@built_in
class Excel(StockOutput):
    """One sheet, with a header. Text stays text, even if it looks like a formula, a link or a number."""

    suffixes = (".xlsx",)

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        table = Rows(self.columns)
        with set_aside(row_batches(_checked(table.of(pairs))), file) as again:
            self._write(list(table.names), chain.from_iterable(again), file)

    def _write(self, names: Sequence[str], rows: Iterable[Row], file: IO[bytes]) -> None:
        from datetime import datetime

        from xlsxwriter import Workbook

        if len(names) > SHEET_COLUMNS:
            raise OutputError(f"a sheet of Excel holds at most {SHEET_COLUMNS:,} columns; {_REMEDY}")
        scratch = getattr(self, "scratch", "")
        with tempfile.TemporaryDirectory(dir=scratch if os.path.isdir(scratch) else None) as folder:
            book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
            book.set_properties({"created": datetime(2000, 1, 1)})  # the same rows give the same file
            sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, max(len(names) - 1, 0), 18)
            for column, name in enumerate(names):
                _write_text(sheet, 0, column, name, bold)
            for number, row in enumerate(rows, 1):
                for column, cell in enumerate(map(row.get, names)):
                    if isinstance(cell, str):
                        _write_text(sheet, number, column, cell)
                    elif cell is not None:
                        sheet.write_number(number, column, cell)
            book.close()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)


def _checked(rows: Iterable[Row]) -> Iterable[Row]:
    for number, row in enumerate(rows, 1):
        if number >= SHEET_ROWS:
            raise OutputError(
                f"a sheet of Excel holds {SHEET_ROWS - 1:,} rows under its header, and there are more; "
                f"keep fewer with -n, or {_REMEDY}"
            )
        yield {name: _cell(cell) for name, cell in row.items()}


def _cell(value: Any) -> Any:
    """A number that Excel would round, or cannot hold, becomes text."""
    if isinstance(value, Decimal) and value.is_finite() and abs(value.adjusted()) < 300:
        return value if len(value.as_tuple().digits) <= NUMBER_DIGITS else str(value)
    cell = simple(value)
    if isinstance(cell, str) and len(cell) > CELL_CHARACTERS:
        raise OutputError(f"a cell of Excel holds at most {CELL_CHARACTERS:,} characters, not {len(cell):,}; {_REMEDY}")
    is_exact = (
        abs(cell) < 10**NUMBER_DIGITS if isinstance(cell, int) else not isinstance(cell, float) or math.isfinite(cell)
    )
    return cell if is_exact else str(cell)
