"""The main text, and the inputs that are cut or copied from it."""

import re
import shutil
from pathlib import Path

import numpy as np

from benchmarks.inputs import vocabulary
from benchmarks.inputs.sampling import draw

TEXT_BYTES = 500_000_000
BATCH_TOKENS = 4_000_000
LINES_PER_PARAGRAPH = 7
BOOK_BYTES = (4_000, 76_000)
PHRASES = 10_000
WRAPPED_LINE = re.compile(rb"(.{1,72})(?: |$)")


def write_text(path: Path, scale: float) -> None:
    rng = np.random.default_rng(1)
    forms, weights = vocabulary.forms(rng)
    size = int(TEXT_BYTES * scale)
    with path.open("wb") as file:
        while (missing := size - file.tell()) > 0:
            lines = WRAPPED_LINE.findall(b" ".join(draw(rng, forms, weights, BATCH_TOKENS).tolist()))
            for last in np.flatnonzero(rng.random(len(lines)) < 1 / LINES_PER_PARAGRAPH).tolist():
                lines[last] += b"\n"
            text = b"\n".join(lines) + b"\n"
            file.write(text[: text.find(b"\n", missing) + 1 or None])


def write_tenfold(path: Path, scale: float, text: Path) -> None:
    with path.open("wb") as file:
        for _ in range(10):
            with text.open("rb") as source:
                shutil.copyfileobj(source, file)


def write_three_words(path: Path, scale: float) -> None:
    # The order by count is the order by word, so every kind of word count gives the same output.
    path.write_bytes(b"fish swim fish\n")


def write_library(path: Path, scale: float, text: Path) -> None:
    """5,000 files, 200 MB in all, with the same names in every folder."""
    _cut_into_files(text, path, int(5_000 * scale), "shelf-{:02}/book-{:02}.txt")


def write_archive(path: Path, scale: float, text: Path) -> None:
    """Files with paths so long that a little text gives an index of over 1 GB."""
    depth = "scanned-and-proofread-editions-of-the-collected-works/" * 4
    _cut_into_files(text, path, int(2_500 * scale), depth + "shelf-{:02}/book-{:02}.txt")


def write_notes(path: Path, scale: float, text: Path) -> None:
    """100,000 files of about 5 kB."""
    _cut_into_files(text, path, int(100_000 * scale), "box-{:03}/note-{:02}.txt", (200, 9_600))


def write_phrases(path: Path, scale: float, text: Path) -> None:
    """Runs of one to three words of the text. None can overlap itself, so every way of counting agrees."""
    rng = np.random.default_rng(7)
    with text.open("rb") as source:
        words = source.read(1_000_000).decode(errors="ignore").split()
    phrases = {}
    while len(phrases) < PHRASES:
        start = rng.integers(len(words))
        phrase = " ".join(words[start : start + rng.integers(1, 4)])
        overlaps = any(phrase.endswith(phrase[:length]) for length in range(1, len(phrase)))
        if len(phrase) >= 8 and phrase.replace(" ", "").isalpha() and not overlaps:
            phrases[phrase] = None
    path.write_text("".join(f"{phrase}\n" for phrase in phrases), encoding="utf-8")


def _cut_into_files(text: Path, folder: Path, count: int, template: str, span: tuple[int, int] = BOOK_BYTES) -> None:
    sizes = np.random.default_rng(2).integers(*span, max(count, 1)).tolist()
    with text.open("rb") as source:
        for number, size in enumerate(sizes):
            file = folder / template.format(*divmod(number, 100))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(source.read(size) + source.readline())
