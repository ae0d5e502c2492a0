"""Operations that cut a string into a list."""

from cython import (
    NULL,
    Py_ssize_t,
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
    ulonglong,
)
from cython.cimports.libc.string import memchr
from cython.cimports.mapfold.kernels.c import trailing_zeros
from cython.cimports.mapfold.kernels.machine.layout import Collection, Instruction, Value

from ..bytes.flags import count_ones, gather_flags, is_between, non_space_bits
from ..codec.writers import CR, LF
from ..scan.cells import CELL_QUOTE, seek_byte
from .characters import LEFT_OUT, answer_at, is_ascii_text, kept_bits, skip_kept
from .collections import give_list, new_list_of_at_most
from .objects import call_python
from .strings import are_texts, find_text
from .workspace import IS_INT, IS_STR, Workspace, define, set_text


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
define("csv_row", cast(p_void, op_csv_row))
