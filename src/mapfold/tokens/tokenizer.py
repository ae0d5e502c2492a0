"""What a token is."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, repeat, tee
from operator import itemgetter
from typing import TYPE_CHECKING, Any
from unicodedata import category, is_normalized, normalize

from ..errors import UsageError
from ..kernels import Normalizer, readable
from .composing import composed
from .dictionary import Dictionary
from .lists import WordList, entries, word_set
from .patterns import compiled
from .scripts import (
    HAN,
    KANA,
    KANA_BLOCKS,
    SOUTHEAST_ASIAN,
    SOUTHEAST_ASIAN_BLOCKS,
    WORD_PART,
    cut_by_icu,
    is_in,
    is_japanese,
    is_only_japanese,
    jieba_without,
)
from .stop_languages import function_words

if TYPE_CHECKING:
    from .regex_nodes import Translated

KINDS = ("words", "space", "chars")
STOP = ""  # among tokens, a place that no n-gram spans

# The soft hyphen, the word joiner, and the marks that set the direction of writing.
_INVISIBLE = "\u00ad\u2060\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_HAN_VARIANTS = r"\U000e0100-\U000e01ef"
# A joiner is spelling only inside a word of Arabic script, of a script of India or Sri Lanka, or of Mongolian.
_JOINERS = "\u200c\u200d\u180e"
_JOINING = r"[[\p{L}\p{M}\p{N}]&&[\u0600-\u0dff\u1800-\u18af]]"
_IGNORED = rf"(?V1)[{_INVISIBLE}{_HAN_VARIANTS}]+|(?<!{_JOINING})[{_JOINERS}]+|[{_JOINERS}]++(?!{_JOINING})"
_ZERO_WIDTH_SPACE = "\u200b"

_ALPHANUMERIC = r"\p{L}\p{M}\p{N}"
_PUNCTUATION = rf"[^{_ALPHANUMERIC}\s\x1c-\x1f'’{_JOINERS}{_ZERO_WIDTH_SPACE}]+"
# A segmenter's memory grows with its run, so runs are bounded; but not so low that the normalizer would meet it.
_RUN = "{0,100000}"
# A mark belongs to the letter before it, so it starts no token: the one that colours an emoji is not a word.
_PIECES = {
    "words": rf"(?V1)(?<cjk>[{HAN}{KANA}][{HAN}{KANA}\u3099\u309a]{_RUN})"
    rf"|(?<southeast_asian>{SOUTHEAST_ASIAN}[{SOUTHEAST_ASIAN}\p{{M}}]{_RUN})"
    rf"|(?<word>[{WORD_PART}--\p{{M}}](?:['’{_JOINERS}]?{WORD_PART}++)*+)|{_PUNCTUATION}|['’]",
    "chars": rf"(?<word>[\p{{L}}\p{{N}}]\p{{M}}*)|{_PUNCTUATION}|(?<![{_ALPHANUMERIC}])['’]|['’](?![{_ALPHANUMERIC}])",
}
_HAN_OR_KANA = f"(?V1)({HAN}+)|([^{HAN}]+)"
# No rule looks past these, so a text may be cut at any. They include all at which the normalizer cuts its chunks,
# and the three signs that such a character makes with a mark.
_SENTENCE_ENDS = r"\s\x00-&(-/:-@\[-`{-\x7f≠≮≯。，！？"
_LONE_LETTER = r"[[\p{L}\p{N}]&&[\x00-\u10ff\u1200-\uffff]]"  # one that never joins the character before it
_CUTS = {
    "words": f"[{_SENTENCE_ENDS}]",
    "chars": f"(?V1)[{_SENTENCE_ENDS}]|(?<={_LONE_LETTER}){_LONE_LETTER}",
    "space": r"[\s\x1c-\x1f]",
}
# Letters that depend on their neighbours (Σ, Hangul's jamo), and the blocks in which only some are Han.
_UNCERTAIN_LETTERS = ("ΣΣ", "\u1100\u11ff", "\u3000\u303f", "\u3400\u4dbf", "\uf900\ufaff")
_PORTION = 1 << 16


def _portions(text: str, cut: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _PORTION and (found := compiled(cut).search(text, start + _PORTION)):
        yield text[start : found.start()]
        start = found.start()
    yield text[start:]


def _with_stops(normal_text: str) -> list[str]:
    return normal_text.replace("\n", "  ").split(" ")[:-1]


class Tokenizer:
    """The tokeniser of the `words` and `index` jobs. Call it on a text to get the list of its tokens.

    `stopwords` and `dictionary` are each a list of words, or the path of a file with one a line.
    `stop_language` adds the function words of languages such as "zh,en" to the stop words.
    """

    def __init__(
        self,
        tokens: str = "words",
        *,
        pattern: str | None = None,
        keep_case: bool = False,
        stopwords: WordList = (),
        dictionary: WordList = (),
        min_length: int = 1,
        stop_language: str | Iterable[str] = (),
    ) -> None:
        if not isinstance(min_length, int) or min_length < 1:
            raise UsageError(f"the least length of a token is a number from 1 up, not {min_length!r}")
        if tokens not in KINDS:
            raise UsageError(f"tokens must be one of {', '.join(KINDS)}, not {tokens!r}")
        if pattern is not None and tokens != "words":
            raise UsageError("a pattern says what a token is, so it cannot be given together with --tokens")
        self.kind = tokens if pattern is None else "pattern"
        self.pattern = pattern and compiled(pattern).pattern
        self.keep_case = keep_case or tokens == "space"
        self.min_length = min(min_length, sys.maxsize)
        common = function_words(stop_language)
        if self.keep_case:  # a function word is one at the start of a sentence too
            common = (form for word in common for form in (word, word.capitalize()))
        lists = (entries(each, lambda word: self.normal_form(self._cleaned(word))) for each in (stopwords, common))
        self.stopwords = word_set(chain.from_iterable(lists))
        self.dictionary = Dictionary(dictionary, self._cleaned, self.keep_case)
        if self.kind != "words" and (self.dictionary.words is not None or self.dictionary.unwanted):
            raise UsageError("a dictionary applies only to the default tokens, `words`")

    def options(self) -> dict[str, Any]:
        """The arguments of a tokeniser whose `query` is the same as this one's."""
        tokens = "words" if self.kind == "pattern" else self.kind
        dictionary = [f"{word} 1" for word in sorted(set(self.dictionary.mixed))]
        return {"tokens": tokens, "pattern": self.pattern, "keep_case": self.keep_case, "dictionary": dictionary}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not hasattr(Tokenizer, name)}  # nothing cached

    def __call__(self, text: str) -> list[str]:
        if self.kind == "words" and not self.dictionary.has_mixed(line := readable(text, True)):
            return self.normalizer(line).split()
        if self.kind == "space" and self.stopwords is None and self.min_length == 1:
            return text.split()
        return list(filter(None, self.by_rule(text)))

    def stream(self, text: str) -> Iterable[str]:
        """The same tokens. Those of an enormous record are not all held at once."""
        return self(text) if len(text) <= _PORTION else filter(None, self._in_portions(text, str.split))

    def ngrams(self, text: str, n: int) -> Iterator[str]:
        """Each `n` tokens in a row, joined by a space. None spans a stop word, or punctuation between words."""
        shifted = map(islice, tee(self._in_portions(text, _with_stops), n), range(n), repeat(None))
        return map(" ".join, filter(all, zip(*shifted, strict=False)))

    def query(self, word: str) -> list[str]:
        """The tokens to look for when someone asks for `word`. No segmenter is used, since cuts depend on context."""
        text = self._cleaned(self._readable(word))
        found = [] if self.kind == "pattern" else list(filter(None, self._tokens(text, segment=False)))
        return found or [self.normal_form(text)]

    # The rules.

    def _readable(self, record: str) -> str:
        """A pattern sees a record as it is. For what line breaks and terminal codes are to the rest, see `readable`."""
        return record if self.kind == "pattern" else readable(record, self.kind != "space")

    def by_rule(self, record: str) -> Iterable[str]:
        """The definition, which takes no short cut: the tokens, with STOP for punctuation and stop words."""
        return self._by_rule(self._readable(record))

    def _by_rule(self, line: str) -> Iterable[str]:
        return self._kept(self._tokens(self._cleaned(line)))

    def _kept(self, tokens: Iterable[str]) -> Iterable[str]:
        stopwords = self.stopwords
        if self.min_length > 1:
            tokens = (token if len(token) >= self.min_length else STOP for token in tokens)
        return tokens if stopwords is None else (STOP if token in stopwords else token for token in tokens)

    def _cleaned(self, text: str) -> str:
        if self.kind == "space" or text.isascii():
            return text
        # None of the ignored characters is a letter, and most stop words are nothing else.
        keeps_all = self.kind == "pattern" or text.isalpha()
        return composed(text if keeps_all else compiled(_IGNORED).sub("", text))

    def normal_form(self, word: str) -> str:
        """A word as it is written when it is a token."""
        if self.kind == "space":
            return word
        word = word if self.keep_case else word.lower()
        if word.isascii():
            return word
        word = word if self.keep_case else word.replace("İ".lower(), "i")  # Python keeps the dot, as a mark
        return normalize("NFC", word.replace("’", "'") if self.kind == "words" else word)

    def _tokens(self, text: str, segment: bool = True) -> Iterable[str]:
        if self.kind == "space":
            return text.split()
        if self.pattern is None:
            return self._words(text, segment)
        pattern = compiled(self.pattern)
        found = map(itemgetter(min(pattern.groups, 1)), pattern.finditer(text))
        return map(self.normal_form, filter(None, found))

    def _words(self, text: str, segment: bool) -> Iterator[str]:
        for before, word in self.dictionary.split(text):
            yield from self._pieces(before, segment)
            if word:
                yield self.normal_form(word)

    def _pieces(self, text: str, segment: bool) -> Iterator[str]:
        sentences, sentence_end, in_japanese = None, 0, False
        for piece in compiled(_PIECES[self.kind]).finditer(text):
            if piece.lastgroup is None:
                yield STOP
            elif piece.lastgroup == "word" or not segment:
                yield self.normal_form(piece[0])
            elif piece.lastgroup == "southeast_asian":
                yield from cut_by_icu(piece[0])
            else:
                if piece.start() >= sentence_end:
                    sentences = sentences or compiled(f"[^{_SENTENCE_ENDS}]+").finditer(text)
                    sentence = next(each for each in sentences if each.end() > piece.start())
                    sentence_end, in_japanese = sentence.end(), is_japanese(sentence[0])
                if in_japanese:
                    yield from cut_by_icu(piece[0])
                    continue
                for han, kana in compiled(_HAN_OR_KANA).findall(piece[0]):
                    yield from self._jieba(han) if han else cut_by_icu(kana)

    @cached_property
    def _jieba(self) -> Callable[[str], list[str]]:
        return jieba_without(tuple(self.dictionary.unwanted))

    # The short cuts.

    @cached_property
    def normalizer(self) -> Normalizer:
        """Applies the rules only where characters are not simple. It is for text in which no token holds an ASCII
        separator or, with a pattern, white space.
        """
        rules, is_words = (self._describe, self._cut_chinese, self._normal_text), self.kind in ("words", "chars")
        normalizer = Normalizer(*rules, self.stopwords, is_words, not self.keep_case, self.min_length)
        if (found := self.machine_pattern) and not found.can_be_empty:
            normalizer.regex = found.new_regex()
        normalizer.refuses = self.dictionary.has_mixed if self.dictionary.mixed else None
        return normalizer

    @cached_property
    def machine_pattern(self) -> "Translated | None":
        if self.pattern is None:
            return None
        from .pattern_nodes import for_machine

        return for_machine(self.pattern)

    def token_of(self, match: str) -> str:
        """What a match of the pattern is counted as, or STOP."""
        return next(iter(self._kept([self.normal_form(match)])))

    def _in_portions(self, record: str, split: Callable[[str], list[str]]) -> Iterable[str]:
        """What `by_rule` gives, with `split` to take normal text apart."""
        line = self._readable(record)
        if self.kind == "pattern" or self.dictionary.has_mixed(line):
            return self._by_rule(line)
        normalizer = self.normalizer
        if len(line) <= _PORTION:
            return split(normalizer(line))
        return chain.from_iterable(
            split(normalizer(portion)) if len(portion) <= 4 * _PORTION else self._by_rule(portion)
            for portion in _portions(line, _CUTS[self.kind])
        )

    def _describe(self, character: str) -> tuple[str, str]:
        """The role that the rules give a character in any company, and its form in a token."""
        if self.kind == "words" and "\u4e00" <= character <= "\u9fff":
            return "by rule" if is_only_japanese(character) else "han", character
        if self.kind == "pattern":
            return "by rule", ""
        group = category(character)
        if character.isspace():
            return "blank", ""
        if self.kind == "space" and group != "Cs":
            return "letter", character
        if character in "'’":
            return "apostrophe", "'"
        if group[0] == "M" or group in ("Cn", "Cs") or not is_normalized("NFC", character):
            return "by rule", ""
        if character in _INVISIBLE + _JOINERS + _ZERO_WIDTH_SPACE:
            return "by rule", ""
        if group[0] not in "LN":
            return "stop", ""
        for_icu = KANA_BLOCKS + SOUTHEAST_ASIAN_BLOCKS if self.kind == "words" else ()
        if is_in(_UNCERTAIN_LETTERS + for_icu, character):
            return "by rule", ""
        return "alone" if self.kind == "chars" else "letter", self.normal_form(character)

    def _cut_chinese(self, runs: str) -> list[str]:
        """Runs of Han, with a space after each, as their words and those spaces."""
        if self.dictionary.words is None:
            return self._jieba(runs)
        pieces = []
        for before, word in self.dictionary.split(runs):
            pieces += [*self._jieba(before), word]
        return pieces

    def _normal_text(self, chunk: str) -> str:
        return "".join([f"{token} " if token else "\n" for token in self._by_rule(chunk)])
