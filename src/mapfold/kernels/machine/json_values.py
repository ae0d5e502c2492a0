"""`json.loads` and `json.dumps` for the usual JSON. Whatever is odd or wrong goes to Python, which says what it is."""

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
    uchar,
    ulonglong,
)
from cython.cimports.libc.string import memchr
from cython.cimports.mapfold.kernels.c import trailing_zeros
from cython.cimports.mapfold.kernels.machine.layout import Collection, Instruction, Value

from ..bytes.buffer import load_word
from ..bytes.digits import MOST_DIGITS, read_decimal, read_integer
from ..bytes.flags import HIGH_BITS, LOW_BITS
from ..codec.writers import CR, LF, TAB
from ..scan.cells import CELL_BACKSLASH, CELL_QUOTE, Cell, begins_with, bytes_of
from ..scan.json_scalars import read_escape, scan_number, unescape_json
from .characters import is_ascii_text
from .collections import MAY_REPEAT, ORDINARY, new_collection, new_entry
from .comparing import count_of, is_sequence, items_of
from .objects import call_python
from .strings import write_text
from .workspace import (
    DEEPEST_VALUE,
    IS_BOOL,
    IS_DICT,
    IS_FLOAT,
    IS_INT,
    IS_LIST,
    IS_NONE,
    IS_STR,
    Workspace,
    define,
    give_text,
    give_value,
    keep_up_to,
    set_text,
    set_whole,
    take_bytes,
)


@cfunc
@inline
@exceptval(check=False)
def skip_json_spaces(at: p_uchar, end: p_uchar) -> p_uchar:
    while at[0] <= 32 and at < end and at[0] in (32, TAB, LF, CR):
        at += 1
    return at


@cfunc
@inline
@exceptval(check=False)
def end_of_plain_json(at: p_uchar, end: p_uchar) -> p_uchar:
    """The next quote, backslash or control code, or `end`. A byte that is below what is taken from it borrows."""
    while at < end:
        word: ulonglong = load_word(at)
        quotes: ulonglong = word ^ LOW_BITS * CELL_QUOTE
        backslashes: ulonglong = word ^ LOW_BITS * CELL_BACKSLASH
        found: ulonglong = ((quotes - LOW_BITS) | (backslashes - LOW_BITS) | (word - LOW_BITS * 32)) & ~word & HIGH_BITS
        if found:
            return min(at + (trailing_zeros(found) >> 3), end)
        at += 8
    return end


@cfunc
@inline
@exceptval(check=False)
def load_json_string(m: Workspace, start: p_uchar, end: p_uchar, out: pointer[Value]) -> p_uchar:
    """From after the opening quote. Like each `load_json_` function, it returns where the value ends, or NULL."""
    code: cython.int = 0
    at: p_uchar = end_of_plain_json(start, end)
    has_escapes: bint = False
    while at + 1 < end and at[0] == CELL_BACKSLASH:
        length: Py_ssize_t = read_escape(at, end, address(code))
        if not length or code == 0xFFFD:  # that may stand for half a surrogate pair
            return NULL
        at, has_escapes = end_of_plain_json(at + length, end), True
    if at >= end or at[0] != CELL_QUOTE:
        return NULL
    cell = declare(Cell)
    cell.data, cell.length = start, at - start
    if has_escapes:
        room: p_uchar = take_bytes(m, cell.length)
        if not room:
            return NULL
        unescape_json(address(cell), room)
    set_text(out, cell.data, cell.length)
    return at + 1


@cfunc
@inline
def load_json_number(at: p_uchar, end: p_uchar, out: pointer[Value]) -> p_uchar:
    cell = declare(Cell)
    cell.data = at
    stop: p_uchar = scan_number(at, end, address(cell))
    if not stop or stop > end:
        return NULL
    out.kind = IS_INT
    if read_integer(at, stop, address(out.data.whole)):
        return stop
    out.kind = IS_FLOAT
    if cell.length <= MOST_DIGITS and read_decimal(at, stop, address(out.data.real)):
        return stop
    text: bytes = bytes_of(address(cell))
    out.data.real = float(text)
    return NULL if text.lstrip(b"-").isdigit() else stop


@cfunc
def load_json_value(m: Workspace, at: p_uchar, end: p_uchar, out: pointer[Value], depth: Py_ssize_t) -> p_uchar:
    if at >= end:
        return NULL
    if at[0] == CELL_QUOTE:
        return load_json_string(m, at + 1, end, out)
    if at[0] <= ord("9"):
        return load_json_number(at, end, out)
    if at[0] in (ord("{"), ord("[")):
        return load_json_items(m, at, end, out, depth + 1) if depth < DEEPEST_VALUE else NULL
    set_whole(out, IS_NONE if at[0] == ord("n") else IS_BOOL, at[0] == ord("t"))
    if begins_with(at, end, b"null", 4) or begins_with(at, end, b"true", 4):
        return at + 4
    return at + 5 if begins_with(at, end, b"false", 5) else NULL


@cfunc
def load_json_items(m: Workspace, at: p_uchar, end: p_uchar, out: pointer[Value], depth: Py_ssize_t) -> p_uchar:
    is_object: bint = at[0] == ord("{")
    closing: uchar = at[0] + 2  # for both kinds of bracket
    made: pointer[Collection] = new_collection(m, MAY_REPEAT if is_object else ORDINARY)
    if not made:
        return NULL
    out.data.collection, out.kind = made, IS_DICT if is_object else IS_LIST
    at = skip_json_spaces(at + 1, end)
    if at < end and at[0] == closing:
        return at + 1
    while at < end:
        item: pointer[Value] = new_entry(m, made, 1 + is_object)
        if not item:
            return NULL
        if is_object:
            at = load_json_string(m, at + 1, end, item) if at[0] == CELL_QUOTE else NULL
            at = skip_json_spaces(at, end) if at else end
            if at == end or at[0] != ord(":"):
                return NULL
            at = skip_json_spaces(at + 1, end)
        at = load_json_value(m, at, end, item + is_object, depth)
        at = skip_json_spaces(at, end) if at else end
        if at == end or at[0] != ord(","):
            return at + 1 if at < end and at[0] == closing else NULL
        at = skip_json_spaces(at + 1, end)
    return NULL


@cfunc
def op_load_json(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind != IS_STR:
        return call_python(s, m)
    loaded = declare(Value)
    end: p_uchar = s.a.data.text + s.a.length
    at: p_uchar = load_json_value(m, skip_json_spaces(s.a.data.text, end), end, address(loaded), 0)
    return give_value(s, address(loaded)) if at and skip_json_spaces(at, end) == end else call_python(s, m)


@cfunc
@exceptval(check=False)
def dump_json(m: Workspace, value: pointer[Value], out: p_uchar, depth: Py_ssize_t) -> p_uchar:
    """Plain ASCII strings, None, and sequences of those. Returns where the text ends, or NULL."""
    if m.ceiling - out < (value.length if value.kind == IS_STR else 0) + 8 or depth > DEEPEST_VALUE:
        return NULL
    if value.kind == IS_NONE:
        return write_text(out, b"null", 4)
    if value.kind == IS_STR:
        end: p_uchar = value.data.text + value.length
        is_plain: bint = is_ascii_text(value.data.text, value.length) and not memchr(value.data.text, 127, value.length)
        if not is_plain or end_of_plain_json(value.data.text, end) != end:
            return NULL
        return write_text(write_text(write_text(out, b'"', 1), value.data.text, value.length), b'"', 1)
    if not is_sequence(value):
        return NULL
    out = write_text(out, b"[", 1)
    index: Py_ssize_t
    for index in range(count_of(value)):
        out = dump_json(m, items_of(value) + index, write_text(out, b", ", 2 if index else 0), depth + 1)
        if not out or m.ceiling - out < 8:
            return NULL
    return write_text(out, b"]", 1)


@cfunc
def op_dump_json(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    start: p_uchar = m.top
    end: p_uchar = dump_json(m, s.a, start, 0)
    if not end:
        return call_python(s, m)
    keep_up_to(m, end)
    return give_text(s, start, end - start)


define("load_json", cast(p_void, op_load_json))
define("dump_json", cast(p_void, op_dump_json))
