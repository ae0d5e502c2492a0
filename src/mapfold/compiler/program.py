"""A program: a list of instructions on registers. The machine checks each value's type as it runs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class NotCompilable(Exception):
    """`place` quotes the line that is in the way."""

    def __init__(self, reason: str, place: str = "") -> None:
        super().__init__(reason)
        self.reason, self.place = reason, place

    def __str__(self) -> str:
        return f"{self.reason}, in {self.place}" if self.place else self.reason


class Register:
    """A variable of the function, or one of the compiler's own."""

    __slots__ = ("is_temporary",)

    def __init__(self, is_temporary: bool = False) -> None:
        self.is_temporary = is_temporary  # written by one instruction, and read soon after


class Constant:
    """Anything that is known before the first record: a literal, a global, an attribute, a module or a function."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


class Items(tuple["Operand", ...]):
    """A tuple that has not been built, and need not be if it is only unpacked."""


Operand = Register | Constant | Items


class Label:
    __slots__ = ("at",)
    at: int


class Instruction(NamedTuple):
    """A test goes on to the next instruction if it comes out as the lowest bit of `option`, and otherwise to `jump`."""

    name: str
    out: Register | None
    operands: Sequence[Register | Constant]
    function: Callable[..., Any] | None  # what it means, and what is called for operands that the machine leaves
    option: int
    helper: Any  # what the machine needs prepared, such as a table of characters
    jump: Label | None
    handler: Label | None
    place: str
    pattern: Any = None  # what is known of its regular expression

    @property
    def reads(self) -> Sequence[Register | Constant]:
        count = {"unpack": 1, "start_loop": 1, "next": 2, "next_value": 0}.get(self.name)
        return self.operands[:count]

    @property
    def writes(self) -> Sequence[Any]:
        return [*([self.out] if self.out else []), *self.operands[len(self.reads) :]]

    def successors(self, at: int) -> list[int]:
        """Apart from its handler. After `give_up` the interpreter runs on, so that too has one."""
        onward = [] if self.name in ("jump", "repeat", "reraise", "done") else [at + 1]
        return [*onward, self.jump.at] if self.jump else onward


class Program(NamedTuple):
    instructions: list[Instruction]
    key: Register
    value: Register  # a reducer has a stream of values instead
    opaque_types: frozenset[type]  # of the results that stay objects


def loop_at(instructions: list[Instruction], head: int) -> list[Instruction]:
    """The body of the loop whose `next` is at `head`, up to its jump back."""
    end = instructions[head].jump
    assert end
    return instructions[head + 1 : end.at]


def without(instructions: list[Instruction], dropped: set[int]) -> list[Instruction]:
    places = [0]
    for at in range(len(instructions)):
        places.append(places[-1] + (at not in dropped))
    for label in {label for each in instructions for label in (each.jump, each.handler) if label}:
        label.at = places[label.at]
    return [each for at, each in enumerate(instructions) if at not in dropped]
