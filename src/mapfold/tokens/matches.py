"""Find where phrases are, for what a count of each needle cannot tell: whole words, aliases and context."""

from collections.abc import Sequence
from functools import cache

from ..kernels import CharacterTable, MatchFinder
from .needles import Needles
from .patterns import compiled

# What a whole word may not run on into. Chinese, Japanese and Thai have no spaces, so a word may end anywhere there.
WORD_CHARACTER = r"(?:(?![\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=SA}])[\p{L}\p{M}\p{N}_])"
CHARACTER_BYTES = 4


def _is_word_character(character: str) -> bool:
    if character.isascii():  # spares most searches the import of the library
        return character.isalnum() or character == "_"
    return bool(compiled(WORD_CHARACTER).match(character))


@cache
def _word_characters() -> CharacterTable:
    return CharacterTable(_is_word_character)


class Finder:
    """Looks through one stream. `rows` gives each needle's row, if some rows have several."""

    def __init__(self, needles: Needles, rows: Sequence[int] | None, whole_words: bool) -> None:
        self.reach = needles.longest + CHARACTER_BYTES  # of what decides a match
        chosen_rows = [rows[number] for number in needles.numbers] if rows else None
        self.finder = MatchFinder(needles.automaton, chosen_rows, _word_characters() if whole_words else None)
        self.tail, self.start = b"", 0

    def matches(self, text: bytes, start: int, stop: int) -> list[tuple[int, int]]:
        """The span of each that starts in a stretch, in order. The next call's `start` is this `stop`."""
        spans: list[tuple[int, int]] = []
        self.finder.find(text, start, stop, spans)
        return sorted(spans)

    def feed(self, piece: bytes | bytearray) -> None:
        size = max(1 << 18, 4 * self.reach)  # bounds the matches that are held at once
        for start in range(0, len(piece), size):
            self.tail += piece[start : start + size]
            self._count(max(len(self.tail) - self.reach, self.start))

    def _count(self, stop: int) -> None:
        self.finder.find(self.tail, self.start, stop)
        self.start = min(stop, CHARACTER_BYTES)
        self.tail = self.tail[stop - self.start :]

    def finish(self) -> list[tuple[int, int]]:
        """The place and count of each needle that was found. The next piece starts a new stream."""
        self._count(len(self.tail))
        self.tail, self.start = b"", 0
        return self.finder.take_counts()
