"""What all formats of text share: cutting a file into splits, and a split into blocks of whole records."""

import codecs
import copy
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from typing import IO, Any, NamedTuple, Self

from ... import limits
from ...components import Cutter, Dealt, InputFormat, RecordStream, Split, announce, built_in
from ...errors import BadRecord, InputError
from ...kernels import Batch, CellFilter, LineReader, LineSplitter, Splitter, count_lines, read_into
from ...storage.files import reading
from ...support.boms import from_bom
from .binary import HEAD_SIZE, is_mostly_codes, kind_with_zeros, known_kind
from .encoding import (
    BOM,
    SPOIL,
    UTF8,
    AsUtf8,
    canonical,
    checked_errors,
    decode,
    has_plain_lines,
    to_utf8,
    undecodable,
)

BLOCK_SIZE = 1 << 18  # small enough to stay in the processor's cache
_FIRST_LOOK = 1 << 12


class Block(NamedTuple):
    """Whole records. In an encoding without plain lines, `data` and `offset` are those of the text as UTF-8."""

    data: bytearray
    offset: int
    encoding: str
    bom: int = 0  # the bytes that were cut from the start
    errors: str = "strict"

    @property
    def codec(self) -> str:
        """What decodes `data`."""
        return self.encoding if has_plain_lines(self.encoding) else UTF8

    def lines(self) -> RecordStream:
        decoder = None if self.codec == UTF8 else codecs.getdecoder(self.codec)
        return LineReader(self.data, self.offset, self.bom, decoder, self._odd_line)

    def _odd_line(self, error: UnicodeDecodeError, offset: int) -> tuple[int, str] | BadRecord:
        try:
            return offset, decode(error.object, self.codec, self.errors).lstrip(BOM)
        except UnicodeDecodeError as again:
            return self.bad_record(again, offset)

    def bad_record(self, error: UnicodeDecodeError, key: object) -> BadRecord:
        return undecodable(error, self.encoding, key, b"" if self.offset else self.data)

    def as_utf8(self) -> bytearray | None:
        """The text of `lines`; None if any of them does not decode."""
        try:
            return to_utf8(self.data, self.codec, self.errors)
        except UnicodeError:
            return None

    def spoiled(self) -> bytearray:
        """The same, in which a line that does not decode is not UTF-8 either."""
        return to_utf8(self.data, self.codec, SPOIL)

    def part(self, start: int, end: int) -> "Block":
        place = self._replace(offset=self.offset + self.bom + start, bom=0) if start else self
        return place._replace(data=self.data[start:end])


def line_places(text: bytearray, original: bytearray) -> Iterator[tuple[int, int]]:
    """Where each line starts in a block as UTF-8, and in the block itself."""
    one, other = (accumulate(map(len, each.splitlines(keepends=True)), initial=0) for each in (text, original))
    return zip(one, other, strict=True)


def end_of_last_line(data: bytearray, stop: int | None = None) -> int:
    """Where the last line that surely ends before `stop` is followed by the next; 0 if there is none."""
    stop = len(data) if stop is None else stop
    after_lf = data.rfind(b"\n", 0, stop) + 1
    # A CR in the last place may be the first half of a CRLF.
    last = stop if stop < len(data) and data[stop] != 10 else stop - 1
    return max(after_lf, data.rfind(b"\r", after_lf, max(last, 0)) + 1)


@built_in
class TextFormat(InputFormat):
    """A subclass says where records start, and how a block becomes records. Their keys are byte offsets."""

    # False if `last_boundary` is right only on data that begins with a record, so a file must be read to be cut.
    can_start_anywhere = True
    refuses_binary = False

    def __init__(self, encoding: str | None = None, *, errors: str = "strict") -> None:
        self.encoding, self.errors = canonical(encoding), checked_errors(errors)

    def with_encoding(self, encoding: str | None = None, errors: str | None = None) -> Self:
        changed = copy.copy(self)
        changed.encoding, changed.errors = canonical(encoding or self.encoding), checked_errors(errors or self.errors)
        return changed

    def last_boundary(self, data: bytearray, codec: str) -> int:
        """The last place in `data` at which a record surely starts, whatever follows; 0 if there is none."""
        return end_of_last_line(data)

    def block_end(self, data: bytearray, codec: str, offset: int) -> int:
        """Where to end a block that starts at this offset in its file; 0 if more must be read."""
        return self.last_boundary(data, codec)

    def record_limit(self, data: bytearray) -> tuple[int, str]:
        """How long the unfinished record in `data` may grow, and what to call it in a message."""
        return limits.RECORD_BYTES, "a line or record"

    def records(self, block: Block) -> RecordStream:
        raise NotImplementedError

    def read(self, split: Split) -> RecordStream:
        return chain.from_iterable(map(self.records, self.blocks(split)))

    def batches(self, split: Split) -> Iterator[Batch | RecordStream]:
        splitter = self.row_splitter()
        return (self.batch_of(block, splitter) for block in self.blocks(split))

    def row_splitter(self) -> Splitter:
        return LineSplitter()

    def batch_of(
        self, block: Block, splitter: Splitter, columns: Sequence[int] | None = None, filters: Iterable[CellFilter] = ()
    ) -> Batch:
        text = block.as_utf8()
        is_valid, text = text is not None, block.spoiled() if text is None else text
        is_same = text is block.data or text == block.data
        places: dict[int, int] = {}

        def reread(start: int, end: int, *rows: int) -> RecordStream:
            if not is_same:
                places.update(() if places else line_places(text, block.data))
                start, end = places[start], places[end]
            return self.records(block.part(start, end))

        return Batch(text, splitter, reread, columns, filters, is_valid, block.offset if is_same else -1, block.bom)

    def blocks(self, split: Split, size: int = BLOCK_SIZE) -> Iterator[Block]:
        with reading(split.path), split.open() as file:
            yield from self.blocks_of(split, file, size)

    def blocks_of(self, split: Split, opened: IO[bytes], size: int) -> Iterator[Block]:
        """The split's blocks, from its newly opened file."""
        file, data, encoding, bom = self._open_text(split, opened)
        codec = Block(data, 0, encoding).codec
        offset = split.start
        left = split.size - bom - len(data) if split.end is not None else None
        wanted = size
        announce(split, opened)
        while True:
            more = read_into(data, file, wanted if left is None else min(wanted, left))
            self.advance(more)
            if left is not None:
                left -= more
            end = self.block_end(data, codec, offset + bom) if more else len(data)
            if end:
                rest = data[end:]
                del data[end:]
                yield Block(data, offset, encoding, bom, self.errors)
                offset, data, bom = offset + bom + end, rest, 0
            if not more:
                return
            limit, record = self.record_limit(data)
            if len(data) > limit:
                is_gone = split.file and split.file.is_pipe  # so its lines cannot be counted again
                where = f"byte {offset:,}" if is_gone else f"line {self.lines_before(split, offset) + 1}"
                raise InputError(f"{split.path} has {record} over the limit of {limit >> 20:,} MiB, from {where}")
            # Growing steps keep the work on a long record linear.
            wanted = min(max(size, len(data) // 4), limit + 1 - len(data) + size)

    def _open_text(self, split: Split, file: IO[bytes]) -> tuple[IO[bytes], bytearray, str, int]:
        """The file at the split's start, what has been read there already, the encoding and the BOM's length."""
        if split.dealt:
            return file, bytearray(), split.dealt.encoding, split.dealt.bom
        head = file.read(HEAD_SIZE if self.refuses_binary else 4)
        encoding, bom = from_bom(head, self.encoding)
        is_plain = has_plain_lines(encoding)
        if self.refuses_binary and (
            kind := known_kind(head) or (is_plain and is_mostly_codes(head) and kind_with_zeros(head))
        ):
            raise InputError(f"{split.path} is {kind}")
        if not is_plain:
            return io.BufferedReader(AsUtf8(head[bom:], file, encoding, self.errors)), bytearray(), encoding, 0
        if split.start or split.end is not None:
            bom = 0 if split.start else bom
            file.seek(split.start + bom)
            return file, bytearray(), encoding, bom
        return file, bytearray(head[bom:]), encoding, bom

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        file = split.file
        if file and (file.is_pipe or (file.compression and file.size >= cutter.deal_from)):
            yield from self._deal(split, cutter)
        elif file is None or file.compression or file.size <= cutter.size:
            yield split
        else:
            with reading(split.path), split.open() as opened:
                encoding, bom = from_bom(opened.read(4), self.encoding)
                if not has_plain_lines(encoding):
                    yield from self._deal(split, cutter)
                    return
                start = 0
                for end in self._boundaries(opened, bom, file.size, cutter.size, encoding):
                    yield split._replace(start=start, end=end)
                    start = end
                yield split._replace(start=start)

    def _boundaries(self, file: IO[bytes], start: int, total: int, size: int, codec: str) -> Iterator[int]:
        """Places at which records start, about `size` apart."""
        while start + size < total:
            look = min(size, _FIRST_LOOK if self.can_start_anywhere else BLOCK_SIZE)
            at = start + size - look if self.can_start_anywhere else start
            file.seek(at)
            data = bytearray()
            while True:
                more = file.read(max(look, len(data) // 4))
                data += more
                if not more:
                    return
                if end := self.last_boundary(data, codec):
                    del data[:end]
                    at += end
                    if at + len(data) >= start + size:
                        break
                elif len(data) > self.record_limit(data)[0]:
                    return  # the rest is one split, whose reader refuses the record
            if at >= total:
                return
            yield at
            start = at

    def _deal(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        """Read a stream here, and copy it out as splits. Each is kept until its task is done, in case of a retry."""
        blocks = self.blocks(split, min(BLOCK_SIZE, cutter.stream_size(0)))
        lines = 0

        def fill(first: Block, copy: IO[bytes]) -> None:
            nonlocal lines
            room = cutter.stream_size(first.offset)
            for block in chain([first], blocks):
                lines += count_lines(block.data)
                room -= copy.write(block.data)
                if room <= 0:
                    return

        # An empty stream is one empty split, as an empty file is.
        for block in chain([next(blocks, Block(bytearray(), 0, self.encoding or UTF8))], blocks):
            lines_before = lines
            copy = cutter.spool(partial(fill, block))
            end = block.offset + block.bom + copy.size
            yield split._replace(
                start=block.offset, end=end, file=copy, dealt=Dealt(lines_before, block.encoding, block.bom)
            )

    def locate(self, split: Split, key: Any, index: int) -> str:
        return f"{split.path}, line {self.lines_before(split, key) + 1}"

    def lines_before(self, split: Split, offset: int) -> int:
        """Lines are not counted as they are read, so this reads the file again. It is needed only for a message."""
        whole = split if split.is_copy else split._replace(start=0, end=None)
        lines = split.dealt.lines_before if split.dealt else 0
        if offset <= whole.start:  # nothing need be read, and the first record may be too long to be
            return lines
        for block in TextFormat(self.encoding, errors=self.errors).blocks(whole):
            reach = max(offset - block.offset - block.bom, 0)
            lines += count_lines(block.data[:reach])
            if reach <= len(block.data):
                break
        return lines
