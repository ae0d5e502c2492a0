"""A screenful of rows as an aligned table, with a share and a bar beside each count."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from .question import Question
from .text import Cell, bar, count_column, cut, fitted, harmless, is_number, plottable, plural, share, shown, width

_GAP = "  "
_SHORTEST_BAR, _LONGEST_BAR = 10, 40
_READABLE = 16  # cells of each text column that matter more than a bar or a share
_PLAIN, _BOLD, _DIM, _CYAN = "", "1", "2", "36"


class _Column(NamedTuple):
    cells: list[str]  # the heading comes first
    is_text: bool  # text is aligned left and may be cut; numbers are aligned right and stay whole
    style: str = _PLAIN

    @property
    def wanted(self) -> int:
        return max(map(width, self.cells))

    @property
    def needed(self) -> int:
        return min(self.wanted, _READABLE) if self.is_text else self.wanted


def render(
    header: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *,
    row_count: int,
    total: int | None,
    columns: int,
    lines: int,
    colour: bool,
    question: Question | None = None,
) -> str:
    """Lay out the rows that fit a terminal of `columns` by `lines`, keeping one line for the prompt.

    The first number in a row is its count. Cells beyond the header join its last column. Every line ends with LF.
    """
    room = max(1, lines - 2 if row_count <= lines - 2 else lines - 3)
    limit = columns * 8 + 8  # marks and joiners take no cells, so a line can hold more characters than columns
    body = [fitted(row, len(header), limit) for row in islice(rows, room)]
    headings: dict[int, str] = {}
    if question and question.group:
        header, body, headings = _under_headings(header, body, 0 if question.job == "phrases" else -2, lines - 3, limit)
    if not body:
        return _line([("No rows.", _DIM)], columns, colour)
    left = [(_remainder(row_count - len(body), row_count, columns), _DIM)]
    last_line = _line(left, columns, colour) if row_count > len(body) else ""
    if question and question.job == "context":
        return _in_context(body, columns, limit, colour) + last_line

    table = [
        _Column([shown(name, limit), *(shown(row[at], limit) for row in body)], not is_number(body[0][at]))
        for at, name in enumerate(header)
    ]
    if (at := count_column(body[0])) is not None:
        counts = [count if isinstance(count := row[at], int) else plottable(count) or 0 for row in body]
        table[at + 1 : at + 1] = _share_and_bar(table, counts, total, columns)

    sizes = _sizes(table, columns)
    result = []
    for at in range(len(body) + 1):
        parts = [
            (_aligned(column.cells[at], size, column.is_text), column.style if at else _BOLD)
            for column, size in zip(table, sizes, strict=True)
        ]
        if at - 1 in headings:
            result.append(_line([(headings[at - 1], _BOLD)], columns, colour))
        result.append(_line(parts, columns, colour))
    return "".join(result) + last_line


def _under_headings(
    header: Sequence[str], rows: list[Sequence[Cell]], column: int, room: int, limit: int
) -> tuple[list[str], list[Sequence[Cell]], dict[int, str]]:
    """Take a column out. Gives the header, the indented rows that still fit, and the heading above some of them."""
    body: list[Sequence[Cell]] = []
    headings: dict[int, str] = {}
    for at, row in enumerate(rows):
        is_first = not at or row[column] != rows[at - 1][column]
        if at and at + len(headings) + is_first >= room:
            break
        cells = list(row)
        name = shown(cells.pop(column), limit)
        if is_first:
            headings[at] = name or "(no name)"
        body.append([f"{_GAP}{cells[0]}", *cells[1:]])
    names = list(header)
    del names[column]
    return [_GAP + names[0], *names[1:]], body, headings


def _in_context(rows: list[Sequence[Cell]], columns: int, limit: int, colour: bool) -> str:
    """Rows of path, line, before, match and after, with the matches under each other."""
    places = [f"{shown(path, limit).rpartition('/')[2]}:{line}" for path, line, *_ in rows]
    texts = [(harmless(str(row[2])[-limit:]), shown(row[3], limit), shown(row[4], limit)) for row in rows]
    place_size = min(max(map(width, places)), columns // 4)
    spare = columns - place_size - len(_GAP) - max(width(match) for _, match, _ in texts)
    size = min(max(width(before) for before, _, _ in texts), max(spare // 2, 0))
    lines = []
    for place, (before, match, after) in zip(places, texts, strict=True):
        place, before = cut(place, place_size, keeps_end=True), cut(before, size, keeps_end=True)
        parts = [(_aligned(place, place_size, True) + _GAP, _DIM), (_aligned(before, size, False), _PLAIN)]
        lines.append(_line([*parts, (match, _CYAN), (after, _PLAIN)], columns, colour, gap=""))
    return "".join(lines)


def _share_and_bar(table: list[_Column], counts: list[float], total: int | None, columns: int) -> list[_Column]:
    """The share and bar columns, as far as there is room for them."""
    gauges = []
    spare = columns - sum(column.needed + len(_GAP) for column in table)
    if total:
        shares = _Column(["share", *(share(count, total) for count in counts)], is_text=False, style=_DIM)
        if shares.wanted <= spare:
            gauges.append(shares)
        spare -= shares.wanted + len(_GAP)
    if spare >= _SHORTEST_BAR and (largest := max(counts)) > 0:
        spare -= sum(column.wanted - column.needed for column in table)  # whole text is worth more than a long bar
        size = max(_SHORTEST_BAR, min(spare, _LONGEST_BAR))
        bars = [bar(count, largest, size).ljust(size) for count in counts]
        gauges.append(_Column(["", *bars], is_text=False, style=_CYAN))
    return gauges


def _sizes(table: list[_Column], columns: int) -> list[int]:
    """Each column's width: the widest text gives way until the table fits."""
    sizes = [column.wanted for column in table]
    texts = [at for at, column in enumerate(table) if column.is_text]
    for _ in range(sum(sizes) + len(_GAP) * (len(sizes) - 1) - columns):
        widest = max(reversed(texts), key=sizes.__getitem__, default=None)
        if widest is None or sizes[widest] <= 1:
            break
        sizes[widest] -= 1
    return sizes


def _aligned(text: str, size: int, is_text: bool) -> str:
    text = cut(text, size)
    padding = " " * (size - width(text))
    return text + padding if is_text else padding + text


def _remainder(left: int, row_count: int, columns: int) -> str:
    message = f"… {plural(left, 'more row')} of {row_count:,}. To see all, pipe to less or use -o FILE."
    return message if len(message) <= columns else f"… {left:,} more: | less or -o FILE"


def _line(parts: list[tuple[str, str]], columns: int, colour: bool, gap: str = _GAP) -> str:
    """Join (text, style) parts into a line no wider than the terminal."""
    rest = cut(gap.join(text for text, _ in parts).rstrip(" "), columns)
    if not colour:
        return rest + "\n"
    line = ""
    for text, style in parts:
        piece, rest = rest[: len(text + gap)], rest[len(text + gap) :]
        line += f"\x1b[{style}m{piece}\x1b[0m" if style and piece.strip() else piece
    return line + "\n"
