"""A trace's stages as text for a terminal, or as tables for a notebook."""

from collections.abc import Iterable, Iterator, Sequence

from ..display.text import cut, harmless, width
from .stages import Line, Stage

_INDENT = "  "
_GIVES = "⇒"
_NARROWEST = 20


def as_text(stages: Iterable[Stage], columns: int) -> str:
    columns = max(columns, _NARROWEST)
    return "\n\n".join("\n".join(_stage_as_text(stage, columns)) for stage in stages)


def _stage_as_text(stage: Stage, columns: int) -> Iterator[str]:
    yield from _filled(harmless(stage.title).split(" "), "", _INDENT * 3, columns)
    # The arrows line up after the widest left side that fits in half a line.
    lefts = (width(" ".join(line.given)) for block in stage.blocks for line in block.lines if line.gave)
    left = max((size for size in lefts if size <= columns // 2 - len(_INDENT * 2)), default=0)
    for block in stage.blocks:
        yield from _filled(block.title.split(" "), _INDENT, _INDENT * 3, columns)
        for line in block.lines:
            yield from _line_as_text(line, left, columns)
    if stage.note:
        yield from _filled(stage.note.split(" "), _INDENT, _INDENT * 3, columns)


def _line_as_text(line: Line, left: int, columns: int) -> Iterator[str]:
    given = " ".join(line.given)
    if line.gave and width(given) <= left:
        start = f"{_INDENT * 2}{given}{' ' * (left - width(given))} {_GIVES} "
    else:
        yield from _filled(line.given, _INDENT * 2, _INDENT * 4, columns)
        start = f"{_INDENT * 3}{_GIVES} "
    if line.gave:
        yield from _filled(line.gave, start, " " * width(start), columns)


def _filled(words: Sequence[str], first: str, later: str, columns: int) -> Iterator[str]:
    """Lines of whole words, after the given beginnings. A word that is too long for any line is cut."""
    line = first + cut(words[0], columns - width(first))
    for word in words[1:]:
        if width(line) + 1 + width(word) <= columns:
            line += f" {word}"
        else:
            yield line
            line = later + cut(word, columns - len(later))
    yield line


def as_html(stages: Iterable[Stage]) -> str:
    from ..display.html_table import html_table

    return "".join(html_table(stage.header, _cells(stage), title=stage.title, note=stage.note) for stage in stages)


def _cells(stage: Stage) -> Iterator[list[str]]:
    for block in stage.blocks:
        for place, line in enumerate(block.lines or [Line([])]):
            cells = ["" if place else block.title, " ".join(line.given), " ".join(line.gave or [])]
            yield cells[: len(stage.header)]
