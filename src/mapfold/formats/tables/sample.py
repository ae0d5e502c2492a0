"""The first rows of a table, and the delimiter and quotes that they show."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...errors import InputError
from ...kernels import DelimitedSplitter, count_lines
from .tabular import SAMPLE_SIZE

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes"}
_NUMBER = r"[-+$€£¥]?\d[\d.,:/ eE+-]*%?"  # or a date or time, in any country's spelling
_QUOTED_CELL = rb'(?<![^\t\r\n])"[^"]*+(?:""[^"]*+)*+"(?![^\t\r\n])'
_ROWS_LOOKED_AT = 200


class Row(NamedTuple):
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
    def numbers(self) -> set[int]:
        """The columns in which it has one."""
        return {at for at, cell in enumerate(self.cells) if re.fullmatch(_NUMBER, cell)}

    @property
    def starts_with_hash(self) -> bool:
        """A lone # is the name of a column of row numbers."""
        return bool(self.cells) and self.cells[0].startswith("#") and self.cells[0] != "#"


class Reading:
    """The first rows from `start` on that are not blank, as one delimiter and one kind of quotes would split them."""

    def __init__(self, sample: bytearray, start: int, delimiter: str, quotes: str) -> None:
        self.sample, self.delimiter, self.quotes = sample, delimiter, quotes
        found = DelimitedSplitter(delimiter, quotes, True, sys.maxsize, 0).rows(sample[start:], start, None)
        self.broken = sum(isinstance(cells, str) for _, cells in found)
        self.rows: list[Row] = []
        follows_blank = False
        for at, (offset, cells) in enumerate(found):
            if cells:
                end = found[at + 1][0] if at + 1 < len(found) else len(sample)
                self.rows.append(Row(() if isinstance(cells, str) else cells, offset, end, follows_blank))
                if len(self.rows) == _ROWS_LOOKED_AT:
                    break
            follows_blank = not cells
        widths = [len(row.cells) for row in self.rows if row.cells]
        self.width = usual_count(widths)
        self.misfits = len(self.rows) - widths.count(self.width)

    def line_of(self, row: Row) -> int:
        return count_lines(self.sample[: row.start]) + 1


def usual_count(counts: Sequence[int]) -> int:
    """The commonest. Titles may outnumber the rows of a short table, so the lower half is looked at alone too."""

    def commonest(part: Iterable[int]) -> int:
        frequency = Counter(sorted(part))
        return max(frequency, key=frequency.__getitem__, default=0)

    return max(commonest(counts), commonest(counts[len(counts) // 2 :]))


def read_csv(sample: bytearray, start: int, delimiter: str) -> Reading:
    r"""Quotes are doubled, unless a \" can only be an escape, or fewer rows are broken if it is one."""
    doubled = Reading(sample, start, delimiter, "doubled")
    if b'\\"' not in sample:
        return doubled
    escaped = Reading(sample, start, delimiter, "backslash")
    if escaped.broken == doubled.broken and re.search(rb'\\" *[^ "\r\n%s]' % re.escape(delimiter.encode()), sample):
        return escaped
    return escaped if escaped.broken < doubled.broken else doubled


def read_tsv(sample: bytearray, start: int) -> Reading:
    """Quotes are ordinary characters, unless they are where a spreadsheet puts them and nowhere else."""
    text = sample[start:]
    if b'"' not in text:
        return Reading(sample, start, "\t", "needed")
    plain = Reading(sample, start, "\t", "none")
    cells, rest = re.findall(_QUOTED_CELL, text), re.sub(_QUOTED_CELL, b"\0", text)
    if len(sample) > SAMPLE_SIZE // 2:  # it may end inside a cell
        rest = re.sub(rb'(?<![^\t\r\n])"[^"]*(?:""[^"]*)*$', b"", rest)
    if not cells or b'"' in rest:
        return plain
    quoted = Reading(sample, start, "\t", "doubled")
    if any(re.search(rb"[\t\r\n]", cell) for cell in cells) and _is_even(text):
        return plain  # in a log, a quote that starts one cell has happened to meet one that ends another
    # A log may have a phrase in quotes. A spreadsheet quotes what needs it, or else all text.
    has_quoted_header = re.match(rb"[\r\n]*\t?\0(?:\t\0?)*[\r\n]", rest) and (quoted.width > 1 or len(cells) > 1)
    are_needed = all(b"," in cell for cell in cells) or any(re.search(rb'["\t\r\n]', cell[1:-1]) for cell in cells)
    return quoted if has_quoted_header or are_needed else plain


def _is_even(text: bytearray) -> bool:
    """Whether each line has as many tabs as any other, and has some."""
    counts = {line.count(b"\t") for line in text.splitlines() if line}
    return len(counts) == 1 and 0 not in counts


def best_fit(readings: Sequence[Reading], path: str) -> Reading:
    """The one whose delimiter gives the most rows the same number of cells."""
    tables = sorted((reading for reading in readings if reading.width > 1), key=lambda reading: reading.misfits)
    if len(tables) > 1 and tables[0].misfits == tables[1].misfits:
        one, other = (DELIMITERS[reading.delimiter] for reading in tables[:2])
        raise InputError(f"cannot tell whether {one} or {other} separate the columns of {path}; pass --delimiter")
    return tables[0] if tables else min(readings, key=lambda reading: all(not row.cells for row in reading.rows[:1]))
