"""Values as bytes. The common types have a short form of their own; everything else is pickled."""

import pickle
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    longlong,
    p_char,
    p_uchar,
    pointer,
    uchar,
    ulonglong,
)
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.c import (
    PyLong_AsLongLongAndOverflow,
    PyUnicode_AsUTF8AndSize,
    PyUnicode_DATA,
    PyUnicode_DecodeUTF8,
    PyUnicode_GET_LENGTH,
    PyUnicode_IS_COMPACT_ASCII,
)

from mapfold.errors import PairError
from mapfold.sending.boxes import NUMPY_NUMBERS, box_of, opener

from ..bytes.buffer import Buffer, extend, read_varint

# A first byte below these is itself the value: a small int.
VALUE_NONE = declare(cython.const[uchar], 0x80)
VALUE_FALSE = declare(cython.const[uchar], 0x81)
VALUE_TRUE = declare(cython.const[uchar], 0x82)
VALUE_INT = declare(cython.const[uchar], 0x83)
VALUE_NEGATIVE = declare(cython.const[uchar], 0x84)
VALUE_FLOAT = declare(cython.const[uchar], 0x85)
VALUE_STR = declare(cython.const[uchar], 0x86)
VALUE_BYTES = declare(cython.const[uchar], 0x87)
VALUE_PICKLE = declare(cython.const[uchar], 0x88)
VALUE_TUPLE = declare(cython.const[uchar], 0x89)
VALUE_LIST = declare(cython.const[uchar], 0x8A)
VALUE_BOX = declare(cython.const[uchar], 0x8B)  # like a tuple of a label and some contents: see sending/boxes.py
# Not a value: among a key's values it marks the key as it was first seen, such as 1.0 or True for the key 1.
SHOWN_KEY = declare(cython.const[uchar], 0x8C)
VALUE_REPEAT = declare(cython.const[uchar], 0x8D)  # among a key's values: a count, and a value that comes so often
NUMPY_TYPES = declare(dict, NUMPY_NUMBERS)
ONE = declare(object, 1)
UNPICKLED_DEPTH = declare(cython.const[Py_ssize_t], 4)


@cfunc
@inline
def utf8_of(text: object, length: pointer[Py_ssize_t]) -> p_uchar:
    """The bytes of a string, which keeps them alive; NULL if it holds a lone surrogate."""
    if PyUnicode_IS_COMPACT_ASCII(text):
        length[0] = PyUnicode_GET_LENGTH(text)
        return cast(p_uchar, PyUnicode_DATA(text))
    return utf8_of_wide(text, length)


@cfunc
def utf8_of_wide(text: object, length: pointer[Py_ssize_t]) -> p_uchar:
    try:
        return cast(p_uchar, PyUnicode_AsUTF8AndSize(text, length))
    except UnicodeEncodeError:
        return cython.NULL


@cfunc
@inline
def is_machine_int(value: object, number: pointer[longlong]) -> bint:
    if value is ONE:  # by far the commonest, and there is only one of it
        number[0] = 1
        return True
    if type(value) is not int:
        return False
    overflow: cython.int = 0
    number[0] = PyLong_AsLongLongAndOverflow(value, address(overflow))
    return not overflow


@cfunc
def put_int(out: Buffer, number: longlong) -> Py_ssize_t:
    if 0 <= number < VALUE_NONE:
        return out.put_byte(number)
    out.put_byte(VALUE_INT if number > 0 else VALUE_NEGATIVE)
    return out.put_varint(number if number > 0 else ~number)


@cfunc
@inline
def put_float(out: Buffer, real: double) -> Py_ssize_t:
    data: p_uchar = extend(out, 9)
    data[0] = VALUE_FLOAT
    memcpy(data + 1, address(real), 8)
    return 0


@cfunc
def is_flat(items: list[Any]) -> bint:
    """Only such a list is written item by item: any other might hold itself, which takes pickle."""
    for item in items:  # noqa: SIM110 (a generator would not compile to a loop)
        if type(item) is not str and type(item) is not int and type(item) is not float:
            return False
    return True


@cfunc
def put_value(out: Buffer, value: Any, depth: Py_ssize_t) -> Py_ssize_t:
    number: longlong = 0
    length: Py_ssize_t = 0
    if is_machine_int(value, address(number)):
        return put_int(out, number)
    if type(value) is str:
        text: p_uchar = utf8_of(value, address(length))
        if text:
            out.put_byte(VALUE_STR)
            return out.put_sized(text, length)
    elif value is None:
        return out.put_byte(VALUE_NONE)
    elif type(value) is float:
        return put_float(out, value)
    elif value is True or value is False:
        return out.put_byte(VALUE_TRUE if value is True else VALUE_FALSE)
    elif type(value) is bytes:
        out.put_byte(VALUE_BYTES)
        return out.put_sized(value, len(value))
    elif (type(value) is tuple and depth < UNPICKLED_DEPTH) or (type(value) is list and is_flat(value)):
        out.put_byte(VALUE_TUPLE if type(value) is tuple else VALUE_LIST)
        out.put_varint(len(value))
        for item in value:
            put_value(out, item, depth + 1)
        return 0
    elif put_boxed(out, value):
        return 0
    pickled: bytes = pickle_value(value)
    out.put_byte(VALUE_PICKLE)
    return out.put_sized(pickled, len(pickled))


@cfunc
@exceptval(-1)
def put_boxed(out: Buffer, value: Any) -> bint:
    known: Any = NUMPY_TYPES.get(type(value))
    if known is not None:
        out.put_byte(VALUE_BOX)
        out.put_byte(2)
        out.put_byte(known[0])
        if known[1] is float:
            put_float(out, value)
        else:
            put_value(out, known[1](value), 0)
        return True
    try:
        box: Any = box_of(type(value))
    except Exception:
        return False  # pickling the value will say what is wrong with its class
    contents: Any = None if box is None else box[1](value)
    if contents is None:
        return False
    out.put_byte(VALUE_BOX)
    out.put_varint(len(contents) + 1)
    put_value(out, box[0], 0)
    for item in contents:
        put_value(out, item, 0)
    return True


def pickle_value(value: object) -> bytes:
    import mapfold.sending.pickling  # slow to import, and most jobs never need it

    try:
        return mapfold.sending.pickling.dump_value(value)
    except MemoryError:
        raise
    except Exception as error:
        raise PairError(f"a {type(value).__name__} cannot be stored as a value: {error}") from None


@cfunc
def read_value(at: pointer[p_uchar]) -> Any:
    """Read what `put_value` wrote, and move `at` past it."""
    tag: uchar = at[0][0]
    at[0] += 1
    if tag < VALUE_NONE:
        return tag
    if tag <= VALUE_TRUE:
        return None if tag == VALUE_NONE else tag == VALUE_TRUE
    if tag == VALUE_FLOAT:
        real: double = 0
        memcpy(address(real), at[0], 8)
        at[0] += 8
        return real
    number: longlong = read_varint(at)
    if tag <= VALUE_NEGATIVE:
        return number if tag == VALUE_INT else ~number
    if tag == VALUE_TUPLE and number == 2:
        return read_value(at), read_value(at)
    if tag == VALUE_BOX:
        label = read_value(at)
        return opener(label)(read_value(at) if type(label) is int else [read_value(at) for _ in range(number - 1)])
    if tag >= VALUE_TUPLE:
        items = [read_value(at) for _ in range(number)]
        return tuple(items) if tag == VALUE_TUPLE else items
    data: p_char = cast(p_char, at[0])
    at[0] += number
    if tag == VALUE_STR:
        return PyUnicode_DecodeUTF8(data, number, cython.NULL)
    return data[:number] if tag == VALUE_BYTES else pickle.loads(data[:number])


@cfunc
@inline
@exceptval(check=False)
def read_int(at: pointer[p_uchar], number: pointer[longlong]) -> bint:
    """Read the value if it is a machine int. Otherwise return False, and leave `at` where it is."""
    tag: uchar = at[0][0]
    if tag >= VALUE_NONE and tag != VALUE_INT and tag != VALUE_NEGATIVE:
        return False
    at[0] += 1
    number[0] = tag if tag < VALUE_NONE else cast(longlong, read_varint(at))
    if tag == VALUE_NEGATIVE:
        number[0] = ~number[0]
    return True


@cfunc
@exceptval(check=False)
def skip_value(data: p_uchar) -> p_uchar:
    """Where the value, or the shown key, that starts at `data` ends."""
    tag: uchar = data[0]
    data += 1
    if tag <= VALUE_TRUE:
        return data
    if tag == VALUE_FLOAT:
        return data + 8
    if tag == SHOWN_KEY:
        return skip_value(data)
    count: ulonglong = read_varint(address(data))
    if tag <= VALUE_NEGATIVE:
        return data
    if tag == VALUE_REPEAT:
        return skip_value(data)
    if tag <= VALUE_PICKLE:
        return data + count
    for _ in range(count):
        data = skip_value(data)
    return data
