"""The text input formats of Hadoop's old API. Their records are bytes, which are neither decoded nor checked."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from ..components import Cutter, RecordStream, Split, built_in
from ..errors import BadRecord, InputError, UsageError
from ..formats.text.blocks import Block, TextFormat, end_of_last_line
from ..formats.text.encoding import UTF8
from ..kernels import LineReader, with_lf
from ..storage.files import reading
from .paths import folder_rules, input_files
from .properties import Properties, number, separator

_LONGEST_LINE = "mapreduce.input.linerecordreader.line.maxlength"
_SLOP = 1.1  # a file's last split may be this much larger than the others
_READ_SIZE = 1 << 12


class Splitting:
    """How Hadoop divides its input. `largest_first` orders the files as Hadoop numbers its map tasks."""

    def __init__(self, properties: Properties, largest_first: bool) -> None:
        self.properties, self.largest_first = properties, largest_first
        folder_rules(properties)  # so that a wrong value is refused now
        self.maps = number(properties, "mapreduce.job.maps", 0)
        self.least_size = number(properties, "mapreduce.input.fileinputformat.split.minsize", 0)

    def whole_files(self, paths: str) -> list[Split]:
        """The `data` of each is the size of split that would give the wanted number of maps."""
        files = list(input_files(paths, self.properties))
        if self.largest_first:
            files.sort(key=lambda entry: -entry[1].size)
        goal = max(sum(file.size for _, file in files) // self.maps, 1) if self.maps else None
        return [Split(path, data=goal, file=file) for path, file in files]

    def size(self, split: Split, cutter: Cutter) -> int:
        """The engine's size of split stands in for Hadoop's size of block."""
        return max(min(split.data or cutter.size, cutter.size), self.least_size)


@built_in
class TextInput(TextFormat):
    """(byte offset, line). The source is what `join_paths` made. Given an `encoding`, lines become UTF-8."""

    def __init__(self, properties: Properties, encoding: str | None = None, largest_first: bool = False) -> None:
        super().__init__(encoding)
        if _LONGEST_LINE in properties:
            raise UsageError(f"{_LONGEST_LINE} is not supported: mapfold drops no line for its length")
        self.properties, self.decodes = properties, encoding is not None
        self.splitting = Splitting(properties, largest_first)
        self.delimiter = self._delimiter()
        if self.delimiter and self.decodes:
            raise UsageError("textinputformat.record.delimiter cannot be used with --encoding")

    def _delimiter(self) -> bytes:
        return str(self.properties.get("textinputformat.record.delimiter", "")).encode()

    def splits(self, source: str) -> list[Split]:
        return self.splitting.whole_files(source)

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        """A compressed file stays whole, for a mapper may count on seeing all of it."""
        file, size = split.file, self.splitting.size(split, cutter)
        if file is None or (not file.is_pipe and (file.compression or file.size <= size * _SLOP)):
            yield split
        elif file.is_pipe or self.decodes or self.delimiter:
            yield from super().cut(split, cutter._replace(size=size, stream_size=lambda _: size))
        else:
            with reading(split.path), split.open() as opened:
                start, edge = 0, size
                while file.size - edge + size > size * _SLOP and (end := _next_line(opened, edge)) < file.size:
                    yield split._replace(start=start, end=end)
                    start, edge = end, -(-end // size) * size
                yield split._replace(start=start)

    @property
    def can_start_anywhere(self) -> bool:  # type: ignore[override]
        return not self.delimiter  # it may overlap itself, as a blank line's does

    def last_boundary(self, data: bytearray, codec: str) -> int:
        if not self.delimiter:
            return end_of_last_line(data)
        return len(data) - len(data.split(self.delimiter)[-1])

    def _open_text(self, split: Split, file: IO[bytes]) -> tuple[IO[bytes], bytearray, str, int]:
        if self.decodes or split.is_copy:
            return super()._open_text(split, file)
        if split.start:
            file.seek(split.start)
            return file, bytearray(), UTF8, 0
        head = file.read(3 if split.end is None else min(split.end, 3))
        bom = 3 if head == codecs.BOM_UTF8 else 0
        return file, bytearray(head[bom:]), UTF8, bom

    def records(self, block: Block) -> RecordStream:
        if self.decodes:
            return (line if isinstance(line, BadRecord) else (line[0], line[1].encode()) for line in block.lines())
        if self.delimiter:
            return self._delimited(block)
        return LineReader(block.data, block.offset, block.bom, _as_it_is, lambda error, _: error)

    def _delimited(self, block: Block) -> RecordStream:
        records = bytes(block.data).split(self.delimiter)
        at = 0
        for record in records if records[-1] else records[:-1]:
            yield block.offset + at + (block.bom if at else 0), record
            at += len(record) + len(self.delimiter)

    def as_lines(self, block: Block) -> bytearray | None:
        """The block's values, each followed by LF; None if they can be had only from `records`."""
        text = None if self.delimiter else block.as_utf8() if self.decodes else block.data
        text = text and with_lf(text)
        return text + b"\n" if text and not text.endswith(b"\n") else text


def _as_it_is(line: bytes) -> tuple[Any, int]:
    return line, len(line)


def _next_line(file: IO[bytes], edge: int) -> int:
    """The offset of the first line that starts after `edge`."""
    file.seek(edge)
    while data := file.read(_READ_SIZE):
        if match := re.search(rb"\r\n?|\n", data):
            return edge + match.end() + (match.end() == len(data) and match[0] == b"\r" and file.read(1) == b"\n")
        edge += len(data)
    return edge


@built_in
class NLineInput(TextInput):
    """Each split is a fixed number of lines. Only a plain file can be cut so."""

    def __init__(self, properties: Properties, encoding: str | None = None, largest_first: bool = False) -> None:
        super().__init__(properties, encoding, largest_first)
        self.lines = number(properties, "mapreduce.input.lineinputformat.linespermap", 1, least=1)
        if self.decodes or self.delimiter:
            raise UsageError("NLineInputFormat cannot be used with --encoding or textinputformat.record.delimiter")

    def splits(self, source: str) -> list[Split]:
        splits = super().splits(source)
        for split in splits:
            if split.file and (split.file.compression or split.file.is_pipe):
                raise InputError(f"NLineInputFormat cannot read {split.path}, which is compressed or is a pipe")
        return [split for split in splits if split.size]

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        lines = (line for block in self.blocks(split) for line in self.records(block))
        start = 0
        for end, _ in islice(lines, self.lines, None, self.lines):  # type: ignore[misc]
            yield split._replace(start=start, end=end)
            start = end
        yield split._replace(start=start)


@built_in
class KeyValueInput(TextInput):
    """Each line cut at its first separator, of which only the first byte counts."""

    def __init__(self, properties: Properties, encoding: str | None = None, largest_first: bool = False) -> None:
        super().__init__(properties, encoding, largest_first)
        self.separator = separator(properties, "mapreduce.input.keyvaluelinerecordreader.key.value.separator")[:1]

    def _delimiter(self) -> bytes:
        return b""

    def records(self, block: Block) -> RecordStream:
        for line in super().records(block):
            yield line if isinstance(line, BadRecord) else line[1].partition(self.separator)[::2]

    def as_lines(self, block: Block) -> None:
        return None

    def locate(self, split: Split, key: Any, index: int) -> str:
        return f"{split.path}, line {self.lines_before(split, split.start) + index + 1}"
