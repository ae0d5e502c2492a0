"""Where a task's pairs go: into the shuffle, into the ranking, or into a piece of output."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import cast

from ..folds import Count
from ..formats.output import Text
from ..kernels import Collector, CountRanker, Merge, PairWriter, Partitioner, Ranker, Router, Scatter, Sink
from ..plan import AtLeast, Step
from ..shuffle.blocks import BlockFile, TemporaryFile
from ..shuffle.pieces import Partition, Piece
from ..shuffle.runs import KeyLayout, block_size, write_run
from .attempt import Attempt
from .reducing import combine_groups


class Target(Enum):
    SHUFFLE = "shuffle"
    RANKING = "ranking"
    PAIRS = "pairs"
    TEXT = "text"


@contextmanager
def open_sink(attempt: Attempt, step: Step, target: Target, budget: int, partition: Partition = 0) -> Iterator[Sink]:
    """What the sink writes is entered in the attempt's outcome."""
    if target is Target.SHUFFLE and not step.ranks_counts:
        shuffle = _Shuffle(attempt, step, budget)
        yield shuffle.collector
        shuffle.close()
    elif target in (Target.SHUFFLE, Target.RANKING):
        runs = _Runs(attempt, KeyLayout())
        collector = (_ranker if target is Target.RANKING else _scatter)(step, runs, budget)
        yield collector
        attempt.outcome.pairs += collector.close()
    else:
        file: TemporaryFile
        writer: Sink
        if target is Target.PAIRS:
            file = BlockFile(attempt.context.folder)
            writer = PairWriter(file.write_block)
        else:
            file = TemporaryFile(attempt.context.folder)
            writer = cast(Text, attempt.plan.output).writer(file.write)
        try:
            yield writer
            rows = writer.close()
        finally:
            file.close()
        attempt.outcome.pairs += rows
        attempt.outcome.pieces.append(Piece(partition, file.path, file.size, rows))


class _Runs:
    def __init__(self, attempt: Attempt, layout: KeyLayout) -> None:
        self.attempt, self.layout = attempt, layout
        self.block_size = block_size(attempt.context.budget)
        self.written = 0

    def spill(self, blocks: Iterator[bytes], has_values: bool) -> None:
        context, runs = self.attempt.context, self.attempt.outcome.runs
        # A task's first runs are likely to stay in the page cache, and then compressing them would only cost time.
        compress = self.written > 2 * context.budget
        runs.append(write_run(blocks, context.folder, self.layout, 64 * context.workers, compress))
        self.written += runs[-1].offsets[-1]


def _scatter(step: Step, runs: _Runs, budget: int) -> Collector:
    return Scatter(runs.spill, budget, runs.block_size)


def _ranker(step: Step, runs: _Runs, budget: int) -> Collector:
    arguments = runs.spill, budget, runs.block_size, step.ranked == "value", step.limit
    if step.ranks_counts:
        return CountRanker(*arguments, step.reducer.count if isinstance(step.reducer, AtLeast) else 0)
    return Ranker(*arguments)


class _Shuffle:
    """The mapper's pairs are grouped in one table. If there is a combiner, what it gives is grouped in a second."""

    def __init__(self, attempt: Attempt, step: Step, budget: int) -> None:
        self.attempt, self.step = attempt, step
        self.runs = _Runs(attempt, step.layout)
        self.partitioner = Partitioner(step.partitions, step.partitioner) if step.layout.partitioned else None
        self.second_budget = budget // 4 if step.combining else 0
        self.collector = (Collector if step.reducer else Router)(
            self._spill,
            budget - self.second_budget,
            self.runs.block_size,
            self.partitioner,
            step.group_by,
            summing=step.sums,
            # A counting mapper's values are counts already.
            counting=type(step.combining) is Count and step.counting_mapper is None,
            keeps_all=not step.combining,
        )

    def _spill(self, blocks: Iterator[bytes], has_values: bool) -> None:
        step = self.step
        if not step.combining or not has_values:
            self.runs.spill(blocks, has_values)
            return
        combined = Collector(self.runs.spill, self.second_budget, self.runs.block_size, self.partitioner, step.group_by)
        combine_groups(self.attempt, step, Merge([blocks], b"", step.layout.partitioned, False), combined)
        combined.close()

    def close(self) -> None:
        self.attempt.outcome.pairs += self.collector.close()
        if self.partitioner:
            self.attempt.outcome.partition_names.update(self.partitioner.names)
