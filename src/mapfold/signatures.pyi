# mypy: disable-error-code="misc"
"""The parts of a job as a type checker sees them.

A subclass of Mapper, Reducer or Fold takes no type parameters: its types are read from its own methods.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Generic, Protocol, TypeAlias, TypedDict, Unpack, overload

from typing_extensions import TypeVar

from .components import InputFormat, OutputFormat, Pairs, Split
from .folds import Count, Max, Min, Sum
from .job import Job
from .support.generics import InKey, InValue, Key, Value

class _Number(Protocol):
    def __radd__(self, other: Any, /) -> Any: ...

class _Quantity(Protocol):
    def __add__(self, other: Any, /) -> Any: ...
    def __sub__(self, other: Any, /) -> Any: ...

class _Totals(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __add__(self, other: Any, /) -> Any: ...

# Sum takes what has `+`, but for strings and lists. A type cannot say "but for", so these ask for a little more.
Summable: TypeAlias = _Number | _Quantity | _Totals | tuple["Summable", ...]

# Pairs are (K1, V1) as they are read, (K2, V2) from the mapper, and (K3, V3) from the reducer.
K1 = TypeVar("K1", default=Any)
V1 = TypeVar("V1", default=Any)
K2 = TypeVar("K2", default=Any)
V2 = TypeVar("V2", default=Any)
K3 = TypeVar("K3", default=Any)
V3 = TypeVar("V3", default=Any)
Group = TypeVar("Group", default=Any)
Number = TypeVar("Number", bound=Summable, default=Any)

class MapperClass(Protocol[InKey, InValue, Key, Value]):
    split: Split

    def map(self, key: InKey, value: InValue, /) -> Pairs[Key, Value] | None: ...

class ReducerClass(Protocol[InKey, InValue, Key, Value]):
    partition: int | str | None

    def reduce(self, key: InKey, values: Iterator[InValue], /) -> Pairs[Key, Value] | None: ...

class FoldFrom(Protocol[InValue]):
    def add(self, state: Any, value: InValue, /) -> Any: ...
    def merge(self, earlier: Any, later: Any, /) -> Any: ...

class FoldOf(FoldFrom[InValue], Protocol[InValue, Value]):
    def finish(self, state: Any, /) -> Value: ...

MapperOf: TypeAlias = Callable[[K1, V1], Pairs[K2, V2] | None] | MapperClass[K1, V1, K2, V2]
ReducerOf: TypeAlias = Callable[[K2, Iterator[V2]], Pairs[K3, V3] | None] | ReducerClass[K2, V2, K3, V3]

class Options(TypedDict, Generic[K2, V2], total=False):
    combiner: ReducerOf[K2, V2, K2, V2] | FoldFrom[V2] | None
    partitioner: Callable[[K2, int], int | str] | None
    partitions: int
    input: InputFormat | None
    output: OutputFormat | None
    files: Iterable[str | os.PathLike[str]]
    name: str | None

class JobSignatures(Generic[Key, Value, InKey, InValue]):
    """One for each way in which the types of a Job's pairs follow from those of its parts."""

    @overload
    def __init__(
        self: Job[K2, V2, K2, V2],
        mapper: None = None,
        reducer: None = None,
        *,
        group_by: None = None,
        **options: Unpack[Options[K2, V2]],
    ) -> None: ...
    @overload
    def __init__(
        self: Job[K2, V2, K1, V1],
        mapper: MapperOf[K1, V1, K2, V2],
        reducer: None = None,
        *,
        group_by: None = None,
        **options: Unpack[Options[K2, V2]],
    ) -> None: ...
    @overload
    def __init__(
        self: Job[K2, int, K1, V1],
        mapper: MapperOf[K1, V1, K2, V2] | None = None,
        reducer: Count = ...,
        *,
        group_by: None = None,
        **options: Unpack[Options[K2, V2]],
    ) -> None: ...
    @overload
    def __init__(
        self: Job[K2, Number, K1, V1],
        mapper: MapperOf[K1, V1, K2, Number] | None = None,
        reducer: Sum = ...,
        *,
        group_by: None = None,
        **options: Unpack[Options[K2, Number]],
    ) -> None: ...
    @overload
    def __init__(
        self: Job[K2, V2, K1, V1],
        mapper: MapperOf[K1, V1, K2, V2] | None = None,
        reducer: Min | Max = ...,
        *,
        group_by: None = None,
        **options: Unpack[Options[K2, V2]],
    ) -> None: ...
    @overload
    def __init__(
        self: Job[K2, V3, K1, V1],
        mapper: MapperOf[K1, V1, K2, V2] | None = None,
        reducer: FoldOf[V2, V3] = ...,
        *,
        group_by: None = None,
        **options: Unpack[Options[K2, V2]],
    ) -> None: ...
    @overload
    def __init__(
        self: Job[K3, V3, K2, V2],
        mapper: None = None,
        reducer: ReducerOf[K2, V2, K3, V3] = ...,
        *,
        group_by: None = None,
        **options: Unpack[Options[K2, V2]],
    ) -> None: ...
    @overload
    def __init__(
        self: Job[K3, V3, K1, V1],
        mapper: MapperOf[K1, V1, K2, V2],
        reducer: ReducerOf[K2, V2, K3, V3] | None,
        *,
        group_by: None = None,
        **options: Unpack[Options[K2, V2]],
    ) -> None: ...
    @overload
    def __init__(
        self: Job[Group, V3, K1, V1],
        mapper: MapperOf[K1, V1, K2, V2] | None = None,
        reducer: FoldOf[V2, V3] = ...,
        *,
        group_by: Callable[[K2], Group] | None,
        **options: Unpack[Options[K2, V2]],
    ) -> None: ...
    @overload
    def __init__(
        self: Job[K3, V3, K1, V1],
        mapper: MapperOf[K1, V1, K2, V2] | None = None,
        reducer: ReducerOf[Group, V2, K3, V3] = ...,
        *,
        group_by: Callable[[K2], Group] | None,
        **options: Unpack[Options[K2, V2]],
    ) -> None: ...
