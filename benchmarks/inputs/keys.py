"""More distinct words than fit in a small memory budget."""

from pathlib import Path

import numpy as np

KEYS = 40_000_000
LETTERS = 8
KEYS_PER_LINE = 8
BATCH_KEYS = 250_000 * KEYS_PER_LINE
# Shares no factor with 26, so multiplying by it scatters the numbers below 26**LETTERS without merging any.
SCATTER = 129_062_304_431


def write_keys(path: Path, scale: float) -> None:
    """An eighth of the keys appear twice, far apart, so that counts must be added up across spills."""
    rng = np.random.default_rng(5)
    count = int(KEYS * scale)
    numbers = rng.permutation(np.concatenate([np.arange(count), np.arange(0, count, 8)]))
    with path.open("wb") as file:
        for start in range(0, len(numbers), BATCH_KEYS):
            file.write(_spell(numbers[start : start + BATCH_KEYS]))


def _spell(numbers: np.ndarray) -> bytes:
    rest = numbers * SCATTER
    text = np.full((len(numbers), LETTERS + 1), ord(" "), dtype=np.uint8)
    for column in range(LETTERS):
        rest, letter = np.divmod(rest, 26)
        text[:, column] = letter + ord("a")
    text[KEYS_PER_LINE - 1 :: KEYS_PER_LINE, LETTERS] = ord("\n")
    return text.tobytes()
