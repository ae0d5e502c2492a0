"""What every operation works with: values in registers, and memory that lasts for one record.

An operation returns the next instruction, or NULL to hand the record to the interpreter. No value is ever NaN, an int
past 64 bits or a string with a lone surrogate. Every string can be read `TEXT_SLACK` bytes past its end.
"""

from typing import Any

import cython
from cython import (
    NULL,
    Py_ssize_t,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    inline,
    longlong,
    p_uchar,
    p_void,
    pointer,
    sizeof,
    uint,
    ulonglong,
    void,
)
from cython.cimports.libc.math import isnan
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.mapfold.kernels.machine.layout import Instruction, Value

from ..bytes.buffer import Buffer

IS_UNBOUND = declare(cython.const[uint], 0)
IS_NONE = declare(cython.const[uint], 1)
IS_BOOL = declare(cython.const[uint], 2)
IS_INT = declare(cython.const[uint], 3)
IS_FLOAT = declare(cython.const[uint], 4)
IS_STR = declare(cython.const[uint], 5)
IS_TUPLE = declare(cython.const[uint], 6)
IS_LIST = declare(cython.const[uint], 7)
IS_DICT = declare(cython.const[uint], 8)
IS_SET = declare(cython.const[uint], 9)
IS_MATCH = declare(cython.const[uint], 10)
IS_OPAQUE = declare(cython.const[uint], 11)  # an object that only Python can look into
IS_NAMED = declare(cython.const[uint], 12)  # a named tuple of strings and numbers, whose class lies before its items

TEXT_SLACK = declare(cython.const[Py_ssize_t], 128)
DEEPEST_VALUE = declare(cython.const[Py_ssize_t], 16)

OPERATIONS: dict[str, int] = {}


@cfunc
def define(name: str, operation: p_void) -> void:
    OPERATIONS[name] = cast(ulonglong, operation)


@cclass
class Workspace:
    memory: p_uchar
    floor: p_uchar  # the constants lie below this
    top: p_uchar
    ceiling: p_uchar
    error: Any  # the class of the exception that a handler is about to look at
    # The last place found in a string, so that a loop over its indexes does not count from the start each time.
    seen_text: p_uchar
    seen_index: Py_ssize_t
    seen_offset: Py_ssize_t
    measured: Value  # the last long string whose characters were counted
    measured_count: Py_ssize_t
    unsorted: Buffer  # for a sort
    opaque_types: frozenset[type]  # of the results that are kept as objects
    opaque: list[Any]  # keeps those of the record in hand alive

    def __cinit__(self) -> None:
        self.unsorted, self.opaque = Buffer(), []

    def __dealloc__(self) -> None:
        free(self.memory)

    @cfunc
    @final
    @exceptval(-1)
    def reserve(self, size: Py_ssize_t) -> Py_ssize_t:
        """The system gives only the pages that are touched."""
        free(self.memory)
        self.memory = cast(p_uchar, malloc(size + TEXT_SLACK))
        if not self.memory:
            raise MemoryError
        self.floor = self.top = self.memory
        self.ceiling = self.memory + (size & ~7)
        return 0

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def forget_record(self) -> Py_ssize_t:
        self.top, self.seen_text, self.measured.length = self.floor, NULL, 0
        if len(self.opaque):
            self.opaque = []
        return 0


@cfunc
@inline
@exceptval(check=False)
def take_bytes(m: Workspace, size: Py_ssize_t) -> p_uchar:
    """NULL if the record needs more memory than the machine has."""
    if size > m.ceiling - m.top:
        return NULL
    m.top += (size + 7) & ~7
    return m.top - ((size + 7) & ~7)


@cfunc
@inline
@exceptval(check=False)
def take_values(m: Workspace, count: Py_ssize_t) -> pointer[Value]:
    return cast(pointer[Value], take_bytes(m, count * sizeof(Value)))


@cfunc
@inline
@exceptval(check=False)
def keep_up_to(m: Workspace, end: p_uchar) -> void:
    """Give back the rest of what was last taken."""
    m.top = end + (-cast(ulonglong, end) & 7)


@cfunc
@inline
@exceptval(check=False)
def copy_value(target: pointer[Value], source: pointer[Value]) -> void:
    target.data.whole, target.length, target.kind = source.data.whole, source.length, source.kind


@cfunc
@inline
@exceptval(check=False)
def set_text(value: pointer[Value], text: p_uchar, length: Py_ssize_t) -> void:
    value.data.text, value.length, value.kind = text, length, IS_STR


@cfunc
@inline
@exceptval(check=False)
def set_whole(value: pointer[Value], kind: uint, number: longlong) -> void:
    value.data.whole, value.kind = number, kind


@cfunc
@inline
@exceptval(check=False)
def is_whole(value: pointer[Value]) -> bint:
    return value.kind in (IS_INT, IS_BOOL)


@cfunc
@inline
@exceptval(check=False)
def give_int(s: pointer[Instruction], number: longlong) -> pointer[Instruction]:
    set_whole(s.out, IS_INT, number)
    return s + 1


@cfunc
@inline
@exceptval(check=False)
def give_float(s: pointer[Instruction], real: double) -> pointer[Instruction]:
    s.out.data.real, s.out.kind = real, IS_FLOAT
    return NULL if isnan(real) else s + 1


@cfunc
@inline
@exceptval(check=False)
def give_text(s: pointer[Instruction], text: p_uchar, length: Py_ssize_t) -> pointer[Instruction]:
    set_text(s.out, text, length)
    return s + 1


@cfunc
@inline
@exceptval(check=False)
def give_tuple(s: pointer[Instruction], items: pointer[Value], count: Py_ssize_t) -> pointer[Instruction]:
    s.out.data.items, s.out.length, s.out.kind = items, count, IS_TUPLE
    return s + 1


@cfunc
@inline
@exceptval(check=False)
def give_value(s: pointer[Instruction], value: pointer[Value]) -> pointer[Instruction]:
    copy_value(s.out, value)
    return s + 1


@cfunc
@inline
@exceptval(check=False)
def branch(s: pointer[Instruction], truth: bint) -> pointer[Instruction]:
    return s + 1 if (truth != 0) == s.option & 1 else s.jump


@cfunc
@inline
@exceptval(check=False)
def raises(s: pointer[Instruction], m: Workspace, error: Any) -> pointer[Instruction]:
    m.error = error
    return s.handler
