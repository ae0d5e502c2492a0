"""Counting the matches of a regular expression straight from bytes. What the machine cannot match goes to Python."""

from collections.abc import Sequence
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    longlong,
    p_char,
    p_uchar,
    p_void,
    pointer,
    sizeof,
    uchar,
    ulonglong,
)
from cython.cimports.libc.string import memset
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8, trailing_zeros

from ..bytes.buffer import Buffer, extend
from ..bytes.characters import is_all_ascii
from ..bytes.flags import PADDING, gather_flags, is_letter
from ..bytes.normal import is_surely_normal, may_pass_mark_limit
from ..codec.keys import MAX_KEY_BYTES
from ..codec.sink import Sink
from ..codec.writers import LF
from ..machine.characters import CharacterTable, skip_kept
from ..machine.regex import Regex
from ..scan.access_log import seek_text
from ..scan.cells import Cell, begins_with, seek_byte
from ..scan.lines import with_lf
from ..shuffle.table import Probe
from .counters import TextCounter
from .word_set import WordSet

TEXT_END = declare(cython.const[uchar], 0xFF)  # not UTF-8, so it can follow a text that holds line breaks


@cfunc
@exceptval(check=False)
def seek_clue(at: p_uchar, end: p_uchar, clue: p_uchar, length: Py_ssize_t) -> p_uchar:
    """Where it first occurs, or `end`. Its first and last bytes are looked for together, at 64 places at a time."""
    flags = declare(uchar[64])
    first: uchar = clue[0]
    last: uchar = clue[length - 1]
    index: Py_ssize_t
    while end - at >= 64 + length:
        seen: uchar = 0
        for index in range(64):
            flags[index] = (at[index] == first) & (at[index + length - 1] == last)
            seen |= flags[index]
        places: ulonglong = gather_flags(flags) if seen else 0
        while places:
            if begins_with(at + trailing_zeros(places), end, clue, length):
                return at + trailing_zeros(places)
            places &= places - 1
        at += 64
    return seek_text(at, end, clue, length)


@final
@cclass
class MatchCounter:
    """Searches only the texts that hold one of the `clues`, if there are any. No match may be empty.

    It leaves to Python a text that is not composed, or that has a character which `odd` keeps.
    """

    regex: Regex
    clues: list[bytes]
    odd: CharacterTable | None

    def __init__(self, regex: Regex, clues: Sequence[bytes], odd: CharacterTable | None) -> None:
        assert len(clues) <= 16
        self.regex, self.clues, self.odd = regex, list(clues), odd

    def count(self, texts: bytes | bytearray, separator: uchar, left: list[bytes]) -> int:
        """Each text is followed by the separator. Those that are not counted here are added to `left`."""
        at: p_uchar = texts
        end: p_uchar = at + len(texts)
        coming = declare(p_uchar[16])  # type: ignore[misc, type-arg, valid-type]  # where each clue next occurs
        memset(coming, 0, sizeof(coming))
        total: Py_ssize_t = 0
        index: Py_ssize_t
        while at < end:
            start: p_uchar = end if self.clues else at
            for index in range(len(self.clues)):
                if coming[index] < at:
                    clue: bytes = self.clues[index]
                    coming[index] = seek_clue(at, end, clue, len(clue))
                start = min(start, coming[index])
            if start == end:
                break
            stop: p_uchar = seek_byte(start, end, separator)
            while start > at and (start - 1)[0] != separator:
                start -= 1
            found: Py_ssize_t = self.count_in(start, stop - start, end - start)
            if found < 0:
                left.append(cast(p_char, start)[: stop - start])
            total += max(found, 0)
            at = stop + 1
        return total

    @cfunc
    @inline
    @exceptval(-2)
    def count_in(self, text: p_uchar, length: Py_ssize_t, readable: Py_ssize_t) -> Py_ssize_t:
        if not is_surely_normal(text, length, readable, True):
            return -1
        may_be_odd: bint = self.odd is not None and not is_all_ascii(text, length)
        if may_be_odd and skip_kept(cast(p_void, self.odd), text, text + length, False) < text + length:
            return -1
        count: Py_ssize_t = 0
        self.regex.open(text, length, False)
        while self.regex.search(text, False):
            text = self.regex.marks[1]
            count += 1
        return count if self.regex.choices_left >= 0 else -1


@final
@cclass
class PatternCounter(TextCounter):
    """Counts the tokens of a Tokenizer with a pattern, none of whose matches is empty.

    If it `stays_in_words`, what lies between spaces is counted first, and each distinct piece is searched once.
    """

    tokenizer: Any
    regex: Regex
    stays_in_words: bint
    has_lines: bint
    case_bit: uchar
    shortest: Py_ssize_t
    stopwords: WordSet | None
    found: Buffer  # a Cell for each match in the text in hand
    token: Buffer

    def __init__(
        self,
        sink: Sink,
        budget: int,
        by_path: bint,
        tokenizer: Any,
        regex: Regex,
        stays_in_words: bint,
        has_lines: bint,
    ) -> None:
        TextCounter.__init__(self, sink, budget, by_path)
        self.tokenizer, self.regex, self.stays_in_words, self.has_lines = tokenizer, regex, stays_in_words, has_lines
        self.case_bit, self.shortest = 0 if tokenizer.keep_case else 32, tokenizer.min_length
        self.stopwords, self.found, self.token = tokenizer.stopwords, Buffer(), Buffer()
        if not (stays_in_words or has_lines):
            self.separator = bytes([TEXT_END])

    def can_take(self, text: bytearray) -> bool:
        return len(text) < MAX_KEY_BYTES // 4 and not may_pass_mark_limit(text, len(text))

    def count(self, text: bytearray) -> None:
        if self.stays_in_words:
            self.count_chunks(text, False, 0)
            return
        text = with_lf(text) if self.has_lines else text
        length: Py_ssize_t = len(text)
        text += PADDING
        at: p_uchar = text
        end: p_uchar = at + length
        probes = declare(Probe[64])
        waiting: Py_ssize_t = 0
        index: Py_ssize_t
        while at < end:
            stop: p_uchar = seek_byte(at, end, LF if self.has_lines else TEXT_END)
            for index in range(self.search(at, stop - at, end - at, 1)):
                match: pointer[Cell] = cast(pointer[Cell], self.found.data) + index
                self.table.aim(address(probes[waiting]), match.data, match.length)
                waiting += 1
                if waiting == 64:
                    self.count_probes(probes, waiting)
                    waiting = 0
            at = stop + 1
        self.count_probes(probes, waiting)

    @cfunc
    @exceptval(-1)
    def search(self, text: p_uchar, length: Py_ssize_t, readable: Py_ssize_t, count: longlong) -> Py_ssize_t:
        """Fill `found`, and return their number; or have Python give the tokens of the text `count` times."""
        regex: Regex = self.regex
        self.found.size = 0
        if is_surely_normal(text, length, readable, True):
            at: p_uchar = text
            group: Py_ssize_t = 2 * min(regex.groups, 1)
            regex.open(text, length, False)
            while regex.search(at, False):
                at = regex.marks[1]
                if regex.marks[group] and regex.marks[group + 1] > regex.marks[group]:
                    match: pointer[Cell] = cast(pointer[Cell], extend(self.found, sizeof(Cell)))
                    match.data, match.length = regex.marks[group], regex.marks[group + 1] - regex.marks[group]
            if regex.choices_left >= 0:
                return self.found.size // sizeof(Cell)
        for token in self.tokenizer.stream(PyUnicode_DecodeUTF8(cast(p_char, text), length, cython.NULL)):
            self.give_text(token, count)
        return 0

    @cfunc
    @exceptval(-1)
    def give(self, chunk: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        if not self.stays_in_words:
            return self.give_match(chunk, length, count)
        index: Py_ssize_t
        for index in range(self.search(chunk, length, length, count)):
            match: pointer[Cell] = cast(pointer[Cell], self.found.data) + index
            self.give_match(match.data, match.length, count)
        return 0

    @cfunc
    @exceptval(-1)
    def give_match(self, match: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        if not is_all_ascii(match, length):
            token = self.tokenizer.token_of(PyUnicode_DecodeUTF8(cast(p_char, match), length, cython.NULL))
            return self.give_text(token, count) if token else 0
        self.token.size = 0
        word: p_uchar = extend(self.token, length)
        index: Py_ssize_t
        for index in range(length):
            word[index] = match[index] | -is_letter(match[index]) & self.case_bit
        if length < self.shortest or (self.stopwords is not None and self.stopwords.holds(word, length)):
            return 0
        return self.give_word(word, length, count, False)

    @cfunc
    @exceptval(-1)
    def give_text(self, token: str, count: longlong) -> Py_ssize_t:
        word: bytes = token.encode()
        return self.give_word(word, len(word), count, False)
