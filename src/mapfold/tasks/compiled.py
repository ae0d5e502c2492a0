"""Run the user's mappers and reducers on the machine. This is imported only by a task that compiles."""

from collections.abc import Callable, Iterator
from typing import Any

from ..compiler import NotCompilable, compile_mapper, compile_reducer
from ..compiler.flow import INTS, ONE, value_kinds
from ..compiler.shortcuts import takes_words_apart
from ..components import Shape, Split
from ..kernels import Batch, MapMachine, Merge, Operator, ReduceMachine, Sink, WordMapper
from ..planning.plan import Compiling, PhysicalStep
from ..planning.steps import Compilable, cannot_compile
from ..tokens.regex_nodes import WHITE_SPACE
from .map_result import MapResult

_LEAST_ROOM = 1 << 16
_RECORDS_TRIED = 2000
_WORTH_COMPILING_AGAIN = 1 << 18  # bytes of a split, for a mapper whose every copy has a program of its own


class CompiledMapper(Operator):
    def __init__(
        self, planned: PhysicalStep, shape: Shape, by_words: bool, result: MapResult, sink: Sink, budget: int
    ) -> None:
        self.planned, self.shape, self.by_words, self.result = planned, shape, by_words, result
        self.target, self.budget = sink, budget
        self.mapper: Compilable | None = None
        self.machine: MapMachine | None = None
        self.words: WordMapper | None = None

    def begin(self, split: Split, mapper: Compilable | None) -> bool:
        if mapper is None or self.mapper is None or mapper.function is not self.mapper.function:
            self.close()
            is_forced = self.planned.mapper.when is Compiling.OR_FAIL
            is_small = split.size < _WORTH_COMPILING_AGAIN and not (split.file and split.file.compression)
            try:
                if mapper is None:
                    raise NotCompilable("it is not a plain function of a key and a value")
                if is_forced or not is_small or mapper.counters is None:
                    self._load(mapper)
            except NotCompilable as refusal:
                if is_forced:
                    raise cannot_compile(self.planned.step.mapper, refusal) from None
            self.mapper = mapper
        return self._is_paying()

    def _is_paying(self) -> bool:
        """A record that is left costs several times what it would have in the interpreter alone."""
        machine = self.machine
        return machine is not None and (machine.records < _RECORDS_TRIED or 6 * machine.left < machine.records)

    def _load(self, mapper: Compilable) -> None:
        step = self.planned.step
        program = compile_mapper(
            mapper.function, mapper.counters, step.reducer is not None and not step.group_by and not step.partitioner
        )
        self.machine = machine = MapMachine(program, self.target, max(self.budget // 2, _LEAST_ROOM), self.shape)
        if self.by_words and self.shape is Shape.LINE and takes_words_apart(program):
            kinds = value_kinds(program)
            is_unordered = (kinds <= INTS or all(type(kind) is int for kind in kinds)) and machine.takes_any_order(
                kinds <= {ONE}
            )
            if is_unordered and machine.gives_nothing_for(WHITE_SPACE.encode()):
                self.words = WordMapper(machine, self.budget // 2)

    def run(self, batch: Batch) -> Iterator[Any]:
        assert self.machine
        return (self.words or self.machine).run(batch) if self._is_paying() else batch.leave_all()

    def end(self) -> None:
        if self.mapper and self.mapper.counters is not None:
            self.close()  # before its cleanup() runs

    def close(self) -> None:
        if self.words:
            self.words.close()
        if self.machine and self.mapper:
            self.result.compiled += self.machine.records - self.machine.left
            if self.mapper.counters is not None:
                self.machine.add_counts_to(self.mapper.counters)
        self.mapper = self.machine = self.words = None


def reduce_compiled(
    reducer: Compilable, merge: Merge, sink: Sink, budget: int, merge_from: Callable[[bytes], Merge]
) -> bool:
    """False, with nothing done, if the reducer cannot be compiled."""
    try:
        program = compile_reducer(reducer.function, reducer.counters)
    except NotCompilable:
        return False
    machine = ReduceMachine(program, sink, max(budget, _LEAST_ROOM))
    machine.reduce(merge, reducer.function, merge_from)
    if reducer.counters is not None:
        machine.add_counts_to(reducer.counters)
    return True
