"""Each match of some phrases, in its context."""

import copy
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Set
from functools import cache, partial
from itertools import accumulate, compress, count
from typing import Any

from ..components import Cutter, InputFormat, Pairs, RecordStream, Shape, Split, Trait, built_in, declares
from ..errors import BadRecord
from ..formats.records import Record, texts_of
from ..formats.text.blocks import TextFormat
from ..formats.text.lines import Lines
from ..kernels import Batch, LineSplitter, Operator, Sink, Unwrapper, count_lines, with_lf
from ..planning.steps import CountingMapper, MakeOperator
from ..tokens.composing import check_marks, composed, has_too_many_marks
from ..tokens.matches import CHARACTER_BYTES
from ..tokens.needles import Needles
from ..tokens.patterns import compiled
from ..tokens.phrases import BARRIER, Literals, Patterns, PhraseSet

Match = tuple[int, str, str, str]  # its line, the text before it, itself, and the text after it
_BATCH = 1 << 16
# To Unwrapper, these are blanks only once they have been made spaces.
_ODD_SPACES = "\u00a0\u2007\u202f"
_ODD_SPACE_AT_EDGE = rf"(?<![^\r\n])[ \t{_ODD_SPACES}]+|[ \t{_ODD_SPACES}]++(*SKIP)(?![^\r\n])"


@built_in
class NumberedLines(InputFormat):
    """Another format, with a file to a split. A value is (line number, record, whether it is a plain line)."""

    def __init__(self, format: InputFormat) -> None:
        self.format, self.shape = format, Shape.LINE if type(format) is Lines else None

    def splits(self, source: str) -> Iterable[Split]:
        return self.format.splits(source)

    def with_encoding(self, encoding: str | None = None, errors: str | None = None) -> InputFormat:
        return NumberedLines(self.format.with_encoding(encoding, errors))

    def review(self, facts: Set[Any]) -> Iterable[str]:
        return self.format.review(facts)

    def for_file(self, split: Split) -> InputFormat:
        return NumberedLines(self.format.for_file(split))

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        most = sys.maxsize
        return self.format.cut(split, cutter._replace(size=most, stream_size=lambda _: most, deal_from=most))

    def locate(self, split: Split, key: Any, index: int) -> str:
        return self.format.locate(split, key, index)

    def _reader(self) -> Any:
        format = copy.copy(self.format)
        vars(format).update({name: value for name, value in vars(self).items() if name not in ("format", "shape")})
        return format

    def read(self, split: Split) -> RecordStream:
        format = self._reader()
        lines = _LineCounter(format, split) if isinstance(format, TextFormat) and not self.shape else None
        return self._numbered(format.read(split), 1, lines)

    def _numbered(self, records: RecordStream, first: int, lines: "_LineCounter | None" = None) -> RecordStream:
        for number, record in enumerate(records, first):
            if isinstance(record, BadRecord):
                yield record
            else:
                yield record[0], (lines.line_at(record[0]) if lines else number, record[1], bool(self.shape))

    def batches(self, split: Split) -> Iterator[Batch | RecordStream]:
        """Each is of sound lines, and its detail is the number of the first."""
        format, self.detail = self._reader(), 1
        for block in format.blocks(split):
            if (text := block.as_utf8()) is None or has_too_many_marks(text):
                yield self._numbered(format.records(block), self.detail)
            else:
                yield Batch(text, LineSplitter(), lambda *_: ())
            self.detail += count_lines(block.data)


class _LineCounter:
    """Reads a file alongside its format, which does not count lines."""

    def __init__(self, format: TextFormat, split: Split) -> None:
        self.blocks = TextFormat(format.encoding, errors=format.errors).blocks(split)
        self.data, self.offset, self.counted, self.line = bytearray(), 0, 0, 1

    def line_at(self, offset: object) -> int:
        while isinstance(offset, int):
            end = max(offset - self.offset, self.counted)
            self.line += count_lines(self.data[self.counted : end])
            self.counted = end
            if end < len(self.data) or not (block := next(self.blocks, None)):
                break
            self.data, self.offset, self.counted = block.data, block.offset + block.bom, 0
        return self.line


class _Window:
    """The part of a text that is being searched, as it is written but for any line wraps."""

    def __init__(self, phrases: Literals, needles: Needles, wraps: bool, characters: int) -> None:
        self.plain, self.characters = partial(phrases.plain, in_full=True), characters
        self.finder = phrases.finder(needles)
        self.unwrapper = Unwrapper(True) if wraps else None
        self.text = bytearray()
        self.start = 0  # what lies before has been searched
        self.line_starts: list[int] = []
        self.lines: list[int] = []
        self.around = CHARACTER_BYTES * (characters + 1)
        self.ahead = self.around + CHARACTER_BYTES * self.finder.reach  # text shrinks less than that when made plain

    def add(self, first: int, text: bytes) -> None:
        """For a text of one line or more, whose first has this number."""
        lines: list[Any] = text.splitlines(keepends=True)
        lines = list(map(self.unwrapper.feed, lines)) if self.unwrapper else lines
        self.line_starts += accumulate(map(len, lines[:-1]), initial=len(self.text))
        self.lines += range(first, first + len(lines))
        self.text += b"".join(lines)

    @property
    def is_full(self) -> bool:
        return len(self.text) - self.start > _BATCH + 2 * self.ahead

    def matches(self, is_last: bool) -> Iterator[Match]:
        written = bytes(self.text)
        plain = bytes(self.plain(written))
        places, origins = self._alignment(written, plain)
        stop = len(written) if is_last else max(self._edge(len(written) - self.ahead, origins), self.start)
        first, last = (_moved(at, origins, places, False) for at in (self.start, stop))
        for plain_start, plain_end in self.finder.matches(plain, first, last):
            start, end = _moved(plain_start, places, origins, False), _moved(plain_end, places, origins, True)
            before = written[max(start - self.around, 0) : start].rpartition(BARRIER)[2].decode(errors="ignore")
            rest, ends, _ = written[end : end + self.around].partition(BARRIER)
            after = (rest.rstrip() if ends else rest).decode(errors="ignore")
            line = self.lines[bisect_right(self.line_starts, start) - 1]
            yield (
                line,
                _last(before, self.characters),
                written[start:end].decode(errors="ignore"),
                after[: self.characters],
            )
        done = self._edge(stop - self.around, origins)
        kept = max(bisect_right(self.line_starts, done) - 1, 0)
        self.line_starts, self.lines = [at - done for at in self.line_starts[kept:]], self.lines[kept:]
        self.start = stop - done
        del self.text[:done]

    def _edge(self, at: int, origins: list[int]) -> int:
        """The last place up to `at` at which the text can be cut."""
        if len(origins) > 2:
            return origins[max(bisect_right(origins, at) - 1, 0)]
        while at > 0 and self.text[at] & 0xC0 == 0x80:
            at -= 1
        return max(at, 0)

    def _alignment(self, written: bytes, plain: bytes) -> tuple[list[int], list[int]]:
        """Places in the plain text, and the same in the written one."""
        if plain in (written, written.lower()):
            return [0, len(plain)], [0, len(written)]
        # A letter with its marks, or a short run of ASCII, is made plain without regard to its neighbours.
        found = compiled(r"[ -~]{1,64}(?=[ -~])|\udcff|\X").findall(written.decode(errors="surrogateescape"))
        pieces = [piece.encode(errors="surrogateescape") for piece in found]
        size = cache(lambda piece: len(piece if piece.isascii() else self.plain(piece)))
        return list(accumulate(map(size, pieces), initial=0)), list(accumulate(map(len, pieces), initial=0))


def _moved(at: int, places: list[int], others: list[int], is_end: bool) -> int:
    """A place as it is in the other text. Inside a letter that has changed, it is that letter's start or end."""
    after = min(bisect_left(places, at), len(places) - 1)
    if places[after] <= at:
        return others[after]
    if places[after] - places[after - 1] == others[after] - others[after - 1]:
        return others[after] - places[after] + at
    return others[after - (not is_end)]


def _last(text: str, count: int) -> str:
    return text[max(len(text) - count, 0) :]


@declares(Trait.BUILT_IN | Trait.KEEPS_ORDER)
class Concordance(CountingMapper):
    """Gives ((path, line), (before, match, after)) for the records of NumberedLines."""

    def __init__(self, phrases: PhraseSet, characters: int) -> None:
        self.set, self.characters = phrases, characters

    def setup(self) -> None:
        self.windows: dict[bool, list[_Window]] = {}  # for prose, and for cells
        self.next_line = 0

    def map(self, key: Any, value: tuple[int, Record, bool]) -> Pairs[Any, Any] | None:
        line, record, is_line = value
        texts = texts_of(record)
        for text in texts:
            check_marks(text)
        if isinstance(self.set, Patterns):
            return self._rows(match for text in texts for match in self._of_patterns(self.set, line, text))
        if is_line:
            return self.map_lines(line, f"{record}\n".encode())
        windows = self._windows(isinstance(record, str))
        for window in windows:
            for text in filter(None, texts):
                window.add(line, BARRIER)
                self._add(window, line, with_lf(text.encode()))
        return self._found_so_far(windows)

    def operator(self, shape: Shape) -> MakeOperator | None:
        return _LineBlocks if shape is Shape.LINE else None

    def map_lines(self, first: int, lines: bytes) -> Pairs[Any, Any] | None:
        """For plain lines, each of which ends in LF."""
        if isinstance(patterns := self.set, Patterns):
            texts = composed(lines.decode()).split("\n")
            searches = (map(compiled(pattern).search, texts) for pattern in patterns.patterns)
            places = sorted({place for found in searches for place in compress(count(), found)})
            return self._rows(match for at in places for match in self._of_patterns(patterns, first + at, texts[at]))
        windows = self._windows(True)
        for window in windows:
            if first != self.next_line:  # a skipped line is a gap
                window.add(first, BARRIER)
            self._add(window, first, lines)
        self.next_line = first + lines.count(b"\n")
        return self._found_so_far(windows)

    def _found_so_far(self, windows: list[_Window]) -> Pairs[Any, Any] | None:
        return self._found(windows, False) if any(window.is_full for window in windows) else None

    def _windows(self, is_prose: bool) -> list[_Window]:
        if is_prose not in self.windows:
            assert isinstance(self.set, Literals)
            both = zip(self.set.by_wrapping if is_prose else [self.set.all], (False, True), strict=False)
            self.windows[is_prose] = [_Window(self.set, *each, self.characters) for each in both if each[0].needles]
        return self.windows[is_prose]

    def _add(self, window: _Window, line: int, text: bytes) -> None:
        if window.unwrapper and not text.isascii() and any(space.encode() in text for space in _ODD_SPACES):
            text = compiled(_ODD_SPACE_AT_EDGE).sub(lambda blanks: " " * len(blanks[0]), text.decode()).encode()
        window.add(line, text)

    def _of_patterns(self, patterns: Patterns, line: int, text: str) -> Iterator[Match]:
        text, done = composed(text), 0
        spans = (match.span() for pattern in patterns.patterns for match in compiled(pattern).finditer(text))
        for start, end in sorted(span for span in spans if span[1] > span[0]):
            line, done = line + text.count("\n", done, start), start
            yield (
                line,
                text[max(start - self.characters, 0) : start],
                text[start:end],
                text[end : end + self.characters],
            )

    def cleanup(self) -> Pairs[Any, Any]:
        windows = [window for windows in self.windows.values() for window in windows]
        for window in windows:
            window.add(self.next_line, BARRIER)
        return self._found(windows, True)

    def _found(self, windows: list[_Window], is_last: bool) -> Pairs[Any, Any]:
        matches = (match for window in windows for match in window.matches(is_last))
        return self._rows(matches if len(windows) == 1 else sorted(matches, key=lambda match: match[0]))

    def _rows(self, matches: Iterable[Match]) -> Pairs[Any, Any]:
        for line, *texts in matches:
            self.counters["matches"] += 1
            yield (self.split.path, line), tuple(texts)


class _LineBlocks(Operator):
    """Gives the mapper each batch of NumberedLines in one call."""

    def __init__(self, sink: Sink, budget: int) -> None:
        super().__init__(sink)
        self.target = sink

    def begin(self, split: Split, mapper: Concordance) -> bool:
        self.mapper = mapper
        return True

    def run(self, batch: Batch) -> Iterator[Any]:
        batch.take_lines()
        lines = bytes(with_lf(batch.lines())).removesuffix(b"\n") + b"\n"
        self.target.drain(self.mapper.map_lines(batch.detail, lines))
        return iter(())
