"""Compile a whole mapper or reducer."""

import ast
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from .builder import Frame, Given
from .calls import new_scope
from .expressions import VALUES
from .flow import check_changes_nothing_shared
from .library import unpacked
from .operations import opaque_types
from .program import Constant, Label, NotCompilable, Operand, Program, Register
from .statements import Statements
from .texts import is_none
from .tidying import tidied

Function = Callable[[Any, Any], Any]


def compile_mapper(
    function: Function, counters: Counter[Any] | None, is_shuffled: bool, is_early: bool = False
) -> Program:
    """It may add to `counters`. A program made `is_early`, before a setup() has run, can be analysed but not run."""
    value = Register()
    return _Function(function, counters, is_shuffled, is_early).program(value, value)


def compile_reducer(function: Function, counters: Counter[Any] | None, is_early: bool = False) -> Program:
    return _Function(function, counters, False, is_early).program(Register(), Constant(VALUES))


class _Function(Statements):
    def __init__(self, function: Any, counters: Counter[Any] | None, is_shuffled: bool, is_early: bool) -> None:
        super().__init__()
        self.function, self.counters, self.is_shuffled, self.is_early = function, counters, is_shuffled, is_early
        self.end = Label()

    def program(self, value: Register, second: Operand) -> Program:
        function, key = self.function, Register()
        arguments: list[ast.expr] = [Given(key), Given(second)]
        options: dict[str, ast.expr] = {}
        if type(function) is partial:
            arguments[:0] = (Given(Constant(each)) for each in function.args)
            options = {name: Given(Constant(each)) for name, each in function.keywords.items()}
            function = function.func
        if not hasattr(function, "__code__") and hasattr(type(function).__call__, "__code__"):
            function = function.__call__
        if not hasattr(function, "__code__"):
            raise NotCompilable("it is not written in Python")
        scope = new_scope(getattr(function, "__func__", function), ast.Pass(), None)
        self.frame = Frame(scope, line=function.__code__.co_firstlineno)
        try:
            is_generator = self.is_lazy(ast.Call(Given(Constant(function)), [], []))
            self.inline(function, arguments, options, self._ignore if is_generator else self._give_all, self._give)
        except RecursionError:
            raise self.refusal("it is nested too deeply") from None
        self.mark(self.end)
        self.emit("done")
        program = tidied(Program(self.instructions, key, value, opaque_types()))
        check_changes_nothing_shared(program.instructions)
        return program

    def _give(self, pair: Operand) -> None:
        """What is wrong with a pair is raised in the engine, where no `except` of the function's can catch it."""
        with self.within(self.frame._replace(handler=None)):
            self.emit("emit", *unpacked(self, pair, 2))

    def _ignore(self, returned: ast.expr) -> None:
        self.built(self.value(returned))
        self.go_to(self.end)

    def _give_all(self, returned: ast.expr) -> None:
        if self.is_lazy(returned) or (isinstance(returned, ast.ListComp) and not self.frame.handler):
            with self.within(self.frame._replace(handler=None)):  # it is gone through once the function has returned
                self.each(
                    ast.GeneratorExp(returned.elt, returned.generators)
                    if isinstance(returned, ast.ListComp)
                    else returned,
                    self._give,
                )
        elif isinstance(returned, ast.List) and not any(isinstance(each, ast.Starred) for each in returned.elts):
            for pair in self.values(returned.elts):
                self._give(pair)
        elif not is_none(pairs := self.value(returned)) and pairs != ():
            pairs = self.copy(pairs)
            if not isinstance(returned, ast.ListComp):
                self.go_if(True, self.end, "is_same", None, pairs, Constant(None))
            self.require(pairs, list)
            self.loop_over(pairs, self._give)
        self.go_to(self.end)
