"""A job as data: its steps, and the path that each will take."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, Protocol

from .components import Fold, InputFormat, Mapper, OutputFormat, RecordStream, Reducer, Split
from .folds import Count, Sum
from .kernels import Sink, Tally
from .shuffle.runs import KeyLayout

Function = Callable[[Any, Any], Any]
# A kind of Tally, and its arguments after the sink and the budget. Splits with equal recipes share one tally.
Recipe = tuple[type[Tally], tuple[Any, ...]]


class StockMapper(Mapper):
    """A mapper of mapfold's own. It has no state, and may know how to count its items straight from bytes."""

    # True if it gives (item, (path, count)), where counts can be added at will; False if it gives (item, 1).
    counts_by_path = False
    # True if its tally takes every line of valid text, and so need not know which file a line is from.
    counts_any_line = False

    def recipe(self, format: InputFormat) -> Recipe | None:
        return None


class AtLeast:
    """A reducer that adds up counts, and leaves out the keys with too few."""

    def __init__(self, count: int) -> None:
        self.count = count

    def __call__(self, key: Any, counts: Iterator[int]) -> list[tuple[Any, int]]:
        total = sum(counts)
        return [(key, total)] if total >= self.count else []


class MapRecords(Protocol):
    def __call__(self, records: RecordStream, sink: Sink, function: Function | None = None) -> None:
        """Hand records to a sink, or what a function makes of them. They are counted, and bad ones dealt with."""


class BulkMapper(Mapper):
    """Takes a whole split at once, as a command does. Each split is a task, and in a map-only step a part."""

    runs_user_code = True

    def map_split(self, format: InputFormat, copy: MapRecords, sink: Sink) -> int:
        """Returns the number of records that it read without `copy`."""
        copy(format.read(self.split), sink)
        return 0


class BulkReducer(Reducer):
    """Takes all its pairs at once, in order. Each has its own key, even under `group_by`."""

    runs_user_code = True

    def reduce_all(self, copy: Callable[[Sink, bool], None], sink: Sink) -> None:
        """`copy` hands the pairs to a sink; given False, with None for each value."""
        copy(sink, True)


def is_stock(part: object) -> bool:
    """Whether a component is mapfold's own code: a subclass of a stock component is not."""
    is_own = (getattr(part, "__module__", None) or "").startswith("mapfold.")
    return part is None or (is_own and not getattr(part, "runs_user_code", False))


class Step(NamedTuple):
    mapper: Mapper | Function | None = None
    reducer: Reducer | Fold | Function | None = None
    combiner: Reducer | Fold | Function | None = None
    partitioner: Callable[[Any, int], int | str] | None = None
    group_by: Callable[[Any], Any] | None = None
    partitions: int = 1
    ranked: Literal["value", "key"] | None = None
    limit: int | None = None
    as_taught: bool = False  # shuffle by partition and in order even where the answer does not need it

    @property
    def shuffles(self) -> bool:
        """A map-only step shuffles only to send its pairs to the partitions that a partitioner chose."""
        return self.reducer is not None or (self.partitioner is not None and not self.ranked)

    @property
    def layout(self) -> KeyLayout:
        is_divided = self.partitions > 1 and not self.ranks_counts
        return KeyLayout(is_divided or self.partitioner is not None, self.group_by is not None)

    @property
    def ranks_counts(self) -> bool:
        """Whether only a ranking sees the counts that are shuffled, so that they need no partitions and no sort."""
        adds_up = type(self.reducer) in (Sum, Count, AtLeast) and self.counting_mapper is not None
        return adds_up and self.ranked is not None and not self.as_taught

    @property
    def combining(self) -> Reducer | Fold | Function | None:
        """What runs on the map side. A fold is its own combiner, and needs no other."""
        return self.reducer if isinstance(self.reducer, Fold) else self.combiner

    @property
    def sums(self) -> bool:
        """Whether the hash table adds up the values itself. A subclass may add differently, so types are exact."""
        return type(self.combining) in (Sum, Count)

    @property
    def counting_mapper(self) -> StockMapper | None:
        """The mapper, if many (item, 1) pairs may be replaced by one (item, count)."""
        mapper = self.mapper
        if not isinstance(mapper, StockMapper) or not is_stock(mapper) or self.group_by or self.partitioner:
            return None
        if mapper.counts_by_path:
            return mapper if self.reducer and is_stock(self.reducer) and not isinstance(self.reducer, Fold) else None
        return mapper if self.sums else None

    @property
    def is_stock(self) -> bool:
        return all(map(is_stock, (self.mapper, self.reducer, self.combiner, self.partitioner, self.group_by)))


class Plan(NamedTuple):
    steps: tuple[Step, ...]
    input: InputFormat
    output: OutputFormat
    files: Mapping[str, str]
    config: Mapping[str, Any]
    skip_bad: bool

    @property
    def is_stock(self) -> bool:
        """Whether none of the user's code will run."""
        return is_stock(self.input) and is_stock(self.output) and all(step.is_stock for step in self.steps)


def name_of(part: object) -> str:
    return getattr(part, "__name__", type(part).__name__)


def explain(steps: tuple[Step, ...], input: InputFormat, output: OutputFormat) -> str:
    lines = [f"input: {name_of(input)}"]
    for number, step in enumerate(steps, 1):
        stages = _explain_step(step, input if number == 1 else None)
        lines += [f"step {number}", *(f"  {stage:<8} {text}" for stage, text in stages)]
    return "\n".join([*lines, f"output: {name_of(output)}"])


def _explain_step(step: Step, input: InputFormat | None) -> list[tuple[str, str]]:
    mapper, reducer, combining = name_of(step.mapper), name_of(step.reducer), name_of(step.combining)
    stages = []
    if step.mapper is None:
        stages.append(("map", "none: records pass through as they are"))
    elif isinstance(step.mapper, BulkMapper):
        stages.append(("map", f"{mapper}: one task for each split, which it takes whole"))
    elif input and step.counting_mapper and step.counting_mapper.recipe(input.for_file(Split("input"))):
        stages.append(("map", f"{mapper}: counted straight from bytes, because only the counts of its items matter"))
    else:
        stages.append(("map", f"{mapper}: called for each record, and its pairs go to the compiled core"))
    if step.sums:
        stages.append(("combine", f"{combining}: added up inside the hash table, because it is a stock fold"))
    elif step.combining:
        stages.append(("combine", f"{combining}: called for each key whenever a map task spills or ends"))
    elif step.reducer:
        stages.append(("combine", "none: every value is shuffled; a Fold or a combiner would move less"))
    if step.ranks_counts:
        stages.append(("shuffle", "by hash, with no sort, because a ranking of counts follows"))
    elif step.shuffles:
        chooser = name_of(step.partitioner) if step.partitioner else "Hadoop's hash"
        groups = f", grouped by {name_of(step.group_by)}" if step.group_by else ""
        stages.append(("shuffle", f"{step.partitions} partition(s) by {chooser}{groups}; distinct keys are sorted"))
    if step.reducer is None:
        stages.append(("reduce", "none: the step is map-only"))
    elif isinstance(step.reducer, Reducer):
        stages.append(("reduce", f"{reducer}: one task for each partition, because a Reducer may keep state"))
    else:
        stages.append(("reduce", f"{reducer}: on every core, each with a range of keys, because it keeps no state"))
    if step.ranked:
        stages.append(
            ("top", f"{'all' if step.limit is None else step.limit}, by {step.ranked}, across all partitions")
        )
    return stages
