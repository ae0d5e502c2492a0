"""Text that is divided into sections, such as chapters. No split lies across two."""

import os
from collections.abc import Iterable, Iterator, Set
from functools import partial
from itertools import chain, count, groupby
from operator import itemgetter
from typing import IO, Any

from ...components import Cutter, Dealt, InputFormat, Section, Split, built_in
from ...errors import UsageError
from ...kernels import LineSplitter, count_lines, lines_that_may_match
from ...tokens.composing import composed, has_too_many_marks
from ...tokens.patterns import compiled, machine_regex
from .blocks import Block, TextFormat
from .encoding import has_plain_lines
from .lines import Lines, WholeFiles

_FILE_NUMBERS = count()  # files are listed in reading order, so these sort the sections of all sources


@built_in
class Sections(InputFormat):
    """Another format, whose files are also cut at each line that matches. Each split says which section it is in."""

    def __init__(self, format: InputFormat, pattern: str) -> None:
        self.format, self.pattern = format, pattern

    def splits(self, source: str) -> Iterable[Split]:
        return (split._replace(number=next(_FILE_NUMBERS)) for split in self.format.splits(source))

    def with_encoding(self, encoding: str | None = None, errors: str | None = None) -> InputFormat:
        return Sections(self.format.with_encoding(encoding, errors), self.pattern)

    def review(self, facts: Set[Any]) -> Iterable[str]:
        return self.format.review(facts)

    def for_file(self, split: Split) -> InputFormat:
        format = self.format.for_file(split)
        if not isinstance(format, TextFormat) or isinstance(format, WholeFiles):
            raise UsageError(f"--by-section needs lines of text, and {split.path} is not read as such")
        return format if split.section else _SectionCutter(format, self.pattern)


@built_in
class _SectionCutter(InputFormat):
    def __init__(self, format: TextFormat, pattern: str) -> None:
        self.format, self.pattern, self.shape = format, compiled(pattern), format.shape
        self.text = TextFormat(format.encoding, errors=format.errors)
        self.text.refuses_binary = format.refuses_binary

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        self.section = Section(split.number, -1, "")
        for piece in self.format.cut(split, cutter._replace(deal_from=0)):
            self.lines = piece.dealt.lines_before if piece.dealt else 0
            is_empty = True
            for section, parts in groupby(self._parts(piece), itemgetter(0)):
                is_empty = False
                yield self._split_of(piece._replace(section=section), map(itemgetter(1), parts), cutter)
            if is_empty:
                yield piece._replace(section=self.section)
            elif piece.file and piece.is_copy:
                os.unlink(piece.file.location)

    def _split_of(self, piece: Split, blocks: Iterator[Block], cutter: Cutter) -> Split:
        first = next(blocks)
        if not piece.is_copy and has_plain_lines(first.encoding):
            size = sum(len(block.data) for block in chain([first], blocks))
            return piece._replace(start=first.offset, end=first.offset + first.bom + size)
        dealt = Dealt(self.lines, first.encoding, first.bom)
        copy = cutter.spool(partial(self._fill, chain([first], blocks)))
        layout = piece.data or getattr(self.format, "layout", None)  # only the first copy has the top of a table
        end = first.offset + first.bom + copy.size
        return piece._replace(start=first.offset, end=end, data=layout, file=copy, dealt=dealt)

    def _fill(self, blocks: Iterable[Block], copy: IO[bytes]) -> None:
        for block in blocks:
            self.lines += count_lines(block.data)
            copy.write(block.data)

    def _parts(self, piece: Split) -> Iterator[tuple[Section, Block]]:
        for block in self.text.blocks(piece):
            start = 0
            for offset, name in self._headings(block):
                if (end := offset - block.offset - block.bom) > start:
                    yield self.section, block.part(start, end)
                    start = end
                self.section = Section(self.section.source, offset, name)
            yield self.section, block.part(start, len(block.data))

    def _headings(self, block: Block) -> Iterator[tuple[int, str]]:
        """A line that is bad is no heading. Its reader says what is wrong with it."""
        search, group = self.pattern.search, min(self.pattern.groups, 1)
        regex = machine_regex(self.pattern.pattern)
        records = lines_that_may_match(Lines().batch_of(block, LineSplitter()), regex) if regex else block.lines()
        for record in records:
            if type(record) is tuple:
                offset, line = record
                if not line.isascii():
                    line = "" if has_too_many_marks(line) else composed(line.replace("\xa0", " "))
                # Blanks at the end of a line cannot be seen, so they must not keep $ from matching.
                if match := search(line) or (line[-1:].isspace() and search(line.rstrip())):
                    yield offset, match[group] or ""
