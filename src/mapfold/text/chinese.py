"""Cutting a run of Han characters into words, as jieba does."""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .patterns import compiled

HAN = r"[\p{Han}&&[\p{L}\p{N}]]"
# As in jieba's own dictionaries, a word may be followed by a frequency and a part of speech.
_ENTRY = r"(?s)(.*\p{Han}.*?)(?:\s+([0-9]{1,15}))?(?:\s+[a-z]+)?|(.+?)(?:\s+([0-9]{1,15})(?:\s+[a-z]+)?)?"


class Entry(NamedTuple):
    word: str
    frequency: int | None

    @property
    def is_han(self) -> bool:
        return bool(compiled(f"(?V1){HAN}+").fullmatch(self.word))


def parse_dictionary(lines: Iterable[str]) -> tuple[Entry, ...]:
    matches = filter(None, (compiled(_ENTRY).fullmatch(line.strip()) for line in lines))
    return tuple(Entry(m[1] or m[3], int(m[2] or m[4]) if m[2] or m[4] else None) for m in matches)


@functools.lru_cache(maxsize=4)
def cutter(dictionary: tuple[Entry, ...]) -> Callable[[str], list[str]]:
    import rjieba

    jieba = rjieba.Jieba() if dictionary else rjieba
    for entry in dictionary:
        jieba.add_word(entry.word, entry.frequency, None)  # with no frequency, jieba picks one that keeps it whole
    cut: Callable[[str], list[str]] = jieba.cut
    return cut
