"""Plain text as input: a record for each line, paragraph or file."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ...components import Cutter, RecordStream, Shape, Split, built_in
from ...errors import BadRecord, UsageError
from ...kernels import Batch, ParagraphSplitter, Splitter, WholeSplitter, end_of_last_blank_line, is_clean_utf8
from .blocks import Block, TextFormat, end_of_last_line
from .encoding import BOM, UTF8, decode


@built_in
class Lines(TextFormat):
    """(byte offset, line) for every line, blank ones too."""

    shape: Shape | None = Shape.LINE

    def records(self, block: Block) -> RecordStream:
        return block.lines()


@built_in
class KeyValueLines(TextFormat):
    """Each line cut at its first separator. Without one, the line is the key and the value is empty."""

    shape = Shape.KEY_AND_VALUE

    def __init__(self, separator: str = "\t", encoding: str | None = None, *, errors: str = "strict") -> None:
        super().__init__(encoding, errors=errors)
        if not separator:
            raise UsageError("the separator of KeyValueLines cannot be empty")
        self.separator = self.detail = separator

    def records(self, block: Block) -> RecordStream:
        for line in block.lines():
            if isinstance(line, BadRecord):
                yield line
            else:
                key, _, value = line[1].partition(self.separator)
                yield key, value

    def locate(self, split: Split, key: Any, index: int) -> str:
        return f"{split.path}, line {self.lines_before(split, split.start) + index + 1}"


@built_in
class Paragraphs(TextFormat):
    """(byte offset, text) for each run of lines that are not blank, joined by LF."""

    shape = Shape.PARAGRAPH

    def row_splitter(self) -> Splitter:
        return ParagraphSplitter()

    def last_boundary(self, data: bytearray, codec: str) -> int:
        return end_of_last_blank_line(data, end_of_last_line(data), codec)

    def records(self, block: Block) -> RecordStream:
        start, lines, bad = 0, list[str](), None
        for line in chain(block.lines(), [(0, "")]):
            if isinstance(line, BadRecord):
                bad = bad or line
            elif line[1].strip():
                start = start if lines else line[0]
                lines.append(line[1])
            elif lines or bad:
                yield bad or (start, "\n".join(lines))
                lines, bad = [], None


@built_in
class WholeFiles(TextFormat):
    """(path, text) for each file, with its line ends as they are."""

    shape = Shape.FILE

    def last_boundary(self, data: bytearray, codec: str) -> int:
        return 0

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        if split.file and split.file.is_pipe:
            return super().cut(split, cutter)
        return iter([split])

    def read(self, split: Split) -> RecordStream:
        return self._record(split.path, next(iter(list(self.blocks(split))), None))

    def batches(self, split: Split) -> Iterator[Batch | RecordStream]:
        block = next(iter(list(self.blocks(split))), None)
        if block is None or block.codec != UTF8 or not is_clean_utf8(text := block.data):
            yield self._record(split.path, block)
        else:
            self.detail = split.path
            yield Batch(text, WholeSplitter(), lambda *_: self._record(split.path, block))

    def _record(self, path: str, block: Block | None) -> RecordStream:
        if block is None:
            return [(path, "")]
        try:
            text = decode(block.data, block.codec, block.errors)
        except UnicodeDecodeError as error:
            return [block.bad_record(error, block.bom + end_of_last_line(block.data, error.start))]
        return [(path, re.sub(f"(?<![^\r\n]){BOM}+", "", text) if BOM in text else text)]

    def locate(self, split: Split, key: Any, index: int) -> str:
        return super().locate(split, key, index) if isinstance(key, int) else split.path
