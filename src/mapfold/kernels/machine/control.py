"""Operations that move values, and that test them."""

from cython import NULL, Py_ssize_t, cast, cfunc, p_void, pointer
from cython.cimports.mapfold.kernels.c import PyErr_CheckSignals, PyErr_GivenExceptionMatches
from cython.cimports.mapfold.kernels.machine.layout import Instruction, Value

from .comparing import UNSURE, equality, order_of
from .objects import call_python
from .workspace import (
    IS_BOOL,
    IS_FLOAT,
    IS_INT,
    IS_LIST,
    IS_MATCH,
    IS_NONE,
    IS_OPAQUE,
    IS_STR,
    IS_TUPLE,
    IS_UNBOUND,
    Workspace,
    branch,
    copy_value,
    define,
    give_value,
)


@cfunc
def op_move(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return give_value(s, s.a)


@cfunc
def op_jump(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return s.jump


@cfunc
def op_repeat(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """A jump back, in a loop that might never end."""
    PyErr_CheckSignals()
    return s.jump


@cfunc
def op_give_up(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return NULL


@cfunc
def op_unbind(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    s.out.kind = IS_UNBOUND
    return s + 1


@cfunc
def op_check_bound(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return NULL if s.a.kind == IS_UNBOUND else s + 1


@cfunc
def op_is_bound(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return branch(s, s.a.kind != IS_UNBOUND)


@cfunc
def op_check_kind(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return s + 1 if s.option >> s.a.kind & 1 else NULL


@cfunc
def op_keep_best(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """A step of `min` or, with `option`, of `max`. With a key, `b` is the item's and `c` that of the best so far."""
    if s.out.kind != IS_UNBOUND:
        order: Py_ssize_t = order_of(s.b, s.c) if s.count > 1 else order_of(s.a, s.out)
        if order != (1 if s.option else -1):
            return NULL if order == UNSURE else s + 1
    if s.count > 1:
        copy_value(s.c, s.b)
    return give_value(s, s.a)


@cfunc
def op_catches(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return branch(s, PyErr_GivenExceptionMatches(m.error, cast(object, s.helper)))


@cfunc
def op_reraise(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    return s.handler


@cfunc
def op_truth(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    value: pointer[Value] = s.a
    if value.kind in (IS_STR, IS_TUPLE, IS_MATCH):
        return branch(s, value.length > 0)
    if value.kind in (IS_NONE, IS_BOOL, IS_INT):
        return branch(s, value.kind != IS_NONE and value.data.whole != 0)
    if value.kind == IS_FLOAT:
        return branch(s, value.data.real != 0)
    return call_python(s, m) if value.kind >= IS_OPAQUE else branch(s, value.data.collection.count > 0)


@cfunc
def op_is_same(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`b` is None, True or False."""
    return branch(s, s.a.kind == s.b.kind and (s.a.kind == IS_NONE or s.a.data.whole == s.b.data.whole))


@cfunc
def op_has_kind(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    """`b` has a bit for each kind of simple value that passes."""
    return call_python(s, m) if s.a.kind > IS_LIST else branch(s, s.b.data.whole >> s.a.kind & 1)


@cfunc
def op_equal(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    same: Py_ssize_t = equality(s.a, s.b)
    return call_python(s, m) if same == UNSURE else branch(s, same != 0)


@cfunc
def op_less(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    order: Py_ssize_t = order_of(s.a, s.b)
    return call_python(s, m) if order == UNSURE else branch(s, order < 0)


@cfunc
def op_at_most(s: pointer[Instruction], m: Workspace) -> pointer[Instruction]:
    order: Py_ssize_t = order_of(s.a, s.b)
    return call_python(s, m) if order == UNSURE else branch(s, order <= 0)


define("move", cast(p_void, op_move))
define("jump", cast(p_void, op_jump))
define("repeat", cast(p_void, op_repeat))
define("give_up", cast(p_void, op_give_up))
define("unbind", cast(p_void, op_unbind))
define("check_bound", cast(p_void, op_check_bound))
define("is_bound", cast(p_void, op_is_bound))
define("check_kind", cast(p_void, op_check_kind))
define("check_immutable", cast(p_void, op_check_kind))
define("keep_best", cast(p_void, op_keep_best))
define("catches", cast(p_void, op_catches))
define("reraise", cast(p_void, op_reraise))
define("truth", cast(p_void, op_truth))
define("is_same", cast(p_void, op_is_same))
define("has_kind", cast(p_void, op_has_kind))
define("equal", cast(p_void, op_equal))
define("less", cast(p_void, op_less))
define("at_most", cast(p_void, op_at_most))
