"""The speed-ups as an SVG chart: a line for each row and a panel for each size, on a logarithmic scale."""

import math
from collections.abc import Iterator
from html import escape

from benchmarks.programs import MAPFOLD
from benchmarks.report import HEADINGS, Outcomes, times
from benchmarks.results import Outcome
from benchmarks.row import Row

NAMES_WIDTH, PLOT_WIDTH, FIGURE_WIDTH, GAP = 128, 300, 48, 28
TOP, LINE, BOTTOM = 92, 22, 14
LEAST, MOST = 1 / 10, 64
TICKS = {1 / 8: "⅛", 1 / 4: "¼", 1 / 2: "½", 1: "1", 2: "2", 4: "4", 8: "8", 16: "16", 32: "32"}
INK, AXIS, GRID, STRIPE = "#1f2328", "#8c959f", "#d8dee4", "#f6f8fa"
# Blue and orange can be told apart with any kind of colour vision.
WON, LOST = "#2f6fbd", "#d9730d"


def svg(results: dict[str, Outcomes]) -> str:
    races = {size: {row.name: o for row, o in outcomes.items() if _is_race(row)} for size, outcomes in results.items()}
    names = list(dict.fromkeys(name for rows in races.values() for name in rows))
    panel = PLOT_WIDTH + FIGURE_WIDTH + GAP
    width, bottom = NAMES_WIDTH + panel * len(races) - GAP + 12, TOP + LINE * len(names)
    tops = {name: TOP + LINE * index for index, name in enumerate(names)}
    shapes = [_box(0, 0, width, bottom + BOTTOM, "white"), *_heading()]
    shapes += [_box(0, top, width, LINE, STRIPE) for top in list(tops.values())[::2]]
    shapes += [_text(12, top + 15, name) for name, top in tops.items()]
    for index, (size, rows) in enumerate(races.items()):
        left = NAMES_WIDTH + panel * index
        shapes += _axis(HEADINGS[size], left, bottom)
        for name, outcome in rows.items():
            shapes += _bars(outcome, left, tops[name])
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + BOTTOM}" width="{width}" '
        f'font-family="Helvetica, Arial, DejaVu Sans, sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])


def _is_race(row: Row) -> bool:
    """Not if its target is a time, or it compares mapfold with itself."""
    return any(target.speedup for target in row.targets) and row.rivals[0].command[0] != MAPFOLD


def _heading() -> Iterator[str]:
    yield _text(12, 24, "How many times as fast as the fastest peer", 'font-size="16" font-weight="bold"')
    yield _text(12, 44, "Upper bar and figure: command line. Lower bar: Python API. A bar to the left of 1 is a loss.")


def _axis(title: str, left: float, bottom: float) -> Iterator[str]:
    yield _text(left + _x(1), TOP - 22, title, 'text-anchor="middle" font-weight="bold"')
    for ratio, label in TICKS.items():
        yield _box(left + _x(ratio) - 0.5, TOP, 1, bottom - TOP, AXIS if ratio == 1 else GRID)
        yield _text(left + _x(ratio), TOP - 6, label, 'text-anchor="middle"')


def _bars(outcome: Outcome | None, left: float, top: float) -> Iterator[str]:
    if not (outcome and outcome.fastest):
        yield _text(left + _x(1) + 6, top + 15, "no peer finished" if outcome else "failed", f'fill="{LOST}"')
        return
    height = 14 / len(outcome.ours)
    for index, ours in enumerate(outcome.ours):
        speedup = outcome.speedup(ours)
        start, end = sorted((_x(1), _x(speedup)))
        colour = WON if speedup >= 1 else LOST
        yield _box(left + start, top + 4 + index * height, max(end - start, 1.5), height - 1, colour)
    yield _text(left + PLOT_WIDTH + FIGURE_WIDTH, top + 15, times(outcome.speedup(outcome.cli)), 'text-anchor="end"')


def _x(ratio: float) -> float:
    return PLOT_WIDTH * math.log(min(max(ratio, LEAST), MOST) / LEAST, MOST / LEAST)


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'
