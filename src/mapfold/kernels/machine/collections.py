"""Lists, dicts and sets in the machine's memory."""

import cython
from cython import (
    NULL,
    Py_ssize_t,
    bint,
    cast,
    cfunc,
    declare,
    exceptval,
    inline,
    p_uchar,
    pointer,
    sizeof,
    uint,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.mapfold.kernels.machine.layout import Collection, Instruction, Value

from .comparing import equality, hash_value, same_text
from .workspace import IS_LIST, IS_STR, IS_UNBOUND, Workspace, copy_value, take_bytes, take_values

# A collection's flavour. A set's says how its items can be given in the order that Python's own set would have.
ORDINARY = declare(cython.const[cython.int], 0)  # for a set: by adding them to a Python set, in turn
COUNTER = declare(cython.const[cython.int], 1)
DEFAULTS_TO_INT = declare(cython.const[cython.int], 2)
DEFAULTS_TO_FLOAT = declare(cython.const[cython.int], 3)
DEFAULTS_TO_LIST = declare(cython.const[cython.int], 4)
MAY_REPEAT = declare(cython.const[cython.int], 5)  # a dict as it was read, in which a key's last entry counts
ORDER_IS_LOST = declare(cython.const[cython.int], 6)

MOST_SEARCHED_IN_TURN = declare(cython.const[Py_ssize_t], 8)
NOT_FOUND = declare(cython.const[Py_ssize_t], -1)
CANNOT_FIND = declare(cython.const[Py_ssize_t], -2)


@cfunc
@inline
@exceptval(check=False)
def new_collection(m: Workspace, flavour: cython.int) -> pointer[Collection]:
    """Empty. Its items start at the top of the memory, where they can grow in place."""
    made: pointer[Collection] = cast(pointer[Collection], take_bytes(m, sizeof(Collection)))
    if made:
        made.items, made.count, made.capacity = cast(pointer[Value], m.top), 0, 0
        made.index, made.index_size, made.flavour, made.original = NULL, 0, flavour, NULL
    return made


@cfunc
@inline
@exceptval(check=False)
def give_collection(s: pointer[Instruction], kind: uint, made: pointer[Collection]) -> pointer[Instruction]:
    s.out.data.collection, s.out.kind = made, kind
    return s + 1 if made else NULL


@cfunc
@inline
@exceptval(check=False)
def new_list_of_at_most(m: Workspace, count: Py_ssize_t) -> pointer[Collection]:
    """Fill its items without taking memory, and then call `give_list`."""
    made: pointer[Collection] = new_collection(m, ORDINARY)
    return made if made and count * cast(Py_ssize_t, sizeof(Value)) <= m.ceiling - m.top else NULL


@cfunc
@inline
@exceptval(check=False)
def give_list(
    s: pointer[Instruction], m: Workspace, made: pointer[Collection], end: pointer[Value]
) -> pointer[Instruction]:
    made.count = made.capacity = end - made.items
    m.top = cast(p_uchar, end)
    return give_collection(s, IS_LIST, made)


@cfunc
@exceptval(check=False)
def grow_collection(m: Workspace, grown: pointer[Collection], width: Py_ssize_t) -> bint:
    """`width` is the number of values in an entry."""
    more: Py_ssize_t = grown.capacity + 4
    if cast(p_uchar, grown.items + width * grown.capacity) == m.top:
        if not take_values(m, width * more):
            return False
    else:
        items: pointer[Value] = take_values(m, width * (grown.capacity + more))
        if not items:
            return False
        memcpy(items, grown.items, width * grown.count * sizeof(Value))
        grown.items = items
    grown.capacity += more
    return True


@cfunc
@inline
@exceptval(check=False)
def new_entry(m: Workspace, grown: pointer[Collection], width: Py_ssize_t) -> pointer[Value]:
    assert not grown.original
    if grown.count == grown.capacity and not grow_collection(m, grown, width):
        return NULL
    grown.count += 1
    return grown.items + width * (grown.count - 1)


@cfunc
@inline
@exceptval(check=False)
def append_value(m: Workspace, grown: pointer[Collection], value: pointer[Value]) -> bint:
    item: pointer[Value] = new_entry(m, grown, 1)
    if item:
        copy_value(item, value)
    return item != NULL


@cfunc
@inline
@exceptval(check=False)
def find_entry(table: pointer[Collection], key: pointer[Value]) -> Py_ssize_t:
    """The number of a key's entry in a dict or set, NOT_FOUND or CANNOT_FIND."""
    entry: Py_ssize_t
    if key.kind == IS_STR and not table.index:
        for entry in range(table.count - 1, -1, -1):
            other: pointer[Value] = table.items + 2 * entry
            if (
                other.length == key.length
                and other.kind == IS_STR
                and same_text(other.data.text, key.data.text, key.length)
            ):
                return entry
        return NOT_FOUND
    code: ulonglong = hash_value(key, 0)
    if not code:
        return CANNOT_FIND
    if not table.index:
        for entry in range(table.count - 1, -1, -1):
            if equality(table.items + 2 * entry, key) == 1:
                return entry
        return NOT_FOUND
    place: Py_ssize_t = (code >> 1) & (table.index_size - 1)
    while table.index[place]:
        entry = table.index[place] - 1
        if equality(table.items + 2 * entry, key) == 1:
            return entry
        place = (place + 1) & (table.index_size - 1)
    return NOT_FOUND


@cfunc
@exceptval(check=False)
def index_entry(table: pointer[Collection], entry: Py_ssize_t) -> void:
    place: Py_ssize_t = (hash_value(table.items + 2 * entry, 0) >> 1) & (table.index_size - 1)
    while table.index[place]:
        place = (place + 1) & (table.index_size - 1)
    table.index[place] = entry + 1


@cfunc
@exceptval(check=False)
def build_index(m: Workspace, table: pointer[Collection]) -> bint:
    size: Py_ssize_t = 16
    while size < 4 * table.count:
        size *= 2
    table.index, table.index_size = cast(pointer[uint], take_bytes(m, size * sizeof(uint))), size
    if not table.index:
        return False
    memset(table.index, 0, size * sizeof(uint))
    entry: Py_ssize_t
    for entry in range(table.count):
        index_entry(table, entry)
    return True


@cfunc
@exceptval(check=False)
def value_for(m: Workspace, table: pointer[Collection], key: pointer[Value]) -> pointer[Value]:
    """Where a key's value is. A new key's is unbound."""
    if not drop_repeats(m, table):
        return NULL
    entry: Py_ssize_t = find_entry(table, key)
    if entry != NOT_FOUND:
        return table.items + 2 * entry + 1 if entry >= 0 else NULL
    added: pointer[Value] = new_entry(m, table, 2)
    if not added:
        return NULL
    copy_value(added, key)
    added[1].kind = IS_UNBOUND
    if 2 * table.count <= table.index_size:
        index_entry(table, table.count - 1)
    elif table.count > MOST_SEARCHED_IN_TURN and not build_index(m, table):
        return NULL
    return added + 1


@cfunc
@exceptval(check=False)
def drop_repeats(m: Workspace, table: pointer[Collection]) -> bint:
    """Most dicts that are read are only looked into, so this waits until one is counted, listed or changed."""
    if table.flavour != MAY_REPEAT:
        return True
    read: pointer[Value] = table.items
    end: pointer[Value] = read + 2 * table.count
    table.flavour, table.count = ORDINARY, 0
    while read < end:
        value: pointer[Value] = value_for(m, table, read)  # it stays at or before `read`
        if not value:
            return False
        copy_value(value, read + 1)
        read += 2
    return True
