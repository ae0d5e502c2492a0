"""Choose how each step is run. Every choice of a path is made here."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..components import Fold, Mapper, OutputFormat, Shape, Trait, has_trait, is_built_in
from ..folds import Count, Mean, StockFold, Sum
from ..shuffle.runs import KeyLayout
from .plan import Aggregate, ColumnPath, Compiled, Compiling, PhysicalStep, Shuffle
from .steps import Adapter, CountingMapper, MakeOperator, Step, cannot_compile

# For less input than this, reading the user's source would take longer than it saves.
_WORTH_ANALYSING = 4 << 20
_WORTH_ANOTHER_STAGE = 64 << 20


def plan_steps(
    steps: Sequence[Step],
    config: Mapping[str, Any],
    compile: bool | None,
    size: int | None,
    is_traced: bool = False,
    wants_reasons: bool = True,
) -> tuple[PhysicalStep, ...]:
    """`size` is that of the input, or None to plan as for a large one. A trace shows every stage as it is taught."""
    when = Compiling.ALWAYS if size is None or size >= _WORTH_ANALYSING else Compiling.LARGE_TASKS
    when = when if compile is None else Compiling.OR_FAIL if compile else Compiling.NEVER
    first, *later = (_plan_step(step, config, when, is_traced, wants_reasons) for step in steps)
    if (size is None or size >= _WORTH_ANOTHER_STAGE) and not is_traced:
        first = first._replace(sieves=_wants_commonest(first), folds_first=_can_fold_first(first))
    return first, *later


def _wants_commonest(planned: PhysicalStep) -> bool:
    return bool(planned.operators and planned.ranks_counts and planned.step.ranked == "value" and planned.step.limit)


def _can_fold_first(planned: PhysicalStep) -> bool:
    """Sorting matters only beside a quick mapper. What an accumulator gives, it must be able to take again."""
    aggregate = planned.aggregate
    is_quick = bool(planned.operators) or planned.mapper.when in (Compiling.ALWAYS, Compiling.OR_FAIL)
    refolds = aggregate.combiner is planned.step.reducer if aggregate.is_stock else aggregate.refolds
    return is_quick and refolds and planned.shuffle is Shuffle.SORT and not any(planned.layout)


def _plan_step(
    step: Step, config: Mapping[str, Any], when: Compiling, is_traced: bool, wants_reasons: bool
) -> PhysicalStep:
    shuffle, aggregate = _shuffle(step, is_traced), _aggregate(step)
    is_partitioned = step.partitioner is not None or (step.partitions > 1 and shuffle is not Shuffle.HASH)
    has_function = not is_built_in(step.reducer) and not isinstance(step.reducer, (Fold, Adapter))
    mapper = Compiled(Compiling.NEVER if is_built_in(step.mapper) else when)
    reducer = Compiled(when if has_function and not is_traced else Compiling.NEVER)
    if step.batching:
        if when is Compiling.OR_FAIL:
            raise cannot_compile(step.mapper, "it takes batches")
        mapper = Compiled()
    is_analysed = when in (Compiling.ALWAYS, Compiling.OR_FAIL)
    if (is_analysed or (wants_reasons and when is not Compiling.NEVER)) and not step.is_built_in:
        from .analysis import Analysis

        found = Analysis(step, config)
        mapper, reducer = found.mapper(mapper), found.reducer(reducer)
        aggregate = (is_analysed and not is_traced and found.aggregate()) or aggregate
    layout = KeyLayout(is_partitioned, step.group_by is not None)
    columns = ColumnPath.SUMMED if type(step.reducer) in (Sum, Mean) and not is_traced else ColumnPath.PAIRS
    shares = not (is_built_in(step.mapper) or isinstance(step.mapper, Mapper) or is_traced)
    return PhysicalStep(step, _operators(step, aggregate), mapper, aggregate, shuffle, layout, reducer, columns, shares)


def writing_only(steps: tuple[PhysicalStep, ...], output: OutputFormat) -> tuple[PhysicalStep, ...]:
    """The plan for a run whose result nothing but `output` will read."""
    *earlier, last = steps
    is_straight = last.step.batching and last.shuffle is Shuffle.NONE and not last.step.ranked
    takes_columns = is_built_in(output) and hasattr(output, "table_of")
    return (*earlier, last._replace(columns=ColumnPath.KEPT)) if is_straight and takes_columns else steps


def _shuffle(step: Step, is_traced: bool) -> Shuffle:
    if step.reducer is None:
        return Shuffle.ROUTE if step.partitioner and not step.ranked else Shuffle.NONE
    # A fold sees no keys, and a ranking has an order of its own, so nothing could show the shuffle's.
    is_reordered = isinstance(step.reducer, Fold) and (step.ranked or step.any_order)
    is_unseen = is_reordered and not (step.partitioner or step.group_by or is_traced)
    return Shuffle.HASH if is_unseen else Shuffle.SORT


def _aggregate(step: Step) -> Aggregate:
    combining = step.combining
    if not isinstance(combining, StockFold) or not is_built_in(combining):
        return Aggregate(combiner=combining)
    # A counting mapper's values are counts already.
    is_counted = isinstance(combining, Count) and has_trait(step.mapper, Trait.COUNTS)
    return Aggregate((Sum() if is_counted else combining).accumulator, combining, is_stock=True)


def _operators(step: Step, aggregate: Aggregate) -> dict[Shape, MakeOperator]:
    """Counting from bytes gives one (item, count) for many (item, 1), and in no order."""
    mapper = step.mapper
    if not isinstance(mapper, CountingMapper) or step.group_by or step.partitioner:
        return {}
    gives_numbers = has_trait(mapper, Trait.COUNTS) or has_trait(mapper, Trait.MEASURES)
    adds_up = gives_numbers and aggregate.is_stock and isinstance(aggregate.combiner, Sum)
    adds_by_path = has_trait(mapper, Trait.COUNTS_BY_PATH) and step.reducer and is_built_in(step.reducer)
    is_same = adds_up or adds_by_path or has_trait(mapper, Trait.KEEPS_ORDER)
    return {shape: make for shape in Shape if is_same and (make := mapper.operator(shape))}
