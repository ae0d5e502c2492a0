"""Operations that make tuples and lists, look into any container, and go through it."""

from cython import (
    NULL,
    Py_ssize_t,
    address,
    bint,
    cast,
    cfunc,
    exceptval,
    longlong,
    p_void,
    pointer,
    sizeof,
)
from cython.cimports.libc.string import memcpy, memmove
from cython.cimports.mapfold.kernels.machine.layout import Collection, Instruction, Value

from ..bytes.characters import width_at
from .characters import count_characters, offset_of, walk_characters
from .collections import (
    CANNOT_FIND,
    ORDER_IS_LOST,
    append_value,
    drop_repeats,
    find_entry,
    give_list,
    new_list_of_at_most,
)
from .comparing import UNSURE, count_of, equality, is_sequence, items_of
from .mappings import item_of_dict
from .objects import call_python, load_object, object_of
from .regex import op_group
from .strings import find_text
from .workspace import (
    IS_DICT,
    IS_INT,
    IS_LIST,
    IS_MATCH,
    IS_NONE,
    IS_SET,
    IS_STR,
    IS_TUPLE,
    Workspace,
    branch,
    copy_value,
    define,
    give_int,
    give_text,
    give_tuple,
    give_value,
    is_whole,
    raises,
    take_values,
)


@cfunc
def op_new_tuple(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    items: pointer[Value] = take_values(m, s.count)
    if not items:
        return NULL
    index: Py_ssize_t
    for index in range(s.count):
        copy_value(items + index, s.operands[index])
    return give_tuple(s, items, s.count)


@cfunc
def op_new_list(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    made: pointer[Collection] = new_list_of_at_most(m, s.count)
    if not made:
        return NULL
    index: Py_ssize_t
    for index in range(s.count):
        copy_value(made.items + index, s.operands[index])
    return give_list(s, m, made, made.items + s.count)


@cfunc
def op_freeze(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """A list that nothing else refers to, as a tuple."""
    return give_tuple(s, items_of(s.a), count_of(s.a))


@cfunc
@exceptval(check=False)
def give_copies(
    s: pointer[Instruction], m: Workspace, items: pointer[Value], count: Py_ssize_t, more: pointer[Value]
) -> pointer[Instruction]:
    """A sequence of the kind of `a`: these items, and those of `more` if there is one."""
    extra: Py_ssize_t = count_of(more) if more else 0
    made: pointer[Collection] = new_list_of_at_most(m, count + extra)
    if not made:
        return NULL
    memcpy(made.items, items, count * sizeof(Value))
    if more:
        memcpy(made.items + count, items_of(more), extra * sizeof(Value))
    is_tuple: bint = s.a.kind == IS_TUPLE
    give_list(s, m, made, made.items + count + extra)
    return give_tuple(s, made.items, made.count) if is_tuple else s + 1


@cfunc
@exceptval(check=False)
def join_sequences(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return give_copies(s, m, items_of(s.a), count_of(s.a), s.b)


@cfunc
def op_append(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return s + 1 if s.a.kind == IS_LIST and append_value(m, s.a.data.collection, s.b) else NULL


@cfunc
def op_pop(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind != IS_LIST or (s.count > 1 and s.b.kind != IS_INT):
        return NULL
    popped: pointer[Collection] = s.a.data.collection
    assert not popped.original
    index: longlong = s.b.data.whole if s.count > 1 else -1
    index += popped.count if index < 0 else 0
    if not 0 <= index < popped.count:
        return raises(s, m, IndexError)
    copy_value(s.out, popped.items + index)
    popped.count -= 1
    memmove(popped.items + index, popped.items + index + 1, (popped.count - index) * sizeof(Value))
    return s + 1


@cfunc
def op_length(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    value: pointer[Value] = s.a
    if value.kind == IS_STR:
        if value.length <= 64:
            return give_int(s, count_characters(value.data.text, value.length))
        if value.data.text != m.measured.data.text or value.length != m.measured.length:
            copy_value(address(m.measured), value)
            m.measured_count = count_characters(value.data.text, value.length)
        return give_int(s, m.measured_count)
    if not IS_TUPLE <= value.kind <= IS_SET:
        return call_python(s, m)
    return give_int(s, count_of(value)) if value.kind != IS_DICT or drop_repeats(m, value.data.collection) else NULL


@cfunc
def op_item(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    value: pointer[Value] = s.a
    if value.kind == IS_DICT:
        return item_of_dict(s, m)
    if value.kind == IS_MATCH:
        return op_group(s, m)
    if not is_whole(s.b):
        return call_python(s, m)
    index: longlong = s.b.data.whole
    if is_sequence(value):
        index += count_of(value) if index < 0 else 0
        return give_value(s, items_of(value) + index) if 0 <= index < count_of(value) else raises(s, m, IndexError)
    if value.kind != IS_STR:
        return call_python(s, m)
    index = offset_of(m, value, index) if index else 0
    if not 0 <= index < value.length:
        return raises(s, m, IndexError)
    return give_text(s, value.data.text + index, width_at(value.data.text + index))


@cfunc
def op_slice(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    value: pointer[Value] = s.a
    if not IS_STR <= value.kind <= IS_LIST or not IS_NONE <= s.b.kind <= IS_INT or not IS_NONE <= s.c.kind <= IS_INT:
        return call_python(s, m)
    size: Py_ssize_t = value.length if value.kind == IS_STR else count_of(value)
    first: longlong = 0 if s.b.kind == IS_NONE else s.b.data.whole
    last: longlong = size if s.c.kind == IS_NONE else s.c.data.whole
    start: longlong
    stop: longlong
    if value.kind == IS_STR:
        start = min(max(offset_of(m, value, first), 0), size)
        if last >= size or 0 <= last <= first:
            stop = size if last >= size else start
        elif first >= 0 and last >= 0:
            stop = walk_characters(value.data.text, size, start, last - first)
        else:
            stop = offset_of(m, value, last)
        return give_text(s, value.data.text + start, max(min(stop, size) - start, 0))
    start = min(max(first + size if first < 0 else first, 0), size)
    stop = min(max(last + size if last < 0 else last, start), size)
    return give_copies(s, m, items_of(value) + start, stop - start, NULL)


@cfunc
def op_contains(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    whole: pointer[Value] = s.a
    index: Py_ssize_t
    if whole.kind == IS_STR and s.b.kind == IS_STR:
        return branch(s, find_text(whole.data.text, whole.data.text + whole.length, s.b) != NULL)
    if whole.kind in (IS_DICT, IS_SET):
        index = find_entry(whole.data.collection, s.b)
        return call_python(s, m) if index == CANNOT_FIND else branch(s, index >= 0)
    if not is_sequence(whole):
        return call_python(s, m)
    for index in range(count_of(whole)):
        same: Py_ssize_t = equality(items_of(whole) + index, s.b)
        if same:
            return call_python(s, m) if same == UNSURE else branch(s, True)
    return branch(s, False)


@cfunc
def op_unpack(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """Its operands after the first are where the items go."""
    if not is_sequence(s.a):
        return NULL
    if count_of(s.a) != s.count - 1:
        return raises(s, m, ValueError)
    items: pointer[Value] = items_of(s.a)
    index: Py_ssize_t
    for index in range(1, s.count):
        copy_value(s.operands[index], items + index - 1)
    return s + 1


@cfunc
def op_transpose(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """A list of what `zip(*a)` gives."""
    if not is_sequence(s.a) or not count_of(s.a):
        return call_python(s, m)
    rows: pointer[Value] = items_of(s.a)
    height: Py_ssize_t = count_of(s.a)
    width: Py_ssize_t = 1 << 31
    row: Py_ssize_t
    column: Py_ssize_t
    for row in range(height):
        if not is_sequence(rows + row):
            return call_python(s, m)
        width = min(width, count_of(rows + row))
    cells: pointer[Value] = take_values(m, width * height)
    made: pointer[Collection] = new_list_of_at_most(m, width)
    if not cells or not made:
        return NULL
    for column in range(width):
        made.items[column].data.items, made.items[column].length, made.items[column].kind = cells, height, IS_TUPLE
        for row in range(height):
            copy_value(cells + row, items_of(rows + row) + column)
        cells += height
    return give_list(s, m, made, made.items + width)


@cfunc
def op_start_loop(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`out` is what to go through, and `b` the place in it. With `option`, a set may be taken in any order."""
    value: pointer[Value] = s.a
    if not IS_STR <= value.kind <= IS_SET or (value.kind == IS_DICT and not drop_repeats(m, value.data.collection)):
        return NULL
    s.b.data.whole, s.b.kind = 0, IS_INT
    s.b.length = count_of(value) if value.kind >= IS_DICT else 0
    if value.kind != IS_SET or s.option or value.data.collection.original:
        return give_value(s, value)
    if value.data.collection.flavour == ORDER_IS_LOST:
        return NULL
    return s + 1 if load_object(m, list(object_of(value, None, 0)), s.out, {}, 0) else NULL


@cfunc
def op_next(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """Jumps at the end. `c`, if there is one, gets the value that goes with a dict's key."""
    value: pointer[Value] = s.a
    place: longlong = s.b.data.whole
    if value.kind == IS_STR:
        if place >= value.length:
            return s.jump
        s.b.data.whole += width_at(value.data.text + place)
        return give_text(s, value.data.text + place, s.b.data.whole - place)
    if value.kind >= IS_DICT and count_of(value) != s.b.length:
        return NULL  # it has changed size, which is an error
    if place >= count_of(value):
        return s.jump
    s.b.data.whole += 1
    if value.kind < IS_DICT:
        return give_value(s, items_of(value) + place)
    if s.count > 2:
        copy_value(s.c, items_of(value) + 2 * place + 1)
    return give_value(s, items_of(value) + 2 * place)


define("new_tuple", cast(p_void, op_new_tuple))
define("new_list", cast(p_void, op_new_list))
define("freeze", cast(p_void, op_freeze))
define("append", cast(p_void, op_append))
define("pop", cast(p_void, op_pop))
define("length", cast(p_void, op_length))
define("item", cast(p_void, op_item))
define("slice", cast(p_void, op_slice))
define("contains", cast(p_void, op_contains))
define("unpack", cast(p_void, op_unpack))
define("transpose", cast(p_void, op_transpose))
define("start_loop", cast(p_void, op_start_loop))
define("next", cast(p_void, op_next))
