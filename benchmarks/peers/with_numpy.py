"""One process of plain NumPy."""

import sys

import pyarrow.parquet as pq

from benchmarks.jobs import maths


def k_means(source, output):
    batches = pq.ParquetFile(source).iter_batches()
    maths.write_means(sum(maths.totals(maths.points_of(batch)) for batch in batches), output)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
