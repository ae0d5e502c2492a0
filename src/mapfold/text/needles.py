"""Count byte strings in a stream that arrives in pieces, each as `bytes.count` would in the whole."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

# One pass of the automaton takes about as long as this many searches for one needle.
_FEW = 32
# For up to this many bytes of needles, a full table of transitions mostly stays in the cache, and is faster.
_LARGEST_TABLE = 1 << 17
_AUTOMATON_STRIDE = 1 << 16  # it lists every match, so it is given only this much at a time


class Needles:
    """What to look for. Each needle has a number, under which it is counted."""

    def __init__(self, numbered: Sequence[tuple[int, bytes]]) -> None:
        self.numbers = [number for number, _ in numbered]
        self.needles = [needle for _, needle in numbered]
        self.longest = max(map(len, self.needles), default=0)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "automaton"}

    @cached_property
    def automaton(self) -> Any:
        from ahocorasick_rs import BytesAhoCorasick, Implementation

        is_small = sum(map(len, self.needles)) <= _LARGEST_TABLE
        return BytesAhoCorasick(self.needles, implementation=Implementation.DFA if is_small else None)


class Search:
    """One stream. The end of each piece is searched again with the next, so a match may lie across pieces."""

    def __init__(self, needles: Needles, counts: defaultdict[int, int]) -> None:
        self.needles, self.counts = needles, counts
        self.tail = b""
        self.offset = 0  # of the tail, in the stream
        self.free: defaultdict[int, int] = defaultdict(int)  # for each needle, where its next match may start

    def feed(self, piece: bytes | bytearray) -> None:
        longest = self.needles.longest
        if len(self.needles.needles) > _FEW:
            stride = max(_AUTOMATON_STRIDE, longest)
            for at in range(0, len(piece), stride):
                self._count_together(self.tail + piece[at : at + stride])
            return
        # The seam is searched on its own, since joining the whole piece to the tail would take longer than searching.
        start = self.offset + len(self.tail)
        self._count_each(self.tail + piece[:longest])
        if len(piece) > longest:
            self.offset = start
            self._count_each(piece)

    def _count_each(self, text: bytes | bytearray) -> None:
        from stringzilla import count

        for index, needle in enumerate(self.needles.needles):
            start = max(self.free[index] - self.offset, 0)
            undecided = max(len(text) - len(needle) + 1, start)
            if found := count(text, needle, start):
                self.counts[self.needles.numbers[index]] += found
                if text.find(needle, max(undecided - len(needle), start)) >= 0:
                    # The last match may reach into what is undecided. Where it ends depends on all before it.
                    undecided = max(undecided, len(text) - len(text[start:].split(needle)[-1]))
            self.free[index] = self.offset + undecided
        self._keep_tail(text)

    def _count_together(self, text: bytes) -> None:
        free, offset, numbers, counts = self.free, self.offset, self.needles.numbers, self.counts
        for index, start, end in self.needles.automaton.find_matches_as_indexes(text, overlapping=True):
            if offset + start >= free[index]:
                free[index] = offset + end
                counts[numbers[index]] += 1
        self._keep_tail(text)

    def _keep_tail(self, text: bytes | bytearray) -> None:
        done = max(len(text) - self.needles.longest + 1, 0)
        self.tail, self.offset = bytes(text[done:]), self.offset + done
