"""Divide a ranking of very many counts into ranges that can each be sorted within the processor's cache."""

from collections.abc import Sequence
from itertools import islice

from ..engines.base import Runner
from ..kernels import BUCKET_COUNT, first_group
from ..shuffle.runs import KeyLayout, Run, merge_range
from ..tasks.attempt import Reads, Writes
from ..tasks.reduce_task import ReduceTask, Share

_SMALLEST_SHUFFLE = 32 << 20
_FEWEST_KEYS = 1 << 21  # fewer are merged as quickly
_SECOND_BUCKET = (1).to_bytes(2)
_BYTES_COMPARED = 16


def rank_ranges(runner: Runner, index: int, runs: Sequence[Run]) -> list[bytes]:
    """Where each but the first starts; or nothing, if merging sorted runs would do as well.

    The first bucket of a shuffle by hash is a fair sample of its keys, so that one is reduced and ranked here.
    """
    if not runner.has_files_here or sum(run.offsets[-1] for run in runs) < _SMALLEST_SHUFFLE:
        return []
    reads = Reads([run.between(b"", _SECOND_BUCKET) for run in runs], first_key=b"")
    sample = runner.run_aside(ReduceTask(index, reads, [Share(0, _SECOND_BUCKET)], Writes.RANKING, False))
    keys, starts = sample.result.groups, []
    if keys * BUCKET_COUNT >= _FEWEST_KEYS:
        extents, step = [run.between(b"", None) for run in sample.runs], keys // BUCKET_COUNT + 1
        records = merge_range(extents, KeyLayout(), runner.context.folder, runner.context.budget).as_run(0)
        starts = [first_group(record, False, False)[:_BYTES_COMPARED] for record in islice(records, step, None, step)]
    runner.discard(run.path for run in sample.runs)
    starts = sorted(set(starts))
    return starts if 2 * len(starts) > BUCKET_COUNT else []  # many keys may start alike, as URLs do
