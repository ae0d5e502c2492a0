"""The machine: loads a program, and runs it on one record at a time. A record's pairs and counts are all or nothing."""

from collections import Counter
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
    inline,
    longlong,
    p_uchar,
    p_void,
    pointer,
    sizeof,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.mapfold.kernels.c import product_overflows
from cython.cimports.mapfold.kernels.machine.layout import Instruction, Operation, Value

from mapfold.errors import PairError

from ..bytes.buffer import Buffer, copy_bytes, extend, load_word
from ..codec.keys import KEY_STR, MAX_KEY_BYTES
from ..codec.sink import Sink, drain_pairs
from ..codec.values import SHOWN_KEY, read_value, skip_value
from ..codec.writers import Writer
from ..shuffle.accumulators import BARE_NUMBERS, Accumulator
from ..shuffle.collector import Collector, Staged
from ..shuffle.hash_shuffle import HashCollector
from ..shuffle.partitions import Partitioner, partition_hash
from ..shuffle.table import Probe, Slot, Table, find_slot, slots_in_use
from .comparing import hash_value
from .objects import NeedsInterpreter, load_object
from .stored import given_object, holds_only_numbers, write_key, write_key_as_object, write_value
from .workspace import IS_FLOAT, IS_INT, IS_OPAQUE, IS_STR, IS_TUPLE, OPERATIONS, Workspace, define

MOST_WAITING_PAIRS = declare(cython.const[Py_ssize_t], 1 << 16)


@cclass
class Machine(Workspace):
    """`room` is the memory for one record. `records` counts those that it has run, and `left` those that it left."""

    program: Any
    code: Buffer
    registers: Buffer
    key: pointer[Value]
    value: pointer[Value]
    room: Py_ssize_t
    sink: Sink
    collector: Collector | None  # the sink, if pairs can be staged in it as bytes
    is_writing: bint
    pair: Buffer  # for a Writer, the pair in hand as it is stored
    waiting: list[tuple[Any, Any]]  # for any other sink, the pairs of the record in hand
    weight: longlong  # how many times the record in hand counts, or 0 for a record of the input
    counts: Buffer  # what it has added to counters: for each, the amount and the name
    totals: Table
    records = declare(Py_ssize_t, visibility="readonly")
    left = declare(Py_ssize_t, visibility="readonly")

    def __init__(self, program: Any, sink: Sink, room: int) -> None:
        self.program, self.sink, self.room, self.waiting = program, sink, room, []
        self.pair, self.opaque_types = Buffer(), program.opaque_types
        self.counts, self.totals, self.is_writing = Buffer(), Table(), isinstance(sink, Writer)
        if type(sink) in (Collector, HashCollector) and not cast(Collector, sink).calls_python():
            self.collector = cast(Collector, sink)
        operands = [program.key, program.value]
        operands += [each for step in program.instructions for each in (step.out, *step.operands) if each]
        places = {operand: place for place, operand in enumerate(dict.fromkeys(operands))}
        self.registers = Buffer()
        self.key = cast(pointer[Value], extend(self.registers, len(places) * sizeof(Value)))
        self.value = self.key + 1
        memset(self.key, 0, self.registers.size)
        size: Py_ssize_t = room
        while not self.load_constants(places, size + room):
            size *= 4
        self.floor, self.ceiling = self.top, self.top + (self.room & ~7)
        self.load_code(program.instructions, places)

    @cfunc
    @exceptval(-1)
    def load_constants(self, places: dict[Any, int], size: Py_ssize_t) -> bint:
        """False if they need more memory."""
        self.reserve(size)
        for operand, place in places.items():
            register: pointer[Value] = self.key + cast(Py_ssize_t, place)
            if hasattr(operand, "value") and not load_object(self, operand.value, register, None, 0):
                register.data.python, register.kind = cast(p_void, operand.value), IS_OPAQUE
            if self.ceiling - self.top < max(self.room, size // 2):
                return False
        return True

    @cfunc
    @exceptval(-1)
    def load_code(self, steps: list[Any], places: dict[Any, int]) -> Py_ssize_t:
        self.code = Buffer()
        extend(self.code, len(steps) * sizeof(Instruction) + sum([len(step.operands) + 3 for step in steps]) * 8)
        memset(self.code.data, 0, self.code.size)
        first: pointer[Instruction] = cast(pointer[Instruction], self.code.data)
        operands: pointer[pointer[Value]] = cast(pointer[pointer[Value]], first + len(steps))
        s: pointer[Instruction] = first
        index: Py_ssize_t
        for step in steps:
            for index, operand in enumerate(step.operands):
                operands[index] = self.key + cast(Py_ssize_t, places[operand])
            s.operands, s.a, s.b, s.c, s.count = operands, operands[0], operands[1], operands[2], len(step.operands)
            s.run, s.option = cast(p_void, cast(ulonglong, OPERATIONS[step.name])), step.option
            s.function, s.helper = cast(p_void, step.function), cast(p_void, step.helper)
            s.out = self.key + cast(Py_ssize_t, places[step.out]) if step.out else NULL
            s.jump = first + cast(Py_ssize_t, step.jump.at) if step.jump else NULL
            s.handler = first + cast(Py_ssize_t, step.handler.at) if step.handler else NULL
            operands += s.count + 3
            s += 1
        return 0

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def execute(self) -> bint:
        """Run the program on `key` and `value`. False, with nothing given, if the interpreter has to."""
        sink: Sink = self.sink
        size_before: Py_ssize_t = sink.staged.size
        pairs_before: Py_ssize_t = sink.staged_pairs
        s: pointer[Instruction] = cast(pointer[Instruction], self.code.data)
        while s and s.run:
            s = cast(Operation, s.run)(s, self)
        if s and (not self.waiting or self.give_waiting()):
            if self.counts.size:
                self.keep_counts()
            if sink.staged.size >= sink.batch_size:
                sink.flush()
            return True
        sink.staged.size, sink.staged_pairs, self.counts.size = size_before, pairs_before, 0
        self.waiting.clear()
        return False

    @cfunc
    @final
    @exceptval(-1)
    def give_waiting(self) -> bint:
        try:
            drain_pairs(self.sink, self.waiting, True)
        except Exception:  # it is raised again when the interpreter gives the same pairs
            return False
        self.waiting.clear()
        return True

    @cfunc
    @final
    @exceptval(-1)
    def keep_counts(self) -> Py_ssize_t:
        probe = declare(Probe)
        at: p_uchar = self.counts.data
        while at < self.counts.data + self.counts.size:
            length: Py_ssize_t = skip_value(at + 8) - at - 8
            self.totals.make_room(1)
            self.totals.aim(address(probe), at + 8, length)
            find_slot(self.totals, address(probe)).amount += cast(longlong, load_word(at))
            at += 8 + length
        self.counts.size = 0
        return 0

    def add_counts_to(self, counters: Counter[Any]) -> None:
        slots: pointer[pointer[Slot]] = slots_in_use(self.totals)
        index: Py_ssize_t
        for index in range(self.totals.count):
            name: p_uchar = self.totals.key_of(slots[index])
            counters[read_value(address(name))] += slots[index].amount
        self.totals.clear()


@cfunc
def op_add_to_counter(s: pointer[Instruction], m: Machine) -> pointer[Instruction]:
    """It takes amounts that are too small to overflow in any task."""
    if not hash_value(s.a, 0) or s.b.kind != IS_INT or not -(1 << 24) < s.b.data.whole < 1 << 24:
        return NULL
    amount: longlong = s.b.data.whole * max(m.weight, 1)
    m.counts.put(cast(p_uchar, address(amount)), 8)
    return s + 1 if write_value(m.counts, s.a, 0) else NULL


@cfunc
def op_emit(s: pointer[Instruction], m: Machine) -> pointer[Instruction]:
    sink: Sink = m.sink
    weight: longlong = max(m.weight, 1)
    amount: longlong = 0
    is_count: bint = s.a.kind == IS_STR and s.b.kind == IS_INT and s.a.length < MAX_KEY_BYTES
    if sink.staged.size > m.room:
        return NULL
    if m.collector is None:
        return s + 1 if emit_to_other_sink(m, s.a, s.b) else NULL
    if is_count and m.collector.takes_as_word(s.b.data.whole):
        if product_overflows(s.b.data.whole, weight, address(amount)):
            return NULL
        stage_text(m.collector, s.a, amount, 0)
        sink.staged_pairs += weight
        return s + 1
    if s.a.kind == IS_STR and s.a.length < MAX_KEY_BYTES and m.collector.is_plain and not m.weight:
        count: Py_ssize_t = bare_count(m.collector.accumulator, s.b)
        if count:
            write_bare(stage_text(m.collector, s.a, 0, 2 + 8 * count), s.b, count)
            sink.staged_pairs += 1
            return s + 1
    return s + 1 if emit_to_collector(m, s.a, s.b, weight) else NULL


@cfunc
@inline
def stage_text(collector: Collector, key: pointer[Value], amount: longlong, value_length: Py_ssize_t) -> p_uchar:
    """`Collector.stage_word`, with room for a value, which it returns. Both sides have slack for a whole move."""
    data: p_uchar = extend(collector.staged, (sizeof(Staged) + 1 + key.length + value_length + 7) & ~7)
    pair: pointer[Staged] = cast(pointer[Staged], data)
    pair.amount, pair.key_length, pair.shown_length, pair.value_length = amount, 1 + key.length, 0, value_length
    data += sizeof(Staged)
    data[0] = KEY_STR
    memcpy(data + 1, key.data.text, 16)
    if key.length > 16:
        copy_bytes(data + 1, key.data.text, key.length)
    return data + 1 + key.length


@cfunc
@inline
@exceptval(check=False)
def bare_count(accumulator: Accumulator, value: pointer[Value]) -> Py_ssize_t:
    """How many BARE_NUMBERS a value is staged as, or 0 if it cannot be."""
    count: Py_ssize_t = accumulator.bare_items
    if count != (value.length if value.kind == IS_TUPLE and value.length else 0) or accumulator.counts_any:
        return 0
    items: pointer[Value] = value.data.items if count else value
    index: Py_ssize_t
    for index in range(max(count, 1)):
        if not IS_INT <= items[index].kind <= IS_FLOAT:
            return 0
    return max(count, 1) + accumulator.pairs_with_one


@cfunc
@inline
@exceptval(check=False)
def write_bare(out: p_uchar, value: pointer[Value], count: Py_ssize_t) -> void:
    items: pointer[Value] = value.data.items if value.kind == IS_TUPLE else value
    one: longlong = 1
    floats: Py_ssize_t = 0
    index: Py_ssize_t
    memcpy(out + 8 * count - 6, address(one), 8)  # the last is overwritten, unless it is a Mean's count
    for index in range(value.length if value.kind == IS_TUPLE else 1):
        floats |= (items[index].kind == IS_FLOAT) << index
        memcpy(out + 2 + 8 * index, address(items[index].data.whole), 8)
    out[0], out[1] = BARE_NUMBERS, floats


@cfunc
@exceptval(-1)
def emit_to_other_sink(m: Machine, key: pointer[Value], value: pointer[Value]) -> bint:
    try:
        if not m.is_writing:
            m.waiting.append((given_object(key), given_object(value)))
            return len(m.waiting) < MOST_WAITING_PAIRS
        m.pair.size = 0
        if not write_value(m.pair, key, 0) or not write_value(m.pair, value, 0):
            return False
        cast(Writer, m.sink).stage_stored(m.pair.data)
    except (NeedsInterpreter, PairError):
        return False
    m.sink.staged_pairs += 1
    return True


@cfunc
@exceptval(-1)
def emit_to_collector(m: Machine, key: pointer[Value], value: pointer[Value], weight: longlong) -> bint:
    """A `try` here would cost a fifth of its time, so only the rare cases that need objects have one."""
    while weight > 0:
        if m.weight and m.sink.staged.size >= m.sink.batch_size:
            m.sink.flush()  # a word that fails has its whole task run again, so nothing need be taken back
        taken: longlong = stage_pair(m, cast(Collector, m.collector), key, value, weight)
        if not taken:
            return False
        m.sink.staged_pairs += taken
        weight -= taken
    return True


@cfunc
@exceptval(-1)
def stage_as_object(accumulator: Accumulator, out: Buffer, value: pointer[Value], amount: pointer[longlong]) -> bint:
    try:
        accumulator.stage(out, given_object(value), amount)
    except (NeedsInterpreter, PairError):
        return False
    return True


@cfunc
@inline
@exceptval(-1)
def stage_pair(
    m: Machine, collector: Collector, key: pointer[Value], value: pointer[Value], weight: longlong
) -> longlong:
    """As `Collector.stage`. Returns how many of `weight` pairs the staged one stands for, or 0."""
    out: Buffer = collector.staged
    accumulator: Accumulator = collector.accumulator
    start: Py_ssize_t = out.size
    key_start: Py_ssize_t = start + sizeof(Staged) + (0 if collector.is_plain else 2)
    extend(out, key_start - start)
    is_plain: Py_ssize_t = write_key(out, key, 0)
    if is_plain < 0:
        out.size = key_start
        is_plain = write_key_as_object(out, key)
    key_end: Py_ssize_t = out.size
    if is_plain < 0 or key_end - start > MAX_KEY_BYTES:
        return 0
    if not collector.is_plain:
        partition: Py_ssize_t = (
            partition_hash(out.data + key_start, key_end - key_start) % cast(Partitioner, collector.partitioner).count
        )
        out.data[key_start - 2], out.data[key_start - 1] = partition >> 8, partition & 0xFF
    if not is_plain:
        if m.weight:
            return 0  # it would be shown as first seen, and words come in no order
        out.put_byte(SHOWN_KEY)
        if not write_value(out, key, 0):
            return 0
    shown_end: Py_ssize_t = out.size
    amount: longlong = 0
    if accumulator.counts_any or (value.kind == IS_INT and accumulator.is_amount(value.data.whole)):
        if product_overflows(1 if accumulator.counts_any else value.data.whole, weight, address(amount)):
            return 0
    elif bare_count(accumulator, value):
        write_bare(extend(out, 2 + 8 * bare_count(accumulator, value)), value, bare_count(accumulator, value))
        weight = 1
    elif accumulator.needs_numbers and not holds_only_numbers(value, 0):
        if not stage_as_object(accumulator, out, value, address(amount)):
            return 0
        weight = 1
    else:
        accumulator.open_value(out)
        if not write_value(out, value, 0):
            return 0
        accumulator.close_value(out)
        weight = 1
    collector.seal(start, key_end, shown_end, amount)
    return weight


define("done", NULL)
define("emit", cast(p_void, op_emit))
define("add_to_counter", cast(p_void, op_add_to_counter))
