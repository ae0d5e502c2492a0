"""Operations on dicts and sets."""

from cython import NULL, Py_ssize_t, bint, cast, cfunc, inline, p_void, pointer
from cython.cimports.mapfold.kernels.machine.layout import Collection, Instruction, Value

from .collections import (
    CANNOT_FIND,
    COUNTER,
    DEFAULTS_TO_FLOAT,
    DEFAULTS_TO_LIST,
    MAY_REPEAT,
    NOT_FOUND,
    ORDER_IS_LOST,
    ORDINARY,
    find_entry,
    give_collection,
    new_collection,
    value_for,
)
from .comparing import count_of, items_of
from .objects import call_python
from .workspace import (
    IS_DICT,
    IS_FLOAT,
    IS_INT,
    IS_LIST,
    IS_SET,
    IS_UNBOUND,
    Workspace,
    copy_value,
    define,
    give_int,
    give_value,
    is_whole,
    raises,
    set_whole,
)


@cfunc
def op_new_dict(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return give_collection(s, IS_DICT, new_collection(m, s.option))


@cfunc
def op_new_set(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """Python lays out a set that it makes of a set or dict, `a`, otherwise than by adding the items in turn."""
    is_lost: bint = s.count > 0 and s.a.kind >= IS_DICT
    return give_collection(s, IS_SET, new_collection(m, ORDER_IS_LOST if is_lost or s.option else ORDINARY))


@cfunc
def op_add_to_set(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return s + 1 if s.a.kind == IS_SET and value_for(m, s.a.data.collection, s.b) else NULL


@cfunc
@inline
def item_of_dict(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    table: pointer[Collection] = s.a.data.collection
    entry: Py_ssize_t = find_entry(table, s.b)
    if entry != NOT_FOUND:
        return give_value(s, table.items + 2 * entry + 1) if entry >= 0 else NULL
    if table.flavour in (ORDINARY, MAY_REPEAT):
        return raises(s, m, KeyError)
    if table.flavour == COUNTER:
        return give_int(s, 0)
    value: pointer[Value] = value_for(m, table, s.b)
    if not value:
        return NULL
    set_whole(value, IS_FLOAT if table.flavour == DEFAULTS_TO_FLOAT else IS_INT, 0)  # 0.0 has the bits of 0
    if table.flavour == DEFAULTS_TO_LIST:
        value.data.collection, value.kind = new_collection(m, ORDINARY), IS_LIST
    return give_value(s, value) if value.kind != IS_LIST or value.data.collection else NULL


@cfunc
def op_get(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    entry: Py_ssize_t = find_entry(s.a.data.collection, s.b) if s.a.kind == IS_DICT else CANNOT_FIND
    if entry == CANNOT_FIND:
        return call_python(s, m)
    return give_value(s, s.c if entry == NOT_FOUND else items_of(s.a) + 2 * entry + 1)


@cfunc
def op_set_default(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    value: pointer[Value] = value_for(m, s.a.data.collection, s.b) if s.a.kind == IS_DICT else NULL
    if not value:
        return NULL
    if value.kind == IS_UNBOUND:
        copy_value(value, s.c)
    return give_value(s, value)


@cfunc
def op_set_item(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    value: pointer[Value] = NULL
    if s.a.kind == IS_DICT:
        value = value_for(m, s.a.data.collection, s.b)
    elif s.a.kind == IS_LIST and is_whole(s.b) and -count_of(s.a) <= s.b.data.whole < count_of(s.a):
        value = items_of(s.a) + s.b.data.whole + (count_of(s.a) if s.b.data.whole < 0 else 0)
    if not value:
        return NULL
    assert not s.a.data.collection.original
    copy_value(value, s.c)
    return s + 1


define("new_dict", cast(p_void, op_new_dict))
define("new_set", cast(p_void, op_new_set))
define("add_to_set", cast(p_void, op_add_to_set))
define("get", cast(p_void, op_get))
define("set_default", cast(p_void, op_set_default))
define("set_item", cast(p_void, op_set_item))
