"""Charts of rows that come in groups: a line for each item across hours or chapters, or else bars for each group."""

import heapq
import math
from collections.abc import Iterator, Sequence
from html import escape

from .charts import CELL_CHARACTERS, as_chart, bar_chart, rounded
from .question import Question
from .text import Cell, plottable, shown, width

LINES = 8  # as many as the style sheet has colours
PANELS, BARS_IN_A_PANEL = 12, 10
MOST_GROUPS, MOST_POINTS = 2000, 200_000
_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _TOP, _RIGHT = 960, 330, 64, 30, 10, 44
_LABEL_CHARACTERS = 20


class Groups:
    """Gathers the first rows of (item..., group, number). A group is known by its position: names may repeat."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.no_name = "(start)" if question.group == "section" else "(empty)"
        self.names: list[str] = []
        self.points: dict[str, dict[int, float]] = {}  # for each item, by group
        self.panels: dict[tuple[int, str], list[tuple[str, float]]] = {}
        self.size = 0
        self.is_cut = False

    def add(self, row: Sequence[Cell]) -> None:
        item = " · ".join(shown(cell, CELL_CHARACTERS) for cell in row[:-2])
        name, value = shown(row[-2], CELL_CHARACTERS) or self.no_name, plottable(row[-1])
        known, place = self.points.get(item, {}), len(self.names) - 1
        if by_item := self.question.job == "phrases":  # its rows come phrase by phrase, and others' group by group
            place = len(known)
        elif self.names[-1:] != [name] or place in known:
            place += 1
        if place >= MOST_GROUPS or self.size >= MOST_POINTS or value is None:
            self.is_cut = True
            return
        if place == len(self.names):
            self.names.append(name)
        self.points.setdefault(item, known)[place] = value
        self.size += 1
        panel = (0, item) if by_item else (place, name)
        if panel in self.panels or len(self.panels) < PANELS:
            self.panels.setdefault(panel, []).append((name if by_item else item, value))

    def charts(self, measure: str) -> str:
        question, totals = self.question, {item: sum(each.values()) for item, each in self.points.items()}
        is_series = len(self.names) > 1 and (
            question.group == "section" or (question.group != "path" and all(n[0].isdigit() for n in self.names))
        )
        html = self._lines(measure, totals) if is_series else ""
        if is_series and question.job == "phrases":
            return html + bar_chart("In all, by phrase", [*totals.items()][:30])
        return html + "".join(
            bar_chart(name + f" (first {BARS_IN_A_PANEL})" * (len(rows) > BARS_IN_A_PANEL), rows[:BARS_IN_A_PANEL])
            for (_, name), rows in self.panels.items()
        )

    def _lines(self, measure: str, totals: dict[str, float]) -> str:
        highest = set(heapq.nlargest(LINES, totals, key=totals.__getitem__))
        items = [item for item in totals if item in highest]
        values = [value for item in items for value in self.points[item].values()]
        ticks = _round_steps(min(0, *values), max(0, *values), all(isinstance(value, int) for value in values))

        def x(place: int) -> float:
            return round(_LEFT + place * (_WIDTH - _LEFT - _RIGHT) / (len(self.names) - 1), 1)

        def y(value: float) -> float:
            return round(_TOP + (ticks[-1] - value) / (ticks[-1] - ticks[0]) * (_HEIGHT - _TOP - _BOTTOM), 1)

        parts = [
            f'<line x1="{_LEFT}" x2="{_WIDTH - _RIGHT}" y1="{y(tick)}" y2="{y(tick)}"/>'
            f'<text x="{_LEFT - 8}" y="{y(tick) + 4}" text-anchor="end">{_short(tick)}</text>'
            for tick in ticks
        ]
        labels = [shown(name, _LABEL_CHARACTERS) for name in self.names]
        step = math.ceil(len(labels) * (7 * max(map(width, labels)) + 16) / (_WIDTH - _LEFT - _RIGHT))
        parts += [
            f'<text x="{x(place)}" y="{_HEIGHT - 8}" text-anchor="middle">{escape(labels[place])}</text>'
            for place in range(0, len(labels), step)
        ]
        for colour, item in enumerate(items):
            points = list(self._points(item))
            path = " ".join(f"{'L' if joins else 'M'}{x(place)},{y(value)}" for place, value, joins in points)
            dots = "".join(
                f'<circle cx="{x(place)}" cy="{y(value)}" r="{3.5 if len(labels) <= 50 else 2}">'
                f"<title>{escape(item)}, {escape(self.names[place])}: {rounded(value)}</title></circle>"
                for place, value, _ in points
            )
            parts.append(f'<g class="c{colour}"><path d="{path}"/>{dots}</g>\n')
        legend = "".join(f'<li class="c{colour}"><span>{escape(item)}</span></li>' for colour, item in enumerate(items))
        title = f"{measure[:1].upper()}{measure[1:]} in each {self.question.group}"
        notes = [f"The {LINES} highest items."] * (len(totals) > LINES)
        notes += ["A gap means that the item has no row there."] * (not self.question.lists_all)
        notes += ["Only the first rows are drawn."] * self.is_cut
        return as_chart(
            title,
            f'<ul class="legend">{legend}</ul><svg class="lines" role="img" aria-label="{escape(title)}" '
            f'viewBox="0 0 {_WIDTH} {_HEIGHT}">{"".join(parts)}</svg><p class="caption">{" ".join(notes)}</p>',
            is_wide=True,
        )

    def _points(self, item: str) -> Iterator[tuple[int, float, bool]]:
        """(position, value, whether a line joins it to the one before). If all rows are there, a missing one is 0."""
        known = self.points[item]
        if self.question.lists_all and not self.is_cut:
            known = {place: known.get(place, 0) for place in range(len(self.names))}
        return ((place, value, place - 1 in known) for place, value in known.items())


def _round_steps(low: float, high: float, is_whole: bool) -> list[float]:
    """A few round numbers, from `low` or less to `high` or more."""
    least = max((high - low) / 6, is_whole) or 1
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    first = math.floor(low / step)
    return [step * count for count in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _short(value: float) -> str:
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{letter}"
    return f"{value:g}"
