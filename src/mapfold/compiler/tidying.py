"""Take out of a program what it does not need."""

from collections import Counter
from typing import Any

from .flow import UNBOUND, kinds_of, states_of
from .operations import ADDING
from .program import Constant, Instruction, Program, Register, loop_at, without

_ONLY_UNPACKED, _ONLY_ADDED = 1, 2  # what is done with each of a reducer's values


def tidied(program: Program) -> Program:
    """Without what is never reached, jumps to the next instruction, and checks of variables that are surely set."""
    instructions = program.instructions
    states = states_of(instructions, 0, (program.key, program.value))
    dropped = {
        at
        for at, each in enumerate(instructions)
        if at not in states or (each.name == "check_bound" and UNBOUND not in kinds_of(each.operands[0], states[at]))
    }
    kept = [each for at, each in enumerate(instructions) if at not in dropped]
    read = {operand for each in kept for operand in each.reads} | {
        each.out for each in kept if each.name == "keep_best"
    }
    checked = {each.operands[0] for each in kept if each.name in ("check_bound", "is_bound")}
    for at, each in reversed(list(enumerate(instructions))):
        is_idle = (
            each.name == "jump" and each.jump and dropped.issuperset(range(at + 1, each.jump.at)) and each.jump.at > at
        )
        if (
            is_idle
            or (each.name == "move" and each.out not in read)
            or (each.name == "unbind" and each.out not in checked)
        ):
            dropped.add(at)
    instructions = _without_copies(without(instructions, dropped), (program.key, program.value))
    return program._replace(instructions=[_with_hint(instructions, at) for at in range(len(instructions))])


def _with_hint(instructions: list[Instruction], at: int) -> Instruction:
    """An instruction's option may tell it that only part of its work is needed."""
    each = instructions[at]
    if each.name == "split_at":
        return each._replace(option=_items_read(instructions, each.out))
    if each.name not in ("split_at_spaces", "next_value"):
        return each
    readers = [step for step in instructions if each.out in step.reads]
    if each.name == "split_at_spaces":
        return each._replace(option=-1) if all(step.name == "length" for step in readers) else each
    if readers == instructions[at + 1 : at + 2] and readers[0].name == "unpack":
        return each._replace(option=_ONLY_UNPACKED)
    *body, back = loop_at(instructions, at) or [each]
    is_loop = back.name == "jump" and back.jump is not None and back.jump.at == at
    only_adds = all(
        step.name in ADDING
        and step.out is step.operands[0] is not each.out
        and (step.operands[1] is each.out or isinstance(step.operands[1], Constant))
        for step in body
    )
    return each._replace(option=_ONLY_ADDED) if is_loop and only_adds else each


def _without_copies(instructions: list[Instruction], arguments: tuple[Register, Register]) -> list[Instruction]:
    """A register that is set only once, from another such, is read from that one instead."""
    writes = Counter([*arguments, *(register for each in instructions for register in each.writes)])
    checked = {each.operands[0] for each in instructions if each.name in ("check_bound", "is_bound")}
    originals: dict[Any, Any] = {}
    dropped = set()
    for at, each in enumerate(instructions):
        if each.name == "move" and writes[each.out] == writes[each.operands[0]] == 1 and each.out not in checked:
            originals[each.out] = originals.get(each.operands[0], each.operands[0])
            dropped.add(at)
    renamed = [each._replace(operands=[originals.get(one, one) for one in each.operands]) for each in instructions]
    return without(renamed, dropped)


def _items_read(instructions: list[Instruction], items: Register | None) -> int:
    """How many of a list's first items are all that is ever read of it; 0 if it may be any."""
    most = 0
    for each in (each for each in instructions if items in each.reads):
        bounds = [operand.value if isinstance(operand, Constant) else -1 for operand in each.operands[1:]]
        if each.name not in ("item", "slice") or not all(
            type(at) is int and 0 <= at < 1000 for at in (bounds[0] or 0, bounds[-1])
        ):
            return 0
        most = max(most, bounds[-1] + 1)
    return most
