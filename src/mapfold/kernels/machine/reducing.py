"""Run a compiled reducer on the groups of a merge."""

from collections.abc import Callable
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
    sizeof,
)
from cython.cimports.mapfold.kernels.c import add_overflows, product_overflows
from cython.cimports.mapfold.kernels.machine.layout import Instruction, Value

from ..bytes.buffer import Buffer, extend, read_varint
from ..codec.values import SHOWN_KEY, skip_value
from ..shuffle.merge import Merge
from .machine import Machine
from .objects import load_object
from .stored import load_stored
from .workspace import IS_INT, IS_TUPLE, TEXT_SLACK, define

VALUES_AT_ONCE = declare(cython.const[Py_ssize_t], 1 << 20)  # in bytes
# The options of `next_value`, as in compiler/tidying.py.
ONLY_UNPACKED = declare(cython.const[cython.int], 1)  # so the memory of a tuple of numbers can be used again
ONLY_ADDED = declare(cython.const[cython.int], 2)  # the loop only adds the value, or constants, to totals
GROUPS_TRIED = declare(cython.const[Py_ssize_t], 200)


@final
@cclass
class ReduceMachine(Machine):
    """A group's values are copied from the merge a portion at a time, so that the interpreter can be given them too."""

    merge: Merge
    portion: Buffer
    at: p_uchar
    portion_end: p_uchar
    portions: Py_ssize_t  # of the group in hand, so far
    repeats: longlong
    has_started: bint

    def reduce(self, merge: Merge, reducer: Callable[[Any, Any], Any], merge_from: Callable[[bytes], Merge]) -> None:
        """`merge_from` reads the runs again, for a group that is left once its first values are gone."""
        self.merge, self.portion = merge, Buffer()
        key: Buffer = Buffer()
        while (self.records < GROUPS_TRIED or 2 * self.left < self.records) and merge.next_group(True):
            key.size = self.portions = self.repeats = 0
            self.has_started = False
            key.put_sized(merge.first.key, merge.first.key_length)
            self.read_portion()
            self.forget_record()
            self.records += 1
            if load_object(self, merge.key, self.key, {}, 0) and self.execute():
                continue
            self.left += 1
            if self.portions > 1 or merge.in_group:
                again = merge_from(cast(p_char, merge.group.data)[: merge.group.size])
            else:
                key.put_sized(self.portion.data, self.portion_end - self.portion.data)
                again = Merge([iter([key.take()])], b"", merge.partitioned, merge.grouped)
            again.reduce(reducer, self.sink, 1)
        merge.reduce(reducer, self.sink)

    @cfunc
    @exceptval(-1)
    def read_portion(self) -> Py_ssize_t:
        merge: Merge = self.merge
        self.portion.size = 0
        while merge.in_group and self.portion.size < VALUES_AT_ONCE:
            self.portion.put(merge.first.values, merge.first.values_end - merge.first.values)
            merge.next_record()
        self.portion_end = extend(self.portion, TEXT_SLACK)
        self.at = self.portion.data
        self.portions += 1
        return 0


@cfunc
def op_start_values(s: pointer[Instruction], m: ReduceMachine) -> pointer[Instruction]:
    is_second_pass: bint = m.has_started
    m.has_started = True
    return NULL if is_second_pass else s + 1


@cfunc
def op_next_value(s: pointer[Instruction], m: ReduceMachine) -> pointer[Instruction]:
    while m.at == m.portion_end or m.at[0] >= SHOWN_KEY:
        if m.at == m.portion_end:
            if not m.merge.in_group:
                return s.jump
            m.read_portion()
        elif m.at[0] == SHOWN_KEY:
            m.at = skip_value(m.at)
        else:
            m.at += 1
            m.repeats = read_varint(address(m.at)) - 1
    top: p_uchar = m.top
    end: p_uchar = load_stored(m, m.at, s.out, m.portions == 1 and not m.merge.in_group)
    if s.option == ONLY_UNPACKED and s.out.kind == IS_TUPLE and m.top == top + s.out.length * sizeof(Value):
        m.top = top
    if m.repeats and s.option == ONLY_ADDED and end and not add_repeats(s, m):
        return NULL
    if m.repeats:
        m.repeats -= 1
    else:
        m.at = end
    return s + 1 if end else NULL


@cfunc
@exceptval(check=False)
def add_repeats(s: pointer[Instruction], m: ReduceMachine) -> bint:
    """If the loop adds only ints, do at once all its turns for this value but one. False if a total overflows."""
    step: pointer[Instruction] = s + 1
    while step + 1 < s.jump:
        if step.a.kind != IS_INT or step.b.kind != IS_INT:
            return True
        step += 1
    amount: longlong = 0
    while step > s + 1:
        step -= 1
        if product_overflows(step.b.data.whole, m.repeats, address(amount)):
            return False
        if add_overflows(step.a.data.whole, amount, address(step.a.data.whole)):
            return False
    m.repeats = 0
    return True


define("start_values", cast(p_void, op_start_values))
define("next_value", cast(p_void, op_next_value))
