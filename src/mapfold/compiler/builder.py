"""Write a program, one instruction after another."""

import ast
import linecache
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from .operations import TIMES, Function, full_name, is_listed
from .program import Constant, Instruction, Items, Label, NotCompilable, Operand, Register

Body = Callable[[Operand], None]  # writes what is done with one item of a loop
SCALARS = frozenset({type(None), bool, int, float, str})
KINDS = (type(None), bool, int, float, str, tuple, list, dict, set)  # in the order of the machine's, from 1
_MOST_INSTRUCTIONS = 5000
_LONGEST_FOLDED = 1000


class Scope(NamedTuple):
    """The variables of one call of a function, or of one comprehension."""

    function: Any  # the one whose globals it sees
    variables: dict[str, Register]
    known: dict[str, Constant]  # those of them that hold a constant
    bindings: Counter[str]  # how many places in the source assign each
    node: ast.AST
    outer: "Scope | None"


class Frame(NamedTuple):
    """Where the code in hand stands. A function is written into its caller, and a loop's body into its generator."""

    scope: Scope
    handler: Label | None = None
    loop: tuple[Label, Label] | None = None  # where `continue` and `break` go
    on_return: Callable[[ast.expr], None] | None = None
    on_yield: Body | None = None
    callers: tuple[ast.AST, ...] = ()
    line: int = 0
    is_conditional: bool = False


class Closure(NamedTuple):
    """A lambda or a function that is defined in the compiled one."""

    node: ast.Lambda | ast.FunctionDef
    scope: Scope


def is_plain(value: Any, depth: int = 0) -> bool:
    """Whether it is data of Python's own types, through and through, and so runs none of the user's code."""
    if type(value) in (dict, Counter):
        return is_plain(list(value), depth) and is_plain(list(value.values()), depth)
    if type(value) not in (tuple, list, set, frozenset):
        return _is_scalar(value)
    return set(map(type, value)) <= SCALARS or (depth < 8 and all(is_plain(item, depth + 1) for item in value))


def is_immutable(value: Any) -> bool:
    return all(map(is_immutable, value)) if type(value) in (tuple, frozenset) else _is_scalar(value)


def _is_scalar(value: Any) -> bool:
    """A time zone may be the user's own code."""
    kind = type(value)
    return kind in SCALARS or (is_listed(full_name(kind), TIMES) and getattr(value, "tzinfo", None) is None)


class Builder:
    frame: Frame
    counters: Counter[Any] | None  # the one thing that the function may change
    is_shuffled: bool  # whether its pairs are grouped by key
    is_early: bool  # whether a setup() may yet set the data that it reads

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.last_label = 0
        self.makes_objects = False  # whether any value so far can have attributes

    # A subclass translates the syntax. The library's functions need these from it.

    def value(self, node: ast.expr) -> Operand:
        raise NotImplementedError

    def each(self, node: ast.expr, body: Body, in_any_order: bool = False) -> None:
        """Write a loop over an iterable."""
        raise NotImplementedError

    def apply(self, function: Operand, *arguments: Operand) -> Operand:
        raise NotImplementedError

    def is_lazy(self, node: ast.expr) -> bool:
        """Whether it is an iterator, a range or a view, which can be gone through but is no value of the machine's."""
        raise NotImplementedError

    def is_iterator(self, node: ast.expr) -> bool:
        raise NotImplementedError

    @contextmanager
    def within(self, frame: Frame) -> Iterator[None]:
        before, self.frame = self.frame, frame
        try:
            yield
        finally:
            self.frame = before

    @property
    def place(self) -> str:
        path, line = self.frame.scope.function.__code__.co_filename, self.frame.line
        return f"{os.path.basename(path)}, line {line}: {linecache.getline(path, line).strip()}"

    def refusal(self, reason: str) -> NotCompilable:
        return NotCompilable(reason, self.place)

    def emit(
        self,
        name: str,
        *operands: Operand,
        out: Register | None = None,
        function: Function | None = None,
        option: int = 0,
        helper: Any = None,
        jump: Label | None = None,
        pattern: Any = None,
    ) -> None:
        if len(self.instructions) > _MOST_INSTRUCTIONS:
            raise self.refusal("it is too long")
        built = [self.built(operand) for operand in operands]
        handler = self.frame.handler
        self.instructions.append(
            Instruction(name, out, built, function, option, helper, jump, handler, self.place, pattern)
        )

    def compute(self, name: str, function: Function | None, *operands: Operand, **details: Any) -> Operand:
        """An operation with a result and no other effect. That of constants is worked out now."""
        if function and (known := self.constants(operands)) is not None and name != "multiply":
            with suppress(Exception):  # then it is raised for each record
                if is_immutable(result := function(*known)) and len(repr(result)) < _LONGEST_FOLDED:
                    return Constant(result)
        out = Register(is_temporary=True)
        self.emit(name, *operands, out=out, function=function, **details)
        return out

    def constants(self, operands: Sequence[Operand]) -> list[Any] | None:
        values = [operand.value for operand in operands if isinstance(operand, Constant) and is_plain(operand.value)]
        return values if len(values) == len(operands) else None

    def built(self, operand: Operand) -> Register | Constant:
        if isinstance(operand, Items):
            return self.built(self.compute("new_tuple", lambda *items: items, *operand))
        if isinstance(operand, Constant) and not is_plain(operand.value):
            kind = type(operand.value).__name__
            raise self.refusal(f"it uses a {kind}, which is not plain data: numbers, strings and containers of them")
        return operand

    def move(self, out: Register, operand: Operand) -> Register:
        source = self.built(operand)
        last = self.instructions[-1] if len(self.instructions) > self.last_label else None
        if last and last.out is source and source.is_temporary and not last.jump:
            self.instructions[-1] = last._replace(out=out)
        else:
            self.emit("move", source, out=out)
        return out

    def copy(self, operand: Operand) -> Register:
        """A register of its own, which no later assignment changes."""
        return self.move(Register(), operand)

    def mark(self, label: Label) -> Label:
        label.at = self.last_label = len(self.instructions)
        return label

    def go_to(self, label: Label) -> None:
        self.emit("jump", jump=label)

    def go_if(
        self, truth: bool, label: Label, name: str, function: Function | None, *operands: Operand, **details: Any
    ) -> None:
        """Write a test, which goes to the label if it comes out as `truth`."""
        option = details.pop("option", 0) | (not truth)
        self.emit(name, *operands, function=function, option=option, jump=label, **details)

    def require(self, operand: Operand, *types: type, name: str = "check_kind") -> None:
        """A value of any other type sends the record to the interpreter."""
        self.emit(name, operand, option=sum(2 << KINDS.index(each) for each in types))

    def as_bool(self, go_if_false: Callable[[Label], None]) -> Register:
        out, otherwise, end = Register(), Label(), Label()
        go_if_false(otherwise)
        self.emit("move", Constant(True), out=out)
        self.go_to(end)
        self.mark(otherwise)
        self.emit("move", Constant(False), out=out)
        self.mark(end)
        return out

    def loop_over(self, source: Operand, body: Body, in_any_order: bool = False, with_values: bool = False) -> None:
        """A loop over a string or a container. `with_values` gives a dict's (key, value)."""
        held, place, item, value, end = Register(), Register(), Register(True), Register(), Label()
        self.emit("start_loop", source, place, out=held, option=in_any_order)
        start = self.mark(Label())
        self.emit("next", held, place, *[value] * with_values, out=item, jump=end)
        body(Items((item, value)) if with_values else item)
        self.go_to(start)
        self.mark(end)

    def list_of(self, node: ast.expr, in_any_order: bool = False) -> Register:
        """A new list of an iterable's items."""
        made = self.copy(self.compute("new_list", None))
        self.each(node, lambda item: self.emit("append", made, item), in_any_order)
        return made

    def container(self, node: ast.expr) -> Operand:
        """For what goes through its argument at once, and so cannot tell an iterator from a list."""
        return self.list_of(node) if self.is_lazy(node) else self.value(node)


class Given(ast.expr):
    """Stands in a syntax tree for an operand that is already there."""

    def __init__(self, operand: Operand) -> None:
        self.operand = operand
