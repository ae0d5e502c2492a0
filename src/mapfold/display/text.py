"""Text and numbers as a person should see them, on a terminal or a page."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

Cell = str | int | float

# Controls, line and paragraph separators, bidi embeddings, overrides and isolates, and lone surrogates.
_HARMFUL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NOT_PLAIN = re.compile(r"[^ -~À-ſ–—‘’“”…█-▏]")  # each of these is one glyph in one cell
_EIGHTHS = ("", "▏", "▎", "▍", "▌", "▋", "▊", "▉")


def harmless(text: str) -> str:
    """Show as escapes the characters that could steer a terminal, reorder a line or fail to encode."""
    return _HARMFUL.sub(lambda match: ascii(match[0])[1:-1], text)


def is_number(cell: object) -> bool:
    return (isinstance(cell, int | float) and not isinstance(cell, bool)) or type(cell).__name__ == "Decimal"


def plottable(cell: Any) -> float | None:
    """The cell as a number for a chart. None if it is not one, or is so large that a sum might overflow a float."""
    if not is_number(cell) or cell != cell or not -1e150 < cell < 1e150:
        return None
    return cell if isinstance(cell, int) else float(cell)


def count_column(row: Sequence[Cell]) -> int | None:
    """The position of a row's first number."""
    return next((at for at, cell in enumerate(row) if is_number(cell)), None)


def fitted(row: Sequence[Cell], length: int, limit: int) -> Sequence[Cell]:
    """A row of exactly `length` cells. A short one is padded. In a long one, the extra cells join the last."""
    if len(row) > length:
        return [*row[: length - 1], " ".join(shown(cell, limit) for cell in row[length - 1 : length + limit])]
    return row if len(row) == length else [*row, *[""] * (length - len(row))]


def shown(cell: Cell, limit: int) -> str:
    """A cell as harmless text, cut to `limit` characters. Numbers have thousands separators."""
    text = number(cell) if not isinstance(cell, str) and is_number(cell) else harmless(str(cell)[: limit + 1])
    return text if len(text) <= limit else text[: limit - 1] + "…"


def number(value: float) -> str:
    try:
        return f"{value:,}"
    except ValueError:  # int refuses to print thousands of digits
        from decimal import Decimal

        return f"{Decimal(value):,}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def share(part: float, whole: float) -> str:
    """A percentage that rounds neither a little to nothing nor nearly all to all."""
    text = f"{part / whole:.1%}"
    if text == "0.0%" and part:
        return "<0.1%"
    return ">99.9%" if text == "100.0%" and part < whole else text


def bar(part: float, whole: float, cells: int) -> str:
    """A bar that would fill `cells` for the whole. Anything above zero leaves a mark."""
    if part <= 0:
        return ""
    full, eighths = divmod(max(1, int(part * cells * 8 // whole)), 8)
    return "█" * full + _EIGHTHS[eighths]


def width(text: str) -> int:
    """The terminal cells that harmless text takes."""
    if not _NOT_PLAIN.search(text):
        return len(text)
    from wcwidth import wcswidth  # slow to import, and most tables never need it

    return sum(max(0, wcswidth(glyph)) for glyph in _glyphs(text))


def cut(text: str, cells: int, keeps_end: bool = False) -> str:
    """Harmless text in at most `cells` terminal cells, never parting a letter from its marks."""
    if width(text) <= cells:
        return text
    kept = ""
    room = cells - 1
    for glyph in reversed([*_glyphs(text)]) if keeps_end else _glyphs(text):
        room -= width(glyph)
        if room < 0:
            break
        kept = glyph + kept if keeps_end else kept + glyph
    return (f"…{kept}" if keeps_end else f"{kept}…") if cells > 0 else ""


def _glyphs(text: str) -> Iterable[str]:
    if not _NOT_PLAIN.search(text):
        return text
    from wcwidth import iter_graphemes

    return iter_graphemes(text)
