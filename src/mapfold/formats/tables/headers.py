"""Tell a table's header from the titles above it and the data below.

A row that could be the header is never passed over on a guess: the functions here raise HeaderInDoubt instead.
"""

import re
from collections.abc import Sequence

from .sample import Reading, Row, usual_count
from .selection import NO_VALUE, folded

_MOST_TITLE_ROWS = 30
_YEAR = r"(?:19|20)\d\d"
_IN_BRACKETS = r"[(\[].*[)\]]"


class HeaderInDoubt(Exception):
    """The first row may be the header, and so may this one."""

    def __init__(self, other: Row) -> None:
        self.other = other


def header_naming(reading: Reading, names: Sequence[str]) -> int | None:
    """The row near the top that has all these names. A row of data that happens to hold them does not count."""
    rows, wanted = reading.rows, set(map(folded, names))
    found, fullest, all_words = [], 0, True
    for at, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        could_head = row.filled > fullest or ((row.follows_blank or all_words) and _words_over_numbers(rows, at))
        if could_head and wanted <= set(map(folded, row.cells)):
            found.append(at)
        if not row.starts_with_hash:
            fullest, all_words = max(fullest, row.filled), all_words and not row.numbers
    # A title may be the very name of a column, so one that is set apart or too narrow gives way.
    while len(found) > 1 and (rows[found[1]].follows_blank or rows[found[0]].reach < reading.width):
        del found[0]
    return found[0] if found else None


def header_by_shape(reading: Reading, is_delimiter_sure: bool) -> int:
    """The first row that is not a title. A title is too narrow for the table, a lone cell, or a # comment."""
    rows = reading.rows
    reach = usual_count([row.reach for row in rows])

    def is_comment(row: Row) -> bool:
        return row.starts_with_hash and b", " in reading.sample[row.start : row.end]

    def is_title(row: Row) -> bool:
        return len(row.cells) < reach or row.reach == 1 < reach or is_comment(row)

    at = next((at for at, row in enumerate(rows[:_MOST_TITLE_ROWS]) if not is_title(row)), 0) if rows[0].cells else 0
    if at:
        above, row = rows[at - 1], rows[at]
        could_head = len(above.cells) >= reach
        if _is_data(row):
            if not could_head or (at > 1 and not above.starts_with_hash):
                raise HeaderInDoubt(row)
            at -= 1
        elif not row.follows_blank:
            heads_numbers = bool(_words_over_numbers(rows, at))
            if above.starts_with_hash:
                is_sure = not could_head or above.reach == 1 < reach or heads_numbers
            else:
                is_sure = len(above.cells) == 1 and (is_delimiter_sure or heads_numbers)
            if not is_sure:
                raise HeaderInDoubt(row)
    _check_rows_below(rows, at)
    return at


def _check_rows_below(rows: Sequence[Row], at: int) -> None:
    """Whether what was taken for the header may be one more title."""
    header = rows[at]
    for later in range(at + 1, min(len(rows) - 1, _MOST_TITLE_ROWS)):
        row, heads_numbers = rows[later], _words_over_numbers(rows, later)
        if heads_numbers and row.follows_blank and not rows[later + 1].follows_blank:
            raise HeaderInDoubt(row)
        if later == at + 1 and not _is_data(row):
            fills_gap = any(cell and not name for name, cell in zip(header.cells[1:], row.cells[1:], strict=False))
            if (heads_numbers and (fills_gap or header.starts_with_hash)) or header.cells[0].startswith("# "):
                raise HeaderInDoubt(row)


def _is_data(row: Row) -> bool:
    """Years may be the names of columns."""
    return not all(re.fullmatch(_YEAR, row.cells[at]) for at in row.numbers)


def _words_over_numbers(rows: Sequence[Row], at: int, depth: int = 5) -> set[int]:
    """If a row has no numbers, the columns in which it has a word and the next rows have numbers."""
    row, below = rows[at], rows[at + 1 : at + 1 + depth]
    if row.numbers or not below:
        return set()
    words = {column for column, cell in enumerate(row.cells) if cell.lower() not in NO_VALUE}
    for each in below:
        words = words and words & each.numbers
    return words


def has_words_over_numbers(rows: Sequence[Row], at: int) -> bool:
    return len(rows) > at + 2 and bool(_words_over_numbers(rows, at, len(rows)))


def looks_like_units(rows: Sequence[Row], at: int) -> bool:
    """Whether a row's words over numbers are in brackets, or are all that it has in a table with text too."""
    row, words = rows[at], _words_over_numbers(rows, at, len(rows))
    values = sum(cell.lower() not in NO_VALUE for cell in row.cells)
    return len(words) == values < len(row.cells) or all(re.fullmatch(_IN_BRACKETS, row.cells[each]) for each in words)
