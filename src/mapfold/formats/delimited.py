"""Rows of cells with a delimiter between them, with quotes (CSV) or without (TSV)."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import UsageError
from ..kernels import DelimitedSplitter, count_lines
from .encoding import UTF8
from .selection import Selection, column_of
from .tabular import Layout, TextTable, as_utf8, bytes_in_lines
from .textual import end_of_last_line

_LOOKS = (1 << 11, 1 << 15)
_OPEN_QUOTE = bytearray(b'" ')


class Dialect(NamedTuple):
    """A DelimitedSplitter's arguments. Calling it makes one."""

    delimiter: str
    is_quoted: bool = False
    trims: bool = True
    needed: int = sys.maxsize
    width: int = 0

    def __call__(self) -> DelimitedSplitter:
        return DelimitedSplitter(*self)


def check_delimiter(delimiter: str | None, is_quoted: bool) -> None:
    if delimiter is None:
        return
    if not delimiter or "\n" in delimiter or "\r" in delimiter:
        raise UsageError("a delimiter cannot be empty or hold a line break")
    if is_quoted and (len(delimiter) > 1 or delimiter == '"'):
        raise UsageError(f"CSV cannot be delimited by {delimiter!r}: give one character, or pass --format tsv")


class Delimited(TextTable):
    trims = True

    def __init__(
        self, selection: Selection, delimiter: str | None, is_quoted: bool, header: bool, encoding: str | None
    ) -> None:
        """With no `delimiter`, each file's own is found."""
        TextTable.__init__(self, encoding)
        check_delimiter(delimiter, is_quoted)
        self.selection, self.delimiter, self.is_quoted, self.header = selection, delimiter, is_quoted, header
        self.can_start_anywhere = not is_quoted
        self.has_layout = is_quoted or header
        if not self.has_layout and delimiter == "\t":
            self.advice = ". Fields count from 1 and are cut at tabs; for spaces, pass --delimiter ' '"

    def find_layout(self, sample: bytearray, path: str) -> Layout:
        if not sample:
            return Layout(delimiter=self.delimiter or ",")
        from .headers import find_layout

        names = [field for field in self.selection.needed if isinstance(field, str)]
        layout = find_layout(sample, path, self.delimiter, self.is_quoted, self.header, names)
        for field in self.selection.needed if layout.names else ():
            column_of(field, layout.names, path)
        return layout

    def columns_in(self, layout: Layout) -> Sequence[int]:
        needed = self.selection.needed
        if layout.names:
            return [column_of(field, layout.names, self.split.path) for field in needed]
        # A file with names to find and no header has no rows either.
        return [field - 1 if isinstance(field, int) else 0 for field in needed]

    def splitter(self, layout: Layout) -> Dialect:
        needed = max(self.columns_in(layout)) + 1 if self.selection.fields else sys.maxsize
        return Dialect(layout.delimiter, self.is_quoted, self.trims, needed, len(layout.names))

    def last_row_start(self, data: bytearray, codec: str, layout: Layout) -> int:
        end = end_of_last_line(data)
        if not self.is_quoted or b'"' not in data:
            return end
        return self.sure_row_start(data, codec, layout) or _last_outside_quotes(data[:end], codec, layout)

    def sure_row_start(self, data: bytearray, codec: str, layout: Layout) -> int:
        """A line starts either a row or inside quotes. If the last lines end alike both ways, that is how they end."""
        end = end_of_last_line(data)
        for look in _LOOKS:
            if end > look and (start := end_of_last_line(data, end - look)):
                tail = data[start:end]
                found = _last_outside_quotes(tail, codec, layout)
                if found and _last_outside_quotes(_OPEN_QUOTE + tail, codec, layout) == len(_OPEN_QUOTE) + found:
                    return start + found
        return 0


def _last_outside_quotes(lines: bytearray, codec: str, layout: Layout) -> int:
    splitter = Dialect(layout.delimiter, is_quoted=True)()
    # In GBK and its kin, a character may end in any byte from the digits up.
    if codec == UTF8 or layout.delimiter < "0":
        return splitter.last_row_start(lines)
    text = as_utf8(lines, codec)
    return bytes_in_lines(lines, count_lines(text[: splitter.last_row_start(text)]))
