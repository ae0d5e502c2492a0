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
    longlong,
    p_uchar,
    p_void,
    pointer,
    uchar,
    uint,
    ulonglong,
)
from cython.cimports.libc.string import memchr, memcpy
from cython.cimports.mapfold.kernels.c import count_ones, trailing_zeros
from cython.cimports.mapfold.kernels.machine.layout import Collection, Instruction, Value

from ..bytes.buffer import copy_bytes, load_word
from ..bytes.characters import code_at, width_at
from ..bytes.flags import gather_flags, is_between, non_space_bits
from ..codec.writers import CR, LF
from ..scan.cells import CELL_QUOTE, seek_byte
from ..scan.json_scalars import write_utf8
from ..scan.lines import HIGH_BITS, LOW_BITS
from .characters import (
    LEFT_OUT,
    NEEDS_PYTHON,
    CharacterTable,
    answer_at,
    character_before,
    is_ascii_text,
    kept_bits,
    skip_kept,
)
from .collections import give_list, new_list_of_at_most
from .comparing import count_of, is_sequence, items_of, same_text
from .objects import call_python
from .workspace import (
    IS_INT,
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
    set_text,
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
def byte_bits(data: p_uchar, byte: uchar) -> ulonglong:
    """A bit for each of 64 bytes, set where it is this one."""
    flags = declare(uchar[64])
    index: Py_ssize_t
    for index in range(64):
        flags[index] = data[index] == byte
    return gather_flags(flags)


@cfunc
@inline
@exceptval(check=False)
def first_bits(count: Py_ssize_t) -> ulonglong:
    return ~cast(ulonglong, 0) if count >= 64 else (cast(ulonglong, 1) << count) - 1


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
def op_split_at(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """With `option`, only so many of the first items are ever read."""
    if not are_texts(s) or not s.b.length or (s.count > 2 and s.c.kind != IS_INT):
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    end: p_uchar = at + s.a.length
    made: pointer[Collection] = new_list_of_at_most(m, s.a.length + 1)
    if not made:
        return NULL
    item: pointer[Value] = made.items
    left: longlong = s.c.data.whole if s.count > 2 else -1
    found: p_uchar
    if s.b.length == 1 and left < 0:
        window: p_uchar = at
        enough: pointer[Value] = item + (s.option or s.a.length + 1)
        while window < end and item < enough:
            bits: ulonglong = byte_bits(window, s.b.data.text[0]) & first_bits(end - window)
            while bits and item < enough:
                found = window + trailing_zeros(bits)
                set_text(item, at, found - at)
                item += 1
                at = found + 1
                bits &= bits - 1
            window += 64
    else:
        while left:
            found = find_text(at, end, s.b)
            if not found:
                break
            set_text(item, at, found - at)
            item += 1
            at = found + s.b.length
            left -= left > 0
    set_text(item, at, end - at)
    return give_list(s, m, made, item + 1)


@cfunc
def op_split_at_spaces(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """The helper is the table of white space. `b`, if there is one, is the most cuts to make.

    An `option` of -1 says that only the length of the list is ever read.
    """
    if s.a.kind != IS_STR or (s.count > 1 and s.b.kind != IS_INT):
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    end: p_uchar = at + s.a.length
    made: pointer[Collection] = new_list_of_at_most(m, s.a.length // 2 + 1)
    if not made:
        return NULL
    item: pointer[Value] = made.items
    left: longlong = s.b.data.whole if s.count > 1 else -1
    if left < 0 and (is_ascii_text(at, end - at) or not has_wide_space(s.helper, at, end)):
        return give_list(s, m, made, item + count_runs(at, end) if s.option < 0 else split_ascii(NULL, at, end, item))
    at = skip_kept(s.helper, at, end, True)
    while at < end:
        stop: p_uchar = skip_kept(s.helper, at, end, False) if left else end
        set_text(item, at, stop - at)
        item += 1
        left -= left > 0
        at = skip_kept(s.helper, stop, end, True)
    return give_list(s, m, made, item)


@cfunc
@inline
@exceptval(check=False)
def split_ascii(table: p_void, window: p_uchar, end: p_uchar, item: pointer[Value]) -> pointer[Value]:
    """The runs of characters that a table keeps or, with none, of those that are not white space."""
    start: p_uchar = window
    inside: ulonglong = 0
    while window <= end:
        bits: ulonglong = kept_bits(table, window, end - window) if table else non_space_bits(window)
        bits &= first_bits(end - window)
        starts: ulonglong = bits & ~(bits << 1 | inside)
        ends: ulonglong = ~bits & (bits << 1 | inside)
        if inside and ends:
            set_text(item, start, window + trailing_zeros(ends) - start)
            item += 1
            ends &= ends - 1
        while ends:
            set_text(item, window + trailing_zeros(starts), trailing_zeros(ends) - trailing_zeros(starts))
            item += 1
            starts, ends = starts & starts - 1, ends & ends - 1
        start = window + trailing_zeros(starts) if starts else start
        inside = bits >> 63
        window += 64
    return item


@cfunc
@inline
@exceptval(check=False)
def count_runs(window: p_uchar, end: p_uchar) -> Py_ssize_t:
    count: Py_ssize_t = 0
    inside: ulonglong = 0
    while window < end:
        bits: ulonglong = non_space_bits(window) & first_bits(end - window)
        count += count_ones(bits & ~(bits << 1 | inside))
        inside = bits >> 63
        window += 64
    return count


@cfunc
@exceptval(-1)
def has_wide_space(spaces: p_void, window: p_uchar, end: p_uchar) -> bint:
    """Whether there is white space past ASCII. All of that starts with the byte C2, E1, E2 or E3."""
    flags = declare(uchar[64])
    index: Py_ssize_t
    while window < end:
        for index in range(64):
            flags[index] = (window[index] == 0xC2) | is_between(window[index], 0xE1, 0xE3)
        leads: ulonglong = gather_flags(flags) & first_bits(end - window)
        while leads:
            if answer_at(spaces, window + trailing_zeros(leads)) != LEFT_OUT:
                return True
            leads &= leads - 1
        window += 64
    return False


@cfunc
def op_strip(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind != IS_STR:
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    end: p_uchar = at + s.a.length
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


@cfunc
def op_csv_row(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """The row that `csv.reader` makes of one line, with the delimiter `b`. It takes quotes only around whole cells."""
    if s.a.kind != IS_STR or not 0 < s.a.length <= s.option:  # `option` is csv's limit on a cell
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    end: p_uchar = at + s.a.length
    if memchr(at, LF, end - at) or memchr(at, CR, end - at):
        return call_python(s, m)
    if not memchr(at, CELL_QUOTE, end - at):
        return op_split_at(s, m)  # it has fewer cells than `option`
    made: pointer[Collection] = new_list_of_at_most(m, s.a.length + 1)
    if not made:
        return NULL
    item: pointer[Value] = made.items
    while at <= end:
        is_quoted: bint = at < end and at[0] == CELL_QUOTE
        stop: p_uchar = seek_byte(at + is_quoted, end, CELL_QUOTE if is_quoted else s.b.data.text[0])
        set_text(item, at + is_quoted, stop - at - is_quoted)
        item += 1
        if is_quoted and (stop == end or (stop + 1 < end and stop[1] != s.b.data.text[0])):
            return call_python(s, m)
        at = stop + is_quoted + 1
    return give_list(s, m, made, item)


define("split_at", cast(p_void, op_split_at))
define("split_at_spaces", cast(p_void, op_split_at_spaces))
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
define("csv_row", cast(p_void, op_csv_row))
