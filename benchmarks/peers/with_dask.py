"""Dask, on its schedulers for one machine, which open no port: threads for NumPy, processes for Python."""

import sys
from collections import Counter
from itertools import chain

import dask
import dask.bag as db
import dask.dataframe as dd
import pandas as pd

from benchmarks.jobs import maths
from benchmarks.peers import write_pairs


def k_means(source, output):
    parts = dd.read_parquet(source, split_row_groups=True).to_delayed()
    totals = [dask.delayed(lambda part: maths.totals(part.to_numpy()))(part) for part in parts]
    maths.write_means(sum(dask.compute(*totals, scheduler="threads")), output)


def words(source, output):
    def count(lines):
        return [Counter(chain.from_iterable(map(str.split, lines)))]

    counts = db.read_text(source, blocksize="32MiB").map_partitions(count).compute(scheduler="processes", chunksize=1)
    write_pairs(sum(counts, Counter()).items(), output)


def _bands(part):
    return pd.DataFrame(dict(zip(("band", "id"), maths.bands(part["id"], part["text"].tolist()), strict=True)))


def min_hash(source, output):
    documents = dd.read_json(f"{source}/*.jsonl", meta={"id": "i8", "text": "str"})
    bands = documents.map_partitions(_bands, meta={"band": "i8", "id": "i8"})
    copies = bands.shuffle("band").map_partitions(maths.copies_among, meta={"id": "i8"})
    maths.write_ids(copies.compute(scheduler="processes", chunksize=1)["id"], output)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
