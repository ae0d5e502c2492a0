"""Where a task's pairs go: into the shuffle, into the ranking, or into a piece of output."""

from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from typing import cast

from ..formats.output.base import Text
from ..kernels import (
    BucketWriter,
    Collector,
    CountRanker,
    EmptyingRule,
    HashCollector,
    Merge,
    PairWriter,
    Partitioner,
    RangeRanker,
    Ranker,
    Router,
    Sieve,
    Sink,
)
from ..planning.plan import PhysicalStep, Shuffle
from ..shuffle.blocks import BlockFile, TemporaryFile
from ..shuffle.pieces import Partition, Piece
from ..shuffle.runs import KeyLayout, block_size, write_run
from .attempt import Attempt, Writes
from .reducing import combine_groups


class OpenSink:
    """The counts are known once it has been closed."""

    def __init__(self, sink: Sink) -> None:
        self.sink = sink
        self.pairs = 0
        self.partition_names: Set[str] = frozenset()


@contextmanager
def open_sink(
    attempt: Attempt,
    planned: PhysicalStep,
    writes: Writes,
    budget: int,
    partition: Partition = 0,
    sieve: Sieve | None = None,
    ranges: Sequence[bytes] = (),
    by_hash: bool = False,
) -> Iterator[OpenSink]:
    """What the sink writes is entered in the attempt."""
    if writes is Writes.SHUFFLE:
        shuffle = _Shuffle(attempt, planned, budget, sieve, by_hash or planned.shuffle is Shuffle.HASH)
        yield (opened := OpenSink(shuffle.collector))
        opened.pairs, opened.partition_names = shuffle.close()
    elif writes is Writes.RANKING:
        yield (opened := OpenSink(_ranker(Runs(attempt, KeyLayout()), planned, budget, ranges)))
        opened.pairs = opened.sink.close()
    else:
        file: TemporaryFile
        if writes is Writes.PAIRS:
            file = BlockFile(attempt.context.folder)
            opened = OpenSink(PairWriter(file.write_block, attempt.context.split_size))
        else:
            file = TemporaryFile(attempt.context.folder)
            opened = OpenSink(cast(Text, attempt.plan.output).writer(file.write))
        try:
            yield opened
            opened.pairs = opened.sink.close()
        finally:
            file.close()
        attempt.pieces.append(Piece(partition, file.path, file.size, opened.pairs))


class Runs:
    """Writes a task's runs, and enters them in its attempt."""

    def __init__(self, attempt: Attempt, layout: KeyLayout) -> None:
        self.attempt, self.layout = attempt, layout
        self.block_size = block_size(attempt.context.budget)
        self.written = 0

    def spill(self, blocks: Iterator[bytes], can_combine: bool) -> None:
        context, runs = self.attempt.context, self.attempt.runs
        # A task's first runs are likely to stay in the page cache, and then compressing them would only cost time.
        compress = self.written > 2 * context.budget
        runs.append(write_run(blocks, context.folder, self.layout, 64 * context.workers, compress))
        self.written += runs[-1].offsets[-1]


def _ranker(runs: Runs, planned: PhysicalStep, budget: int, ranges: Sequence[bytes]) -> Sink:
    step = planned.step
    arguments = runs.spill, budget, runs.block_size, step.ranked == "value", step.limit, step.least
    if ranges:
        return RangeRanker(BucketWriter(runs.spill, budget, runs.block_size, ranges), *arguments)
    return (step.order.ranker if step.order else CountRanker if planned.ranks_counts else Ranker)(*arguments)


class _Shuffle:
    """The mapper's pairs are grouped in one table. What a combiner makes of them goes to a second, or to buckets."""

    def __init__(
        self, attempt: Attempt, planned: PhysicalStep, budget: int, sieve: Sieve | None, by_hash: bool
    ) -> None:
        self.attempt, self.planned, step, aggregate = attempt, planned, planned.step, planned.aggregate
        self.runs = Runs(attempt, planned.layout)
        self.partitioner = Partitioner(step.partitions, step.partitioner) if planned.layout.partitioned else None
        accumulator = aggregate.accumulator() if aggregate.accumulator else None
        self.buckets: BucketWriter | None = None
        self.collector: Collector
        if by_hash:
            self.buckets = BucketWriter(self.runs.spill, budget // 2, self.runs.block_size)
            self.collector = HashCollector(self._spill, budget // 2, accumulator, self.buckets, sieve)
            return
        self.second_budget = budget // 4 if aggregate.combiner else 0
        rule = EmptyingRule(budget - self.second_budget, keeps_all=not (aggregate.combiner or accumulator))
        kind, rounds = Router if planned.shuffle is Shuffle.ROUTE else Collector, aggregate.combiner is not step.reducer
        self.collector = kind(
            self._spill, rule, self.runs.block_size, accumulator, self.partitioner, step.group_by, rounds
        )

    def _spill(self, blocks: Iterator[bytes], can_combine: bool) -> None:
        planned = self.planned
        combines = can_combine and planned.aggregate.combiner is not None
        if not combines and not self.buckets:
            return self.runs.spill(blocks, False)
        merge = Merge([blocks], b"", planned.layout.partitioned, False)
        if self.buckets and not combines:
            return self.buckets.add_run(merge)
        if self.buckets:
            return combine_groups(self.attempt, planned, merge, self.buckets)
        rule, group_by = EmptyingRule(self.second_budget), planned.step.group_by
        combined = Collector(self.runs.spill, rule, self.runs.block_size, None, self.partitioner, group_by)
        combine_groups(self.attempt, planned, merge, combined)
        combined.close()

    def close(self) -> tuple[int, Set[str]]:
        pairs = self.collector.close()
        if self.buckets:
            self.buckets.close()
        # It refers back to this, and the garbage collector, which cannot see their size, would be slow to free them.
        del self.collector
        return pairs, frozenset(self.partitioner.names if self.partitioner else ())
