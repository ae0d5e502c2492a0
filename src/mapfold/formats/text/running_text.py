"""Plain text in which what is looked for may run on from one line to the next."""

import os
import shutil
from collections.abc import Callable, Iterator

from ...components import Cutter, Shape, Split, built_in
from ...storage.files import File, reading
from ...storage.scratch import writing_temporary
from ...support.boms import from_bom
from .blocks import Block
from .encoding import lenient, to_utf8
from .lines import Lines

_WINDOWS = (1 << 12, 1 << 15)  # how much is read on each side of a cut to judge it: at first, and if in doubt


@built_in
class RunningText(Lines):
    """Lines, cut into splits only where `might_span(text before, text after)` is false.

    Blocks are cut at any line, so memory is bounded: whoever reads a split carries its own state from block to block.
    """

    shape = Shape.RUNNING_LINE

    def __init__(self, lines: Lines, might_span: Callable[[str, str], bool]) -> None:
        super().__init__(lines.encoding, errors=lines.errors)
        self.refuses_binary, self.might_span = lines.refuses_binary, might_span

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        """Cut as lines are cut, and then undo the cuts that are not safe."""
        lines = Lines(self.encoding, errors=self.errors)
        lines.refuses_binary = self.refuses_binary
        held = None
        for piece in lines.cut(split, cutter):
            if held is None:
                held = piece
            elif any(self._is_safe(held, piece, window) for window in _WINDOWS):
                yield held
                held = piece
            else:
                held = _joined(held, piece)
        if held:
            yield held

    def _is_safe(self, earlier: Split, later: Split, window: int) -> bool:
        with reading(later.path), earlier.open() as before, later.open() as after:
            encoding = later.dealt.encoding if later.dealt else from_bom(after.read(4), self.encoding)[0]
            end = earlier.size - earlier.dealt.bom if earlier.dealt else later.start
            before.seek(max(end - window, 0))
            after.seek(0 if later.is_copy else end)
            # The outermost line on each side may be only part of one.
            above = before.read(min(end, window)).splitlines()[end > window :]
            ahead = after.read(window)
            below = ahead.splitlines()[: -1 if len(ahead) == window else None]
        codec = Block(bytearray(), 0, encoding).codec
        errors = lenient(self.errors)
        texts = ((to_utf8(bytearray(line), codec, errors) for line in side) for side in (above[::-1], below))
        last, first = (next(filter(bytearray.strip, side), b"").decode() for side in texts)
        return not self.might_span(last, first)


def _joined(earlier: Split, later: Split) -> Split:
    if not later.is_copy or earlier.file is None or later.file is None:
        return earlier._replace(end=later.end)
    return earlier._replace(end=later.end, file=_appended(earlier.file, later.file))


def _appended(copy: File, more: File) -> File:
    """Move one temporary piece of a stream to the end of another."""
    with writing_temporary(copy.location), open(copy.location, "ab") as target, more.open() as source:
        shutil.copyfileobj(source, target)
    os.unlink(more.location)
    return copy._replace(size=copy.size + more.size)
