"""Counting the matches of a regular expression straight from bytes. What the machine cannot match goes to Python."""

from collections.abc import Iterator, Sequence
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
from cython.cimports.cpython.unicode import Py_UNICODE_ISSPACE
from cython.cimports.libc.string import memset
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8, trailing_zeros

from ..bytes.buffer import Buffer
from ..bytes.characters import code_at, is_all_ascii
from ..bytes.flags import PADDING, gather_flags
from ..bytes.normal import is_surely_normal, may_pass_mark_limit
from ..codec.sink import Sink
from ..codec.writers import LF
from ..machine.characters import CharacterTable, character_before, skip_kept
from ..machine.regex import Regex
from ..scan.access_log import seek_text
from ..scan.batch import Batch
from ..scan.cells import Cell, Splitter, begins_with, seek_byte
from ..scan.conditions import ROW_COUNTS
from ..scan.lines import with_lf
from ..shuffle.table import Probe
from .counters import TextCounter
from .normalizer import SPACE, Normalizer

TEXT_END = declare(cython.const[uchar], 0xFF)  # not UTF-8, so it can follow a text that holds line breaks


@cfunc
@exceptval(check=False)
def seek_clue(at: p_uchar, end: p_uchar, clue: p_uchar, length: Py_ssize_t) -> p_uchar:
    """Where it first occurs, or `end`. Three of its bytes are looked for together, at 64 places at a time."""
    flags = declare(uchar[64])
    first: uchar = clue[0]
    middle: uchar = clue[length >> 1]
    last: uchar = clue[length - 1]
    index: Py_ssize_t
    while end - at >= 64 + length:
        seen: uchar = 0
        for index in range(64):
            flags[index] = (
                (at[index] == first) & (at[index + (length >> 1)] == middle) & (at[index + length - 1] == last)
            )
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


def lines_that_may_match(batch: Batch, regex: Regex) -> Iterator[Any]:
    """The records of the lines that may match, with or without the white space at their ends, and any that are bad."""
    batch.rewind()
    while skip_to_match(batch, regex):
        yield from batch.leave(batch.place())


@cfunc
@exceptval(-1)
def skip_to_match(batch: Batch, regex: Regex) -> bint:
    splitter: Splitter = batch.splitter
    verdict: Py_ssize_t = batch.next_record()
    while verdict == ROW_COUNTS and not may_match(regex, splitter.cells, splitter.room(splitter.cells)):
        verdict = batch.next_record()
    return verdict != 0


@cfunc
@inline
@exceptval(-1)
def may_match(regex: Regex, line: pointer[Cell], readable: Py_ssize_t) -> bint:
    end: p_uchar = line.data + line.length
    if not is_surely_normal(line.data, line.length, readable, True):
        return True
    while True:
        regex.open(line.data, end - line.data, False)
        if regex.search(line.data, False) or regex.choices_left < 0:
            return True
        searched: p_uchar = end
        while end > line.data and Py_UNICODE_ISSPACE(code_at(character_before(end))):
            end = character_before(end)
        if end == searched:
            return False


@final
@cclass
class PatternCounter(TextCounter):
    """Counts the tokens of a Tokenizer whose pattern may match white space, but never nothing."""

    tokenizer: Any
    regex: Regex
    has_lines: bint
    normalizer: Normalizer
    found: Buffer  # a Cell for each match in the text in hand
    token: Buffer

    def __init__(self, sink: Sink, budget: int, tokenizer: Any, regex: Regex, has_lines: bint) -> None:
        TextCounter.__init__(self, sink, budget)
        self.tokenizer, self.regex, self.has_lines, self.normalizer = tokenizer, regex, has_lines, tokenizer.normalizer
        self.found, self.token = Buffer(), Buffer()
        if not has_lines:
            self.separator = bytes([TEXT_END])

    def can_take(self, text: bytearray) -> bool:
        return self.can_hold_tokens_of(text) and not may_pass_mark_limit(text, len(text))

    def count(self, text: bytearray) -> None:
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
            if not (is_surely_normal(at, stop - at, end - at, True) and self.regex.find_tokens(at, stop, self.found)):
                self.found.size = 0
                for token in self.tokenizer.stream(PyUnicode_DecodeUTF8(cast(p_char, at), stop - at, cython.NULL)):
                    self.give_text(token, 1)
            for index in range(self.found.size // sizeof(Cell)):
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
    def give(self, chunk: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        if not is_all_ascii(chunk, length):
            token = self.tokenizer.token_of(PyUnicode_DecodeUTF8(cast(p_char, chunk), length, cython.NULL))
            return self.give_text(token, count) if token else 0
        self.token.size = 0
        self.normalizer.write_ascii_token(self.token, chunk, length)
        is_kept: bint = self.token.data[self.token.size - 1] == SPACE
        return self.give_word(self.token.data, length, count, False) if is_kept else 0

    @cfunc
    @exceptval(-1)
    def give_text(self, token: str, count: longlong) -> Py_ssize_t:
        word: bytes = token.encode()
        return self.give_word(word, len(word), count, False)
