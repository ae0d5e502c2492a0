"""A job as data: its steps, and the kinds of mapper and reducer that only mapfold itself writes."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol

from ..batches import Batching, batching_of
from ..components import (
    Component,
    Fold,
    InputFormat,
    Mapper,
    RecordStream,
    Reducer,
    Shape,
    Split,
    Trait,
    definer_of,
    has_trait,
    is_built_in,
)
from ..errors import CannotCompile
from ..kernels import Operator, Sink

Function = Callable[[Any, Any], Any]
MakeOperator = Callable[[Sink, int], Operator]  # is given the sink and a budget
TEXT_SHAPES = (Shape.LINE, Shape.PARAGRAPH, Shape.FILE, Shape.CELLS)  # those whose records are text, or cells of it


class RankOrder(Protocol):
    """A built-in's own way to rank."""

    def ranker(self, *arguments: Any) -> Sink:
        """Takes the place of a Ranker, and its arguments."""

    def limiter(self, sink: Sink, limit: int | None) -> Sink:
        """Is given the ranked pairs, and hands those that are kept to the sink."""


class Step(NamedTuple):
    mapper: Mapper | Function | None = None
    reducer: Reducer | Fold | Function | None = None
    combiner: Reducer | Fold | Function | None = None
    partitioner: Callable[[Any, int], int | str] | None = None
    group_by: Callable[[Any], Any] | None = None
    partitions: int = 1
    ranked: Literal["value", "key"] | None = None
    limit: int | None = None
    least: int | None = None  # a ranking leaves out lower counts
    order: RankOrder | None = None
    any_order: bool = False  # the next step's answer is the same in whatever order this one gives its pairs

    @property
    def combining(self) -> Reducer | Fold | Function | None:
        """What may run on the map side. A fold is its own combiner, and needs no other."""
        return self.reducer if isinstance(self.reducer, Fold) else self.combiner

    @property
    def batching(self) -> Batching | None:
        return batching_of(self.mapper) or (batching_of(self.mapper.map) if isinstance(self.mapper, Mapper) else None)

    @property
    def is_built_in(self) -> bool:
        return all(map(is_built_in, (self.mapper, self.reducer, self.combiner, self.partitioner, self.group_by)))


class CountingMapper(Mapper):
    """A built-in mapper, which has operators to do its work straight from bytes."""

    def operator(self, shape: Shape) -> MakeOperator | None:
        raise NotImplementedError


class Compilable(NamedTuple):
    """A mapper or reducer as the compiler sees it: one function, and what surrounds it."""

    function: Function
    counters: Counter[Any] | None = None
    hooks: tuple[Callable[[], Any], ...] = ()  # the user's own, which run before the first call or after the last


class Adapter(Component):
    """Runs a user's script or command."""

    split: Split  # a combiner has its mapper's

    def compilable(self) -> Compilable | None:
        """A function that gives the same pairs, for the planner to analyse."""
        return None


class SplitFeed(Protocol):
    """Hands a split's records on. They are counted, and bad ones dealt with."""

    format: InputFormat

    def map_all(self, function: Function | None, twin: Compilable | None = None) -> None:
        """Map them into the task's sink. `twin` gives the same pairs for the rows of the format's batches."""

    def map(self, records: RecordStream, sink: Sink, function: Function | None = None) -> None: ...

    def add_records(self, count: int) -> None:
        """For records that were read some other way."""


class BulkMapper(Adapter, Mapper):
    """Takes a whole split at once, as a command does. Each split is a task, and in a map-only step a part."""

    def map_split(self, feed: SplitFeed, sink: Sink) -> None:
        feed.map(feed.format.read(self.split), sink)


class BulkReducer(Adapter, Reducer):
    """Takes all its pairs at once, in order. Each has its own key, even under `group_by`."""

    def reduce_all(self, copy: Callable[[Sink, bool], None], sink: Sink) -> None:
        """`copy` hands the pairs to a sink; given False, with None for each value."""
        copy(sink, True)


def compilable(part: Any) -> Compilable | None:
    """None for what has no function of the user's to compile."""
    if isinstance(part, Adapter):
        return part.compilable()
    if is_built_in(part) or isinstance(part, Fold) or Step(part).batching:
        return None
    if not isinstance(part, (Mapper, Reducer)):
        return Compilable(part)
    hooks = (getattr(part, name) for name in ("setup", "cleanup") if definer_of(part, name) not in (Mapper, Reducer))
    return Compilable(part.map if isinstance(part, Mapper) else part.reduce, part.counters, tuple(hooks))


def keeps_state(part: object) -> bool:
    return isinstance(part, (Mapper, Reducer)) and not has_trait(part, Trait.STATELESS)


def name_of(part: object) -> str:
    return getattr(part, "__name__", type(part).__name__)


def cannot_compile(mapper: object, reason: object) -> CannotCompile:
    return CannotCompile(f"the mapper {name_of(mapper)} cannot be compiled: {reason}")
