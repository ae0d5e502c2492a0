import mapfold as mf
from benchmarks.jobs import maths


@mf.batched(arrow=True)
def assign(rows, batch):
    points = maths.points_of(batch)
    yield mf.Columns(maths.nearest(points), points)


@mf.batched()
def bands(offsets, documents):
    yield mf.Columns(*maths.bands([each["id"] for each in documents], [each["text"] for each in documents]))


def copies(band, ids):
    ids = list(ids)
    lowest = min(ids)
    for each in ids:
        if each != lowest:
            yield each, None


k_means = mf.Job(assign, mf.Mean(), input=mf.Parquet()).then(mf.Job(lambda label, mean: [(label, maths.shown(mean))]))
min_hash = mf.Job(bands, copies, input=mf.JsonLines()).then(mf.Job(reducer=lambda each, _: [(each, None)]))
