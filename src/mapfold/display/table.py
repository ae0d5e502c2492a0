"""A screenful of rows as an aligned table, with a share and a bar beside each count."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from .text import bar, count_column, cut, is_number, plural, share, shown, squared, width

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
    rows: Iterable[Sequence[str | int]],
    *,
    row_count: int,
    total: int | None,
    columns: int,
    lines: int,
    colour: bool,
) -> str:
    """Lay out the rows that fit a terminal of `columns` by `lines`, keeping one line for the prompt.

    The first int in a row is its count. Cells beyond the header join its last column. Every line ends with LF.
    """
    room = max(1, lines - 2 if row_count <= lines - 2 else lines - 3)
    limit = columns * 8 + 8  # marks and joiners take no cells, so a line can hold more characters than columns
    body = [squared(row, len(header), limit) for row in islice(rows, room)]
    if not body:
        return _line([("No rows.", _DIM)], columns, colour)

    table = [
        _Column([shown(name, limit), *(shown(row[at], limit) for row in body)], not is_number(body[0][at]))
        for at, name in enumerate(header)
    ]
    if (at := count_column(body[0])) is not None:
        counts = [count if isinstance(count := row[at], int) else 0 for row in body]
        table[at + 1 : at + 1] = _gauges(table, counts, total, columns)

    sizes = _sizes(table, columns)
    result = []
    for at in range(len(body) + 1):
        parts = [
            (_aligned(column.cells[at], size, column.is_text), column.style if at else _BOLD)
            for column, size in zip(table, sizes, strict=True)
        ]
        result.append(_line(parts, columns, colour))
    if row_count > len(body):
        result.append(_line([(_remainder(row_count - len(body), row_count, columns), _DIM)], columns, colour))
    return "".join(result)


def _gauges(table: list[_Column], counts: list[int], total: int | None, columns: int) -> list[_Column]:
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


def _line(parts: list[tuple[str, str]], columns: int, colour: bool) -> str:
    """Join (text, style) parts into a line no wider than the terminal."""
    rest = cut(_GAP.join(text for text, _ in parts).rstrip(" "), columns)
    if not colour:
        return rest + "\n"
    line = ""
    for text, style in parts:
        piece, rest = rest[: len(text + _GAP)], rest[len(text + _GAP) :]
        line += f"\x1b[{style}m{piece}\x1b[0m" if style and piece.strip() else piece
    return line + "\n"
