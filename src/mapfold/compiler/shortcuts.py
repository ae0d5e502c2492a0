"""Find out when a program need not see every record or value to give the same answer."""

from collections.abc import Callable
from enum import Enum

from ..tokens.spaces import WHITE_SPACE
from .flow import INTS, UNBOUND, kinds_of, states_of
from .operations import ADDING
from .program import Constant, Instruction, Program, Register, loop_at


class Needs(Enum):
    """All that a reducer takes from a key's values."""

    TOTAL = "their total"
    TOTAL_AND_COUNT = "their total and their number"
    LOWEST = "the lowest"
    HIGHEST = "the highest"


def reducer_needs(program: Program) -> Needs | None:
    """None if it may depend on each value. A total is enough only if the values are ints, or tuples of ints."""
    instructions = program.instructions
    heads = [at for at, each in enumerate(instructions) if each.name == "next_value"]
    if len(heads) != 1:
        return None
    body = loop_at(instructions, heads[0])
    if [each.name for each in body] == ["keep_best", "jump"] and list(body[0].operands) == [instructions[heads[0]].out]:
        return Needs.HIGHEST if body[0].option else Needs.LOWEST
    return _Totals(program).needs(heads[0])


class _Totals:
    """Follows the values through loops that only add them up, and through lists that only such loops read."""

    def __init__(self, program: Program) -> None:
        self.instructions = program.instructions
        self.states = states_of(self.instructions, 0, (program.key,))
        self.lists: set[Register | Constant] = set()
        self.explained: set[int] = set()
        self.parts: set[Register | Constant] = set()  # a value, or a number in one
        self.is_counted = False

    def needs(self, head: int) -> Needs | None:
        if not self._only_adds(head):
            return None
        for at, each in enumerate(self.instructions):
            if at in self.explained or (self.lists.isdisjoint(each.reads) and self.parts.isdisjoint(each.reads)):
                continue
            if at < head or not self.parts.isdisjoint(each.reads):
                return None
            if each.name in ("move", "start_loop") and each.out and self._is_read_only_after(each.out, at):
                self.lists.add(each.out)
            elif each.name == "length":
                self.is_counted = True
            elif each.name not in ("truth", "check_bound") and not (each.name == "next" and self._only_adds(at)):
                return None
        return Needs.TOTAL_AND_COUNT if self.is_counted else Needs.TOTAL

    def _is_read_only_after(self, register: Register, place: int) -> bool:
        return all(register not in each.reads for each in self.instructions[:place])

    def _only_adds(self, head: int) -> bool:
        *body, back = loop_at(self.instructions, head)
        parts = {self.instructions[head].out}
        totals = [each.out for each in body if each.name in ADDING]
        for each in body:
            first, second = [*each.operands, None, None][:2]
            is_indexed = each.name == "item" and isinstance(second, Constant)
            if (each.name in ("move", "unpack") or is_indexed) and first in parts:
                parts.update(each.writes)
            elif each.name == "append" and second is self.instructions[head].out and self._is_new_list(first, head):
                self.lists.add(each.operands[0])
            elif (
                each.name in ADDING
                and each.out is first
                and kinds_of(each.operands[0], self.states.get(head - 1, {})) <= INTS
            ):
                is_step = isinstance(second, Constant) and type(second.value) is int
                if second not in parts and not is_step:
                    return False
                self.is_counted |= is_step
            else:
                return False
        self.explained.update(range(head, head + len(body) + 2))
        self.parts.update(filter(None, parts))
        is_whole = back.name == "jump" and not any(each.handler for each in body)
        return is_whole and parts.isdisjoint(totals) and self._is_read_only_in_loops(parts)

    def _is_read_only_in_loops(self, parts: set[Register | None]) -> bool:
        return all(at in self.explained or parts.isdisjoint(each.reads) for at, each in enumerate(self.instructions))

    def _is_new_list(self, register: object, head: int) -> bool:
        """Made empty just before the loop over the stream, so that nothing else refers to it."""
        made = self.instructions[max(head - 2, 0)]
        is_stream = self.instructions[head].name == "next_value"
        return is_stream and made.name == "new_list" and made.out is register and not made.operands


# What a register holds, for `takes_words_apart`.
_LINE = "the line, with each character replaced on its own"
_TEXT = "the line, with each word replaced on its own"
_BETWEEN = "what lies between matches that hold no white space"
_BETWEEN_ANY = "what lies between matches of one class of characters"
_PIECES = "a list in which each item comes from one word"
_EMPTY = "an empty list"


def takes_words_apart(program: Program) -> bool:
    """Whether a mapper gives for a line just what it gives for each of the line's words, taken as a line.

    Words are what lies between white space. The caller must also see that white space alone gives nothing.
    """
    return _takes_apart(program, _result_for_words)


def takes_characters_apart(program: Program) -> bool:
    """The same for each of the line's characters."""
    return _takes_apart(program, _result_for_characters)


def without_first_strip(program: Program) -> Program | None:
    """If a mapper starts by stripping white space from its line, the mapper that does not."""
    first, *rest = program.instructions
    sides = [operand.value if isinstance(operand, Constant) else "?" for operand in first.operands[1:]]
    if first.name != "strip" or first.operands[0] is not program.value or "".join(filter(None, sides)).strip():
        return None
    return program._replace(instructions=[first._replace(name="move", operands=[program.value]), *rest])


def _takes_apart(program: Program, result_of: Callable[[Instruction, list[str | None]], str | None]) -> bool:
    instructions, at = program.instructions, 0
    holds: dict[object, str | None] = {program.value: _LINE}
    while (each := instructions[at]).name != "done":
        sources = [holds.get(operand) for operand in each.operands]
        if each.name == "jump" and each.jump and each.jump.at > at:
            at = each.jump.at
        elif each.name == "truth" and each.jump and sources[0] in (_LINE, _TEXT, _PIECES):
            filled, empty = (at + 1, each.jump.at) if each.option else (each.jump.at, at + 1)
            if filled <= at or not _leads_to_end(instructions, empty):
                return False
            at = filled
        elif each.name == "next" and each.jump and sources[0] in (_LINE, _PIECES):
            lists = {register for register, held in holds.items() if held == _EMPTY}
            if not _has_separate_turns(instructions, at, lists):
                return False
            body = loop_at(instructions, at)
            holds |= {register: None for step in (each, *body) for register in step.writes}
            holds |= {step.operands[0]: _PIECES for step in body if step.name == "append" and step.operands[0] in lists}
            at = each.jump.at
        elif held := result_of(each, sources):
            holds[each.out] = held
            at += 1
        else:
            return False
    return True


def _leads_to_end(instructions: list[Instruction], at: int) -> bool:
    while instructions[at].name == "jump" and (label := instructions[at].jump) and label.at > at:
        at = label.at
    return instructions[at].name == "done"


def _result_for_characters(each: Instruction, sources: list[str | None]) -> str | None:
    texts = [operand.value for operand in each.operands if isinstance(operand, Constant)]
    is_replacing = each.name == "replace" and list(map(type, texts)) == [str, str] and len(texts[0]) == 1
    if is_replacing or each.name == "map_characters":
        return _LINE if sources[0] == _LINE else None
    return _result_for_words(each, sources) if each.name in ("move", "start_loop", "new_list") else None


def _result_for_words(each: Instruction, sources: list[str | None]) -> str | None:
    name, texts = each.name, [operand.value for operand in each.operands if isinstance(operand, Constant)]
    source = sources[0] if sources else None
    if name in ("move", "start_loop"):
        return None if source == _EMPTY or (texts and name != "move") else "a constant" if texts else source
    if name == "new_list" and not sources:
        return _EMPTY
    if name == "join" and texts and type(texts[0]) is str:
        return _TEXT if sources[1] == _BETWEEN or (sources[1] == _BETWEEN_ANY and texts[0].isspace()) else None
    if source not in (_LINE, _TEXT) or len(texts) != len(sources) - 1 or not all(type(text) is str for text in texts):
        return None
    if name == "map_characters" and each.function and all(each.function(space).isspace() for space in WHITE_SPACE):
        return source
    if (name == "strip" and "".join(texts).strip() == "") or (name == "replace" and texts[0].split() == texts[:1]):
        return _TEXT
    if (name == "split_at_spaces" and not texts) or (
        name == "find_all" and not each.option and each.pattern.stays_in_words
    ):
        return _PIECES
    if name == "split_at_matches":
        return _BETWEEN if each.pattern.stays_in_words else _BETWEEN_ANY if each.pattern.is_one_class else None
    return None


def _has_separate_turns(instructions: list[Instruction], head: int, lists: set[object]) -> bool:
    """Whether each turn of a loop reads only its own item, and ends only by going on to the next."""
    item, end = instructions[head].out, head + 1 + len(loop_at(instructions, head))
    assert item
    for at, state in states_of(instructions, head + 1, [item], stop=head).items():
        each = instructions[at]
        reads = each.reads[1:] if each.name == "append" and each.operands[0] in lists else each.reads
        if not head < at < end or any(UNBOUND in kinds_of(operand, state) for operand in reads):
            return False
    return True
