"""What a token is."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any
from unicodedata import category, is_normalized, normalize

from ..errors import UsageError
from ..kernels import Normalizer
from .chinese import HAN, cutter, parse_dictionary
from .lists import WordList, entries
from .patterns import compiled

KINDS = ("words", "space", "chars")

_WORD_START = r"[[\p{L}\p{N}]--\p{Han}]"
_WORD_PART = r"[[\p{L}\p{M}\p{N}]--\p{Han}]"
# A mark belongs to the letter before it, so it starts no token: the one that colours an emoji is not a word.
_PIECE = rf"(?V1)({HAN}+)|({_WORD_START}{_WORD_PART}*(?:['’]{_WORD_PART}+)*)"
_CHARACTER = r"[\p{L}\p{N}]\p{M}*"
_PUNCTUATION = r"[^\p{L}\p{M}\p{N}\s\x1c-\x1f'’]+|(?<![\p{L}\p{M}\p{N}])['’]|['’](?![\p{L}\p{M}\p{N}])"
# Letters that depend on their neighbours (Σ, Hangul's jamo), and the blocks in which only some are Han.
_UNCERTAIN_LETTERS = ("ΣΣ", "\u1100\u11ff", "\u3000\u303f", "\u3400\u4dbf", "\uf900\ufaff")
_PORTION = 1 << 16


def _portions(text: str, separator: str) -> Iterator[str]:
    start = 0
    while found := compiled(separator).search(text, start + _PORTION):
        yield text[start : found.start()]
        start = found.start()
    yield text[start:]


class Tokenizer:
    """The tokeniser of the `words` and `index` jobs. Call it on a text to get the list of its tokens.

    `stopwords` and `dictionary` are each a list of words, or the path of a file with one a line.
    """

    def __init__(
        self,
        tokens: str = "words",
        *,
        pattern: str | None = None,
        keep_case: bool = False,
        stopwords: WordList = (),
        dictionary: WordList = (),
    ) -> None:
        if tokens not in KINDS:
            raise UsageError(f"tokens must be one of {', '.join(KINDS)}, not {tokens!r}")
        if pattern is not None and tokens != "words":
            raise UsageError("a pattern says what a token is, so it cannot be given together with --tokens")
        self.kind = tokens if pattern is None else "pattern"
        self.pattern = pattern and compiled(pattern).pattern
        self.keep_case = keep_case or tokens == "space"
        self.stopwords = frozenset(map(self.normal_form, entries(stopwords)))
        self.dictionary = parse_dictionary(normalize("NFC", entry) for entry in entries(dictionary))
        if self.dictionary and self.kind != "words":
            raise UsageError("a dictionary applies only to the default tokens, `words`")
        self._han_words = tuple(entry for entry in self.dictionary if entry.is_han)
        # jieba is given only Han characters, so words such as 卡拉OK and C++ are picked out beforehand.
        self.mixed_words = frozenset(entry.word for entry in self.dictionary if not entry.is_han)

    def options(self) -> dict[str, Any]:
        """The arguments of a tokeniser whose `query` is the same as this one's."""
        tokens = "words" if self.kind == "pattern" else self.kind
        dictionary = [f"{word} 1" for word in sorted(self.mixed_words)]
        return {"tokens": tokens, "pattern": self.pattern, "keep_case": self.keep_case, "dictionary": dictionary}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not hasattr(Tokenizer, name)}  # nothing cached

    def __call__(self, text: str) -> list[str]:
        if self.kind != "words" or not self.normalizer:
            return self.tokens_by_rule(text)
        return self.normalizer(text).split()

    def tokens_by_rule(self, text: str) -> list[str]:
        """The definition, which takes no short cut for ASCII."""
        tokens = self._all_tokens(text)
        return [token for token in tokens if token not in self.stopwords] if self.stopwords else tokens

    def stream(self, text: str) -> Iterable[str]:
        """The same tokens. Those of an enormous line are not all held at once."""
        if len(text) <= _PORTION or not self.normalizer:
            return self(text)
        separator = r"[ \t\u3000]" if self.kind == "space" else "[ \t。，]"
        return chain.from_iterable(map(self, _portions(text, separator)))

    def ngrams(self, text: str, n: int) -> Iterator[str]:
        """Each `n` tokens in a row, joined by a space. None spans a stop word, or punctuation between words."""
        runs = map(str.split, self.normalizer(text).split("\n")) if self.normalizer else self.runs_by_rule(text)
        for tokens in runs:
            if len(tokens) >= n:
                yield from map(" ".join, zip(*[tokens[start:] for start in range(n)], strict=False))

    def runs_by_rule(self, text: str) -> Iterator[list[str]]:
        """The tokens before, between and after the places where an n-gram stops."""
        for clause in self._clauses(text):
            start = 0
            for place, token in enumerate(clause if self.stopwords else ()):
                if token in self.stopwords:
                    yield clause[start:place]
                    start = place + 1
            yield clause[start:]

    @cached_property
    def normalizer(self) -> Normalizer | None:
        """Applies the rules only where characters are not simple. None if a token may hold an ASCII separator."""
        if self.kind == "pattern" or self.mixed_words:
            return None
        is_words, lower = self.kind != "space", not self.keep_case
        return Normalizer(
            self._describe, lambda run: self._cut(run), self._normal_text, self.stopwords, is_words, lower
        )

    def _describe(self, character: str) -> tuple[str, str]:
        """The role that the rules give a character in any company, and its form in a token."""
        group = category(character)
        if character.isspace():
            return "blank", ""
        if self.kind == "space" and group != "Cs":
            return "letter", character
        if character in "'’":
            return "apostrophe", "'"
        if group[0] == "M" or group in ("Cn", "Cs") or not is_normalized("NFC", character):
            return "by rule", ""
        if group[0] not in "LN":
            return "stop", ""
        if any(span[0] <= character <= span[1] for span in _UNCERTAIN_LETTERS):
            return "by rule", ""
        role = "alone" if self.kind == "chars" else "han" if "\u4e00" <= character <= "\u9fff" else "letter"
        return role, self.normal_form(character)

    def _normal_text(self, chunk: str) -> str:
        return "\n".join(" ".join([*run, ""]) for run in self.runs_by_rule(chunk))

    def normal_form(self, word: str) -> str:
        """A word as it is written when it is a token."""
        if self.kind == "space":
            return word
        word = word if self.keep_case else word.lower()
        if word.isascii():
            return word
        return normalize("NFC", word.replace("’", "'") if self.kind == "words" else word)

    def query(self, word: str) -> list[str]:
        """The tokens to look for when someone asks for `word`. Han is not cut, since its cuts depend on context."""
        found = [] if self.kind == "pattern" else self._all_tokens(word, lambda run: [run])
        return found or [self.normal_form(word)]

    def _all_tokens(self, text: str, cut: Callable[[str], list[str]] | None = None) -> list[str]:
        if self.kind == "space":
            return text.split()
        text = normalize("NFC", text)
        if self.kind == "chars":
            return list(map(self.normal_form, compiled(_CHARACTER).findall(text)))
        if self.pattern is not None:
            pattern = compiled(self.pattern)
            group = min(pattern.groups, 1)
            return [self.normal_form(token) for match in pattern.finditer(text) if (token := match[group])]
        if not self.mixed_words:
            return self._words(text, cut)
        tokens = []
        for place, part in enumerate(self._split_mixed(text)):
            tokens += [self.normal_form(part)] if place % 2 else self._words(part, cut)
        return tokens

    def _words(self, text: str, cut: Callable[[str], list[str]] | None = None) -> list[str]:
        tokens: list[str] = []
        for han, word in self._pieces(text):
            if han:
                tokens += (cut or self._cut)(han)
            else:
                tokens.append(self.normal_form(word))
        return tokens

    def _clauses(self, text: str) -> Iterator[list[str]]:
        if self.kind in ("space", "pattern"):
            yield self._all_tokens(text)
            return
        clause: list[str] = []
        text = normalize("NFC", text)
        for place, part in enumerate(self._split_mixed(text) if self.mixed_words else [text]):
            for index, stretch in enumerate([part] if place % 2 else compiled(_PUNCTUATION).split(part)):
                if index:
                    yield clause
                    clause = []
                clause += self._all_tokens(stretch) if stretch else ()
        yield clause

    @cached_property
    def _pieces(self) -> Callable[[str], list[Any]]:
        return compiled(_PIECE).findall

    @cached_property
    def _cut(self) -> Callable[[str], list[str]]:
        return cutter(self._han_words)

    @cached_property
    def _split_mixed(self) -> Callable[[str], list[Any]]:
        import regex

        # A dictionary word is not found inside a longer word of an alphabet.
        edge = f"(?:(?<!{_WORD_PART})|(?!{_WORD_PART}))"
        flags = "" if self.keep_case else "i"
        return regex.compile(rf"(?V1{flags}){edge}(\L<words>){edge}", words=self.mixed_words).split
