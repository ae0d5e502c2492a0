"""One self-contained HTML page: summary figures, charts and a table that can be filtered."""

import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from itertools import chain, islice
from string import Template
from typing import BinaryIO

from .charts import CELL_CHARACTERS, Counts, charts_of, figures_of
from .question import Question
from .series import Groups
from .text import Cell, count_column, fitted, is_number, plural, shown

TABLE_ROWS = 100_000
TABLE_BYTES = 8_000_000

_STATIC_ROWS = 100  # written as HTML too, for a reader without JavaScript


def write_report(
    file: BinaryIO,
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *,
    key_cells: int = 0,
    total: int | None = None,
    is_cut: bool = False,
    question: Question | None = None,
) -> None:
    """Write the page in one pass over `rows`, in bounded memory.

    The first number in the first row, after the key's cells, marks the count column. Cells beyond the header join its
    last column. Shares are of `total` if it is given, and else of the rows, unless they were cut from a longer list.
    """
    rows = iter(rows)
    head = list(islice(rows, 1))
    header = header or [""] * max(1, len(head[0]) if head else 0)
    first = fitted(head[0] if head else (), len(header), CELL_CHARACTERS)
    table = _Table(header, first)
    question = question or Question()
    groups = Groups(question) if question.group else None
    at = count_column(first[key_cells:])
    counts = None if at is None else Counts(key_cells + at, total, is_cut)
    row_count = 0
    for row_count, row in enumerate(chain(head, rows), 1):
        if not table.full:
            table.add(row)
        if counts:
            counts.add(row, row_count)
        if groups:
            groups.add(row)
    summary = ""
    if counts:
        name = shown(header[counts.column] or "value", CELL_CHARACTERS)
        charts = groups.charts(name) if groups else charts_of(counts, name, row_count, question)
        summary = f'{figures_of(counts, row_count, question)}<div class="charts">{charts}</div>'
    command = escape(shown(question.command, 5 * CELL_CHARACTERS))

    style, script = _asset("report.css"), _asset("report.js")
    page = Template(_asset("report.html")).substitute(
        title=escape(shown(title, CELL_CHARACTERS)),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        summary=summary,
        command=command and f'<p class="command">{command}</p>',
        notes=table.notes(row_count, charted=counts is not None and not groups),
        status=plural(len(table.rows), "row"),
        head=table.html_row("#", [shown(name, CELL_CHARACTERS) for name in header], "th"),
        body=table.static_body(),
        data=",\n".join(table.rows),
    )
    file.write(page.encode())


class _Table:
    """The first rows, as many as a page can carry, each a JSON array of the strings to show."""

    def __init__(self, header: Sequence[str], first: Sequence[Cell]) -> None:
        self.rows: list[str] = []
        self.full = False
        self._length = len(header)
        self._kinds = ["number" if is_number(cell) else "text" for cell in first]
        self._bytes = 0
        self._cut = False
        self._encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

    def add(self, row: Sequence[Cell]) -> None:
        cells = [shown(cell, CELL_CHARACTERS) for cell in fitted(row, self._length, CELL_CHARACTERS)]
        self._cut = self._cut or any(len(cell) == CELL_CHARACTERS and cell[-1] == "…" for cell in cells)
        # With no "<" left, nothing in the data can end its script element or open a comment there.
        encoded = self._encode(cells).replace("<", r"\u003c")
        self.rows.append(encoded)
        self._bytes += len(encoded.encode())
        self.full = len(self.rows) >= TABLE_ROWS or self._bytes >= TABLE_BYTES

    def html_row(self, position: str, cells: Sequence[str], tag: str) -> str:
        pairs = zip(["position", *self._kinds], [position, *cells], strict=True)
        return "<tr>" + "".join(f'<{tag} class="{kind}">{escape(cell)}</{tag}>' for kind, cell in pairs) + "</tr>"

    def static_body(self) -> str:
        rows = enumerate(self.rows[:_STATIC_ROWS], 1)
        return "\n".join(self.html_row(str(position), json.loads(row), "td") for position, row in rows)

    def notes(self, row_count: int, charted: bool) -> str:
        notes = []
        if row_count > len(self.rows):
            notes.append(f"The table and its filter hold only the first {len(self.rows):,} of {row_count:,} rows.")
            if charted:
                notes.append("The figures and charts cover them all.")
        if self._cut:
            notes.append(f"Long cells are cut to {CELL_CHARACTERS} characters.")
        if notes:
            notes.append("For everything, run the job with <code>-o FILE.tsv</code>.")
        html = f'<p class="note">{" ".join(notes)}</p>' if notes else ""
        if len(self.rows) > _STATIC_ROWS:
            html += f'<noscript><p class="note">Rows past the first {_STATIC_ROWS} need JavaScript.</p></noscript>'
        return html


def _asset(name: str) -> str:
    # Read as text, so that a checkout with CRLF gives the same page, and the hash that a browser computes.
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + b64encode(sha256(source.encode()).digest()).decode()
