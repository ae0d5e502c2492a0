"""Drawing tens of millions of weighted items quickly."""

import numpy as np


def draw(rng: np.random.Generator, items: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """What `rng.choice` gives, without its binary search for every draw."""
    picks = np.repeat(np.arange(len(items), dtype=np.int32), rng.multinomial(size, weights / weights.sum()))
    rng.shuffle(picks)
    return items[picks]


def batch_sizes(total: int, most: int) -> list[int]:
    return [min(most, total - start) for start in range(0, total, most)]


def zipf_ranks(rng: np.random.Generator, ranks: int, size: int) -> np.ndarray:
    """Numbers below `ranks` whose frequency falls as 1/(rank + 2), without a table of weights."""
    return np.minimum((2 * (ranks / 2 + 1) ** rng.random(size)).astype(np.int64) - 2, ranks - 1)
