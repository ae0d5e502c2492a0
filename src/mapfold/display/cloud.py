"""A word cloud. It is laid out here, so it needs no script, and is the same in every browser."""

import math
from collections.abc import Sequence
from html import escape

from .text import number, shown, width

_WIDTH, _HEIGHT = 960, 340
_SMALLEST, _LARGEST = 13, 74
_CELL = 0.54  # the width of a terminal's cell, in ems
_Box = tuple[float, float, float, float]  # its centre, and half its width and height


def word_cloud(words: Sequence[tuple[str, float]]) -> str:
    """For words that come highest first. A word's size grows with the root of its count."""
    boxes: list[_Box] = []
    parts = []
    low, high = math.sqrt(words[-1][1]), math.sqrt(words[0][1])
    for place, (word, count) in enumerate(words):
        text = shown(word, 24)
        size = _SMALLEST + (_LARGEST - _SMALLEST) * ((math.sqrt(count) - low) / (high - low) if high > low else 0.2)
        length = max(width(text), 1) * _CELL * size
        if box := _free_place(length / 2 + 3, size * 0.56, boxes, place):
            boxes.append(box)
            parts.append(
                f'<text class="c{place % 6}" x="{box[0]:.0f}" y="{box[1] + 0.35 * size:.0f}" font-size="{size:.0f}" '
                f'textLength="{length:.0f}" lengthAdjust="spacingAndGlyphs">{escape(text)}'
                f"<title>{number(count)}</title></text>\n"
            )
    view = f"{-_WIDTH // 2} {-_HEIGHT // 2} {_WIDTH} {_HEIGHT}"
    return f'<svg class="cloud" role="img" aria-label="Word cloud" viewBox="{view}">{"".join(parts)}</svg>'


def _free_place(across: float, down: float, boxes: list[_Box], turn: int) -> _Box | None:
    """The first place on a spiral from the centre where a box of that half width and half height fits."""
    last: list[_Box] = []  # the box that was last in the way is likely to be so again
    for step in range(1500):
        radius, angle = step / 1500, step * 0.13 + turn
        x, y = radius * math.cos(angle) * _WIDTH / 2, radius * math.sin(angle) * _HEIGHT / 2
        if abs(x) + across > _WIDTH / 2 or abs(y) + down > _HEIGHT / 2:
            continue
        for box in last + boxes:
            if abs(x - box[0]) < across + box[2] and abs(y - box[1]) < down + box[3]:
                last = [box]
                break
        else:
            return x, y, across, down
    return None
