"""Chinese prose and a search log, drawn from the word frequencies in jieba's dictionary."""

import re
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from benchmarks.inputs.sampling import batch_sizes, draw
from mapfold.tokens.scripts import is_only_japanese

TEXT_BYTES = 100_000_000
BATCH_WORDS = 1_000_000
# What follows a word, and how often.
PUNCTUATION = {"": 0.85, "，": 0.085, "。": 0.025, "、": 0.012, "：“": 0.004, "？”": 0.004, "。\n": 0.02}

LOG_ROWS = 5_000_000
ROWS_PER_QUERY = 5
BATCH_ROWS = 500_000


def write_text(path: Path, scale: float) -> None:
    """No line repeats, so that nothing is gained by remembering how a line was cut."""
    rng = np.random.default_rng(3)
    words, weights = _dictionary()
    # A word with a Japanese kanji can take its sentence to ICU, where the peers have only jieba.
    weights[[any(map(is_only_japanese, word)) for word in words]] = 0
    marks, shares = np.array(list(PUNCTUATION), dtype=object), np.array(list(PUNCTUATION.values()))
    seen = set()
    with path.open("wb") as file:
        while True:
            text = "".join(draw(rng, words, weights, BATCH_WORDS) + draw(rng, marks, shares, BATCH_WORDS))
            for line in text.encode().splitlines():
                if file.tell() >= TEXT_BYTES * scale:
                    return
                if line not in seen:
                    seen.add(line)
                    file.write(line + b"\n")


def write_search_log(path: Path, scale: float) -> None:
    """The Sogou 2011 layout: time, user, query, rank, order, URL; no quoting and no final newline."""
    rng = np.random.default_rng(4)
    total = int(LOG_ROWS * scale)
    distinct = _queries(rng, total // ROWS_PER_QUERY)
    # Every query appears once; the other rows follow Zipf's law.
    repeats = draw(rng, distinct, 1 / np.arange(10.0, 10 + len(distinct)), total - len(distinct))
    queries = rng.permutation(np.concatenate([distinct, repeats]))
    with path.open("wb") as file:
        for batch, size in enumerate(batch_sizes(total, BATCH_ROWS)):
            first = batch * BATCH_ROWS
            seconds = np.arange(first, first + size) * 86_400 // total
            rows = _log_rows(rng, seconds, queries[first : first + size])
            file.write((("\n" if batch else "") + "\n".join(rows)).encode())


def _log_rows(rng: np.random.Generator, seconds: np.ndarray, queries: np.ndarray) -> list[str]:
    size = len(queries)
    times = 20111230_000000 + seconds // 3600 * 10_000 + seconds // 60 % 60 * 100 + seconds % 60
    users = rng.bytes(16 * size).hex(" ", 16).split()
    clicks = rng.integers(1, [11, 6, 100_000, 10**7], (size, 4)).tolist()
    return [
        f"{time}\t{user}\t{query}\t{rank}\t{order}\thttp://s{site}.example.com/{page}.html"
        for time, user, query, (rank, order, site, page) in zip(times.tolist(), users, queries, clicks, strict=True)
    ]


def _queries(rng: np.random.Generator, count: int) -> np.ndarray:
    words, weights = _dictionary()
    joints = np.array(["", " ", "2011", " mp3 ", "qq"], dtype=object)
    queries = draw(rng, words, weights, count) + draw(rng, joints, np.array([85, 9, 2, 2, 2]), count)
    # Flatter than prose: people search for names, not for particles.
    for _ in range(2):
        queries += draw(rng, words, np.sqrt(weights), count)
    return queries


def _dictionary() -> tuple[np.ndarray, np.ndarray]:
    text = distribution("jieba").locate_file("jieba/dict.txt").read_text(encoding="utf-8")
    words, counts = zip(*re.findall(r"^([\u4e00-\u9fd5]+) (\d+)", text, re.MULTILINE), strict=True)
    return np.array(words, dtype=object), np.array(counts, dtype=float)
