"""Put a plan in words."""

from collections.abc import Iterable, Iterator, Sequence

from ..components import InputFormat, OutputFormat, Shape, Trait, has_trait
from .plan import COMPILED_SHAPES, Compiled, Compiling, PhysicalStep, Shuffle, shape_of
from .steps import BulkMapper, keeps_state, name_of

_SCANS = {
    None: "records, one at a time",
    Shape.LINE: "batches of lines",
    Shape.PARAGRAPH: "batches of paragraphs",
    Shape.FILE: "whole files",
    Shape.KEY_AND_VALUE: "batches of lines",
    Shape.JSON: "batches of lines of JSON",
    Shape.CSV: "batches of rows",
    Shape.PAIR: "batches of pairs",
    Shape.CELLS: "batches of cells",
    Shape.RUNNING_LINE: "batches of lines that run on",
}


def explain(
    steps: Sequence[PhysicalStep], input: InputFormat, output: OutputFormat, formats: Iterable[InputFormat]
) -> str:
    """`formats` are those that read the input's files."""
    lines = [f"input: {name_of(input)}"]
    for number, planned in enumerate(steps, 1):
        shapes = list(dict.fromkeys(map(shape_of, formats))) if number == 1 else [Shape.PAIR]
        lines += [f"step {number}", *(f"  {stage:<8} {text}" for stage, text in _stages(planned, shapes))]
    return "\n".join([*lines, f"output: {name_of(output)}"])


def _stages(planned: PhysicalStep, shapes: Sequence[Shape | None]) -> Iterator[tuple[str, str]]:
    step = planned.step
    for shape in shapes:
        yield "scan", _SCANS[shape]
        yield "map", mapping(planned, shape)
    if step.reducer is not None:
        yield "combine", _combining(planned)
    if planned.sieves:
        yield "sieve", "keys that prove too rare to be ranked are not shuffled, if a sample shows many"
    if planned.folds_first:
        yield "fold", "by hash across all map tasks, on one machine, so that each key is sorted only once"
    if planned.shuffle is Shuffle.HASH:
        yield "shuffle", "by hash, with no sort, because a fold's results are ranked" + " later" * step.any_order
    elif planned.shuffle is not Shuffle.NONE:
        chooser = name_of(step.partitioner) if step.partitioner else "Hadoop's hash"
        groups = f", grouped by {name_of(step.group_by)}" if step.group_by else ""
        order = "distinct keys are sorted" if planned.shuffle is Shuffle.SORT else "pairs keep their order"
        yield "shuffle", f"{step.partitions} partition(s) by {chooser}{groups}; {order}"
    yield "reduce", _reducing(planned)
    if step.ranked:
        scope = step.order or "across all partitions"
        yield "top", f"{'all' if step.limit is None else step.limit}, by {step.ranked}, {scope}"


def mapping(planned: PhysicalStep, shape: Shape | None) -> str:
    mapper, compiled = planned.step.mapper, planned.mapper
    if mapper is None:
        return "none: records pass through as they are"
    name = name_of(mapper) + (": one task for each split" if isinstance(mapper, BulkMapper) else "")
    if batching := planned.step.batching:
        kind = "Arrow batches" if batching.arrow else "lists"
        return f"{name}: called with {kind} of up to {batching.size:,} records{planned.columns.value}"
    if shape in planned.operators and has_trait(mapper, Trait.KEEPS_ORDER):
        return f"{name}: given a block of lines at a time"
    if shape in planned.operators:
        return f"{name}: counted straight from bytes, because only the counts of its items matter"
    if compiled.when is Compiling.NEVER or shape not in COMPILED_SHAPES:
        remark = compiled.remark if compiled.when is Compiling.NEVER else "its input format is not compiled"
        return f"{name}: called for each record" + (f", because {remark}" if remark else "")
    return f"{name}: {_compiled(compiled)}" + (f"; {compiled.remark}" if compiled.remark else "")


def _compiled(compiled: Compiled) -> str:
    return "compiled, if a task is large enough to repay it" if compiled.when is Compiling.LARGE_TASKS else "compiled"


def _combining(planned: PhysicalStep) -> str:
    aggregate = planned.aggregate
    if aggregate.is_stock:
        return f"{name_of(aggregate.combiner)}: inside the hash table, because it is a stock fold"
    if aggregate.accumulator:
        return f"inside the hash table, because {aggregate.remark}"
    if aggregate.combiner:
        return f"{name_of(aggregate.combiner)}: called for each key whenever a map task spills or ends"
    return "none: every value is shuffled; a Fold or a combiner would move less"


def _reducing(planned: PhysicalStep) -> str:
    reducer, compiled = planned.step.reducer, planned.reducer
    if reducer is None:
        return "none: the step is map-only"
    where = "on every core, each with a range of keys, because it keeps no state"
    if keeps_state(reducer):
        where = "one task for each partition, because a Reducer may keep state"
    how = f"; not compiled, because {compiled.remark}" if compiled.remark else ""
    return f"{name_of(reducer)}: {where}" + (how if compiled.when is Compiling.NEVER else f"; {_compiled(compiled)}")
