"""How a query becomes tokens in an index of layout version 1. Its rows were made by these rules, so they are frozen."""

from collections.abc import Iterable
from unicodedata import normalize

from .composing import composed
from .patterns import compiled

_PART = r"[[\p{L}\p{M}\p{N}]--\p{Han}]"
_WORD = rf"(?V1)[\p{{Han}}&&[\p{{L}}\p{{N}}]]+|[[\p{{L}}\p{{N}}]--\p{{Han}}]{_PART}*(?:['’]{_PART}+)*"
_CHARACTER = r"[\p{L}\p{N}]\p{M}*"
_EDGE = f"(?:(?<!{_PART})|(?!{_PART}))"


class Version1Rules:
    def __init__(self, tokens: str, pattern: str | None, keep_case: bool, dictionary: Iterable[str]) -> None:
        self.kind = tokens if pattern is None else "pattern"
        self.keep_case = keep_case
        self.words = [str.removesuffix(entry, " 1") for entry in dictionary]

    def query(self, text: str) -> list[str]:
        if self.kind == "space":
            return text.split() or [text]
        text = composed(text)
        if self.kind == "words":
            found = self._words(text)
        else:
            found = compiled(_CHARACTER).findall(text) if self.kind == "chars" else []
        tokens = (token if self.keep_case else token.lower() for token in found or [text])
        return [normalize("NFC", token.replace("’", "'") if self.kind == "words" else token) for token in tokens]

    def _words(self, text: str) -> list[str]:
        import regex

        listed = rf"(?V1{'' if self.keep_case else 'i'}){_EDGE}(\L<words>){_EDGE}"
        parts = regex.split(listed, text, words=self.words) if self.words else [text]
        tokens: list[str] = []
        for place, part in enumerate(parts):
            tokens += [part] if place % 2 else compiled(_WORD).findall(part)
        return tokens
