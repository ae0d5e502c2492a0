"""A made-up vocabulary with the statistics of English books."""

import numpy as np

WORDS = 400_000
FORMS = 1_200_000

# Real words at fixed ranks, so that rows have something to search for.
LANDMARKS = {"people": 100, "morning": 500, "whale": 2_000, "Elizabeth": 5_000, "harpooner": 20_000}

CONSONANTS = "tttttnnnnssssrrrhhhdddllccmmwfgypbvk"
VOWELS = "eeeeaaaoooiiu"

# Each turns a plain word into a rarer kind, for this share of the vocabulary.
KINDS = [
    (lambda word: word.capitalize(), 0.08),
    (lambda word: f"{word}'s", 0.015),
    (lambda word: f"{word}’t", 0.005),
    (lambda word: word.replace("e", "é", 1), 0.01),
    (lambda word: f"{word[:3]}-{word[3:]}", 0.02),
    (lambda word: f"{word[:3]}—{word[3:]}", 0.003),
    (lambda word: str(int(word, 36) % 100_000), 0.005),
    (lambda word: word, 0.862),
]

# How a word appears between spaces: a template, whether it has a capital, and how often.
DRESSINGS = [
    ("{}", False, 0.775),
    ("{}", True, 0.06),
    ("{},", False, 0.08),
    ("{}.", False, 0.045),
    ("{};", False, 0.009),
    ("{}:", False, 0.003),
    ("{}?", False, 0.004),
    ("{}!", False, 0.003),
    ("{},", True, 0.005),
    ('"{}', True, 0.004),
    ('{}."', False, 0.004),
    ("“{}", True, 0.002),
    ("{},”", False, 0.002),
    ("'{}'", False, 0.001),
    ("({})", False, 0.001),
]


def forms(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest space-separated forms, in UTF-8, and their weights."""
    words = _words(rng)
    weights = np.outer(_zipf(WORDS), [share for _, _, share in DRESSINGS]).ravel()
    kept = np.argsort(-weights, kind="stable")[:FORMS]
    dressed = []
    for index in kept.tolist():
        rank, dressing = divmod(index, len(DRESSINGS))
        template, capital, _ = DRESSINGS[dressing]
        dressed.append(template.format(words[rank].capitalize() if capital else words[rank]).encode())
    return np.array(dressed, dtype=object), weights[kept]


def spellings(rng: np.random.Generator, consonants: str, vowels: str, count: int) -> list[str]:
    """Strings of 24 letters, consonants and vowels in turn, to cut words from."""
    letters = np.empty((count, 24), dtype="U1")
    letters[:, 0::2] = rng.choice(list(consonants), (count, 12))
    letters[:, 1::2] = rng.choice(list(vowels), (count, 12))
    return letters.view("U24").ravel().tolist()


def _zipf(size: int) -> np.ndarray:
    """Frequency falls as 1/rank among everyday words, and faster among the rest, as in large corpora."""
    rank = np.arange(1, size + 1)
    return 1 / (rank + 1.0) / (1 + rank / 9_000) ** 1.15


def _words(rng: np.random.Generator) -> list[str]:
    """Pronounceable words by rank; the rarer, the longer."""
    lengths = (2.2 + 0.655 * np.log(np.arange(1, WORDS + 1))) * rng.lognormal(0, 0.22, WORDS)
    letters = spellings(rng, CONSONANTS, VOWELS, WORDS)
    starts = rng.integers(2, size=WORDS).tolist()
    kinds = rng.choice(len(KINDS), WORDS, p=[share for _, share in KINDS]).tolist()
    words = [
        KINDS[kind][0](spelling[start : start + length])
        for spelling, start, length, kind in zip(letters, starts, lengths.astype(int).tolist(), kinds, strict=True)
    ]
    for word, rank in LANDMARKS.items():
        words[rank] = word
    return words
