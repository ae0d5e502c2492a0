"""The rows for jobs that work on batches with NumPy."""

from dataclasses import replace

from benchmarks.inputs import Input, vectors
from benchmarks.programs import Program, peer, run_job, with_one_worker
from benchmarks.row import Row
from benchmarks.targets import Target, faster

POINTS = Input("points.parquet", vectors.write_points)
DOCUMENTS = Input("documents", vectors.write_documents)
# Ray opens several ports, so it gets a network with nothing in it but loopback.
_NO_NETWORK = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")


def _dask_and_ray(job: str, source: Input) -> tuple[Program, ...]:
    ray = peer("Ray", job, source, label="Ray Data")
    return peer("Dask", job, source), replace(ray, command=(*_NO_NETWORK, *ray.command))


def _row(name: str, title: str, job: str, source: Input, target: Target, rivals: tuple[Program, ...] = ()) -> Row:
    cli = run_job("batches", job, source)
    return Row(name, title, cli, rivals or _dask_and_ray(job, source), (target,), one_worker=with_one_worker(cli))


_K_MEANS = "A round of k-means, 20 M points of 8 numbers"
ROWS = (
    _row("batch-k-means", _K_MEANS, "k_means", POINTS, faster(2)),
    _row("batch-numpy", f"{_K_MEANS}, beside NumPy", "k_means", POINTS, faster(1), (peer("NumPy", "k_means", POINTS),)),
    _row("batch-min-hash", "MinHash, 200,000 documents", "min_hash", DOCUMENTS, faster(2)),
)
