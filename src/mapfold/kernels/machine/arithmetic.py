"""Operations on numbers, and on their text."""

from cython import (
    NULL,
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
    p_uchar,
    p_void,
    pointer,
    ulonglong,
)
from cython.cimports.libc.math import fabs, isfinite
from cython.cimports.mapfold.kernels.c import add_overflows, product_overflows, subtraction_overflows
from cython.cimports.mapfold.kernels.machine.layout import Instruction, Value

from ..bytes.digits import read_decimal, read_few_digits, read_integer
from ..bytes.flags import is_between
from ..shuffle.lanes import rounding_error
from .collections import append_value
from .comparing import count_of, is_sequence, items_of, read_real
from .objects import call_python
from .sequences import join_sequences
from .strings import op_concatenate
from .workspace import (
    IS_BOOL,
    IS_FLOAT,
    IS_INT,
    IS_LIST,
    IS_STR,
    Workspace,
    define,
    give_float,
    give_int,
    give_text,
    give_value,
    is_whole,
    raises,
    take_bytes,
)

LOWEST_INT = declare(longlong, -(2**63) + 1)  # so that no negation or division can overflow
SUM_IS_COMPENSATED = declare(bint, sum([1e16, 1.0, -1e16]) == 1.0)  # as it is from Python 3.12


@cfunc
@inline
@exceptval(check=False)
def are_whole(s: pointer[Instruction]) -> bint:
    return is_whole(s.a) and is_whole(s.b)


@cfunc
@inline
@exceptval(check=False)
def read_reals(s: pointer[Instruction], left: pointer[double], right: pointer[double]) -> bint:
    return read_real(s.a, left) and read_real(s.b, right)


@cfunc
def op_add(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    total: longlong = 0
    left: double = 0
    right: double = 0
    if are_whole(s):
        return NULL if add_overflows(s.a.data.whole, s.b.data.whole, address(total)) else give_int(s, total)
    if read_reals(s, address(left), address(right)):
        return give_float(s, left + right)
    if s.a.kind == IS_STR and s.b.kind == IS_STR:
        return op_concatenate(s, m)
    return join_sequences(s, m) if is_sequence(s.a) and s.a.kind == s.b.kind else call_python(s, m)


@cfunc
def op_add_in_place(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind < IS_LIST:
        return op_add(s, m)
    if s.a.kind != IS_LIST or not is_sequence(s.b):
        return NULL
    index: Py_ssize_t
    for index in range(count_of(s.b)):
        if not append_value(m, s.a.data.collection, items_of(s.b) + index):
            return NULL
    return give_value(s, s.a)


@cfunc
def op_subtract(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    rest: longlong = 0
    left: double = 0
    right: double = 0
    if are_whole(s):
        return NULL if subtraction_overflows(s.a.data.whole, s.b.data.whole, address(rest)) else give_int(s, rest)
    return give_float(s, left - right) if read_reals(s, address(left), address(right)) else call_python(s, m)


@cfunc
def op_multiply(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    product: longlong = 0
    left: double = 0
    right: double = 0
    if are_whole(s):
        return NULL if product_overflows(s.a.data.whole, s.b.data.whole, address(product)) else give_int(s, product)
    return give_float(s, left * right) if read_reals(s, address(left), address(right)) else call_python(s, m)


@cfunc
def op_divide(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    left: double = 0
    right: double = 0
    return give_float(s, left / right) if read_reals(s, address(left), address(right)) and right else call_python(s, m)


@cfunc
@inline
@exceptval(check=False)
def can_divide(s: pointer[Instruction]) -> bint:
    return are_whole(s) and s.b.data.whole != 0 and s.a.data.whole >= LOWEST_INT


@cfunc
@inline
@exceptval(check=False)
def rounds_up(s: pointer[Instruction]) -> bint:
    """C rounds a quotient towards zero, and Python rounds it down."""
    return s.a.data.whole % s.b.data.whole != 0 and (s.a.data.whole < 0) != (s.b.data.whole < 0)


@cfunc
def op_floor_divide(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return give_int(s, s.a.data.whole // s.b.data.whole - rounds_up(s)) if can_divide(s) else call_python(s, m)


@cfunc
def op_modulo(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if not can_divide(s):
        return call_python(s, m)
    return give_int(s, s.a.data.whole % s.b.data.whole + (s.b.data.whole if rounds_up(s) else 0))


@cfunc
def op_negate(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if is_whole(s.a) and s.a.data.whole >= LOWEST_INT:
        return give_int(s, -s.a.data.whole)
    return give_float(s, -s.a.data.real) if s.a.kind == IS_FLOAT else call_python(s, m)


@cfunc
def op_absolute(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if is_whole(s.a) and s.a.data.whole >= LOWEST_INT:
        return give_int(s, max(s.a.data.whole, -s.a.data.whole))
    return give_float(s, fabs(s.a.data.real)) if s.a.kind == IS_FLOAT else call_python(s, m)


@cfunc
def op_add_to_sum(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """A step of `sum`. `c` gathers what rounding has left out, where Python's own `sum` does that."""
    if s.a.kind == IS_FLOAT and SUM_IS_COMPENSATED:
        if s.b.kind != IS_FLOAT:
            return NULL
        total: double = s.a.data.real + s.b.data.real
        s.c.data.real += rounding_error(s.a.data.real, s.b.data.real, total)
        return give_float(s, total) if isfinite(total) and isfinite(s.c.data.real) else NULL
    return op_add(s, m) if IS_BOOL <= s.a.kind <= IS_FLOAT and IS_BOOL <= s.b.kind <= IS_FLOAT else NULL


@cfunc
def op_end_sum(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    if s.a.kind == IS_FLOAT and s.b.data.real:
        return give_float(s, s.a.data.real + s.b.data.real)
    return give_value(s, s.a) if IS_INT <= s.a.kind <= IS_FLOAT else NULL


@cfunc
def op_check_int(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return give_int(s, s.a.data.whole) if is_whole(s.a) else NULL


@cfunc
@exceptval(check=False)
def is_no_number(at: p_uchar, end: p_uchar) -> bint:
    """Whether it is ASCII with no digit, as most stand-ins for a missing number are, and not inf, infinity or nan."""
    if at < end and ((end - 1)[0] | 32 in (ord("f"), ord("y"), ord("n")) or (end - 1)[0] < 32):
        return False
    while at < end and at[0] < 128 and not is_between(at[0], ord("0"), ord("9")):
        at += 1
    return at == end


@cfunc
@inline
@exceptval(check=False)
def without_spaces(value: pointer[Value], end: pointer[p_uchar]) -> p_uchar:
    at: p_uchar = value.data.text
    end[0] = at + value.length
    while at < end[0] and at[0] == 32:
        at += 1
    while at < end[0] and (end[0] - 1)[0] == 32:
        end[0] -= 1
    return at


@cfunc
def op_to_int(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    number: longlong = 0
    end: p_uchar = NULL
    if s.a.kind == IS_STR:
        at: p_uchar = without_spaces(s.a, address(end))
        if read_few_digits(at, end - at, address(number)) or read_integer(at, end, address(number)):
            return give_int(s, number)
        if is_no_number(at, end):
            return raises(s, m, ValueError)
    elif is_whole(s.a):
        return give_int(s, s.a.data.whole)
    elif s.a.kind == IS_FLOAT and fabs(s.a.data.real) < 9e18:
        return give_int(s, cast(longlong, s.a.data.real))
    return call_python(s, m)


@cfunc
def op_to_float(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    real: double = 0
    end: p_uchar = NULL
    if s.a.kind == IS_STR:
        at: p_uchar = without_spaces(s.a, address(end))
        if read_decimal(at, end, address(real)):
            return give_float(s, real)
        if is_no_number(at, end):
            return raises(s, m, ValueError)
    elif read_real(s.a, address(real)):
        return give_float(s, real)
    return call_python(s, m)


@cfunc
def op_to_text(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`option` is the fewest digits of an int, with zeros before them; or -1 for `str`, which takes a string too."""
    if s.a.kind == IS_STR and s.option < 0:
        return give_value(s, s.a)
    if s.a.kind != IS_INT or s.a.data.whole < 0:
        return call_python(s, m)
    room: Py_ssize_t = max(s.option, 20)
    end: p_uchar = take_bytes(m, room)
    if not end:
        return NULL
    end += room
    at: p_uchar = end
    number: ulonglong = s.a.data.whole
    while number or end - at < max(s.option, 1):
        at -= 1
        at[0] = ord("0") + number % 10
        number //= 10
    return give_text(s, at, end - at)


define("add", cast(p_void, op_add))
define("add_in_place", cast(p_void, op_add_in_place))
define("subtract", cast(p_void, op_subtract))
define("multiply", cast(p_void, op_multiply))
define("divide", cast(p_void, op_divide))
define("floor_divide", cast(p_void, op_floor_divide))
define("modulo", cast(p_void, op_modulo))
define("negate", cast(p_void, op_negate))
define("absolute", cast(p_void, op_absolute))
define("add_to_sum", cast(p_void, op_add_to_sum))
define("end_sum", cast(p_void, op_end_sum))
define("check_int", cast(p_void, op_check_int))
define("to_int", cast(p_void, op_to_int))
define("to_float", cast(p_void, op_to_float))
define("to_text", cast(p_void, op_to_text))
