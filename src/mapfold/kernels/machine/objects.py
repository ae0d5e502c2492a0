"""The way out to Python. An operation handles its usual operands itself, and gives any others to the function that
defines it. So it is exact, raises what Python raises, and costs one call instead of the whole record.
"""

import sys
from collections import Counter, defaultdict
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
    longlong,
    p_char,
    p_uchar,
    p_void,
    pointer,
    ulonglong,
)
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8
from cython.cimports.mapfold.kernels.machine.layout import Collection, Instruction, Value

from ..codec.values import is_machine_int, utf8_of
from .collections import (
    COUNTER,
    DEFAULTS_TO_FLOAT,
    DEFAULTS_TO_INT,
    DEFAULTS_TO_LIST,
    ORDER_IS_LOST,
    ORDINARY,
    append_value,
    new_collection,
    value_for,
)
from .comparing import count_of, is_sequence, items_of
from .workspace import (
    DEEPEST_VALUE,
    IS_BOOL,
    IS_DICT,
    IS_FLOAT,
    IS_INT,
    IS_LIST,
    IS_NAMED,
    IS_NONE,
    IS_OPAQUE,
    IS_SET,
    IS_STR,
    IS_TUPLE,
    Workspace,
    branch,
    copy_value,
    define,
    give_value,
    raises,
    set_text,
    set_whole,
    take_bytes,
    take_values,
)

DEFAULT_MAKERS = {DEFAULTS_TO_INT: int, DEFAULTS_TO_FLOAT: float, DEFAULTS_TO_LIST: list}
OPAQUE_BYTES = declare(cython.const[Py_ssize_t], 256)  # what an object counts as, of the memory for a record
NO_COPIES: dict[int, tuple[Any, int, int]] = {}


class NeedsInterpreter(Exception):
    """A value has no form on the other side."""


@final
@cclass
class MethodCaller:
    """Calls the method of a name on its first argument, whatever that is."""

    name: str

    def __init__(self, name: str) -> None:
        self.name = sys.intern(name)

    def __call__(self, receiver: Any, *arguments: Any, **options: Any) -> Any:
        return getattr(receiver, self.name)(*arguments, **options)


@cfunc
def object_of(value: pointer[Value], copies: dict[int, tuple[Any, int, int]] | None, depth: Py_ssize_t) -> Any:
    """`copies` is told of each collection that is copied, by the copy's id."""
    if value.kind == IS_STR:
        return PyUnicode_DecodeUTF8(cast(p_char, value.data.text), value.length, NULL)
    if value.kind == IS_INT:
        return value.data.whole
    if value.kind == IS_FLOAT:
        return value.data.real
    if value.kind in (IS_NONE, IS_BOOL):
        return None if value.kind == IS_NONE else value.data.whole != 0
    if value.kind == IS_OPAQUE and value.data.python:
        return cast(object, value.data.python)
    if value.kind == IS_NAMED:
        fields = [object_of(value.data.items + index, None, depth) for index in range(value.length)]
        return tuple.__new__(cast(object, (value.data.items - 1).data.python), fields)
    if not IS_TUPLE <= value.kind <= IS_SET or depth > DEEPEST_VALUE:
        raise NeedsInterpreter
    if value.kind != IS_TUPLE and value.data.collection.original:
        made = cast(object, value.data.collection.original)
    else:
        made = copy_of_items(value, copies, depth + 1)
    if copies is not None and value.kind != IS_TUPLE:
        copies[id(made)] = made, value.kind, cast(ulonglong, value.data.collection)
    return made


@cfunc
def copy_of_items(value: pointer[Value], copies: dict[int, tuple[Any, int, int]] | None, depth: Py_ssize_t) -> Any:
    items: pointer[Value] = items_of(value)
    index: Py_ssize_t
    if value.kind != IS_DICT:
        stride: Py_ssize_t = 2 if value.kind == IS_SET else 1
        listed = [object_of(items + stride * index, copies, depth) for index in range(count_of(value))]
        return listed if value.kind == IS_LIST else tuple(listed) if value.kind == IS_TUPLE else set(listed)
    flavour: cython.int = value.data.collection.flavour
    made: Any = (
        Counter() if flavour == COUNTER else defaultdict(DEFAULT_MAKERS[flavour]) if flavour in DEFAULT_MAKERS else {}
    )
    for index in range(count_of(value)):
        made[object_of(items + 2 * index, copies, depth)] = object_of(items + 2 * index + 1, copies, depth)
    return made


@cfunc
def load_object(m: Workspace, thing: Any, out: pointer[Value], copies: Any, depth: Py_ssize_t) -> bint:
    """False if it has no form in the machine, or no room. `copies` is None for a constant, which is kept alive."""
    length: Py_ssize_t = 0
    number: longlong = 0
    if type(thing) is str:
        text: p_uchar = utf8_of(thing, address(length))
        room: p_uchar = take_bytes(m, length) if text else NULL
        if room:
            memcpy(room, text, length)
            set_text(out, room, length)
        return room != NULL
    if is_machine_int(thing, address(number)):
        set_whole(out, IS_INT, number)
    elif type(thing) is float:
        out.data.real, out.kind = thing, IS_FLOAT
        return not isnan(out.data.real)
    elif thing is None or type(thing) is bool:
        set_whole(out, IS_NONE if thing is None else IS_BOOL, thing is True)
    elif copies and id(thing) in copies:  # the same list, and not one like it
        _, out.kind, place = copies[id(thing)]
        out.data.collection = cast(pointer[Collection], cast(ulonglong, place))
    else:
        return depth <= DEEPEST_VALUE and load_items(m, thing, out, copies, depth + 1)
    return True


@cfunc
def load_items(m: Workspace, thing: Any, out: pointer[Value], copies: Any, depth: Py_ssize_t) -> bint:
    kind: Any = type(thing)
    item = declare(Value)
    made: pointer[Collection] = new_collection(m, COUNTER if kind is Counter else ORDINARY)
    if not made:
        return False
    if kind is tuple or kind is list:
        for each in thing:
            if not load_object(m, each, address(item), copies, depth) or not append_value(m, made, address(item)):
                return False
    elif kind is dict or kind is Counter or kind is set or (kind is frozenset and copies is None):
        for each in thing:
            is_loaded: bint = load_object(m, each, address(item), copies, depth)
            value: pointer[Value] = value_for(m, made, address(item)) if is_loaded else NULL
            if not value or (isinstance(thing, dict) and not load_object(m, thing[each], value, copies, depth)):
                return False
    else:
        return False
    if kind is tuple:
        out.data.items, out.length, out.kind = made.items, made.count, IS_TUPLE
        return True
    out.data.collection, out.kind = made, IS_LIST if kind is list else IS_DICT if isinstance(thing, dict) else IS_SET
    if copies is None:
        made.original = cast(p_void, thing)
    elif kind is set:
        made.flavour = ORDER_IS_LOST
    return True


@cfunc
@exceptval(check=False)
def has_lost_order(value: pointer[Value], depth: Py_ssize_t) -> bint:
    if value.kind == IS_SET:
        return value.data.collection.flavour == ORDER_IS_LOST
    if not IS_TUPLE <= value.kind <= IS_DICT or (value.kind != IS_TUPLE and value.data.collection.original):
        return False
    index: Py_ssize_t
    for index in range(count_of(value) * (2 if value.kind == IS_DICT else 1)):
        if depth > DEEPEST_VALUE or has_lost_order(items_of(value) + index, depth + 1):
            return True
    return False


@cfunc
def call_python(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    copies: dict[int, tuple[Any, int, int]] = NO_COPIES
    index: Py_ssize_t
    for index in range(s.count):
        if IS_TUPLE <= s.operands[index].kind <= IS_SET:
            copies = {}
    try:
        arguments = [object_of(s.operands[index], copies, 0) for index in range(s.count)]
    except NeedsInterpreter:
        return NULL
    try:
        result = cast(object, s.function)(*arguments)
    except (MemoryError, RecursionError):
        return NULL
    except Exception as error:
        return raises(s, m, type(error))
    if s.jump:
        return branch(s, bool(result))
    if type(result) in m.opaque_types:
        m.opaque.append(result)
        s.out.data.python, s.out.kind = cast(p_void, result), IS_OPAQUE
        return s + 1 if take_bytes(m, OPAQUE_BYTES + (len(result) if type(result) is bytes else 0)) else NULL
    if copies and not isinstance(result, (bool, set)):
        for index in range(s.count):
            if has_lost_order(s.operands[index], 0):  # the result may show that order
                return NULL
    return s + 1 if load_object(m, result, s.out, copies, 0) else NULL


@cfunc
def op_name_tuple(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """The helper is the class, and `option` the number of its fields."""
    items: pointer[Value] = take_values(m, s.option + 1)
    if not items or not is_sequence(s.a) or count_of(s.a) != s.option:
        return NULL
    items.data.python = s.helper
    index: Py_ssize_t
    for index in range(s.option):
        if items_of(s.a)[index].kind > IS_STR:
            return NULL
        copy_value(items + 1 + index, items_of(s.a) + index)
    s.out.data.items, s.out.length, s.out.kind = items + 1, s.option, IS_NAMED
    return s + 1


@cfunc
def op_attribute(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`b` is its name. The helper and `option` remember the last named tuple's class, and the field's place in it."""
    if s.a.kind != IS_NAMED:
        return call_python(s, m)
    named: p_void = (s.a.data.items - 1).data.python
    if named != s.helper:
        fields, name = cast(object, named)._fields, object_of(s.b, None, 0)
        if name not in fields:
            return NULL
        s.helper, s.option = named, fields.index(name)
    return give_value(s, s.a.data.items + s.option)


define("name_tuple", cast(p_void, op_name_tuple))
define("attribute", cast(p_void, op_attribute))
define("call_python", cast(p_void, call_python))
