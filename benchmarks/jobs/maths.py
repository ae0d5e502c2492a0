"""The functions that mapfold and its peers all run, for k-means and MinHash."""

from zlib import crc32

import numpy as np

CENTRES = np.random.default_rng(10).normal(size=(16, 8)) * 3
BANDS, HASHES_IN_A_BAND = 16, 4
FACTORS = np.random.default_rng(1).integers(1 << 63, size=(BANDS * HASHES_IN_A_BAND, 1), dtype=np.uint64) | 1


def points_of(table):
    return np.column_stack([column.to_numpy() for column in table.columns])


def nearest(points):
    return ((CENTRES**2).sum(axis=1) - 2 * points @ CENTRES.T).argmin(axis=1)


def totals(points):
    """A row for each centre: the sum of its points, and their count."""
    labels = nearest(points)
    return np.column_stack([np.bincount(labels, column, len(CENTRES)) for column in (*points.T, None)])


def shown(mean):
    return " ".join(f"{number:.6f}" for number in mean)


def write_means(summed, path):
    with open(path, "w") as file:
        file.writelines(f"{label}\t{shown(row[:-1] / row[-1])}\n" for label, row in enumerate(summed) if row[-1])


def bands(ids, texts):
    """Two columns: the hash of each band of each text, and the text's id."""
    lowest = np.empty((len(texts), len(FACTORS)), np.uint64)
    for row, text in enumerate(texts):
        words = np.fromiter(map(crc32, text.encode().split()), np.uint64)
        lowest[row] = (FACTORS * (words[:-2] * 1_000_003**2 + words[1:-1] * 1_000_003 + words[2:])).min(axis=1)
    hashes = (lowest * FACTORS.T).reshape(-1, HASHES_IN_A_BAND).sum(axis=1) >> 12
    return hashes.astype(np.int64), np.repeat(np.asarray(ids), BANDS)


def copies_among(frame):
    """Of a data frame of `band` and `id` that holds whole bands: the ids that are not the lowest of theirs."""
    return frame.loc[frame["id"] != frame.groupby("band")["id"].transform("min"), ["id"]].drop_duplicates()


def write_ids(ids, path):
    with open(path, "w") as file:
        file.writelines(f"{each}\n" for each in sorted(set(ids)))
