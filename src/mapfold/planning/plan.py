"""A plan: for each step, scan -> map -> aggregate -> shuffle -> reduce, and at the end write."""

from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, NamedTuple

from ..components import InputFormat, OutputFormat, Shape, Trait, has_trait, is_built_in
from ..folds import Sum
from ..kernels import FoldAccumulator
from ..shuffle.runs import KeyLayout
from .steps import MakeOperator, Step

_LARGE_TASK = 1 << 20
COMPILED_SHAPES = frozenset(Shape) - {Shape.CELLS, Shape.RUNNING_LINE}


class Compiling(Enum):
    NEVER = "never"
    LARGE_TASKS = "in tasks that are large enough to repay it"
    ALWAYS = "wherever it can be"
    OR_FAIL = "or else the job fails"


class Shuffle(Enum):
    NONE = "none"
    ROUTE = "whole pairs, by partition"
    SORT = "by key, in order"
    HASH = "by key, in no order"


class ColumnPath(Enum):
    """What becomes of the `Columns` that a batched mapper gives."""

    PAIRS = ""
    SUMMED = "; vectors in Columns are added up a batch at a time"
    KEPT = "; Columns go to Parquet as they are"


class Compiled(NamedTuple):
    """Whether tasks compile a function. `remark` is what the planner found when it tried."""

    when: Compiling = Compiling.NEVER
    remark: str = ""

    def applies_to(self, size: int) -> bool:
        """For a task with so many bytes of input."""
        return size >= _LARGE_TASK if self.when is Compiling.LARGE_TASKS else self.when is not Compiling.NEVER


class Aggregate(NamedTuple):
    """What shrinks a key's values before the shuffle."""

    accumulator: Callable[[], FoldAccumulator] | None = None  # works inside the table
    combiner: Any = None  # is given what the table holds, whenever it is emptied
    is_stock: bool = False  # the combiner is a stock fold, so its accumulator does its work too
    remark: str = ""
    refolds: bool = False  # with no combiner, what the accumulator gives for a key is one value like any other


class PhysicalStep(NamedTuple):
    step: Step
    operators: Mapping[Shape, MakeOperator]  # a built-in mapper's, for the shapes of batch that it counts
    mapper: Compiled
    aggregate: Aggregate
    shuffle: Shuffle
    layout: KeyLayout
    reducer: Compiled
    columns: ColumnPath = ColumnPath.PAIRS
    shares: bool = False  # a task whose mapper turns out slow may leave its records to several others
    sieves: bool = False  # keys that are too rare to be ranked may be kept out of the shuffle
    folds_first: bool = False  # on one machine, keys are folded by hash, and so each is sorted only once

    @property
    def counts_items(self) -> bool:
        """Whether each key's result is how often a built-in mapper met it."""
        return (
            self.aggregate.is_stock and has_trait(self.step.mapper, Trait.COUNTS) and isinstance(self.step.reducer, Sum)
        )

    @property
    def ranks_counts(self) -> bool:
        return self.shuffle is Shuffle.HASH and self.counts_items and not self.step.order

    @property
    def ranks_in_ranges(self) -> bool:
        """Whether very many rows may be dealt into ranges and sorted there, rather than merged."""
        return self.ranks_counts and bool(self.step.ranked) and self.step.limit is None and self.step.is_built_in


class Plan(NamedTuple):
    steps: tuple[PhysicalStep, ...]
    input: InputFormat
    output: OutputFormat
    files: Mapping[str, str]
    config: Mapping[str, Any]
    skip_bad: bool

    @property
    def is_built_in(self) -> bool:
        """Whether none of the user's code will run."""
        return (
            is_built_in(self.input) and is_built_in(self.output) and all(each.step.is_built_in for each in self.steps)
        )


def shape_of(format: InputFormat) -> Shape | None:
    """A subclass of the user's may read otherwise than its base's batches say."""
    return format.shape if is_built_in(format) else None
