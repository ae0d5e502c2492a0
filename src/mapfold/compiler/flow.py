"""What can be known of a program's registers without running it."""

from collections.abc import Iterable
from typing import Any

from .builder import SCALARS, is_immutable
from .operations import MUTATING_OPERATIONS
from .program import Constant, Instruction, NotCompilable, Program, Register

# What a register may hold: any of these, and numbers that stand for a tuple of that many ints.
UNBOUND, ONE, INT, OTHER = "unbound", "one", "int", "other"
Kinds = frozenset[str | int]
State = dict[Register, Kinds]
INTS: Kinds = frozenset({ONE, INT})
_UNSET: Kinds = frozenset({UNBOUND})

_GIVE_INTS = {"length", "to_int", "find", "count", "code", "floor", "check_int", "group_edge"}
_KEEP_INTS = {"add", "add_in_place", "subtract", "multiply", "floor_divide", "modulo", "negate", "absolute"}
_SUMS = {"add_to_sum": 2, "end_sum": 1}  # and how many of their operands are numbers of the sum
# Operations that may give an operand itself, and those that may give something that is inside one.
_PASSING = {
    "move": (0,),
    "add_in_place": (0,),
    "start_loop": (0,),
    "get": (2,),
    "set_default": (2,),
    "keep_best": (0, 1),
}
_TAKING_OUT = {"item", "next", "get", "unpack", "pop", "set_default", "call_python", "attribute", "transpose"}
_PUTTING_IN = {"append": 1, "set_item": 2, "set_default": 2, "new_tuple": 0, "new_list": 0}


def kinds_of(operand: Register | Constant, state: State) -> Kinds:
    if isinstance(operand, Register):
        return state.get(operand, _UNSET)
    value = operand.value
    if type(value) is tuple and value and all(type(item) is int for item in value):
        return frozenset({len(value)})
    return frozenset({OTHER if type(value) is not int else ONE if value == 1 else INT})


def _after(instruction: Instruction, state: State) -> State:
    name, state = instruction.name, dict(state)
    given = [kinds_of(operand, state) - _UNSET for operand in instruction.reads]
    are_ints = all(kinds <= INTS for kinds in given[: _SUMS.get(name)])
    result: Kinds = frozenset({OTHER})
    if name in ("move", "unbind"):
        result = given[0] if given else _UNSET
    elif name in _GIVE_INTS or (are_ints and (name in _KEEP_INTS or name in _SUMS)):
        result = frozenset({INT})
    elif name == "new_tuple" and are_ints and given:
        result = frozenset({len(given)})
    elif name == "check_bound" and isinstance(checked := instruction.operands[0], Register):
        state[checked] = given[0]
    return state | dict.fromkeys(instruction.writes, result)


def states_of(
    instructions: list[Instruction], start: int, known: Iterable[Register], stop: int | None = None
) -> dict[int, State]:
    """The state before each instruction that can be reached from `start` without passing `stop`."""
    states: dict[int, State] = {start: dict.fromkeys(known, frozenset({OTHER}))}
    waiting = {start}
    while waiting:
        waiting.remove(at := min(waiting))
        instruction, before = instructions[at], states[at]
        after = _after(instruction, before)
        # An instruction that jumps, or raises, has written nothing.
        edges = [(place, after if place == at + 1 else before) for place in instruction.successors(at)]
        if (
            instruction.name == "has_kind"
            and kinds_of(instruction.operands[0], before) <= INTS
            and instruction.function
        ):
            del edges[instruction.function(0, None) == instruction.option]  # an int takes only one way
        for place, state in edges + ([(instruction.handler.at, before)] if instruction.handler else []):
            old = states.get(place)
            new = (
                state if old is None else {key: old.get(key, _UNSET) | state.get(key, _UNSET) for key in {*old, *state}}
            )
            if new != old and place != stop:
                states[place] = new
                waiting.add(place)
    return states


def check_changes_nothing_shared(instructions: list[Instruction]) -> None:
    """Refuse a program that might change a list, dict or set that outlives the record."""
    shared: set[Any] = {
        operand
        for each in instructions
        for operand in each.operands
        if isinstance(operand, Constant) and not is_immutable(operand.value)
    }
    may_be_inside = not all(map(_holds_only_immutables, shared))
    count = 0
    while count != (count := len(shared) + may_be_inside):
        for each in instructions:
            passed = [each.operands[at] for at in _PASSING.get(each.name, ()) if at < len(each.operands)]
            is_taken = each.name in _TAKING_OUT and may_be_inside
            if is_taken or not shared.isdisjoint(passed):
                shared.update(each.writes)
            is_stored = each.name in _PUTTING_IN or (each.name == "call_python" and each.out and len(each.operands) > 1)
            may_be_inside |= bool(is_stored) and not shared.isdisjoint(each.operands[_PUTTING_IN.get(each.name, 0) :])
    for each in instructions:
        if each.name in MUTATING_OPERATIONS and each.operands[0] in shared:
            raise NotCompilable("it may change a list, dict or set that the next record could see", each.place)


def _holds_only_immutables(constant: Constant) -> bool:
    items = list(constant.value.values() if isinstance(constant.value, dict) else constant.value)
    return set(map(type, items)) <= SCALARS or all(map(is_immutable, items))


def value_kinds(program: Program) -> Kinds:
    """Of the values that it yields, whether the machine runs it or the interpreter does."""
    states = states_of(program.instructions, 0, (program.key, program.value))
    reached = ((program.instructions[at], state) for at, state in states.items())
    return frozenset(
        kind for each, state in reached if each.name == "emit" for kind in kinds_of(each.operands[1], state)
    )
