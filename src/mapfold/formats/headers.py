"""Find the delimiter and the header of a table as people save it."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ..errors import InputError
from ..kernels import DelimitedSplitter, count_lines
from .selection import NO_VALUE, folded, listing
from .tabular import SAMPLE_SIZE, Layout

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs"}
_SEP_LINE = rb'(?i)"?sep=([^\r\n"])"?[,;\t ]*(?:\r\n?|\n|$)'
_AMOUNT = r"[-+$€£¥]?\d[\d.,:/ eE+-]*%?"  # a number, date or time, in any country's spelling
_ROWS_LOOKED_AT = 200
_MOST_TITLE_ROWS = 30


class _Row(NamedTuple):
    cells: tuple[str, ...]  # none if it could not be split
    start: int
    end: int
    follows_blank: bool

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def reach(self) -> int:
        """How many cells there are, up to the last one with text."""
        return max((at for at, cell in enumerate(self.cells, 1) if cell), default=0)

    @property
    def amounts(self) -> set[int]:
        return {at for at, cell in enumerate(self.cells) if re.fullmatch(_AMOUNT, cell)}


class _Reading:
    """The first rows that are not blank, as one delimiter would split them."""

    def __init__(self, sample: bytearray, start: int, delimiter: str, is_quoted: bool) -> None:
        self.delimiter = delimiter
        found = DelimitedSplitter(delimiter, is_quoted, True, sys.maxsize, 0).rows(sample[start:], start, None)
        self.rows: list[_Row] = []
        follows_blank = False
        for at, (offset, cells) in enumerate(found):
            if cells:
                end = found[at + 1][0] if at + 1 < len(found) else len(sample)
                self.rows.append(_Row(() if isinstance(cells, str) else cells, offset, end, follows_blank))
                if len(self.rows) == _ROWS_LOOKED_AT:
                    break
            follows_blank = not cells
        widths = Counter(len(row.cells) for row in reversed(self.rows) if row.cells)
        self.width, fitting = widths.most_common(1)[0] if widths else (0, 0)
        self.misfits = len(self.rows) - fitting

    @cached_property
    def possible_headers(self) -> list[int]:
        """The rows that have only titles above them: rows with less in them, with no numbers, or set apart."""
        possible, fullest, all_words = [], 0, True
        for at, row in enumerate(self.rows[:_MOST_TITLE_ROWS]):
            if row.filled > fullest or ((row.follows_blank or all_words) and self.heads_amounts(at)):
                possible.append(at)
            fullest, all_words = max(fullest, row.filled), all_words and not row.amounts
        return possible

    def heads_amounts(self, at: int) -> bool:
        """Whether a row has no numbers, and has a word over a column of them."""
        return bool(self._words_over_amounts(at, 5))

    def _words_over_amounts(self, at: int, depth: int) -> set[int]:
        row, below = self.rows[at], self.rows[at + 1 : at + 1 + depth]
        if row.amounts or not below:
            return set()
        words = {column for column, cell in enumerate(row.cells) if cell.lower() not in NO_VALUE}
        for each in below:
            words = words and words & each.amounts
        return words

    def header_naming(self, names: Sequence[str]) -> int | None:
        wanted = set(map(folded, names))
        found = [at for at in self.possible_headers if wanted <= set(map(folded, self.rows[at].cells))]
        # A title may be the very name of a column, so one that is set apart or too narrow gives way.
        while len(found) > 1 and (self.rows[found[1]].follows_blank or self.rows[found[0]].reach < self.width):
            del found[0]
        return found[0] if found else None

    def likeliest_header(self, is_delimiter_sure: bool) -> int | None:
        """None if a title cannot be told from a header."""
        reach = Counter(row.reach for row in reversed(self.rows)).most_common(1)[0][0]
        full = [at for at in self.possible_headers if self.rows[at].reach >= reach] or [0]
        at = full[0]
        if any(self.rows[later].follows_blank and self.heads_amounts(later) for later in full[1:]):
            return None
        if at == 0 or self.heads_amounts(at):
            return at
        first, row = self.rows[0], self.rows[at]
        if row.follows_blank and not row.amounts:
            return at
        if len(first.cells) >= len(row.cells):
            return 0 if row.amounts or first.filled > 1 else None
        is_title = all(len(above.cells) == 1 for above in self.rows[:at])
        return at if is_title and is_delimiter_sure and not row.amounts else None

    def has_second_header(self, at: int) -> bool:
        """Whether the row below has words over all the columns of numbers, as a row of units does."""
        if len(self.rows) < at + 4:
            return False
        words = self._words_over_amounts(at + 1, _ROWS_LOOKED_AT)
        values = sum(cell.lower() not in NO_VALUE for cell in self.rows[at + 1].cells)
        return len(words) > 1 or 0 < len(words) == values < self.width


def find_layout(
    sample: bytearray, path: str, delimiter: str | None, is_quoted: bool, has_header: bool, names: Sequence[str]
) -> Layout:
    """`names` are the columns that the job asks for by name."""
    start = 0
    if sep_line := re.match(_SEP_LINE, sample):
        start, delimiter = sep_line.end(), sep_line[1].decode() if is_quoted and not delimiter else delimiter
    readings = [_Reading(sample, start, each, is_quoted) for each in ([delimiter] if delimiter else _DELIMITERS)]
    readings = [reading for reading in readings if reading.rows] or readings
    if names:
        readings = [reading for reading in readings if reading.header_naming(names) is not None] or readings
    reading = _best(readings, path)
    if has_header and not reading.rows and len(sample) > SAMPLE_SIZE // 2:
        raise InputError(f"{path} has no header in its first {count_lines(sample):,} lines, which are all blank")
    if not has_header or not reading.rows:
        return Layout((), reading.delimiter, count_lines(sample[:start]))

    at = reading.header_naming(names) if names else None
    if at is None:
        # With names that are nowhere to be found, any header will do for the message.
        at = reading.likeliest_header(bool(delimiter or names) or reading.delimiter == ",")
    if at is None and not names:
        raise InputError(
            f"cannot tell whether {path} starts with a title or with its header; "
            "give a field by name, remove the title, or pass --delimiter or --no-header"
        )
    header = reading.rows[at or 0]
    lines = count_lines(sample[: header.end])
    if not header.cells:
        raise InputError(f"{path}, line {count_lines(sample[: header.start]) + 1}: the header has a quote out of place")
    if reading.has_second_header(at or 0):
        raise InputError(
            f"{path}, line {lines + 1}, looks like units or a second header, which would be counted as data; remove it"
        )
    if names and not is_quoted and reading.header_naming(names) is None and re.search('[,;"]', header.cells[0]):
        raise InputError(
            f"{path} lacks a column asked for; {listing(header.cells)}. "
            "If it is not tab-separated, pass --format csv, jsonl or access, or --delimiter"
        )
    return Layout(header.cells, reading.delimiter, lines)


def _best(readings: list[_Reading], path: str) -> _Reading:
    """The delimiter that gives the most rows the same number of cells."""
    tables = sorted((reading for reading in readings if reading.width > 1), key=lambda reading: reading.misfits)
    if len(tables) > 1 and tables[0].misfits == tables[1].misfits:
        one, other = (_DELIMITERS[reading.delimiter] for reading in tables[:2])
        raise InputError(f"cannot tell whether {one} or {other} separate the columns of {path}; pass --delimiter")
    return tables[0] if tables else min(readings, key=lambda reading: all(not row.cells for row in reading.rows[:1]))
