"""What it means for a phrase to occur in a text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, pairwise
from typing import Any

from ..kernels import CharacterTable, MatchCounter, Unwrapper, has_closed_gap, needs_no_normalising, with_lf
from .composing import composed, has_too_many_marks, in_nfc
from .matches import WORD_CHARACTER, Finder
from .needles import Needles
from .patterns import compiled

_NO_BREAK_SPACES = tuple(space.encode() for space in "\u00a0\u2007\u202f")
# Composing changes a text's ASCII only through a mark from U+0300 to U+037F, or a twin of ; (also there), ` or K.
_MARKS = (b"\xcc", b"\xcd")
_TWINS = {b"`": "\u1fef".encode(), b"K": "\u212a".encode()}
_DOTTED_I = "İ".casefold().encode()
_SPACE, _LF = b" \n"
BARRIER = b"\xff"  # not UTF-8, so it is in no phrase
_FULLY_FOLDED = "(?fi)"
# The machine folds each character to one. Past ASCII, and so in a set that reaches there, one may fold to several.
_MAY_FOLD_TO_SEVERAL = r"[^\0-\x7f]|\\[xu]|\[(?:\^|\]?[^]]*\\)"
_CONTEXT = 6  # the bytes on each side of a line break that decide whether a phrase might span it


class PhraseSet:
    """Rows of phrases, known by their places in the list. A row has several if they are aliases."""

    spans_lines = False

    def scan(self, wrapped: bool) -> "Scan":
        """`wrapped` says that a line break in the text may stand for a space, or in CJK text for nothing."""
        raise NotImplementedError

    def might_span(self, before: str, after: str) -> bool:
        """Whether a phrase might lie across the white space between two lines. A blank line tells nothing."""
        return False


class Scan:
    """Counts the phrases in what it is given, by their places. That must be within the limit on marks."""

    def texts(self, texts: Sequence[str]) -> None:
        """Count in each text on its own."""
        self.joined(BARRIER.join([*(text.encode("utf-8", "surrogatepass") for text in texts), b""]))

    def joined(self, texts: bytes | bytearray) -> None:
        """The same for UTF-8, with a BARRIER after each text."""
        raise NotImplementedError

    def lines(self, block: bytearray, apart: bool) -> None:
        """Count in whole lines of UTF-8. Unless each is taken `apart`, they continue those of the last call."""
        raise NotImplementedError

    def finish(self) -> list[tuple[int, int]]:
        """The place and count of each phrase that was found. Counting then starts afresh."""
        raise NotImplementedError


class Literals(PhraseSet):
    def __init__(self, rows: Sequence[Sequence[str]], ignore_case: bool, whole_words: bool) -> None:
        self.ignore_case, self.whole_words = ignore_case, whole_words
        phrases = list(chain.from_iterable(rows))
        self.has_aliases = len(phrases) > len(rows)
        self.rows: Sequence[int] = range(len(rows))  # of each needle
        if self.has_aliases:
            self.rows = [place for place, row in enumerate(rows) for _ in row]
        # What a text must hold for normalising to change a count. None if that could be anything past ASCII.
        self.signs: list[bytes] | None = None
        joined = bytes(with_lf(self.plain(BARRIER.join(map(str.encode, phrases)))))
        needles, used = joined.split(BARRIER), joined.replace(BARRIER, b"")
        if used.isascii() and not whole_words:
            self.signs = [*_MARKS, *(twin for sign, twin in _TWINS.items() if sign in used)]
            self.signs += _NO_BREAK_SPACES if b" " in used else ()
        self.has_breaks = b"\n" in used
        wrapping = list(map(_wraps, needles))
        if self.has_aliases:  # a row's phrases are looked for in the same text
            exact = {row for row, wraps in zip(self.rows, wrapping, strict=True) if not wraps}
            wrapping = [row not in exact for row in self.rows]
        spanning = [each for each, wraps in zip(needles, wrapping, strict=True) if _may_span(each, wraps)]
        self.spans_lines, self.spanning = bool(spanning), BARRIER.join([b"", *spanning, b""])
        self.all, self.wrapping, self.needs_unwrapping = Needles(needles), wrapping, any(map(_wraps, spanning))

    @cached_property
    def by_wrapping(self) -> tuple[Needles, Needles]:
        """The needles for lines as they are, and those for unwrapped text."""
        needles = self.all.needles
        return Needles(needles, [not wraps for wraps in self.wrapping]), Needles(needles, self.wrapping)

    def search(self, needles: Needles) -> Any:
        return self.finder(needles) if self.has_aliases or self.whole_words else needles.search()

    def finder(self, needles: Needles) -> Finder:
        return Finder(needles, self.rows if self.has_aliases else None, self.whole_words)

    def plain(self, text: bytes | bytearray, in_full: bool = False) -> bytes | bytearray:
        """UTF-8 in the form in which it is compared: composed, with ordinary spaces, and maybe without case.

        Unless it is wanted `in_full`, that is skipped where it could change no count.
        """
        signs = None if in_full else self.signs
        if not self.ignore_case:
            return _normal(text, signs)
        if text.isascii():
            return text.lower()
        # Folding can decompose a letter, and treats a few marks differently until they are composed.
        return _normal(_folded(text), signs)

    def scan(self, wrapped: bool) -> Scan:
        return _LiteralScan(self, wrapped)

    @cached_property
    def _gaps(self) -> set[tuple[bytes, bytes]]:
        """What is on the two sides of each run of white space in a phrase; nothing, at the phrase's edge."""
        return {
            (left[-_CONTEXT:].rpartition(BARRIER)[2], right[:_CONTEXT].partition(BARRIER)[0])
            for left, right in pairwise(self.spanning.split())
        }

    def might_span(self, before: str, after: str) -> bool:
        if has_too_many_marks(f"{before} {after}"):
            return True
        left, right = (bytes(self.plain(line.encode())).strip() for line in (before, after))
        if not left or not right:
            return True
        seam = (left.decode()[-1] + right.decode()[0]).encode()
        if has_closed_gap(seam) and seam in self.spanning:
            return True
        sizes = range(_CONTEXT + 1 if self._gaps else 0)
        return any((left[max(len(left) - i, 0) :], right[:j]) in self._gaps for i in sizes for j in sizes)


class _LiteralScan(Scan):
    def __init__(self, phrases: Literals, wrapped: bool) -> None:
        self.phrases = phrases
        self.wraps = wrapped and phrases.needs_unwrapping
        self.needles = phrases.by_wrapping if self.wraps else (phrases.all, Needles([]))
        self.exact, self.unwrapped = map(phrases.search, self.needles)
        self.unwrapper = Unwrapper(True)

    def joined(self, texts: bytes | bytearray) -> None:
        self._feed(self.phrases.plain(texts))

    def lines(self, block: bytearray, apart: bool) -> None:
        text = self.phrases.plain(block)
        if apart and (self.wraps or self.phrases.has_breaks):
            text = BARRIER.join([*text.splitlines(), b""])
        # The last line of a file counts the same with or without its line break.
        self._feed(text if apart or text.endswith((b"\n", b"\r", BARRIER)) else text + b"\n")

    def finish(self) -> list[tuple[int, int]]:
        if self.wraps:
            self._feed(BARRIER)  # settles what the last line break is
        searches = zip(self.needles, (self.exact, self.unwrapped), strict=True)
        rows = self.phrases.rows
        return [(rows[each.numbers[index]], count) for each, search in searches for index, count in search.finish()]

    def _feed(self, text: bytes | bytearray) -> None:
        if self.needles[0].needles:
            self.exact.feed(with_lf(text) if self.phrases.has_breaks else text)
        if self.wraps:
            self.unwrapped.feed(self.unwrapper.feed(text))


class Patterns(PhraseSet):
    """Regular expressions. Each is matched in one line or record at a time, and an empty match does not count."""

    def __init__(self, rows: Sequence[Sequence[str]], ignore_case: bool, whole_words: bool) -> None:
        each = ([compiled(composed(pattern)).pattern for pattern in row] for row in rows)
        # With (?p) the longest alternative wins, and in (?|...) each numbers its own groups.
        checked = [row[0] if len(row) == 1 else f"(?p)(?|{'|'.join(f'(?:{one})' for one in row)})" for row in each]
        if whole_words:
            edge = f"(?:(?<!{WORD_CHARACTER})|(?!{WORD_CHARACTER}))"
            checked = [compiled(f"{edge}(?:{pattern}){edge}").pattern for pattern in checked]
        self.patterns = [f"{_FULLY_FOLDED}{pattern}" for pattern in checked] if ignore_case else checked

    def scan(self, wrapped: bool) -> Scan:
        return _PatternScan(self.patterns)


@lru_cache(1 << 12)
def _counter_of(pattern: str) -> tuple[Callable[[], MatchCounter], bool] | None:
    """What makes a pattern's counter, and whether that could miss a match in text that is not composed."""
    from .pattern_nodes import for_machine

    is_folded = pattern.startswith(_FULLY_FOLDED)
    if is_folded and re.search(_MAY_FOLD_TO_SEVERAL, pattern):
        return None
    found = for_machine(f"(?i){pattern.removeprefix(_FULLY_FOLDED)}" if is_folded else pattern)
    if found is None or found.can_be_empty:
        return None
    odd = CharacterTable(lambda each: len(each.casefold()) > 1 or each in "ı") if is_folded else None
    clues = [clue.encode() for clue in found.clues]
    may_be_made = any(not clue.isascii() or any(sign in clue for sign in (b";", *_TWINS)) for clue in clues)
    return lambda: MatchCounter(found.new_regex(), clues, odd), may_be_made


class _PatternScan(Scan):
    def __init__(self, patterns: list[str]) -> None:
        self.patterns = patterns
        self.counts: defaultdict[int, int] = defaultdict(int)

    def texts(self, texts: Sequence[str]) -> None:
        texts = list(map(composed, texts))
        for place in range(len(self.patterns)):
            self._count_by_library(place, texts)

    def _count_by_library(self, place: int, texts: Iterable[str]) -> None:
        pattern = compiled(self.patterns[place])
        matches = (match for text in filter(pattern.search, texts) for match in pattern.finditer(text))
        if found := sum(match.end() > match.start() for match in matches):
            self.counts[place] += found

    def joined(self, texts: bytes | bytearray) -> None:
        self._count(texts, BARRIER)

    def lines(self, block: bytearray, apart: bool) -> None:
        self._count(with_lf(block), b"\n")

    def _count(self, texts: bytes | bytearray, separator: bytes) -> None:
        in_nfc_form = cache(lambda: _composed(texts))
        each_text = cache(lambda: [text.decode() for text in in_nfc_form().split(separator) if text])
        for place, pattern in enumerate(self.patterns):
            if (fast := _counter_of(pattern)) is None:
                self._count_by_library(place, each_text())
                continue
            new_counter, needs_composing = fast
            left: list[bytes] = []
            if found := new_counter().count(in_nfc_form() if needs_composing else texts, separator[0], left):
                self.counts[place] += found
            self._count_by_library(place, (composed(text.decode()) for text in left))

    def finish(self) -> list[tuple[int, int]]:
        counts, self.counts = self.counts, defaultdict(int)
        return list(counts.items())


def _normal(text: bytes | bytearray, signs: Sequence[bytes] | None = None) -> bytes | bytearray:
    """Composed, and with ordinary spaces. With `signs`, a text that holds none of them is left as it is."""
    import stringzilla

    if needs_no_normalising(text) if signs is None else not any(stringzilla.contains(text, sign) for sign in signs):
        return text
    for space in _NO_BREAK_SPACES:
        if stringzilla.contains(text, space):
            text = text.replace(space, b" ")
    return _composed(text)


def _composed(text: bytes | bytearray) -> bytes | bytearray:
    import stringzilla

    # stringzilla knows more characters than Python may, so it can only say that there is nothing to do.
    is_composed = needs_no_normalising(text) or stringzilla.utf8_find_denormalized(text, "NFC") is None
    return text if is_composed else _by_python(in_nfc, text)


def _folded(text: bytes | bytearray) -> bytes | bytearray:
    from stringzilla import utf8_uncased_fold

    is_known = needs_no_normalising(text)  # then Python knows every character, and the two fold alike
    folded = utf8_uncased_fold(text) if is_known else _by_python(str.casefold, _normal(text))
    return folded.replace(_DOTTED_I, b"i") if b"\xcc" in folded else folded


def _by_python(change: Callable[[str], str], text: bytes | bytearray) -> bytes:
    parts = (part.decode("utf-8", "surrogatepass") for part in text.split(BARRIER))
    return BARRIER.join(change(part).encode("utf-8", "surrogatepass") for part in parts)


def _may_span(needle: bytes, wraps: bool) -> bool:
    return (_SPACE in needle or has_closed_gap(needle)) if wraps else _LF in needle


def _wraps(needle: bytes) -> bool:
    """False for a phrase that is about layout, which unwrapping would hide: a line break, or indentation."""
    core = needle.removeprefix(b" ").removesuffix(b" ")
    return bool(core) and core == core.strip() and _LF not in core
