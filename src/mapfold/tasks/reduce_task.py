"""The reduce task: merge a range of keys from every run, and reduce each group."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ..planning.plan import Shuffle
from ..shuffle.pieces import Partition
from ..shuffle.runs import KeyLayout, merge_range
from .attempt import Attempt, Reads, Writes
from .reducing import Reduction
from .sinks import open_sink


class Share(NamedTuple):
    """The keys of one partition that fall in a task's range."""

    partition: Partition
    stop: bytes | None


class ReduceResult(NamedTuple):
    groups: int
    last_count: int = 0  # of a ranking of counts


class ReduceTask(NamedTuple):
    step: int
    reads: Reads
    shares: list[Share]
    writes: Writes
    is_ranking: bool  # the runs are a Ranker's, and what is left is to write their pairs out in order
    ranges: Sequence[bytes] = ()  # if there are any, the runs of the ranking hold a bucket for each

    @property
    def size(self) -> int:
        return self.reads.size

    def __str__(self) -> str:
        return f"a reduce task for partition {self.shares[0].partition} of step {self.step + 1}"

    def run(self, attempt: Attempt) -> ReduceResult:
        planned, context = attempt.plan.steps[self.step], attempt.context
        layout = KeyLayout() if self.is_ranking else planned.layout
        merge_from = partial(
            merge_range, attempt.reads.extents, layout, context.folder, context.budget, self.shares[-1].stop
        )
        merge = merge_from(attempt.reads.first_key or b"", attempt.advance)
        reduction = Reduction(attempt, planned, merge_from, self.size, len(self.shares))
        # The merge, and a table of buckets or the machine, have the rest.
        budget = context.budget // (3 if planned.shuffle is Shuffle.HASH or reduction.compiles else 2)
        # A ranking takes all partitions together; any other sink takes one.
        for shares in [self.shares] if self.writes is Writes.RANKING else [[share] for share in self.shares]:
            with open_sink(attempt, planned, self.writes, budget, shares[0].partition, ranges=self.ranges) as opened:
                for share in shares:
                    merge.stop = share.stop
                    groups = attempt.watcher.groups(merge, share.partition)
                    if self.is_ranking and self.ranges:
                        reduction.rank_buckets(groups, opened.sink)
                    elif self.is_ranking or planned.shuffle is Shuffle.ROUTE:
                        reduction.pass_on(groups, opened.sink)
                    elif planned.shuffle is Shuffle.HASH:
                        return ReduceResult(reduction.reduce_buckets(groups, opened.sink))
                    else:
                        reduction.reduce(groups, opened.sink, share.partition)
        return ReduceResult(merge.groups, merge.last_count)
