"""What tables in text share: a layout that the top of the file decides, and rows cut out by a compiled splitter."""

import copy
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import IO, Any, NamedTuple, Self

from ...components import Cutter, RecordStream, Shape, Split, built_in
from ...errors import BadRecord, InputError
from ...kernels import RUNAWAY_QUOTE, Batch, Splitter, bytes_in_lines, is_clean_utf8
from ..text.blocks import BLOCK_SIZE, Block, TextFormat, end_of_last_line, line_places
from ..text.encoding import BOM, UTF8, decode, lenient, to_utf8
from .selection import MissingField, Selection

SAMPLE_SIZE = 1 << 16
_REMARKS_SHOWN = 5


class Layout(NamedTuple):
    """What the top of a file says about the rest."""

    names: tuple[str, ...] = ()
    delimiter: str = "\t"
    top_lines: int = 0  # titles and the header
    body: int = 0  # the offset of what follows them
    quotes: str = "none"  # as DelimitedSplitter has them
    remarks: tuple[str, ...] = ()  # for the summary
    header: bytes = b""  # its line, as it is in the file

    @property
    def is_quoted(self) -> bool:
        return self.quotes in ("doubled", "backslash")

    @property
    def is_padded(self) -> bool:
        """Whether the header has a space after every delimiter, as in `name, city`."""
        delimiter = self.delimiter.encode()
        return len(self.names) > 1 and self.header.count(delimiter) == self.header.count(delimiter + b" ")


class Remark(NamedTuple):
    """A fact about a file that the summary should tell."""

    path: str
    text: str


def remarks_among(facts: Set[Any]) -> list[str]:
    remarks = sorted(fact for fact in facts if isinstance(fact, Remark))
    lines = [f"{path}: {text}" for path, text in remarks[:_REMARKS_SHOWN]]
    more = len(remarks) - len(lines)
    return [*lines, f"and {more:,} more such notes"] if more else lines


@built_in
class TextTable(TextFormat):
    """A subclass says how to find the layout, and how to split a row. `read` gives what `selection` chooses."""

    shape = Shape.CELLS
    selection = Selection()
    has_layout = True  # False if there is nothing to learn from the top of a file
    advice = ""  # follows the message about a row that lacks a field
    skip_rows = 0  # the lines that come before the sample
    split = Split("")
    _layout: Layout | None = None

    def find_layout(self, sample: bytearray, path: str) -> Layout:
        """`sample` is the file's first lines, as UTF-8."""
        return Layout()

    def splitter(self, layout: Layout) -> Splitter:
        raise NotImplementedError

    def columns_in(self, layout: Layout) -> Sequence[int]:
        """Where the splitter puts the selection's `needed` cells."""
        raise NotImplementedError

    def last_row_start(self, data: bytearray, codec: str, layout: Layout) -> int:
        """`data` starts with a row."""
        return end_of_last_line(data)

    def row_limit(self, data: bytearray, layout: Layout) -> tuple[int, str]:
        return super().record_limit(data)

    def sure_row_start(self, data: bytearray, codec: str, layout: Layout) -> int:
        """Where a row starts near the end of `data`, which may start anywhere; 0 if that cannot be told."""
        return 0

    def for_file(self, split: Split) -> Self:
        bound = copy.copy(self)
        bound.split, bound._layout = split, None
        return bound

    @property
    def layout(self) -> Layout:
        if self._layout is None:
            split = self.split
            self._layout = split.data
            if self._layout is None and self.has_layout and split.file:
                self._layout = _FromTheTop(self, split.path).learn(split)
            self._layout = self._layout or self.find_layout(bytearray(), split.path)
        return self._layout

    def last_boundary(self, data: bytearray, codec: str) -> int:
        return self.last_row_start(data, codec, self.layout)

    def block_end(self, data: bytearray, codec: str, offset: int) -> int:
        top = self.layout.body - offset
        return _end_of_top(data, top) if top > 0 else self.last_boundary(data, codec)

    def record_limit(self, data: bytearray) -> tuple[int, str]:
        return self.row_limit(data, self.layout)

    def review(self, facts: Set[Any]) -> Iterable[str]:
        return remarks_among(facts)

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        if not self.has_layout:
            yield from TextFormat.cut(self.for_file(split), split, cutter)
            return
        # A file that stays whole is left to its worker, and a stream shows its layout while it is dealt.
        top, file = _FromTheTop(self, split.path), split.file
        if file and not file.is_pipe and not file.compression and file.size > cutter.size:
            top.learn(split)
        for piece in top.cut(split, cutter):
            yield piece._replace(data=top.layout)  # only the driver has seen the top of a stream

    def blocks(self, split: Split, size: int = BLOCK_SIZE) -> Iterator[Block]:
        """The blocks of the rows alone."""
        if split is not self.split:
            self.split, self._layout = split, None
        body = self.layout.body
        for remark in self.layout.remarks:
            self.note(Remark(split.path, remark))
        for block in super().blocks(split, size):
            if (top := body - block.offset - block.bom) > 0:
                block = block._replace(data=block.data[top:], offset=body, bom=0)
            if block.data:
                yield self._without_later_headers(block)

    def _without_later_headers(self, block: Block) -> Block:
        """Where `cat` joined files, a BOM and the header come again. They become spaces, so that no offset changes."""
        bom, header = BOM.encode(block.codec, "ignore"), self.layout.header
        if not bom or not header or bom[0] not in block.data or (line := bom + header) not in block.data:
            return block
        data, count = re.subn(rb"(?<![^\r\n])%s(?![^\r\n])" % re.escape(line), b" " * len(line), block.data)
        if count:
            self.note(Remark(self.split.path, "passed over its header where that came again after a BOM"))
        return block._replace(data=bytearray(data))

    def batches(self, split: Split) -> Iterator[Batch | RecordStream]:
        splitter = None
        for block in self.blocks(split):
            splitter = splitter or self.splitter(self.layout)
            filters, columns = self.selection.for_kernel(self.columns_in(self.layout), self.shared)
            yield self.batch_of(block, splitter, columns, filters)

    def rows(self, block: Block, columns: Sequence[int] | None) -> Iterator[tuple[int, Any]]:
        """Each row's offset, with its cells (none if it is blank) or a BadRecord."""
        splitter, start = self.splitter(self.layout), block.offset + block.bom
        if block.codec == UTF8 and is_clean_utf8(block.data):
            rows = splitter.rows(block.data, start, columns)
        else:
            rows = _converted_rows(block, splitter, columns)
        if rows and block.bom:
            rows[0] = block.offset, rows[0][1]
        return (self._refused(*row) if type(row[1]) is str else row for row in rows)

    def _refused(self, offset: int, reason: str) -> tuple[int, BadRecord]:
        if reason == RUNAWAY_QUOTE:  # skipping it would drop good rows uncounted
            raise InputError(f"{self.locate(self.split, offset, 0)}: {reason}. Mend the quote")
        return offset, BadRecord(reason, offset)

    def records(self, block: Block) -> RecordStream:
        """One for each row. A blank row gives an empty text, as a blank line does."""
        columns, record = self.columns_in(self.layout), self.selection.record
        takes_all = not self.selection.fields
        for offset, cells in self.rows(block, None if takes_all else columns):
            if type(cells) is not tuple:
                yield cells
            elif not cells:
                yield offset, ""
            else:
                if takes_all:
                    cells = (*(cells[at] if at < len(cells) else None for at in columns), *cells)
                try:
                    yield offset, record(cells)
                except BadRecord as error:
                    yield BadRecord(f"{error}{self.advice if isinstance(error, MissingField) else ''}", offset)


def _end_of_top(data: bytearray, top: int) -> int:
    """The lines above the rows get blocks of their own, so that a quote in a title cannot upset the cutting."""
    return top if top <= len(data) else end_of_last_line(data)


def _converted_rows(block: Block, splitter: Splitter, columns: Sequence[int] | None) -> list[tuple[int, Any]]:
    """Rows are split after decoding, but known by their offsets in the file."""
    data, codec, start = block.data, block.codec, block.offset + block.bom
    text = to_utf8(data, codec, lenient(block.errors))
    original = dict(line_places(text, data))
    rows = splitter.rows(text, 0, columns)
    ends = [*(original[at] for at, _ in rows[1:]), len(data)]
    converted = []
    for (at, cells), end in zip(rows, ends, strict=True):
        offset = start + original[at]
        try:
            decode(data[original[at] : end], codec, block.errors)
        except UnicodeDecodeError as error:
            cells = cells if cells == RUNAWAY_QUOTE else block.bad_record(error, offset)
        converted.append((offset, cells))
    return converted


@built_in
class _FromTheTop(TextFormat):
    """Reads a table from its first byte, header and all, and learns the layout on the way."""

    def __init__(self, table: TextTable, path: str) -> None:
        super().__init__(table.encoding, errors=table.errors)
        self.table, self.path, self.refuses_binary = table, path, table.refuses_binary
        self.layout: Layout | None = None
        self.has_seen_top = False

    @property
    def can_start_anywhere(self) -> bool:  # type: ignore[override]
        return self.layout is not None and not self.layout.is_quoted

    def learn(self, split: Split) -> Layout | None:
        next(self.blocks(split._replace(start=0, end=None), SAMPLE_SIZE), None)
        return self.layout

    def _look_at(self, data: bytearray, codec: str) -> Layout:
        """The sample is the same however the file is read."""
        skipped = bytes_in_lines(data, self.table.skip_rows)
        end = len(data)
        if end > skipped + SAMPLE_SIZE:
            end = max(end_of_last_line(data, skipped + SAMPLE_SIZE), bytes_in_lines(data, self.table.skip_rows + 1))
        try:
            return self.table.find_layout(to_utf8(data[:end], codec, lenient(self.errors)), self.path)
        except InputError:
            self._check_text(Block(data[skipped:end], skipped, codec), "")  # the likelier cause
            raise

    def _check_text(self, block: Block, place: str) -> None:
        for line in block._replace(errors=self.errors).lines():
            if isinstance(line, BadRecord):
                raise InputError(f"{self.path}{place}: {line}") from None

    def last_boundary(self, data: bytearray, codec: str) -> int:
        return self.table.last_row_start(data, codec, self.layout) if self.layout else 0

    def block_end(self, data: bytearray, codec: str, offset: int) -> int:
        if self.layout is None:
            skipped = bytes_in_lines(data, self.table.skip_rows)
            if len(data) <= skipped + SAMPLE_SIZE or end_of_last_line(data) <= skipped:
                return 0
            self.layout = self._look_at(data, codec)
        top = self.layout.body - offset if self.has_seen_top else bytes_in_lines(data, self.layout.top_lines)
        return _end_of_top(data, top) if top > 0 else self.last_boundary(data, codec)

    def record_limit(self, data: bytearray) -> tuple[int, str]:
        return self.table.row_limit(data, self.layout) if self.layout else super().record_limit(data)

    def _boundaries(self, file: IO[bytes], start: int, total: int, size: int, codec: str) -> Iterator[int]:
        """Leap from cut to cut while that works, since reading the whole file here would keep the workers waiting."""
        look, start = min(size, SAMPLE_SIZE), max(start, self.layout.body if self.layout else 0)
        while self.layout and not self.can_start_anywhere and start + size < total:
            at = file.seek(start + size - look)
            if not (found := self.table.sure_row_start(bytearray(file.read(look)), codec, self.layout)):
                break
            start = at + found
            yield start
        yield from super()._boundaries(file, start, total, size, codec)

    def blocks(self, split: Split, size: int = BLOCK_SIZE) -> Iterator[Block]:
        for block in super().blocks(split, size):
            if not self.has_seen_top:
                self.has_seen_top = True
                layout = self.layout or self._look_at(block.data, block.codec)
                skipped, end = (bytes_in_lines(block.data, count) for count in (self.table.skip_rows, layout.top_lines))
                self._check_text(Block(block.data[skipped:end], skipped, block.encoding), ", in the header")
                header = block.data[:end].splitlines()[-1:] if layout.names else ()
                self.layout = layout._replace(body=end and block.bom + end, header=b"".join(header))
            yield block
