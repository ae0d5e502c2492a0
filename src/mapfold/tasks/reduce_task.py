"""The reduce task: merge a range of keys from every run, and reduce each group."""

from typing import NamedTuple

from ..kernels import Merge, Sink
from ..shuffle.blocks import Extent
from ..shuffle.pieces import Partition
from ..shuffle.runs import KeyLayout, merge_range
from .attempt import Attempt
from .failures import blaming
from .reducing import add_up_buckets, reduce_groups
from .sinks import Target, open_sink


class Share(NamedTuple):
    """The keys of one partition that fall in a task's range."""

    partition: Partition
    stop: bytes | None


class ReduceTask(NamedTuple):
    step: int
    extents: list[Extent]
    start: bytes
    shares: list[Share]
    target: Target
    is_ranking: bool  # the runs are a Ranker's, and what is left is to write their pairs out in order

    @property
    def size(self) -> int:
        return sum(extent.end - extent.start for extent in self.extents)

    def __str__(self) -> str:
        return f"a reduce task for partition {self.shares[0].partition} of step {self.step + 1}"

    def run(self, attempt: Attempt) -> None:
        step, context = attempt.plan.steps[self.step], attempt.context
        layout = KeyLayout() if self.is_ranking else step.layout
        stop = self.shares[-1].stop
        merge = merge_range(self.extents, self.start, stop, layout, context.folder, context.budget, attempt.advance)
        budget = context.budget // (3 if step.ranks_counts else 2)  # the merge and a Gather have the rest
        # A ranking takes all partitions together; any other sink takes one.
        for shares in [self.shares] if self.target is Target.RANKING else [[share] for share in self.shares]:
            with open_sink(attempt, step, self.target, budget, shares[0].partition) as sink:
                for share in shares:
                    merge.stop = share.stop
                    self._reduce(attempt, attempt.watcher.groups(merge, share.partition), sink, share.partition)
        if self.is_ranking or not step.ranks_counts:
            attempt.outcome.groups += merge.groups

    def _reduce(self, attempt: Attempt, merge: Merge, sink: Sink, partition: Partition) -> None:
        step = attempt.plan.steps[self.step]
        if self.is_ranking or step.reducer is None:
            with blaming("the output format", attempt.plan.output):
                if step.ranks_counts:
                    merge.unwrap_counts(sink, step.limit, step.ranked == "value")
                else:
                    merge.unwrap(sink, step.limit)
        elif step.ranks_counts:
            add_up_buckets(attempt, merge, sink)
        else:
            reduce_groups(attempt, step, merge, sink, partition)
