"""Each use of a word, between the words around it, sorted by what follows: -D word=WORD [-D width=3]"""

from collections.abc import Iterator

import mapfold as mf


class Contexts(mf.Mapper):
    def setup(self) -> None:
        if "word" not in self.config:
            raise mf.InputError("say which word to look for: -D word=WORD")
        self.tokens = mf.Tokenizer()
        self.word, self.width = self.config["word"].lower(), int(self.config.get("width", 3))

    def map(self, offset: int, paragraph: str) -> mf.Pairs[str, tuple[str, str]]:
        words = self.tokens(paragraph)
        for at, word in enumerate(words):
            if word == self.word:
                before, after = words[max(at - self.width, 0) : at], words[at + 1 : at + 1 + self.width]
                yield " ".join(after), (self.split.name, " ".join([*before, f"[{word}]", *after]))


def without_key(after: str, uses: Iterator[tuple[str, str]]) -> mf.Pairs[str, str]:
    """The key was there only to be sorted by."""
    return uses


# A paragraph is the record, so that a context runs on past the end of a line.
job = mf.Job(Contexts(), without_key, input=mf.Paragraphs())

if __name__ == "__main__":
    mf.main(job)
