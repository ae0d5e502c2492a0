"""Rows of cells with a delimiter between them, with quotes (CSV) or without (TSV)."""

import re
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ... import limits
from ...components import Split, built_in
from ...kernels import DelimitedSplitter, bytes_in_lines, count_lines
from ..text.blocks import BLOCK_SIZE, Block, end_of_last_line
from ..text.encoding import BOM, UTF8, to_utf8
from .selection import Selection, column_of
from .settings import Settings
from .tabular import Layout, Remark, TextTable

_LOOKS = (1 << 11, 1 << 15)  # how far back to look for the start of a row: at first, and if in doubt
_OPEN_QUOTES = (b'" ', b'"\\"x')  # two ways to be inside a quoted cell: without and with a backslash escape
_TAIL_SIZE = 1 << 11
_PADDING = ' \t\r\n,;|"'
_TOTALS = r'(?i)((?:grand )?totals?|sum|[合总總][计計])[:：]?"? *[\t,;|]'


class Dialect(NamedTuple):
    """A DelimitedSplitter's arguments, which unlike it can be sent to a worker. Calling it makes one."""

    delimiter: str
    quotes: str = "none"
    trims: bool = True
    needed: int = sys.maxsize
    width: int = 0

    def __call__(self) -> DelimitedSplitter:
        return DelimitedSplitter(*self)


WHOLE_LINES = Dialect("\n", trims=False)


@built_in
class Delimited(TextTable):
    trims = True

    def __init__(self, selection: Selection, settings: Settings, encoding: str | None = None) -> None:
        TextTable.__init__(self, encoding)
        settings.check()
        self.selection, self.settings, self.skip_rows = selection, settings, settings.skip_rows or 0
        self.has_layout = settings.may_be_quoted or settings.header or settings.is_csv or bool(settings.skip_rows)
        if not settings.is_csv and not settings.header and settings.delimiter == "\t":
            self.advice = ". Fields count from 1 and are cut at tabs; for spaces, pass --delimiter blanks"
            if any(isinstance(field, int) and field > 999 for field in selection.needed):
                self.advice = ". If that is the name of a column, pass --header"

    def find_layout(self, sample: bytearray, path: str) -> Layout:
        settings = self.settings
        is_log = not (settings.is_csv or settings.header or settings.skip_rows or settings.quotes or b'"' in sample)
        if is_log or not sample:
            return Layout(delimiter=settings.delimiter or ",")
        from .layouts import find_layout

        return find_layout(sample, path, settings, self.selection.needed)

    def blocks(self, split: Split, size: int = BLOCK_SIZE) -> Iterator[Block]:
        """A last row of totals is data like any other, but the summary points it out."""
        tail = ""
        for block in super().blocks(split, size):
            if self.layout.names:
                tail = block.data[-_TAIL_SIZE:].decode(block.codec, "replace").rstrip(_PADDING) or tail
            yield block
        if tail and (found := re.match(_TOTALS, tail.splitlines()[-1].lstrip(_PADDING))):
            remark = f"counted the row {found[1]!r} as data; if it sums up the others, leave it out with --where"
            self.note(Remark(split.path, remark))

    def columns_in(self, layout: Layout) -> Sequence[int]:
        needed = self.selection.needed
        if layout.names:
            return [column_of(field, layout.names, self.split.path) for field in needed]
        # A file with names to find and no header has no rows either.
        return [field - 1 if isinstance(field, int) else 0 for field in needed]

    def splitter(self, layout: Layout) -> DelimitedSplitter:
        return self.dialect(layout)()

    def dialect(self, layout: Layout) -> Dialect:
        needed = max(self.columns_in(layout)) + 1 if self.selection.fields else sys.maxsize
        return Dialect(layout.delimiter, layout.quotes, self.trims or layout.is_padded, needed, len(layout.names))

    def last_row_start(self, data: bytearray, codec: str, layout: Layout) -> int:
        end = end_of_last_line(data)
        if not layout.is_quoted or b'"' not in data:
            return end
        return self.sure_row_start(data, codec, layout) or _last_outside_quotes(data[:end], codec, layout)

    def row_limit(self, data: bytearray, layout: Layout) -> tuple[int, str]:
        if layout.is_quoted and end_of_last_line(data):
            return limits.QUOTED_ROW_BYTES, "a quote that is not closed, or a row of several lines"
        return super().row_limit(data, layout)

    def sure_row_start(self, data: bytearray, codec: str, layout: Layout) -> int:
        """A line starts either a row or inside quotes. If the last lines end alike both ways, that is how they end."""
        end = end_of_last_line(data)
        for look in _LOOKS:
            if end > look and (start := end_of_last_line(data, end - look)):
                tail = data[start:end]
                found = _last_outside_quotes(tail, codec, layout)
                if found and all(
                    _last_outside_quotes(bytearray(opening) + tail, codec, layout) == len(opening) + found
                    for opening in _OPEN_QUOTES[: 1 + (b'\\"' in tail)]
                ):
                    return start + found
        return 0


def _last_outside_quotes(lines: bytearray, codec: str, layout: Layout) -> int:
    splitter = Dialect(layout.delimiter, layout.quotes)()
    # In GBK and its kin, a character may end in any byte from the digits up, such as | or a backslash.
    is_safe = codec == UTF8 or (layout.delimiter < "0" and b'\\"' not in lines)
    bom = BOM.encode(codec, "ignore")  # one would hide a quote that starts its line
    if is_safe and not (bom and bom[0] in lines and bom in lines):
        return splitter.last_row_start(lines)
    text = to_utf8(lines, codec, "replace")
    return bytes_in_lines(lines, count_lines(text[: splitter.last_row_start(text)]))
