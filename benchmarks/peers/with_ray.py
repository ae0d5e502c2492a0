"""Ray Data. It is started in a network of its own that has only loopback: see `batch_rows`."""

import os
import sys
import tempfile
from pathlib import Path

os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

import ray

from benchmarks.jobs import maths


def k_means(source, output):
    parts = ray.data.read_parquet(os.path.abspath(source)).map_batches(
        lambda table: {"totals": maths.totals(maths.points_of(table))[None]}, batch_format="pyarrow", batch_size=65536
    )
    maths.write_means(sum(row["totals"] for row in parts.take_all()), output)


def min_hash(source, output):
    bands = ray.data.read_json(os.path.abspath(source)).map_batches(
        lambda batch: dict(zip(("band", "id"), maths.bands(batch["id"], batch["text"]), strict=True)), batch_size=1024
    )
    shares = bands.map_batches(lambda batch: {**batch, "share": batch["band"] % 8}, batch_size=None)
    copies = shares.groupby("share").map_groups(maths.copies_among, batch_format="pandas")
    maths.write_ids(copies.to_pandas()["id"], output)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        # Without this file Ray asks the clouds' metadata services where it is, even if it sends no statistics.
        os.environ["HOME"] = home
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1", log_to_driver=False)
        globals()[sys.argv[1]](*sys.argv[2:])
        ray.shutdown()
