"""Find where phrases are, for what a count of each needle cannot tell: whole words, aliases and context."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from .needles import Needles
from .patterns import compiled

# What a whole word may not run on into. Chinese, Japanese and Thai have no spaces, so a word may end anywhere there.
WORD_CHARACTER = r"(?:(?![\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=SA}])[\p{L}\p{M}\p{N}_])"
CHARACTER_BYTES = 4


@lru_cache(1 << 12)
def _is_word_character(character: str) -> bool:
    return bool(compiled(WORD_CHARACTER).match(character))


def _is_inside_word(text: bytes, at: int) -> bool:
    if not 0 < at < len(text):
        return False
    if (sides := text[at - 1 : at + 1]).isascii():
        return sides.replace(b"_", b"0").isalnum()
    before = text[max(at - CHARACTER_BYTES, 0) : at].decode(errors="replace")[-1]
    after = text[at : at + CHARACTER_BYTES].decode(errors="replace")[0]
    return _is_word_character(before) and _is_word_character(after)


class Finder:
    """Looks through one stream. Each needle belongs to a row, whose matches are leftmost, longest and apart."""

    def __init__(self, needles: Needles, rows: Sequence[int], whole_words: bool) -> None:
        self.needles, self.rows, self.whole_words = needles, rows, whole_words
        self.reach = max(map(len, needles.needles), default=0) + CHARACTER_BYTES  # of what decides a match
        self.search = needles.search()
        self.free: dict[int, int] = {}  # for a row, where in the next text its next match may start
        self.tail, self.start = b"", 0
        self.counts = Counter[int]()

    def matches(self, text: bytes, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """(start, end, needle) of those that start in a stretch, by row. The next call's `start` is this `stop`."""
        self.search.feed(text)
        present = defaultdict(list)
        for index, _ in self.search.finish():
            present[self.rows[self.needles.numbers[index]]].append(index)
        free = {row: start + at for row, at in self.free.items()}
        for row, indexes in present.items():
            found = sorted(match for index in indexes for match in self._occurrences(text, start, stop, index))
            for at, length, index in found:
                if at >= free.get(row, 0):
                    free[row] = at - length
                    yield at, at - length, index
        self.free = {row: at - stop for row, at in free.items() if at > stop}

    def _occurrences(self, text: bytes, start: int, stop: int, index: int) -> Iterator[tuple[int, int, int]]:
        """With minus the length, so that the longest sorts first."""
        from stringzilla import find

        needle, at = self.needles.needles[index], start - 1
        while 0 <= (at := find(text, needle, at + 1)) < stop:
            if not self.whole_words or not (_is_inside_word(text, at) or _is_inside_word(text, at + len(needle))):
                yield at, -len(needle), index

    def feed(self, piece: bytes | bytearray) -> None:
        size = max(1 << 18, 4 * self.reach)  # bounds the matches that are held at once
        for start in range(0, len(piece), size):
            self.tail += piece[start : start + size]
            self._count(max(len(self.tail) - self.reach, self.start))

    def _count(self, stop: int) -> None:
        self.counts.update(index for _, _, index in self.matches(self.tail, self.start, stop))
        self.start = min(stop, CHARACTER_BYTES)
        self.tail = self.tail[stop - self.start :]

    def finish(self) -> list[tuple[int, int]]:
        """The place and count of each needle that was found. The next piece starts a new stream."""
        self._count(len(self.tail))
        counts, self.counts, self.tail, self.start = self.counts, Counter(), b"", 0
        return list(counts.items())
