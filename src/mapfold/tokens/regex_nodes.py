"""Turn a compiled pattern of `re` into the nodes that the machine matches.

`re`'s own parser reads the pattern, and `re` itself says which characters each class holds.
"""

import functools
import re
from collections.abc import Callable, Iterator
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from ..kernels import CharacterTable, Regex
from .spaces import WHITE_SPACE

END, TEXT, RUN, MARK, EITHER, START, STOP, BOUNDARY, LOOK = range(9)
_REPEATS = {"MAX_REPEAT": 0, "MIN_REPEAT": 1, "POSSESSIVE_REPEAT": 2}  # greedy, lazy and possessive
_POSSESSIVE = 2
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_MOST_NODES = 1000
_MOST_GROUPS = 31
_MOST_CLUES = 16
STAND_IN = 0xF0000  # where a plane of private characters starts

Holds = Callable[[str], object]


class Node(NamedTuple):
    kind: int
    option: int = 0
    next: int = 0
    other: int = 0
    least: int = 0
    most: int = 0
    subject: Any = None  # a text, or what says whether a class holds a character


class Translated(NamedTuple):
    new_regex: Callable[[], Regex]  # each holds one search, so threads cannot share it
    can_be_empty: bool
    stays_in_words: bool  # no match holds white space, or depends on what lies beyond some
    is_one_class: bool
    clues: list[str]  # every match holds one of these texts, if there are any


class _Unsupported(Exception):
    pass


@functools.lru_cache(64)
def translated(
    pattern: re.Pattern[str], classes: tuple[Holds, ...] = (), word: Holds | None = None
) -> Translated | None:
    """None if it has something that the machine does not match, such as a reference to a group.

    The characters from STAND_IN on stand for the `classes`. `word` says what \\b takes for part of a word.
    """
    if not isinstance(pattern.pattern, str) or pattern.groups > _MOST_GROUPS:
        return None
    tree, graph = _parser.parse(pattern.pattern, pattern.flags), _Graph(classes, word)
    try:
        first = graph.sequence(tree, graph.add(Node(END)), tree.state.flags)
    except (_Unsupported, RecursionError):
        return None
    can_be_empty = tree.getwidth()[0] == 0
    openers = [] if can_be_empty else list(graph.openers(first))
    opening = CharacterTable(lambda each: any(holds(each) for holds in openers)) if openers else None
    table = functools.cache(lambda holds: CharacterTable(lambda each: bool(holds(each))))
    nodes = [
        node._replace(subject=node.subject.encode() if node.kind == TEXT else node.subject and table(node.subject))
        for node in graph.nodes
    ]
    regex = functools.partial(Regex, nodes, first, pattern.groups, dict(pattern.groupindex), opening)
    is_one_class = [node.kind for node in nodes] == [END, RUN] and nodes[1].least == 1
    return Translated(regex, can_be_empty, all(map(_stays_in_words, graph.nodes)), is_one_class, graph.clues(first))


def _stays_in_words(node: Node) -> bool:
    if node.kind in (TEXT, RUN):
        return not any(map(node.subject.__contains__ if node.kind == TEXT else node.subject, WHITE_SPACE))
    return node.kind not in (START, STOP, LOOK)


class _Graph:
    """Nodes are added from the end of the pattern, so that each knows the one that follows it."""

    def __init__(self, classes: tuple[Holds, ...], word: Holds | None) -> None:
        self.stand_ins, self.word = {chr(code): holds for code, holds in enumerate(classes, STAND_IN)}, word
        self.nodes: list[Node] = []
        self.classes: dict[tuple[str, int], Holds] = {}
        self.looks = 0  # how many lookarounds the item in hand is inside

    def add(self, node: Node) -> int:
        if len(self.nodes) > _MOST_NODES:
            raise _Unsupported
        self.nodes.append(node)
        return len(self.nodes) - 1

    def sequence(self, items: Any, then: int, flags: int) -> int:
        text = ""
        for code, detail in reversed(list(items)):
            is_literal = code.name == "LITERAL" and not flags & re.IGNORECASE and not 0xD800 <= detail <= 0xDFFF
            if is_literal and chr(detail) not in self.stand_ins:
                text = chr(detail) + text
            else:
                then, text = self.item(code, detail, self.text(text, then), flags), ""
        return self.text(text, then)

    def text(self, text: str, then: int) -> int:
        return self.add(Node(TEXT, next=then, least=len(text.encode()), subject=text)) if text else then

    def item(self, code: Any, detail: Any, then: int, flags: int) -> int:
        if code.name in _ONE_CHARACTER:
            return self.run((code, detail), 1, 1, _POSSESSIVE, then, flags)
        if code.name in _REPEATS:
            least, most, items = detail
            return self.repeat(
                items, least, -1 if most == _parser.MAXREPEAT else most, _REPEATS[code.name], then, flags
            )
        if code.name == "BRANCH":
            *others, last = (self.sequence(items, then, flags) for items in detail[1])
            return functools.reduce(lambda later, one: self.add(Node(EITHER, 0, one, later)), reversed(others), last)
        if code.name == "SUBPATTERN":
            return self.group(*detail, then=then, flags=flags)  # type: ignore[misc]
        if code.name in ("ASSERT", "ASSERT_NOT"):
            self.looks += 1
            inside = self.sequence(detail[1], self.add(Node(END, option=True)), flags)
            self.looks -= 1
            return self.add(Node(LOOK, code.name == "ASSERT", then, inside, detail[1].getwidth()[0] * (detail[0] < 0)))
        if code.name == "AT" and detail.name == "AT_BOUNDARY":
            return self.add(
                Node(BOUNDARY, next=then, subject=self.word or re.compile(r"\w", flags & re.ASCII).fullmatch)
            )
        in_lines = bool(flags & re.MULTILINE)
        anchors = {"AT_BEGINNING": (START, in_lines), "AT_BEGINNING_STRING": (START, 0)}
        anchors |= {"AT_END": (STOP, 1 + in_lines), "AT_END_STRING": (STOP, 0)}
        if code.name == "AT" and detail.name in anchors:
            return self.add(Node(*anchors[detail.name], next=then))
        raise _Unsupported

    def group(self, number: int | None, added: int, removed: int, items: Any, then: int, flags: int) -> int:
        if added & (re.ASCII | re.UNICODE) or (number and self.looks):
            raise _Unsupported
        then = self.add(Node(MARK, 2 * number + 1, then)) if number else then
        first = self.sequence(items, then, (flags | added) & ~removed)
        return self.add(Node(MARK, 2 * number, first)) if number else first

    def repeat(self, items: Any, least: int, most: int, manner: int, then: int, flags: int) -> int:
        if len(items) == 1 and items[0][0].name in _ONE_CHARACTER:
            return self.run(items[0], least, most, manner, then, flags)
        if manner == _POSSESSIVE or (most != 1 and not items.getwidth()[0]):
            raise _Unsupported  # `re` has rules of its own for a turn that takes nothing

        def either(again: int, leave: int) -> Node:
            return Node(EITHER, 0, *((leave, again) if manner else (again, leave)))

        first = then
        if most < 0:
            first = self.add(Node(EITHER))
            self.nodes[first] = either(self.sequence(items, first, flags), then)
        for _ in range(most - least):
            first = self.add(either(self.sequence(items, first, flags), then))
        for _ in range(least):
            first = self.sequence(items, first, flags)
        return first

    def class_of(self, item: Any, flags: int) -> Holds:
        state = _parser.State()
        state.flags = flags
        holds: Holds = _compiler.compile(_parser.SubPattern(state, [item])).fullmatch
        if not (meant := [each for stand_in, each in self.stand_ins.items() if holds(stand_in)]):
            return holds
        return lambda one: (holds(one) and one not in self.stand_ins) or any(each(one) for each in meant)

    def run(self, item: Any, least: int, most: int, manner: int, then: int, flags: int) -> int:
        if (repr(item), flags) not in self.classes:
            self.classes[repr(item), flags] = self.class_of(item, flags)
        holds, after = self.classes[repr(item), flags], self.nodes[then]
        while after.kind == MARK:
            after = self.nodes[after.next]
        # It need give nothing back if what follows cannot start with one of its characters.
        is_apart = after.kind == END or (after.kind == TEXT and not holds(after.subject[0]))
        manner = _POSSESSIVE if least == most or (is_apart and not manner) else manner
        return self.add(Node(RUN, manner, then, 0, least, most, holds))

    def openers(self, at: int) -> Iterator[Holds]:
        """For a pattern that cannot match nothing: tests, one of which its first character passes."""
        node = self.nodes[at]
        if node.kind in (TEXT, RUN):
            yield node.subject[0].__eq__ if node.kind == TEXT else node.subject
        if node.kind == EITHER:
            yield from self.openers(node.other)
        if node.kind not in (TEXT, RUN, END) or (node.kind == RUN and not node.least):
            yield from self.openers(node.next)

    def clues(self, first: int) -> list[str]:
        """A few texts, as long as can be, such that no match can do without them all."""
        texts = sorted({node.subject for node in self.nodes if node.kind == TEXT}, key=lambda text: (len(text), text))
        if len(texts) > _MOST_CLUES or self.can_end_without(first, texts):
            return []
        for text in texts.copy():
            if not self.can_end_without(first, others := [each for each in texts if each != text]):
                texts = others
        return texts

    def can_end_without(self, first: int, texts: list[str]) -> bool:
        reached, waiting = set(), [first]
        while waiting:
            node = self.nodes[at := waiting.pop()]
            if node.kind == END:
                return True
            if at not in reached and not (node.kind == TEXT and node.subject in texts):
                reached.add(at)
                waiting += [node.next, node.other] if node.kind == EITHER else [node.next]
        return False
