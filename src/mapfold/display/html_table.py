"""A small table as a fragment of HTML, for a notebook."""

from collections.abc import Iterable, Sequence
from html import escape

from .text import Cell, is_number, shown

CELL_CHARACTERS = 200
COLUMNS = 20
# MathJax 2 and 3 leave these classes alone. Otherwise they would set the text between two dollar signs as a formula.
_NOT_MATH = "tex2jax_ignore mathjax_ignore"


def html_table(header: Sequence[str], rows: Iterable[Sequence[Cell]], *, title: str = "", note: str = "") -> str:
    """Every row that is given, with all text escaped. Long cells and wide rows are cut, and numbers aligned right."""
    body = list(rows)
    sides = ["right" if any(_has_number(row, at) for row in body) else "left" for at in range(len(header))]
    head, cells = _row("th", header, sides), "".join(_row("td", row, sides) for row in body)
    table = f"<table><thead>{head}</thead><tbody>{cells}</tbody></table>" if body else ""
    above = f"<p><strong>{_text(title)}</strong></p>" if title else ""
    below = f"<p><small>{'<br>'.join(map(_text, note.splitlines()))}</small></p>" if note else ""
    return f'<div class="{_NOT_MATH}">{above}{table}{below}</div>'


def _has_number(row: Sequence[Cell], at: int) -> bool:
    return at < len(row) and is_number(row[at])


def _row(tag: str, cells: Sequence[Cell], sides: Sequence[str]) -> str:
    kept = [*cells[:COLUMNS], "…"] if len(cells) > COLUMNS else cells
    html = (
        f'<{tag} style="text-align: {side}; white-space: pre-wrap">{_text(cell)}</{tag}>'
        for cell, side in zip(kept, sides, strict=False)
    )
    return f"<tr>{''.join(html)}</tr>"


def _text(cell: Cell) -> str:
    text = shown(cell, CELL_CHARACTERS)
    return escape(text.replace(",", "") if is_number(cell) else text)  # no separators: it may be a year or an id
