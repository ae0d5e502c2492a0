"""The head of the HTML report: figures and charts for a column of counts."""

import heapq
import math
from collections.abc import Sequence
from html import escape

from .cloud import word_cloud
from .question import Question
from .text import Cell, number, plottable, plural, share, shown

CELL_CHARACTERS = 400
TOP_ITEMS = 15
ROWS_IN_ORDER = 60
CLOUD_WORDS = 120

_BANDS_PER_DECADE = 100  # counts within 2.3% of each other share a band, which is finer than the plot can show


class Counts:
    """What the figures and charts need to know about a column of any length.

    `whole` is the total with any rows that were cut off. If some were and it is not known, there are no shares.
    """

    def __init__(self, column: int, whole: int | None, is_cut: bool) -> None:
        self.column, self._whole, self._is_cut = column, whole, is_cut
        self.left_out = 0
        self.ones = 0
        self.first: list[tuple[str, float]] = []
        self.any_negative = False
        self._int_total = 0  # apart from the floats, to stay exact
        self._float_total = 0.0
        self._top: list[tuple[float, int, Sequence[Cell]]] = []  # a heap; of equal counts, the earlier row wins
        self._bands: dict[int, int] = {}  # how many rows have a count in each band of the logarithm

    def add(self, row: Sequence[Cell], position: int) -> None:
        count = plottable(row[self.column]) if self.column < len(row) else None
        if count is None:
            self.left_out += 1
            return
        if len(self.first) < ROWS_IN_ORDER:
            self.first.append((self._label(row, position), count))
        if isinstance(count, int):
            self._int_total += count
        else:
            self._float_total += count
        if count > 0:
            band = round(math.log10(count) * _BANDS_PER_DECADE)
            self._bands[band] = self._bands.get(band, 0) + 1
            self.ones += count == 1
        elif count < 0:
            self.any_negative = True
        if len(self._top) < CLOUD_WORDS:
            heapq.heappush(self._top, (count, -position, tuple(row)))
        elif count > self._top[0][0]:
            heapq.heapreplace(self._top, (count, -position, tuple(row)))

    @property
    def total(self) -> float:
        if self._whole is not None:
            return self._whole
        return self._int_total + self._float_total if self._float_total else self._int_total

    @property
    def has_shares(self) -> bool:
        return self.total > 0 and not self.any_negative and (self._whole is not None or not self._is_cut)

    def top(self, most: int = TOP_ITEMS) -> list[tuple[str, float]]:
        return [(self._label(row, -position), count) for count, position, row in heapq.nlargest(most, self._top)]

    def _label(self, row: Sequence[Cell], position: int) -> str:
        """A count is named by the cells before it, or else by those after it."""
        cells = row[: self.column] or row[self.column + 1 : self.column + 4] or [f"row {position:,}"]
        return " · ".join(shown(cell, CELL_CHARACTERS) for cell in cells)

    def curve(self) -> list[tuple[float, float]]:
        """(log rank, log count) of the first and the last row in each band, from the highest count down."""
        points = []
        rank = 0
        for band, rows in sorted(self._bands.items(), reverse=True):
            points += [(math.log10(end), band / _BANDS_PER_DECADE) for end in sorted({rank + 1, rank + rows})]
            rank += rows
        return points


def figures_of(counts: Counts, row_count: int, question: Question) -> str:
    top, is_ranking = counts.top(), question.is_ranked and question.adds_up and not question.group
    figures = [("Rows", number(row_count))]
    if top:
        figures += [("Total", rounded(counts.total))] * question.adds_up + [("Highest", rounded(top[0][1]))]
    in_top = sum(count for _, count in top)
    if (
        is_ranking
        and counts.has_shares
        and (row_count > len(top) or (isinstance(in_top, int) and in_top < counts.total))
    ):
        figures.append((f"Share of the top {len(top)}", share(in_top, counts.total)))
    if is_ranking and counts.ones and isinstance(counts.total, int):
        figures.append(("Counted once", number(counts.ones)))
    html = "".join(f"<div><dt>{label}</dt><dd>{escape(value)}</dd></div>" for label, value in figures)
    html = f'<dl class="figures">{html}</dl>\n'
    if counts.left_out:
        html += (
            f'<p class="note">The total and the charts leave out {plural(counts.left_out, "row")} '
            "whose value is not a number, or is too large to draw.</p>\n"
        )
    return html


def charts_of(counts: Counts, name: str, row_count: int, question: Question) -> str:
    top, curve = counts.top(), counts.curve()
    total = counts.total if counts.has_shares and question.adds_up else None
    if not top:
        return ""
    if not question.is_ranked:
        which = f"the first {len(counts.first)} rows" if row_count > len(counts.first) else "each row"
        return bar_chart(f"The {name} of {which}", counts.first, total)
    cloud = as_chart("Word cloud", word_cloud(counts.top(CLOUD_WORDS)), True) if question.job == "words" else ""
    has_plot = question.adds_up and curve and curve[-1][0] >= 1  # a log axis needs ten ranks to be read
    return (
        cloud
        + bar_chart(f"Top {len(top)} by {name}", top, total)
        + (_rank_plot(curve, escape(name)) if has_plot else "")
    )


def as_chart(title: str, html: str, is_wide: bool = False) -> str:
    kind = ' class="wide"' if is_wide else ""
    return f"<section{kind}><h2>{escape(title)}</h2>{html}</section>\n"


def bar_chart(title: str, bars: list[tuple[str, float]], total: float | None = None) -> str:
    # Bars start at zero, which lies inside the track when a value is negative.
    low, high = min(0, *(count for _, count in bars)), max(0, *(count for _, count in bars))
    span = (high - low) or 1
    items = [
        f'<li><span class="label" title="{escape(label)}">{escape(label)}</span><svg aria-hidden="true">'
        f'<rect x="{(min(0, count) - low) / span:.2%}" width="{abs(count) / span:.2%}" height="100%" rx="3"/></svg>'
        f'<span class="number">{rounded(count)}</span>'
        f'<span class="share">{escape(share(count, total)) if total else ""}</span></li>\n'
        for label, count in bars
    ]
    return as_chart(title, f'<ol class="bars">\n{"".join(items)}</ol>')


def _rank_plot(curve: list[tuple[float, float]], name_html: str) -> str:
    """A log-log plot. Positions are percentages, so that it fills any width while its labels keep their size."""
    right, peak = curve[-1][0], curve[0][1]
    bottom = math.floor(curve[-1][1])
    top = max(peak + 0.05 * (peak - bottom), bottom + 1)

    def x(log_rank: float) -> str:
        return f"{100 * log_rank / right:.2f}"

    def y(log_count: float) -> str:
        return f"{100 * (top - log_count) / (top - bottom):.2f}"

    axes = [
        f'<line x1="{x(power)}%" x2="{x(power)}%" y2="100%"/>'
        f'<text x="{x(power)}%" y="100%" dy="18" text-anchor="middle">{_power_of_ten(power)}</text>'
        for power in _ticks(0, right)
    ] + [
        f'<line y1="{y(power)}%" y2="{y(power)}%" x2="100%"/>'
        f'<text y="{y(power)}%" dx="-8" dy="4" text-anchor="end">{_power_of_ten(power)}</text>'
        for power in _ticks(bottom, top)
    ]
    points = " ".join(f"{x(rank)},{y(count)}" for rank, count in curve)
    return (
        '<section><h2>Rank and frequency</h2><div class="plot">'
        f'<svg role="img" aria-label="Log-log plot of {name_html} against rank">{"".join(axes)}\n'
        '<svg viewBox="0 0 100 100" preserveAspectRatio="none">'
        f'<polygon points="0,100 {points} 100,100"/>\n'
        f'<path class="zipf" d="M0,{y(peak)} L{x(min(right, peak - bottom))},{y(max(peak - right, bottom))}"/>\n'
        f'<polyline points="{points}"/></svg></svg></div>'
        f'<p class="caption">Every {name_html} above zero against its rank, on log scales. '
        "The dashed line is Zipf’s law: 1 ÷ rank.</p></section>\n"
    )


def _ticks(low: int, high: float) -> range:
    return range(low, math.floor(high) + 1, int(high - low) // 8 + 1)


def _power_of_ten(power: int) -> str:
    if 0 <= power < 15:
        return f"{10 ** (power % 3)}{('', 'k', 'M', 'G', 'T')[power // 3]}"
    return f"{10.0**power:g}"


def rounded(value: float) -> str:
    """Whole numbers stay exact. Floats lose the digits that are only noise in a chart; the table has them."""
    return number(value) if isinstance(value, int) else f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"
