"""The ids of documents that are nearly the same as one with a lower id, in JSON Lines with `id` and `text`."""

from collections.abc import Iterator
from typing import Any
from zlib import crc32

import numpy as np

import mapfold as mf

BANDS, HASHES_IN_A_BAND, SHINGLE = 16, 4, 3
FACTORS = np.random.default_rng(1).integers(1 << 63, size=(BANDS * HASHES_IN_A_BAND, 1), dtype=np.uint64) | 1


@mf.batched(256)
def bands(offsets: list[int], documents: list[dict[str, Any]]) -> mf.Pairs[tuple[int, bytes], Any]:
    """The more shingles two texts share, the likelier they are to agree in a whole band of their lowest hashes."""
    for document in documents:
        words = document["text"].lower().split()
        shingles = (" ".join(words[at : at + SHINGLE]) for at in range(max(len(words) - SHINGLE, 0) + 1))
        hashes = np.array([crc32(shingle.encode()) for shingle in shingles], np.uint64)
        for number, band in enumerate((FACTORS * hashes).min(axis=1).reshape(BANDS, -1)):
            yield (number, band.tobytes()), document["id"]


def copies(band: tuple[int, bytes], ids: Iterator[Any]) -> mf.Pairs[Any, Any]:
    original, *others = sorted(ids)
    return [(other, original) for other in others]


job = mf.Job(bands, copies, input=mf.JsonLines()).then(mf.Job(reducer=mf.Min()))

if __name__ == "__main__":
    mf.main(job)
