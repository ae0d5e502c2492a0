"""Accumulators: what the table makes of a key's values as they come, so that fewer go into the shuffle.

An accumulator's state always stands for a few values, which may take the place of those that went into it. So when a
value does not fit, the state is moved to the log and starts anew. The values keep their order, and nothing is rounded.
"""

import reprlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    address,
    bint,
    cast,
    ccall,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    longlong,
    p_uchar,
    pointer,
    sizeof,
    uchar,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.mapfold.kernels.c import prefetch

from mapfold.errors import PairError

from ..bytes.buffer import Buffer, extend, load_word
from ..codec.keys import check_depth
from ..codec.values import (
    NUMPY_TYPES,
    VALUE_REPEAT,
    VALUE_TUPLE,
    is_machine_int,
    put_float,
    put_int,
    put_value,
)
from .lanes import LANE_EMPTY, LANE_FLOAT, LANE_INT, Lane, add_lane, read_lane
from .table import Slot

MOST_LANES = declare(cython.const[Py_ssize_t], 64)
# Starts a staged value that is only its numbers, of eight bytes each. The next byte has a bit set for each float.
BARE_NUMBERS = declare(cython.const[uchar], 0xFF)
MOST_BARE_NUMBERS = declare(cython.const[Py_ssize_t], 8)
SHAPE_NUMBER = declare(cython.const[uchar], 0xFF)  # in a shape, any other byte is the length of a tuple


@final
@cclass
class Folded:
    """In place of a value: the state of a stock fold that has taken several."""

    state: Any

    def __init__(self, state: Any) -> None:
        self.state = state


@cclass
class Accumulator:
    """This one suits any reducer: it only counts the 1s that come in a row.

    A value is staged either as an amount, which is added to the slot's, or as bytes, which are offered to `add`.
    """

    adds_ints: bint  # any machine int is an amount
    counts_ones: bint  # a 1 is an amount
    counts_any: bint  # any value is an amount of 1
    needs_numbers: bint
    pairs_with_one: bint  # a value goes into the shuffle as (value, 1)
    bare_items: Py_ssize_t  # a flat tuple of so many numbers, or one number if 0, may be staged as BARE_NUMBERS
    states: Buffer

    def __cinit__(self) -> None:
        self.states, self.counts_ones, self.bare_items = Buffer(), True, -1

    @cfunc
    @final
    @inline
    @exceptval(check=False)
    def is_amount(self, number: longlong) -> bint:
        return self.adds_ints or (number == 1 and self.counts_ones)

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def stage(self, out: Buffer, value: Any, amount: pointer[longlong]) -> Py_ssize_t:
        """Write a mapper's value as it is to be shuffled, or set `amount`."""
        if is_machine_int(value, amount) and self.is_amount(amount[0]):
            return 0
        amount[0] = self.counts_any
        if self.counts_any:
            return 0
        if type(value) is Folded:
            return put_value(out, cast(Folded, value).state, 0)
        if self.needs_numbers:
            check_summable(value, 0)
        self.open_value(out)
        put_value(out, value, 0)
        return self.close_value(out)

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def open_value(self, out: Buffer) -> Py_ssize_t:
        return out.put_byte(VALUE_TUPLE) + out.put_byte(2) if self.pairs_with_one else 0

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def close_value(self, out: Buffer) -> Py_ssize_t:
        return out.put_byte(1) if self.pairs_with_one else 0

    @cfunc
    @exceptval(-1)
    def add(self, slot: pointer[Slot], value: p_uchar) -> bint:
        """False, with nothing changed, if the value does not fit the state."""
        return False

    @cfunc
    @exceptval(-1)
    def take(self, slot: pointer[Slot], out: Buffer, is_final: bint) -> Py_ssize_t:
        """Write the values that a key's state stands for, and empty it. Only final ones may be rounded."""
        if slot.amount > 1:
            out.put_byte(VALUE_REPEAT)
            out.put_varint(slot.amount)
        if slot.amount:
            out.put_byte(1)
        slot.amount = 0
        return 0


@cclass
class FoldAccumulator(Accumulator):
    """Keeps a lane for each number of a value. The first value sets the shape: a number, or tuples of numbers.

    `combine` makes one value of any several, and `finish` makes the fold's result of that.
    """

    combine = declare(object, visibility="readonly")
    finish = declare(object, visibility="readonly")
    takes_bools: bint
    shape: Buffer
    width: Py_ssize_t
    numbers = declare(Lane[64])  # those of the value in hand

    def __init__(
        self, combine: Callable[[Iterator[Any]], Any] | None = None, finish: Callable[[Any], Any] | None = None
    ) -> None:
        self.combine, self.finish, self.shape = combine, finish, Buffer()

    @cfunc
    @final
    @exceptval(-1)
    def learn_shape(self, value: p_uchar) -> Py_ssize_t:
        shape: Buffer = self.shape
        left: Py_ssize_t = 1
        while left:
            left -= 1
            if value[0] == VALUE_TUPLE and 0 < value[1] <= MOST_LANES:
                shape.put_byte(value[1])
                left += value[1]
                value += 2
            elif self.width < MOST_LANES and read_lane(address(value), self.numbers, self.takes_bools):
                shape.put_byte(SHAPE_NUMBER)
                self.width += 1
            else:
                shape.size = self.width = left = 0
        given: Py_ssize_t = self.width - self.pairs_with_one
        tuples: Py_ssize_t = shape.size - self.width - self.pairs_with_one
        if given > 0 and self.width <= MOST_BARE_NUMBERS and tuples <= 1:
            self.bare_items = given if tuples else 0
        return 0

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def read_numbers(self, value: p_uchar) -> bint:
        """Fill `numbers`. False if the value has another shape."""
        number: pointer[Lane] = self.numbers
        index: Py_ssize_t
        if value[0] == BARE_NUMBERS:
            for index in range(self.width):
                word: ulonglong = load_word(value + 2 + 8 * index)
                is_float: bint = value[1] >> index & 1
                number[index].kind, number[index].whole = LANE_INT + is_float, 0 if is_float else word
                word = word if is_float else 0
                memcpy(address(number[index].real), address(word), 8)
            return True
        if not self.width:
            self.learn_shape(value)
        for index in range(self.shape.size):
            if self.shape.data[index] == SHAPE_NUMBER:
                if not read_lane(address(value), number, self.takes_bools):
                    return False
                number += 1
            elif value[0] == VALUE_TUPLE and value[1] == self.shape.data[index]:
                value += 2
            else:
                return False
        return self.width > 0

    @cfunc
    @final
    @exceptval(-1)
    def write_lanes(self, out: Buffer, lanes: pointer[Lane]) -> Py_ssize_t:
        index: Py_ssize_t
        for index in range(self.shape.size):
            if self.shape.data[index] == SHAPE_NUMBER:
                if lanes.kind == LANE_FLOAT:
                    put_float(out, lanes.real)
                else:
                    put_int(out, lanes.whole)
                lanes += 1
            else:
                out.put_byte(VALUE_TUPLE)
                out.put_byte(self.shape.data[index])
        return 0


@cfunc
@inline
def lanes_of(accumulator: FoldAccumulator, slot: pointer[Slot]) -> pointer[Lane]:
    states: Buffer = accumulator.states
    missing: Py_ssize_t = (slot.serial + 1) * accumulator.width * sizeof(Lane) - states.size
    if missing > 0:
        memset(extend(states, missing), 0, missing)
    return cast(pointer[Lane], states.data) + slot.serial * accumulator.width


@cfunc
@inline
@exceptval(check=False)
def fetch_lanes(accumulator: FoldAccumulator, slot: pointer[Slot]) -> void:
    lanes: pointer[Lane] = cast(pointer[Lane], accumulator.states.data) + slot.serial * accumulator.width
    prefetch(lanes)
    prefetch(address(lanes[accumulator.width - 1].rest))


@cclass
class Adder(FoldAccumulator):
    def __cinit__(self) -> None:
        self.adds_ints = self.takes_bools = self.needs_numbers = True

    @cfunc
    @final
    @inline
    @exceptval(-1)
    def add_small_ints(self, slot: pointer[Slot], numbers: p_uchar) -> bint:
        """The commonest case: neither these nor the totals are floats, negative, or large enough to overflow."""
        totals: pointer[Lane] = lanes_of(self, slot)
        doubt: ulonglong = 0
        index: Py_ssize_t
        for index in range(self.width):
            doubt |= (load_word(numbers + 8 * index) | totals[index].whole) >> 62 | (totals[index].kind == LANE_FLOAT)
        for index in range(0 if doubt else self.width):
            totals[index].kind = LANE_INT
            totals[index].whole += load_word(numbers + 8 * index)
        return not doubt

    @cfunc
    @exceptval(-1)
    def add(self, slot: pointer[Slot], value: p_uchar) -> bint:
        if value[0] == BARE_NUMBERS and not value[1] and self.add_small_ints(slot, value + 2):
            return True
        if not self.read_numbers(value):
            return False
        totals: pointer[Lane] = lanes_of(self, slot)
        index: Py_ssize_t
        for index in range(self.width - 1, -1, -1):  # the first is added only once the others are known to fit
            if not add_lane(totals + index, self.numbers + index, index > 0):
                return False
        for index in range(1, self.width):
            add_lane(totals + index, self.numbers + index, False)
        return True

    @cfunc
    @exceptval(-1)
    def take(self, slot: pointer[Slot], out: Buffer, is_final: bint) -> Py_ssize_t:
        is_final = is_final and not slot.amount
        if slot.amount:
            put_int(out, slot.amount)
            slot.amount = 0
        if not self.width:
            return 0
        totals: pointer[Lane] = lanes_of(self, slot)
        has_rest: bint = False
        index: Py_ssize_t
        for index in range(self.width):
            if is_final:
                totals[index].real += totals[index].rest
            has_rest |= totals[index].rest != 0 and not is_final
        if totals.kind != LANE_EMPTY:
            self.write_lanes(out, totals)
        if has_rest:
            for index in range(self.width):
                totals[index].whole, totals[index].real = 0, totals[index].rest
            self.write_lanes(out, totals)
        memset(totals, 0, self.width * sizeof(Lane))
        return 0


@final
@cclass
class CountAdder(Adder):
    def __cinit__(self) -> None:
        self.adds_ints, self.counts_any = False, True


@final
@cclass
class MeanAdder(Adder):
    def __cinit__(self) -> None:
        self.adds_ints, self.counts_ones, self.pairs_with_one = False, False, True


@final
@cclass
class PaddingAdder(Adder):
    """For a reducer that also counts the values: their total is followed by a zero for each of the others."""

    def __cinit__(self) -> None:
        self.adds_ints = self.counts_ones = False

    @cfunc
    @exceptval(-1)
    def add(self, slot: pointer[Slot], value: p_uchar) -> bint:
        fits: bint = Adder.add(self, slot, value)
        slot.amount += fits
        return fits

    @cfunc
    @exceptval(-1)
    def take(self, slot: pointer[Slot], out: Buffer, is_final: bint) -> Py_ssize_t:
        zeros: longlong = slot.amount - 1
        slot.amount = 0
        Adder.take(self, slot, out, is_final)
        if zeros > 0:
            out.put_byte(VALUE_REPEAT)
            out.put_varint(zeros)
            self.write_lanes(out, lanes_of(self, slot))
        return 0


@final
@cclass
class Extreme(FoldAccumulator):
    """Keeps the lowest value or the highest, and of equal ones the first."""

    is_highest: bint

    def __init__(self, is_highest: bint, combine: Callable[[Iterator[Any]], Any] | None = None) -> None:
        FoldAccumulator.__init__(self, combine, None)
        self.is_highest, self.counts_ones = is_highest, False

    @cfunc
    @exceptval(-1)
    def add(self, slot: pointer[Slot], value: p_uchar) -> bint:
        if not self.read_numbers(value):
            return False
        best: pointer[Lane] = lanes_of(self, slot)
        wins: bint = best.kind == LANE_EMPTY
        index: Py_ssize_t
        for index in range(0 if wins else self.width):
            number: pointer[Lane] = self.numbers + index
            if number.kind != best[index].kind:
                return False
            if number.whole != best[index].whole or number.real != best[index].real:
                wins = (number.whole > best[index].whole or number.real > best[index].real) == self.is_highest
                break
        if wins:
            memcpy(best, self.numbers, self.width * sizeof(Lane))
        return True

    @cfunc
    @exceptval(-1)
    def take(self, slot: pointer[Slot], out: Buffer, is_final: bint) -> Py_ssize_t:
        if self.width and lanes_of(self, slot).kind != LANE_EMPTY:
            self.write_lanes(out, lanes_of(self, slot))
            lanes_of(self, slot).kind = LANE_EMPTY
        return 0


@ccall
@exceptval(-1)
def check_summable(value: Any, depth: Py_ssize_t) -> Py_ssize_t:
    if isinstance(value, tuple):
        check_depth(depth)
        for item in value:
            check_summable(item, depth + 1)
    elif isinstance(value, (int, float)) or type(value) in NUMPY_TYPES:
        return 0
    elif isinstance(value, Sequence) or not hasattr(value, "__add__"):
        raise PairError(f"Sum adds numbers and tuples of numbers, not a {type(value).__name__}: {reprlib.repr(value)}")
    return 0
