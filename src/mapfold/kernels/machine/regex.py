"""Regular expressions on UTF-8: a backtracking matcher that tries alternatives in the order that `re` does."""

from collections.abc import Sequence
from typing import Any

import cython
from cython import (
    NULL,
    Py_ssize_t,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    longlong,
    p_uchar,
    p_void,
    pointer,
    sizeof,
    void,
)
from cython.cimports.mapfold.kernels.machine.layout import Collection, Instruction, RegexNode, Value

from ..bytes.buffer import Buffer, extend
from ..bytes.characters import width_at
from ..codec.writers import LF
from ..scan.cells import Cell
from .characters import (
    LEFT_OUT,
    CharacterTable,
    answer_at,
    character_before,
    count_characters,
    is_ascii_text,
    skip_kept,
    skip_run,
)
from .collections import (
    MAY_REPEAT,
    ORDINARY,
    give_collection,
    give_list,
    new_collection,
    new_entry,
    new_list_of_at_most,
)
from .objects import load_object, object_of
from .splitting import split_ascii
from .workspace import (
    IS_DICT,
    IS_INT,
    IS_LIST,
    IS_MATCH,
    IS_NONE,
    IS_STR,
    IS_TUPLE,
    Workspace,
    copy_value,
    define,
    give_int,
    give_tuple,
    give_value,
    raises,
    set_text,
    set_whole,
    take_values,
)

# The kinds of node, in the order of tokens/regex_nodes.py.
MATCH_END = declare(cython.const[cython.int], 0)
MATCH_TEXT = declare(cython.const[cython.int], 1)
MATCH_RUN = declare(cython.const[cython.int], 2)  # from `least` to `most` characters of a class
MATCH_MARK = declare(cython.const[cython.int], 3)  # where a group starts or ends
MATCH_EITHER = declare(cython.const[cython.int], 4)  # `next`, or else `other`
MATCH_START = declare(cython.const[cython.int], 5)  # with `option`, of any line
MATCH_STOP = declare(cython.const[cython.int], 6)  # `option` is 0 for \Z, 1 for $ and 2 for $ in any line
MATCH_BOUNDARY = declare(cython.const[cython.int], 7)
MATCH_LOOK = declare(cython.const[cython.int], 8)  # whether `other` matches `least` characters back
# How a run gives back characters.
GREEDY = declare(cython.const[cython.int], 0)
LAZY = declare(cython.const[cython.int], 1)
POSSESSIVE = declare(cython.const[cython.int], 2)

MOST_MARKS = declare(cython.const[Py_ssize_t], 64)
DEEPEST_CHOICE = declare(cython.const[Py_ssize_t], 200)
MOST_CHOICES = declare(cython.const[Py_ssize_t], 1 << 20)  # then Python takes over, which Ctrl-C can stop


@final
@cclass
class Regex:
    """Each node is (kind, option, next, other, least, most, text or table). `opening` has the characters that can
    start a match, if that is known. A search reads nothing outside its text, so that needs no slack.
    """

    memory: Buffer
    nodes: pointer[RegexNode]
    first: pointer[RegexNode]
    kept: Any
    opening: CharacterTable | None
    groups: Py_ssize_t
    names: dict[str, int]
    is_anchored: bint
    leading_run: p_void  # the class of an unbounded run that the pattern starts with, or NULL
    # The search in hand.
    start: p_uchar
    end: p_uchar
    must_fill: bint
    choices_left: Py_ssize_t  # below 0 once it has given up
    marks = declare(p_uchar[64])  # type: ignore[misc, type-arg, valid-type]

    def __init__(
        self, nodes: Sequence[Any], first: int, groups: int, names: dict[str, int], opening: CharacterTable | None
    ) -> None:
        self.memory, self.kept, self.groups, self.names, self.opening = Buffer(), nodes, groups, names, opening
        assert 2 * groups + 2 <= MOST_MARKS
        self.nodes = cast(pointer[RegexNode], extend(self.memory, len(nodes) * sizeof(RegexNode)))
        node: pointer[RegexNode] = self.nodes
        following: Py_ssize_t
        other: Py_ssize_t
        for node.kind, node.option, following, other, node.least, node.most, subject in nodes:
            node.next, node.other, node.characters = self.nodes + following, self.nodes + other, cast(p_void, subject)
            if isinstance(subject, bytes):
                node.text = cast(bytes, subject)
            node += 1
        self.first = self.nodes + cast(Py_ssize_t, first)
        self.is_anchored = self.first.kind == MATCH_START and not self.first.option
        node = self.first
        while node.kind == MATCH_MARK:
            node = node.next
        self.leading_run = node.characters if node.kind == MATCH_RUN and node.most < 0 else NULL

    @cfunc
    @inline
    @exceptval(check=False)
    def open(self, text: p_uchar, length: Py_ssize_t, must_fill: bint) -> void:
        self.start, self.end = text, text + length
        self.must_fill, self.choices_left = must_fill, MOST_CHOICES + 16 * length

    @cfunc
    @inline
    @exceptval(-1)
    def search(self, at: p_uchar, only_here: bint) -> bint:
        """Whether it matches. Then `marks` has where each group starts and ends."""
        index: Py_ssize_t
        for index in range(2, 2 * self.groups + 2):
            self.marks[index] = NULL
        only_here |= self.is_anchored
        while True:
            if not only_here and self.opening is not None:
                at = skip_run(cast(p_void, self.opening), at, self.end, False)
            self.marks[0], self.marks[1] = at, match_from(self, self.first, at, 0)
            if self.marks[1] or only_here or at == self.end or self.choices_left < 0:
                return self.marks[1] != NULL and self.choices_left >= 0
            # A later start inside the same run could only end it where this one already has.
            at = max(at + width_at(at), skip_kept(self.leading_run, at, self.end, True) if self.leading_run else at)

    @cfunc
    @inline
    @exceptval(check=False)
    def read_token(self, out: pointer[Cell]) -> bint:
        """Group 1 of the last match, or all of it if there is no group. False if that group took no part."""
        marks: pointer[p_uchar] = address(self.marks[2 * min(self.groups, 1)])
        if marks[0] and marks[1]:
            out.data, out.length = marks[0], marks[1] - marks[0]
        return marks[0] != NULL and marks[1] != NULL

    @cfunc
    @inline
    @exceptval(-1)
    def find_tokens(self, at: p_uchar, end: p_uchar, found: Buffer) -> bint:
        """Fill `found` with a Cell for each that is not empty. False if only Python can tell. No match may be empty."""
        token = declare(Cell)
        found.size = 0
        self.open(at, end - at, False)
        while self.search(at, False):
            at = self.marks[1]
            if self.read_token(address(token)) and token.length:
                cast(pointer[Cell], extend(found, sizeof(Cell)))[0] = token
        return self.choices_left >= 0

    @cfunc
    @inline
    @exceptval(-2)
    def narrow(self, cell: pointer[Cell]) -> Py_ssize_t:
        """Make a cell its first token, and return 1; or return 0 if it has none, or -1 if only Python can tell."""
        self.open(cell.data, cell.length, False)
        if self.search(cell.data, False):
            return self.read_token(cell)
        return -(self.choices_left < 0)

    @cfunc
    @inline
    @exceptval(check=False)
    def read_group(self, number: Py_ssize_t, out: pointer[Value], is_none_if_unset: bint) -> void:
        start: p_uchar = self.marks[2 * number]
        if start and self.marks[2 * number + 1]:
            set_text(out, start, self.marks[2 * number + 1] - start)
        else:
            set_text(out, self.start, 0)
            out.kind = IS_NONE if is_none_if_unset else IS_STR


@cfunc
def match_from(regex: Regex, node: pointer[RegexNode], at: p_uchar, depth: Py_ssize_t) -> p_uchar:
    """Where the match ends, or NULL."""
    end: p_uchar = regex.end
    while at:
        if node.kind == MATCH_RUN:
            if node.option != POSSESSIVE:
                return match_run(regex, node, at, depth)
            at = take_run(node, at, end, node.least, node.most)
        elif node.kind == MATCH_MARK:
            regex.marks[node.option] = at
        elif node.kind == MATCH_TEXT:
            at = take_text(node, at, end)
        elif node.kind == MATCH_END:
            return at if node.option or not regex.must_fill or at == end else NULL
        elif node.kind == MATCH_EITHER:
            return try_choice(regex, node.next, at, depth) or try_choice(regex, node.other, at, depth)
        elif not holds_at(regex, node, at, depth):
            return NULL
        node = node.next
    return NULL


@cfunc
def try_choice(regex: Regex, node: pointer[RegexNode], at: p_uchar, depth: Py_ssize_t) -> p_uchar:
    """`match_from`, which leaves no marks if it fails."""
    regex.choices_left = regex.choices_left - 1 if depth < DEEPEST_CHOICE else -1
    if regex.choices_left < 0:
        return NULL
    marks = declare(p_uchar[64])  # type: ignore[misc, type-arg, valid-type]
    index: Py_ssize_t
    for index in range(2, 2 * regex.groups + 2):
        marks[index] = regex.marks[index]
    at = match_from(regex, node, at, depth + 1)
    for index in range(2, 0 if at else 2 * regex.groups + 2):
        regex.marks[index] = marks[index]
    return at


@cfunc
@inline
@exceptval(check=False)
def take_text(node: pointer[RegexNode], at: p_uchar, end: p_uchar) -> p_uchar:
    """Such texts are short, so a loop is quicker than a call."""
    index: Py_ssize_t = 0
    while index < node.least <= end - at and at[index] == node.text[index]:
        index += 1
    return at + index if index == node.least else NULL


@cfunc
@inline
def take_run(node: pointer[RegexNode], at: p_uchar, end: p_uchar, least: Py_ssize_t, most: Py_ssize_t) -> p_uchar:
    """Pass over as many characters of a class as are allowed; a `most` of -1 is any. NULL if there are too few."""
    count: Py_ssize_t = 0
    if most < 0 and least <= 1:
        stop: p_uchar = skip_run(node.characters, at, end, True)
        return stop if stop - at >= least else NULL
    while count != most and at < end and answer_at(node.characters, at) != LEFT_OUT:
        at += width_at(at)
        count += 1
    return at if count >= least else NULL


@cfunc
def match_run(regex: Regex, node: pointer[RegexNode], at: p_uchar, depth: Py_ssize_t) -> p_uchar:
    shortest: p_uchar = take_run(node, at, regex.end, node.least, node.least)
    if not shortest:
        return NULL
    left: Py_ssize_t = node.most - node.least if node.most >= 0 else -1
    at = shortest if node.option == LAZY else take_run(node, shortest, regex.end, 0, left)
    after: pointer[RegexNode] = node.next
    while after.kind == MATCH_MARK:
        after = after.next
    while at and regex.choices_left >= 0:
        if after.kind != MATCH_TEXT or (at < regex.end and at[0] == after.text[0]):
            found: p_uchar = try_choice(regex, node.next, at, depth)
            if found:
                return found
        if node.option == LAZY:
            at = take_run(node, at, regex.end, 1, 1) if left else NULL
            left -= 1
        else:
            at = character_before(at) if at > shortest else NULL
    return NULL


@cfunc
@exceptval(-1)
def holds_at(regex: Regex, node: pointer[RegexNode], at: p_uchar, depth: Py_ssize_t) -> bint:
    """For the nodes that take no characters."""
    if node.kind == MATCH_START:
        return at == regex.start or (node.option != 0 and (at - 1)[0] == LF)
    if node.kind == MATCH_STOP:
        return at == regex.end or (at[0] == LF and (node.option == 2 or (node.option == 1 and at + 1 == regex.end)))
    if node.kind == MATCH_BOUNDARY:
        follows_word: bint = at > regex.start and answer_at(node.characters, character_before(at)) != LEFT_OUT
        return follows_word != (at < regex.end and answer_at(node.characters, at) != LEFT_OUT)
    behind: Py_ssize_t = node.least
    while behind and at > regex.start:
        at = character_before(at)
        behind -= 1
    return (not behind and try_choice(regex, node.other, at, depth) != NULL) == node.option


@cfunc
@exceptval(check=False)
def read_match(regex: Regex, m: Workspace, out: pointer[Value]) -> bint:
    """A match is its groups, after the string that was searched and the Regex."""
    items: pointer[Value] = take_values(m, regex.groups + 3)
    if not items:
        return False
    items[0].data.python = cast(p_void, regex)
    set_text(items + 1, regex.start, regex.end - regex.start)
    number: Py_ssize_t
    for number in range(regex.groups + 1):
        regex.read_group(number, items + 2 + number, True)
    out.data.items, out.length, out.kind = items + 2, regex.groups + 1, IS_MATCH
    return True


@cfunc
def op_match(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`option` is 0 for `search`, 1 for `match` and 2 for `fullmatch`."""
    regex: Regex = cast(Regex, s.helper)
    if s.a.kind != IS_STR:
        return NULL
    regex.open(s.a.data.text, s.a.length, s.option == 2)
    if regex.search(regex.start, s.option > 0):
        return s + 1 if read_match(regex, m, s.out) else NULL
    set_whole(s.out, IS_NONE, 0)
    return s + 1 if regex.choices_left >= 0 else NULL


@cfunc
def op_find_all(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`findall` or, with `option`, a list of `finditer`. Here, as in `sub` and `split`, no match can be empty."""
    regex: Regex = cast(Regex, s.helper)
    made: pointer[Collection] = new_collection(m, ORDINARY)
    if s.a.kind != IS_STR or not made:
        return NULL
    regex.open(s.a.data.text, s.a.length, False)
    at: p_uchar = regex.start
    run: pointer[RegexNode] = regex.first
    is_one_run: bint = run.kind == MATCH_RUN and run.next.kind == MATCH_END and run.option == POSSESSIVE
    if is_one_run and run.least == 1 and run.most < 0 and not s.option and is_ascii_text(at, s.a.length):
        made = new_list_of_at_most(m, s.a.length // 2 + 1)
        return give_list(s, m, made, split_ascii(run.characters, at, regex.end, made.items)) if made else NULL
    number: Py_ssize_t
    while regex.search(at, False):
        at = regex.marks[1]
        item: pointer[Value] = new_entry(m, made, 1)
        if not item or (s.option and not read_match(regex, m, item)):
            return NULL
        if not s.option and regex.groups < 2:
            regex.read_group(regex.groups, item, False)
        elif not s.option:
            item.data.items, item.length, item.kind = take_values(m, regex.groups), regex.groups, IS_TUPLE
            if not item.data.items:
                return NULL
            for number in range(regex.groups):
                regex.read_group(number + 1, item.data.items + number, False)
    return give_collection(s, IS_LIST, made) if regex.choices_left >= 0 else NULL


@cfunc
def op_split_at_matches(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """The pieces between matches, without any groups."""
    regex: Regex = cast(Regex, s.helper)
    made: pointer[Collection] = new_list_of_at_most(m, s.a.length + 1) if s.a.kind == IS_STR else NULL
    if not made:
        return NULL
    regex.open(s.a.data.text, s.a.length, False)
    at: p_uchar = regex.start
    item: pointer[Value] = made.items
    while regex.search(at, False):
        set_text(item, at, regex.marks[0] - at)
        item += 1
        at = regex.marks[1]
    set_text(item, at, regex.end - at)
    return give_list(s, m, made, item + 1) if regex.choices_left >= 0 else NULL


@cfunc
@inline
def group_named(match: pointer[Value], name: pointer[Value]) -> pointer[Value]:
    number: longlong = name.data.whole if name.kind == IS_INT else -1
    if name.kind == IS_STR:
        number = cast(Regex, (match.data.items - 2).data.python).names.get(object_of(name, None, 0), -1)
    return match.data.items + number if 0 <= number < match.length else NULL


@cfunc
def op_group(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind != IS_MATCH:
        return raises(s, m, AttributeError) if s.a.kind == IS_NONE else NULL
    group: pointer[Value] = group_named(s.a, s.b)
    return give_value(s, group) if group else NULL


@cfunc
def op_groups(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind != IS_MATCH:
        return raises(s, m, AttributeError) if s.a.kind == IS_NONE else NULL
    return give_tuple(s, s.a.data.items + 1, s.a.length - 1)


@cfunc
def op_group_edge(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`start` or, with `option`, `end`."""
    group: pointer[Value] = group_named(s.a, s.b) if s.a.kind == IS_MATCH else NULL
    if not group or group.kind != IS_STR:
        return NULL
    subject: p_uchar = (s.a.data.items - 1).data.text
    return give_int(s, count_characters(subject, group.data.text - subject + (group.length if s.option else 0)))


@cfunc
def op_group_dict(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    made: pointer[Collection] = new_collection(m, MAY_REPEAT)
    if s.a.kind != IS_MATCH or not made:
        return NULL
    number: Py_ssize_t
    for name, number in cast(Regex, (s.a.data.items - 2).data.python).names.items():
        entry: pointer[Value] = new_entry(m, made, 2)
        if not entry or not load_object(m, name, entry, None, 0):
            return NULL
        copy_value(entry + 1, s.a.data.items + number)
    return give_collection(s, IS_DICT, made)


define("match", cast(p_void, op_match))
define("find_all", cast(p_void, op_find_all))
define("split_at_matches", cast(p_void, op_split_at_matches))
define("group", cast(p_void, op_group))
define("groups", cast(p_void, op_groups))
define("group_edge", cast(p_void, op_group_edge))
define("group_dict", cast(p_void, op_group_dict))
