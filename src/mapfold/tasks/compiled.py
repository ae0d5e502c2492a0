"""Run the user's mappers and reducers on the machine. This is imported only by a task that compiles."""

from collections.abc import Callable, Iterator
from typing import Any

from ..compiler import NotCompilable, compile_mapper, compile_reducer
from ..compiler.flow import INTS, ONE, value_kinds
from ..compiler.program import Program
from ..compiler.shortcuts import takes_characters_apart, takes_words_apart, without_first_strip
from ..components import Shape, Split
from ..kernels import Batch, CharacterMapper, MapMachine, Merge, Operator, ReduceMachine, Sink, WordMapper
from ..planning.plan import Compiling, PhysicalStep
from ..planning.steps import Compilable, cannot_compile
from ..tokens.spaces import WHITE_SPACE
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
        self.machine = self._machine_for(program)
        if self.by_words and self.shape is Shape.LINE:
            self.words = self._counting_first(program, self.machine)

    def _machine_for(self, program: Program) -> MapMachine:
        return MapMachine(program, self.target, max(self.budget // 3, _LEAST_ROOM), self.shape)

    def _counting_first(self, program: Program, machine: MapMachine) -> WordMapper | None:
        kinds, spaces = value_kinds(program), WHITE_SPACE.encode()
        gives_ints = kinds <= INTS or all(type(kind) is int for kind in kinds)
        if not gives_ints or not machine.takes_any_order(kinds <= {ONE}):
            return None
        unstripped, names = without_first_strip(program), {each.name for each in program.instructions}
        if takes_characters_apart(unstripped or program) and (
            not unstripped or self._machine_for(unstripped).gives_nothing_for(spaces)
        ):
            return CharacterMapper(machine, "map_characters" in names)
        if takes_words_apart(program) and machine.gives_nothing_for(spaces):
            return WordMapper(machine, 2 * self.budget // 3, "find_all" in names)
        return None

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
