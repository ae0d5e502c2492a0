"""English-like and Russian-like prose with a chosen number of distinct words."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.inputs import vocabulary
from benchmarks.inputs.columns import concatenated
from benchmarks.inputs.sampling import draw, zipf_ranks

TEXT_BYTES = 500_000_000
STEMS = 10_000
MANY_WORDS = 20_000_000
BATCH_WORDS = 2_000_000
WORDS_PER_LINE = 12


@dataclass(frozen=True)
class Language:
    consonants: str  # letters repeat by frequency; with the vowels, they must spell MANY_WORDS / STEMS endings
    vowels: str
    growth: float  # how fast words lengthen as they get rarer
    quotes: str


ENGLISH = Language(vocabulary.CONSONANTS + "jxz", vocabulary.VOWELS, 0.655, "“”")
RUSSIAN = Language("нннннттттссссрррвввлллккммддппгзбчхжшцщфй", "ооооеееаааииуяыюё", 0.5, "«»")


def write_few_words(language: Language, path: Path, scale: float) -> None:
    _write(language, path, scale, STEMS, once_each=0)


def write_many_words(language: Language, path: Path, scale: float) -> None:
    distinct = int(MANY_WORDS * scale)
    _write(language, path, scale, distinct, once_each=distinct)


def _write(language: Language, path: Path, scale: float, distinct: int, once_each: int) -> None:
    """The first `once_each` words are sure to appear; words that follow Zipf's law fill the rest."""
    rng = np.random.default_rng(6)
    speller = _Speller(language, rng)
    sure = rng.permutation(once_each)
    room = TEXT_BYTES * scale - once_each * speller.mean_bytes(rng.integers(distinct, size=100_000))
    drawn = int(room / speller.mean_bytes(zipf_ranks(rng, distinct, 100_000)))
    batches = 1 + (once_each + drawn) // BATCH_WORDS
    with path.open("wb") as file:
        for share in np.array_split(sure, batches):
            ranks = np.concatenate([share, zipf_ranks(rng, distinct, drawn // batches)])
            file.write(speller.text(rng.permutation(ranks) if once_each else ranks))


class _Speller:
    """A word is a stem and, past the first STEMS ranks, an ending of three letters."""

    def __init__(self, language: Language, rng: np.random.Generator) -> None:
        self.rng = rng
        stems = _stems(language, rng)
        consonants, vowels = sorted(set(language.consonants)), sorted(set(language.vowels))
        endings = ["", *rng.permutation(list(map("".join, itertools.product(consonants, vowels, consonants))))]
        quotes = str.maketrans("“”", language.quotes)
        heads, tails = [], []
        for template, capital, _ in vocabulary.DRESSINGS:
            before, after = template.translate(quotes).split("{}")
            heads += [before + (stem.capitalize() if capital else stem) for stem in stems]
            tails += [ending + after + gap for ending in endings for gap in " \n"]
        self.pieces = pa.array(heads + tails)
        self.first_tail, self.endings = len(heads), len(endings)
        self.shares = np.array([share for _, _, share in vocabulary.DRESSINGS])

    def text(self, ranks: np.ndarray) -> pa.Buffer:
        dressings = draw(self.rng, np.arange(len(self.shares)), self.shares, len(ranks))
        breaks = self.rng.random(len(ranks)) < 1 / WORDS_PER_LINE
        breaks[-1] = True
        endings, stems = np.divmod(ranks, STEMS)
        heads = dressings * STEMS + stems
        tails = self.first_tail + 2 * (dressings * self.endings + endings) + breaks
        return concatenated(self.pieces.take(np.column_stack([heads, tails]).ravel()))

    def mean_bytes(self, ranks: np.ndarray) -> float:
        return self.text(ranks).size / len(ranks)


def _stems(language: Language, rng: np.random.Generator) -> list[str]:
    """Distinct pronounceable words by rank; the rarer, the longer."""
    stems = {}
    for spelling in vocabulary.spellings(rng, language.consonants, language.vowels, 3 * STEMS):
        start = rng.integers(2)
        length = int((2.2 + language.growth * np.log(len(stems) + 1)) * rng.lognormal(0, 0.22))
        stems[spelling[start : start + length]] = None
    return list(stems)[:STEMS]
