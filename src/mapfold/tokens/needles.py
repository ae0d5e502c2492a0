"""Count byte strings in a stream that arrives in pieces, each as `bytes.count` would in the whole."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import Any

from ..kernels import Automaton, AutomatonSearch

_FEW = 32  # one pass of the automaton takes about as long as this many searches for one needle


class Needles:
    """What to look for: all of `needles`, or the `chosen` ones. Each is counted under its place among them all."""

    def __init__(self, needles: Sequence[bytes], chosen: Sequence[bool] | None = None) -> None:
        self.numbers = list(compress(range(len(needles)), chosen or repeat(True)))
        self.needles = list(map(needles.__getitem__, self.numbers))
        self.longest = max(map(len, self.needles), default=0)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "automaton"}

    @cached_property
    def automaton(self) -> Automaton:
        return Automaton(self.needles)

    def search(self) -> "AutomatonSearch | _EachSearch":
        return AutomatonSearch(self.automaton) if len(self.needles) > _FEW else _EachSearch(self)


class _EachSearch:
    """One stream. The end of each piece is searched again with the next, so a match may lie across pieces."""

    def __init__(self, needles: Needles) -> None:
        self.needles, self.longest = needles.needles, needles.longest
        self._restart()

    def _restart(self) -> None:
        self.tail = b""
        self.offset = 0  # of the tail, in the stream
        self.counts = [0] * len(self.needles)
        self.free = [0] * len(self.needles)  # for each needle, where its next match may start

    def feed(self, piece: bytes | bytearray) -> None:
        # The seam is searched on its own, since joining the whole piece to the tail would take longer than searching.
        start = self.offset + len(self.tail)
        self._count(self.tail + piece[: self.longest])
        if len(piece) > self.longest:
            self.offset = start
            self._count(piece)

    def _count(self, text: bytes | bytearray) -> None:
        from stringzilla import count

        for index, needle in enumerate(self.needles):
            start = max(self.free[index] - self.offset, 0)
            undecided = max(len(text) - len(needle) + 1, start)
            if found := count(text, needle, start):
                self.counts[index] += found
                if text.find(needle, max(undecided - len(needle), start)) >= 0:
                    # The last match may reach into what is undecided. Where it ends depends on all before it.
                    undecided = max(undecided, len(text) - len(text[start:].split(needle)[-1]))
            self.free[index] = self.offset + undecided
        done = max(len(text) - self.longest + 1, 0)
        self.tail, self.offset = bytes(text[done:]), self.offset + done

    def finish(self) -> list[tuple[int, int]]:
        """The place and count of each needle that was found. The next piece starts a new stream."""
        found = [(index, count) for index, count in enumerate(self.counts) if count]
        self._restart()
        return found
