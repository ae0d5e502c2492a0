"""Points in clusters, and documents of which some are near copies."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.inputs.sampling import batch_sizes
from benchmarks.jobs.maths import CENTRES

POINTS = 20_000_000
DOCUMENTS, SHARDS, WORDS = 200_000, 8, 60


def write_points(path: Path, scale: float) -> None:
    rng, names = np.random.default_rng(11), [f"x{at}" for at in range(CENTRES.shape[1])]
    with pq.ParquetWriter(path, pa.schema(dict.fromkeys(names, pa.float64())), use_dictionary=False) as writer:
        for size in batch_sizes(int(POINTS * scale), 1 << 18):
            points = CENTRES[rng.integers(len(CENTRES), size=size)] + rng.normal(size=(size, len(names)))
            writer.write_table(pa.table(list(points.T), names))


def write_documents(path: Path, scale: float) -> None:
    """Every tenth is an earlier one with one word changed."""
    rng, count = np.random.default_rng(12), int(DOCUMENTS * scale)
    words = rng.integers(50_000, size=(count, WORDS))
    for copy in range(9, count, 10):
        words[copy, 1:] = words[rng.integers(copy), 1:]
    path.mkdir()
    for shard, numbers in enumerate(np.array_split(np.arange(count), SHARDS)):
        rows = ({"id": at, "text": " ".join(f"w{word:x}" for word in words[at].tolist())} for at in numbers.tolist())
        (path / f"{shard}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
