"""The user's own words, each of which is a token wherever it occurs."""

from collections.abc import Callable, Iterator
from functools import partial

from .. import limits
from ..errors import BadRecord
from .lists import WordList, entries, word_set
from .patterns import compiled
from .scripts import SOUTHEAST_ASIAN, UNSPACED, WORD_PART

# As in jieba, a frequency and a part of speech may follow the word. In `New York`, the last word is no such tag.
_ENTRY = (
    rf"(?V1s)(?|(.*?{UNSPACED}.*?)(?:\s+([0-9]+))?(?:\s+[A-Za-z]+)?"
    r"|(.+?)(?:\s+([0-9]+)(?:\s+[A-Za-z]+)?)?)"
)
# What is left of a line with other columns: `青山茶园,100` or `青山茶园 1.5`.
_MORE_COLUMNS = rf"(?V1)[\t\n]|{UNSPACED}[\s,;][ -~]+$"
_ALL_UNSPACED = rf"(?V1){UNSPACED}[{UNSPACED}\p{{M}}]*"
_TWO_WORDS = rf"(?V1){UNSPACED}\s"
_INSIDE_A_WORD = (
    rf"(?V1)(?<={WORD_PART})(?<!{SOUTHEAST_ASIAN}\p{{M}}+){WORD_PART}|(?<={SOUTHEAST_ASIAN}\p{{M}}*)\p{{M}}"
)
_LONGEST_LINE = 2 * limits.DICTIONARY_WORD


class Dictionary:
    """`clean` gives a word in the form that the text will have."""

    def __init__(self, source: WordList, clean: Callable[[str], str], keep_case: bool) -> None:
        self.clean, self.keep_case = clean, keep_case
        self.unwanted: list[str] = []  # with a frequency of 0, by which jieba forgets a word
        self.mixed: list[str] = []  # those that are not all of unspaced scripts, such as 卡拉OK and C++
        self.words = word_set(entries(source, lambda line: self._add(*_parse(clean(line)))))
        self.mixed_words = word_set(map(self._key, self.mixed))
        # Runs of Han are cut together, with spaces between them, where such a word could be found in any text.
        self.has_spaced_han = any(compiled(_ALL_UNSPACED).fullmatch(word.replace(" ", "")) for word in self.mixed)

    def _add(self, word: str, is_wanted: bool) -> str:
        is_unspaced = compiled(_ALL_UNSPACED).fullmatch(word)
        if is_unspaced and not is_wanted:
            self.unwanted.append(word)
            return ""
        if word and not is_unspaced:
            self.mixed.append(word)
        return self._key(word)

    def _key(self, text: str) -> str:
        """The form in which words are compared. Each character keeps its place."""
        text = text.replace("’", "'")
        return text if self.keep_case else text.replace("İ", "i").lower().replace("ς", "σ")

    def has_mixed(self, text: str) -> bool:
        """False if the text surely holds none of the mixed words."""
        if self.mixed_words is None:
            return False
        return self.has_spaced_han or any(self.mixed_words.spans(self._key(self.clean(text)), None))

    def split(self, text: str) -> Iterator[tuple[str, str]]:
        """Each word that occurs, after the text that leads up to it. The last word is empty."""
        done = 0
        if self.words is not None:
            for start, end in self.words.spans(self._key(text), partial(_stands_alone, text)):
                yield text[done:start], text[start:end]
                done = end
        yield text[done:], ""


def _stands_alone(text: str, start: int, end: int) -> bool:
    """A word is not found inside a longer word of an alphabet, or parted from its marks."""
    inside = compiled(_INSIDE_A_WORD).match
    return not (inside(text, start) or inside(text, end))


def _parse(line: str) -> tuple[str, bool]:
    """The word, and whether its frequency is other than 0."""
    match = compiled(_ENTRY).fullmatch(line[:_LONGEST_LINE])
    word, frequency = match.groups() if match else ("", None)
    if len(word) > limits.DICTIONARY_WORD or len(line) > _LONGEST_LINE:
        raise BadRecord(f"it is longer than the limit of {limits.DICTIONARY_WORD} characters for a word")
    if compiled(_MORE_COLUMNS).search(word) or (frequency is None and compiled(_TWO_WORDS).search(word)):
        raise BadRecord(
            f"{line!r} is not a dictionary entry. Write one word, and then, if you like, a whole number and a tag, "
            "as in '青山茶园 100 ORG'. A word with a space in it needs the number"
        )
    return word, frequency is None or int(frequency) > 0
