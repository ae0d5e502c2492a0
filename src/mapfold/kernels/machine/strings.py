"""Operations on strings. Each is a slice of UTF-8, so most results are slices of the input."""

import cython
from cython import (
    NULL,
    Py_ssize_t,
    address,
    bint,
    cast,
    cfunc,
    declare,
    exceptval,
    inline,
    p_uchar,
    p_void,
    pointer,
    uint,
    ulonglong,
)
from cython.cimports.libc.string import memchr, memcpy
from cython.cimports.mapfold.kernels.machine.layout import Instruction, Value

from ..bytes.buffer import copy_bytes, load_word
from ..bytes.characters import code_at, width_at
from ..bytes.flags import HIGH_BITS, LOW_BITS
from ..scan.json_scalars import write_utf8
from .characters import (
    LEFT_OUT,
    NEEDS_PYTHON,
    CharacterTable,
    answer_at,
    character_before,
    is_ascii_text,
    skip_kept,
)
from .comparing import count_of, is_sequence, items_of, same_text
from .objects import call_python
from .workspace import (
    IS_STR,
    IS_TUPLE,
    Workspace,
    branch,
    define,
    give_int,
    give_text,
    give_value,
    keep_up_to,
    raises,
    take_bytes,
)

STRIPS_START = declare(cython.const[cython.int], 1)
STRIPS_END = declare(cython.const[cython.int], 2)


@cfunc
@inline
@exceptval(check=False)
def are_texts(s: pointer[Instruction]) -> bint:
    return s.a.kind == IS_STR and s.b.kind == IS_STR


@cfunc
@inline
@exceptval(check=False)
def find_text(at: p_uchar, end: p_uchar, needle: pointer[Value]) -> p_uchar:
    """Where it first occurs, or NULL. In UTF-8, a match of bytes is a match of characters."""
    if needle.length == 0:
        return at
    while end - at >= needle.length:
        at = cast(p_uchar, memchr(at, needle.data.text[0], end - at - needle.length + 1))
        if not at or same_text(at, needle.data.text, needle.length):
            return at
        at += 1
    return NULL


@cfunc
def op_strip(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind != IS_STR:
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    end: p_uchar = at + s.a.length
    # The first step on each side takes no branch, since whether there is anything to strip cannot be foreseen.
    keeps: p_uchar = cast(CharacterTable, s.helper).keeps_ascii
    at += keeps[at[0]] & (at < end) & s.option
    if at < end:
        end -= keeps[(end - 1)[0]] & s.option >> 1
    if s.option & STRIPS_START:
        at = skip_kept(s.helper, at, end, True)
    while s.option & STRIPS_END and at < end and answer_at(s.helper, character_before(end)) != LEFT_OUT:
        end = character_before(end)
    return give_text(s, at, end - at)


@cfunc
def op_map_characters(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind != IS_STR:
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    end: p_uchar = at + s.a.length
    answers: pointer[uint] = cast(CharacterTable, s.helper).answers
    start: p_uchar = take_bytes(m, 4 * cast(Py_ssize_t, s.a.length))
    if not start:
        return NULL
    if (
        cast(CharacterTable, s.helper).lowers_ascii
        and is_ascii_text(at, end - at)
        and m.ceiling - start > s.a.length + 16
    ):
        index: Py_ssize_t
        for index in range(0, s.a.length, 8):
            word: ulonglong = load_word(at + index) & ~HIGH_BITS
            capitals: ulonglong = (
                (word + LOW_BITS * (128 - ord("A"))) & ~(word + LOW_BITS * (127 - ord("Z"))) & HIGH_BITS
            )
            word |= capitals >> 2
            memcpy(start + index, address(word), 8)
        keep_up_to(m, start + s.a.length)
        return give_text(s, start, end - at)
    out: p_uchar = start
    while at < end:
        if at[0] < 0x80 and answers[at[0]] <= 0x80:
            out[0] = answers[at[0]] - 1
            out += 1
            at += 1
            continue
        answer: uint = answer_at(s.helper, at)
        if answer == NEEDS_PYTHON:
            m.top = start
            return call_python(s, m)
        if answer != LEFT_OUT:
            out = write_utf8(out, answer - 1)
        at += width_at(at)
    keep_up_to(m, out)
    return give_text(s, start, out - start)


@cfunc
def op_has_only(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """Whether it has characters, and the helper keeps them all."""
    if s.a.kind != IS_STR:
        return call_python(s, m)
    end: p_uchar = s.a.data.text + s.a.length
    return branch(s, s.a.length > 0 and skip_kept(s.helper, s.a.data.text, end, True) == end)


@cfunc
def op_has_case(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """Whether some characters have the case, and none another. The helper gives y, n or nothing for each."""
    if s.a.kind != IS_STR:
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    has_some: bint = False
    while at < s.a.data.text + s.a.length:
        answer: uint = answer_at(s.helper, at)
        if answer == ord("n") + 1:
            return branch(s, False)
        has_some |= answer != LEFT_OUT
        at += width_at(at)
    return branch(s, has_some)


@cfunc
def op_has_edge(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`startswith` or, with 2 in its option, `endswith`."""
    edges: pointer[Value] = s.b.data.items if s.b.kind == IS_TUPLE else s.b
    index: Py_ssize_t
    if s.a.kind != IS_STR:
        return call_python(s, m)
    for index in range(s.b.length if s.b.kind == IS_TUPLE else 1):
        edge: pointer[Value] = edges + index
        if edge.kind != IS_STR:
            return call_python(s, m)
        if edge.length <= s.a.length:
            at: p_uchar = s.a.data.text + (s.a.length - edge.length if s.option & 2 else 0)
            if same_text(at, edge.data.text, edge.length):
                return branch(s, True)
    return branch(s, False)


@cfunc
def op_code(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    is_one: bint = s.a.kind == IS_STR and s.a.length and s.a.length == width_at(s.a.data.text)
    return give_int(s, code_at(s.a.data.text)) if is_one else call_python(s, m)


@cfunc
@exceptval(check=False)
def count_text(text: pointer[Value], needle: pointer[Value]) -> Py_ssize_t:
    end: p_uchar = text.data.text + text.length
    at: p_uchar = find_text(text.data.text, end, needle)
    count: Py_ssize_t = 0
    while at:
        count += 1
        at = find_text(at + needle.length, end, needle)
    return count


@cfunc
def op_count(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return give_int(s, count_text(s.a, s.b)) if are_texts(s) and s.b.length else call_python(s, m)


@cfunc
@inline
@exceptval(check=False)
def write_text(out: p_uchar, text: p_uchar, length: Py_ssize_t) -> p_uchar:
    copy_bytes(out, text, length)
    return out + length


@cfunc
def op_replace(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if not are_texts(s) or s.c.kind != IS_STR or not s.b.length:
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    end: p_uchar = at + s.a.length
    found: p_uchar = find_text(at, end, s.b)
    if not found:
        return give_value(s, s.a)
    start: p_uchar = take_bytes(m, s.a.length + (count_text(s.a, s.b) * s.c.length if s.c.length > s.b.length else 0))
    if not start:
        return NULL
    out: p_uchar = start
    while found:
        out = write_text(write_text(out, at, found - at), s.c.data.text, s.c.length)
        at = found + s.b.length
        found = find_text(at, end, s.b)
    return give_text(s, start, write_text(out, at, end - at) - start)


@cfunc
def op_join(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind != IS_STR or not is_sequence(s.b):
        return call_python(s, m)
    items: pointer[Value] = items_of(s.b)
    length: Py_ssize_t = max(count_of(s.b) - 1, 0) * s.a.length
    index: Py_ssize_t
    for index in range(count_of(s.b)):
        if items[index].kind != IS_STR:
            return raises(s, m, TypeError)
        length += items[index].length
    start: p_uchar = take_bytes(m, length)
    if not start:
        return NULL
    out: p_uchar = start
    for index in range(count_of(s.b)):
        out = write_text(out, s.a.data.text, s.a.length if index else 0)
        out = write_text(out, items[index].data.text, items[index].length)
    return give_text(s, start, length)


@cfunc
def op_concatenate(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """Its operands are all strings."""
    length: Py_ssize_t = 0
    index: Py_ssize_t
    for index in range(s.count):
        assert s.operands[index].kind == IS_STR
        length += s.operands[index].length
    start: p_uchar = take_bytes(m, length)
    if not start:
        return NULL
    out: p_uchar = start
    for index in range(s.count):
        out = write_text(out, s.operands[index].data.text, s.operands[index].length)
    return give_text(s, start, length)


define("strip", cast(p_void, op_strip))
define("map_characters", cast(p_void, op_map_characters))
define("has_only", cast(p_void, op_has_only))
define("has_case", cast(p_void, op_has_case))
define("has_edge", cast(p_void, op_has_edge))
define("code", cast(p_void, op_code))
define("count", cast(p_void, op_count))
define("replace", cast(p_void, op_replace))
define("join", cast(p_void, op_join))
define("concatenate", cast(p_void, op_concatenate))
