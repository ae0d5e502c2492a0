"""Finding where needles are, for what a count of each cannot tell: whole words, aliases and context."""

import cython
from cython import (
    Py_ssize_t,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    longlong,
    p_uchar,
    p_void,
    pointer,
    sizeof,
    uint,
    ulonglong,
)
from cython.cimports.mapfold.kernels.c import trailing_zeros

from ..bytes.buffer import Buffer, extend, zeroed
from ..bytes.characters import is_continuation, width_at
from ..machine.characters import LEFT_OUT, CharacterTable, answer_at
from ..shuffle.sorting import Item, push_stretch, sort_by_words
from ..shuffle.table import Slot
from .automaton import LANE_BYTES, LANES, Automaton, Needle, TrieNode, match_bits
from .patterns import TEXT_END, seek_clue

FEW_NEEDLES = declare(cython.const[Py_ssize_t], 8)  # a search for each is then quicker than the automaton
LONGEST_NEEDLE = declare(cython.const[ulonglong], 0x7FFFFFFF)


@final
@cclass
class MatchFinder:
    """Looks through one stream. The matches of a row's needles are leftmost, longest and apart.

    Without `rows`, each needle is a row of its own. A match may not start or end between two `word_characters`.
    """

    automaton: Automaton
    rows: list[int] | None
    word_characters: CharacterTable | None
    counts: Buffer  # for each needle
    free: Buffer  # for each row, where in the stream its next match may start
    waiting: Buffer  # an Item for each match that must be put in order first
    spans: list[tuple[int, int]] | None
    text: p_uchar
    end: p_uchar
    start: Py_ssize_t
    stop: Py_ssize_t
    done: longlong  # where in the stream `start` is

    def __init__(self, automaton: Automaton, rows: list[int] | None, words: CharacterTable | None) -> None:
        self.automaton, self.rows, self.word_characters, self.waiting = automaton, rows, words, Buffer()
        self.counts = zeroed((len(automaton.order) + 1) * sizeof(longlong))
        self.free = zeroed((max(rows) + 1 if rows else len(automaton.order) + 1) * sizeof(longlong))

    def find(self, text: bytes, start: int, stop: int, spans: list[tuple[int, int]] | None = None) -> None:
        """Count the matches that start in a stretch, and add them to `spans`. The next stretch follows this one."""
        self.text, self.start, self.stop, self.spans = text, start, stop, spans
        self.end = self.text + len(text)
        if len(self.automaton.order) > FEW_NEEDLES:
            self.walk()
        else:
            self.seek_each()
        self.settle_waiting()
        self.done += stop - start

    @cfunc
    @exceptval(-1)
    def seek_each(self) -> Py_ssize_t:
        number: Py_ssize_t
        for number in range(1, len(self.automaton.order) + 1):
            needle: pointer[Needle] = cast(pointer[Needle], self.automaton.needles.data) + number
            at: p_uchar = seek_clue(self.text + self.start, self.end, needle.data, needle.length)
            while at < self.text + self.stop:
                self.offer(at - self.text, needle.length, number)
                at = seek_clue(at + 1, self.end, needle.data, needle.length)
        return 0

    @cfunc
    @exceptval(-1)
    def walk(self) -> Py_ssize_t:
        automaton: Automaton = self.automaton
        nodes: pointer[TrieNode] = cast(pointer[TrieNode], automaton.nodes.data)
        needles: pointer[Needle] = cast(pointer[Needle], automaton.needles.data)
        states = declare(uint[32 * 528 + 65])
        state: uint = 0
        at: p_uchar = self.text + self.start
        first: Py_ssize_t
        while at < self.end:
            length: Py_ssize_t = min(self.end - at, LANES * LANE_BYTES)
            state = automaton.note_states(state, at, length, states)
            for first in range(1, length + 1, 64):
                bits: ulonglong = match_bits(cast(pointer[uint], states) + first)
                while bits:
                    after: Py_ssize_t = first + trailing_zeros(bits)
                    number: uint = nodes[states[after] >> 1].needle
                    while number:
                        self.offer(at + after - needles[number].length - self.text, needles[number].length, number)
                        number = needles[number].next
                    bits &= bits - 1  # clears the lowest bit
            at += length
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def offer(self, start: Py_ssize_t, length: Py_ssize_t, number: Py_ssize_t) -> Py_ssize_t:
        """One needle's occurrences come in order."""
        if (
            start >= self.stop
            or self.is_inside_word(self.text + start)
            or self.is_inside_word(self.text + start + length)
        ):
            return 0
        if self.rows is None:
            return self.settle(start, length, number, number)
        item: pointer[Item] = cast(pointer[Item], extend(self.waiting, sizeof(Item)))
        item.word = cast(ulonglong, start) << 31 | LONGEST_NEEDLE - length  # the longest sorts first
        item.slot = cast(pointer[Slot], number)  # the sort only carries it along
        return 0

    @cfunc
    @exceptval(-1)
    def settle_waiting(self) -> Py_ssize_t:
        items: pointer[Item] = cast(pointer[Item], self.waiting.data)
        count: Py_ssize_t = self.waiting.size // sizeof(Item)
        unsorted: Buffer = Buffer()
        scratch: Buffer = Buffer()
        push_stretch(unsorted, items, count)
        sort_by_words(unsorted, cast(pointer[Item], extend(scratch, self.waiting.size)), None)
        index: Py_ssize_t
        for index in range(count):
            number: Py_ssize_t = cast(Py_ssize_t, items[index].slot)
            row: Py_ssize_t = cast(list, self.rows)[self.automaton.order[number - 1]]
            self.settle(items[index].word >> 31, LONGEST_NEEDLE - (items[index].word & LONGEST_NEEDLE), number, row)
        self.waiting.size = 0
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def settle(self, start: Py_ssize_t, length: Py_ssize_t, number: Py_ssize_t, row: Py_ssize_t) -> Py_ssize_t:
        """Take a match, unless it overlaps the last of its row."""
        free: pointer[longlong] = cast(pointer[longlong], self.free.data) + row
        place: longlong = self.done + start - self.start
        if place >= free[0]:
            free[0] = place + length
            cast(pointer[longlong], self.counts.data)[number] += 1
            if self.spans is not None:
                self.spans.append((start, start + length))
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def is_inside_word(self, at: p_uchar) -> bint:
        if self.word_characters is None or at == self.text:
            return False
        before: p_uchar = at - 1
        while before > self.text and is_continuation(before[0]):
            before -= 1
        return self.is_word_character(at) and self.is_word_character(before)

    @cfunc
    @inline
    @exceptval(-1)
    def is_word_character(self, at: p_uchar) -> bint:
        is_whole: bint = at + width_at(at) <= self.end and at[0] != TEXT_END and not is_continuation(at[0])
        return is_whole and answer_at(cast(p_void, self.word_characters), at) != LEFT_OUT

    def take_counts(self) -> list[tuple[int, int]]:
        """The place and count of each needle that was found since the last call."""
        counts: pointer[longlong] = cast(pointer[longlong], self.counts.data)
        found: list[tuple[int, int]] = []
        number: Py_ssize_t
        for number in range(1, len(self.automaton.order) + 1):
            if counts[number]:
                found.append((self.automaton.order[number - 1], counts[number]))
                counts[number] = 0
        return found
