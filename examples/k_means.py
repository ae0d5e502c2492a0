"""k-means on a table of numbers. Each round is a job: assign each point to a centre, then average by centre."""

import sys
from typing import Any

import numpy as np

import mapfold as mf


class Assign(mf.Mapper):
    def __init__(self, centres: Any) -> None:
        self.centres = centres

    @mf.batched(arrow=True)
    def map(self, rows: Any, batch: Any) -> mf.Columns:
        points = np.column_stack([column.cast("float64") for column in batch.columns])
        distances = (self.centres**2).sum(axis=1) - 2 * points @ self.centres.T  # less what all centres share
        return mf.Columns(distances.argmin(axis=1), points)


def k_means(source: str, centres: Any, rounds: int = 20) -> Any:
    table = mf.Parquet() if source.endswith(".parquet") else mf.Csv()
    for _ in range(rounds):
        means = dict(mf.Job(Assign(centres), mf.Mean(), input=table).run(source))
        moved = np.array([means.get(number, centre) for number, centre in enumerate(centres)])
        if (moved == centres).all():
            break
        centres = moved
    return centres


if __name__ == "__main__":
    source, *starts = sys.argv[1:]
    for centre in k_means(source, np.array([start.split(",") for start in starts], float)):
        print(*centre.round(3), sep="\t")
