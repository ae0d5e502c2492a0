"""What the planner learns by compiling a step's functions. Tasks compile them again, with their own data in place."""

import ast
import copy
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

from ..compiler import NotCompilable, Program, compile_mapper, compile_reducer
from ..compiler.calls import own_nodes
from ..compiler.flow import INTS, ONE, value_kinds
from ..compiler.shortcuts import Needs, reducer_needs, takes_characters_apart, takes_words_apart, without_first_strip
from ..components import Component, Fold, Split
from ..kernels import Adder, Extreme, FoldAccumulator, PaddingAdder
from ..support.syntax import definition_of
from .plan import Aggregate, Compiled, Compiling
from .steps import Adapter, Compilable, Step, cannot_compile, compilable, name_of

_ACCUMULATORS: dict[Needs, Callable[[], FoldAccumulator]] = {
    Needs.TOTAL: Adder,
    Needs.TOTAL_AND_COUNT: PaddingAdder,
    Needs.LOWEST: partial(Extreme, False),
    Needs.HIGHEST: partial(Extreme, True),
}
_ARITHMETIC_FREE = {"move", "unbind", "jump", "done", "start_values", "next_value", "unpack", "new_tuple", "emit"}


class Analysis:
    def __init__(self, step: Step, config: Mapping[str, Any]) -> None:
        self.step, self.config = step, config
        self.mapping = self._compiled(step.mapper, partial(compile_mapper, is_shuffled=step.reducer is not None))
        self.reducing = self._compiled(step.reducer, compile_reducer)

    def _compiled(self, part: Any, compile: Callable[..., Program]) -> Program | NotCompilable | None:
        if (found := self._compilable(part)) is None:
            return None
        try:
            return compile(found.function, found.counters, is_early=isinstance(part, Component))
        except NotCompilable as refusal:
            return refusal

    def _compilable(self, part: Any) -> Compilable | None:
        if isinstance(part, Component):
            part = copy.copy(part)
            vars(part).update(config=MappingProxyType(self.config), counters=Counter(), split=Split(""))
        return compilable(part)

    def mapper(self, planned: Compiled) -> Compiled:
        program = self.mapping
        if planned.when is Compiling.OR_FAIL and not isinstance(program, Program):
            raise cannot_compile(self.step.mapper, program or "it is not a Python function")
        if isinstance(program, Program) and self.step.reducer and self._gives_ints():
            if takes_characters_apart(without_first_strip(program) or program):
                return planned._replace(remark="it takes each character of a line on its own")
            if takes_words_apart(program):
                return planned._replace(remark="it takes each word of a line on its own")
        return _outcome(planned, program)

    def reducer(self, planned: Compiled) -> Compiled:
        return planned if planned.when is Compiling.NEVER else _outcome(planned, self.reducing)

    def aggregate(self) -> Aggregate | None:
        """An accumulator that changes no bit of what a plain reducer gives, or that does a plain combiner's work."""
        step, program = self.step, self.reducing
        if step.combiner is not None and not isinstance(step.combining, Fold):
            found, program = self._compilable(step.combiner), self._compiled(step.combiner, compile_reducer)
            if not found or found.hooks or not isinstance(program, Program) or not self._only_folds(found, program):
                return None
        elif step.combining is not None:
            return None
        needs = reducer_needs(program) if isinstance(program, Program) else None
        if needs is None or (needs in (Needs.TOTAL, Needs.TOTAL_AND_COUNT) and not self._gives_ints()):
            return None
        if needs is Needs.TOTAL_AND_COUNT and isinstance(self.mapping, Program) and value_kinds(self.mapping) == {ONE}:
            return None  # any table counts 1s
        if isinstance(step.reducer, Adapter) and not self._gives_ints():
            return None  # other values are text on their way to it
        remark = f"{name_of(step.combiner or step.reducer)} takes only {needs.value}"
        return Aggregate(
            _ACCUMULATORS[needs], remark=remark, refolds=needs in (Needs.TOTAL, Needs.LOWEST, Needs.HIGHEST)
        )

    def _gives_ints(self) -> bool:
        """Or else tuples of ints, all of one length."""
        found = self._compilable(self.step.mapper)
        if not found or not isinstance(self.mapping, Program) or not all(map(_gives_nothing, found.hooks)):
            return False
        kinds = value_kinds(self.mapping)
        return kinds <= INTS or (len(kinds) == 1 and isinstance(min(kinds), int))

    def _only_folds(self, combiner: Compilable, program: Program) -> bool:
        """Whether it gives a key just the sum of its values, or the lowest or highest.

        It has no effect, no branch and no arithmetic but those of the fold, so one trial shows what it gives.
        """
        needs, names = reducer_needs(program), Counter(each.name for each in program.instructions)
        width = min(value_kinds(self.mapping), default=None, key=str) if isinstance(self.mapping, Program) else None
        values: list[Any] = [1009, 7, 100_003]
        folded: Any = {Needs.TOTAL: sum(values), Needs.LOWEST: min(values), Needs.HIGHEST: max(values)}.get(needs)  # type: ignore[arg-type]
        if isinstance(width, int) and needs is Needs.TOTAL:
            *values, folded = (tuple(value * place for place in range(1, width + 1)) for value in (*values, folded))
        folding = (
            {"add_to_sum", "add_in_place", "end_sum"}
            if needs is Needs.TOTAL
            else {"keep_best", "is_bound", "call_python"}
        )
        if (
            folded is None
            or names["emit"] != 1
            or names["call_python"] > 1
            or not names.keys() <= _ARITHMETIC_FREE | folding
        ):
            return False
        try:
            return list(combiner.function(key := "\0key", iter(values))) == [(key, folded)]
        except Exception:
            return False


def _outcome(planned: Compiled, program: Program | NotCompilable | None) -> Compiled:
    return planned if isinstance(program, Program) else Compiled(Compiling.NEVER, str(program or ""))


def _gives_nothing(hook: Callable[[], Any]) -> bool:
    node = definition_of(hook.__code__) if hasattr(hook, "__code__") else None
    gives = (ast.Yield, ast.YieldFrom)
    return isinstance(node, ast.FunctionDef) and not any(
        isinstance(each, gives) or (isinstance(each, ast.Return) and each.value) for each in own_nodes(node)
    )
