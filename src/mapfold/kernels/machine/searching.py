"""Operations that look for one string in another, from either end."""

from cython import NULL, Py_ssize_t, cast, cfunc, exceptval, inline, p_uchar, p_void, pointer
from cython.cimports.mapfold.kernels.machine.layout import Collection, Instruction, Value

from .characters import count_characters, offset_of
from .collections import give_list, new_list_of_at_most
from .comparing import same_text
from .objects import call_python
from .strings import are_texts, find_text
from .workspace import IS_INT, Workspace, define, give_int, give_tuple, raises, set_text, take_values


@cfunc
@inline
@exceptval(check=False)
def find_last_text(start: p_uchar, end: p_uchar, needle: pointer[Value]) -> p_uchar:
    """Where a needle that is not empty last occurs, or NULL."""
    place: Py_ssize_t
    for place in range(end - start - needle.length, -1, -1):
        if start[place] == needle.data.text[0] and same_text(start + place, needle.data.text, needle.length):
            return start + place
    return NULL


@cfunc
def op_find(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`c`, if there is one, is where to start. `option` has 1 to search from the end, and 2 to raise for none."""
    if not are_texts(s) or not s.b.length or (s.count > 2 and (s.c.kind != IS_INT or s.c.data.whole < 0)):
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    end: p_uchar = at + s.a.length
    start: p_uchar = at + (min(offset_of(m, s.a, s.c.data.whole), s.a.length) if s.count > 2 else 0)
    found: p_uchar = find_last_text(start, end, s.b) if s.option & 1 else find_text(start, end, s.b)
    if found:
        return give_int(s, count_characters(at, found - at))
    return raises(s, m, ValueError) if s.option & 2 else give_int(s, -1)


@cfunc
def op_partition(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """With `option`, from the end."""
    if not are_texts(s) or not s.b.length:
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    end: p_uchar = at + s.a.length
    found: p_uchar = find_last_text(at, end, s.b) if s.option else find_text(at, end, s.b)
    cut: p_uchar = found or (at if s.option else end)
    after: p_uchar = cut + (s.b.length if found else 0)
    items: pointer[Value] = take_values(m, 3)
    if not items:
        return NULL
    set_text(items, at, cut - at)
    set_text(items + 1, cut, after - cut)
    set_text(items + 2, after, end - after)
    return give_tuple(s, items, 3)


@cfunc
def op_split_at_last(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`rsplit`, with one cut."""
    if not are_texts(s) or not s.b.length or s.c.kind != IS_INT or s.c.data.whole != 1:
        return call_python(s, m)
    at: p_uchar = s.a.data.text
    end: p_uchar = at + s.a.length
    found: p_uchar = find_last_text(at, end, s.b)
    made: pointer[Collection] = new_list_of_at_most(m, 2)
    if not made:
        return NULL
    set_text(made.items, at, (found or end) - at)
    if found:
        set_text(made.items + 1, found + s.b.length, end - found - s.b.length)
    return give_list(s, m, made, made.items + 1 + (found != NULL))


define("find", cast(p_void, op_find))
define("partition", cast(p_void, op_partition))
define("split_at_last", cast(p_void, op_split_at_last))
