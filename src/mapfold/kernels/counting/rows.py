"""Counting and adding up the rows of a table straight from bytes, under keys of several cells.

Such a key is one string, with NUL between its cells, so it passes through the shuffle without becoming an object.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from cython import (
    Py_ssize_t,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    exceptval,
    final,
    inline,
    longlong,
    p_char,
    p_uchar,
    pointer,
    sizeof,
    uchar,
    ulonglong,
)
from cython.cimports.mapfold.kernels.c import add_overflows, product_overflows

from mapfold.errors import BadRecord

from ..bytes.buffer import Buffer, extend, load_word, read_varint
from ..bytes.digits import MOST_DIGITS, read_digits
from ..bytes.flags import HIGH_BITS, LOW_BITS
from ..bytes.normal import is_surely_normal
from ..codec.keys import ESCAPE, KEY_STR, MAX_KEY_BYTES
from ..codec.sink import Sink, count_pair, emit, emit_count
from ..codec.values import VALUE_STR, VALUE_TUPLE, put_int, read_int
from ..machine.regex import Regex
from ..scan.batch import Batch, Operator
from ..scan.cells import CELL_SPACE, Cell, Splitter, bytes_of, cell_at, text_of
from ..scan.conditions import ROW_COUNTS, ROW_IS_FILTERED_OUT, ROW_IS_LEFT
from ..shuffle.accumulators import Adder, lanes_of
from ..shuffle.collector import Collector, Staged
from ..shuffle.lanes import LANE_INT, Lane
from ..shuffle.table import Slot, Table

FORMS_REMEMBERED = 1 << 21  # bytes
KEYS_THAT_TELL = 1 << 14  # whether keys come again
BATCHES_FOR_ONE_TRIED = 32


@final
@cclass
class CellForms:
    """What cells are in a key. `form_of` says, or gives None to drop the row; its answers are remembered.

    It is not asked about a plain cell of `plain_from` bytes or more, which stands for itself, or for its first token
    if there is a `regex`. -1 means always ask.
    """

    form_of: Callable[[str], str | None]
    plain_from: Py_ssize_t
    regex: Regex | None
    known: dict[bytes, Any]
    room: Py_ssize_t

    def __init__(self, form_of: Callable[[str], str | None], plain_from: int, regex: Regex | None = None) -> None:
        self.form_of, self.plain_from, self.regex = form_of, plain_from, regex

    @cfunc
    @inline
    @exceptval(-1)
    def put_form(self, out: Buffer, splitter: Splitter, column: Py_ssize_t) -> Py_ssize_t:
        """Returns the verdict on the row."""
        cell: pointer[Cell] = cell_at(splitter, column)
        if not cell or cell.length >= MAX_KEY_BYTES // 4:
            return ROW_IS_LEFT
        if 0 <= self.plain_from <= cell.length and is_plain_cell(cell, splitter.room(cell)):
            form: Cell = cell[0]
            found: Py_ssize_t = 1 if self.regex is None else self.regex.narrow(address(form))
            if found > 0:
                out.put(form.data, form.length)
            if found >= 0:
                return ROW_COUNTS if found else ROW_IS_FILTERED_OUT
            self.plain_from = -1  # remembered answers suit so slow a pattern
        return self.recall(out, cell)

    @cfunc
    @exceptval(-1)
    def recall(self, out: Buffer, cell: pointer[Cell]) -> Py_ssize_t:
        if self.room <= 0:
            self.known, self.room = {}, FORMS_REMEMBERED
        raw: bytes = bytes_of(cell)
        form: Any = self.known.get(raw)
        if form is None:
            try:
                text = self.form_of(text_of(cell))
                form = ROW_IS_FILTERED_OUT if text is None else text.encode()
            except BadRecord:
                form = ROW_IS_LEFT
            self.known[raw] = form
            self.room -= 2 * cell.length + 128
        if type(form) is not bytes:
            return form
        out.put_bytes(form)
        return ROW_COUNTS


@cfunc
@inline
@exceptval(check=False)
def odd_byte_bits(word: ulonglong) -> ulonglong:
    """0 if all eight bytes are ASCII above the space: taking 33 from any lower one would set its high bit."""
    return (word | word - 33 * LOW_BITS) & HIGH_BITS


@cfunc
@inline
@exceptval(-1)
def is_plain_cell(cell: pointer[Cell], readable: Py_ssize_t) -> bint:
    """Normal, with nothing to escape, and no blank at either end."""
    data: p_uchar = cell.data
    length: Py_ssize_t = cell.length
    index: Py_ssize_t
    if length >= 8:
        odd: ulonglong = odd_byte_bits(load_word(data + length - 8))
        for index in range(0, length - 8, 8):
            odd |= odd_byte_bits(load_word(data + index))
        if not odd:
            return True
    lowest: uchar = 0xFF
    for index in range(length):
        lowest = min(lowest, data[index])
    if lowest <= CELL_SPACE and (lowest <= ESCAPE or min(data[0], data[length - 1]) <= CELL_SPACE):
        return False
    return is_surely_normal(data, length, readable, False)


@final
@cclass
class RowCounter(Operator):
    """Gives each row under the forms of its cells, after the `prefix_of` its split. The last of `forms` repeats.

    The value is 1 or, with `has_number`, the last cell: an int, or (digits, decimal places, 1) for a DecimalAdder.
    With `counts_rows` it is always the second. Lines are cut by `cutting`.
    """

    prefix_of: Callable[[Any], str]
    forms: list[CellForms]
    cutting: tuple[Splitter, Sequence[int]] | None
    has_number: bint
    counts_rows: bint
    collector: Collector | None
    key: Buffer
    prefix_length: Py_ssize_t
    batches: Py_ssize_t
    bypasses: bint  # keys so seldom come again that they go round the sink's table

    def __init__(
        self,
        sink: Sink,
        prefix_of: Callable[[Any], str],
        forms: list[CellForms],
        cutting: tuple[Splitter, Sequence[int]] | None,
        has_number: bint,
        counts_rows: bint,
    ) -> None:
        self.sink, self.prefix_of, self.forms, self.cutting, self.key = sink, prefix_of, forms, cutting, Buffer()
        self.has_number, self.counts_rows = has_number, counts_rows
        if isinstance(sink, Collector) and cast(Collector, sink).adds_ints:
            self.collector = cast(Collector, sink)

    def begin(self, split: Any, mapper: Any) -> bool:
        self.key.size = 0
        self.key.put_bytes(self.prefix_of(split).encode())
        self.prefix_length = self.key.size
        return True

    def run(self, batch: Batch) -> Iterator[Any]:
        if self.cutting is not None:
            batch.cut_by(*self.cutting)
        self.batches += 1
        if self.collector is not None:
            table: Table = cast(Collector, self.collector).table
            are_rare: bint = table.count > KEYS_THAT_TELL and 3 * table.lookups < 4 * table.count
            self.bypasses = are_rare and self.batches % BATCHES_FOR_ONE_TRIED != 0
        batch.rewind()
        while self.take_until_left(batch):
            yield from batch.leave(batch.place())

    @cfunc
    @exceptval(-1)
    def take_until_left(self, batch: Batch) -> bint:
        verdict: Py_ssize_t = batch.next_record()
        while verdict == ROW_COUNTS and self.take_row(batch) != ROW_IS_LEFT:
            verdict = batch.next_record()
        return verdict != 0

    @cfunc
    @inline
    @exceptval(-1)
    def take_row(self, batch: Batch) -> Py_ssize_t:
        key: Buffer = self.key
        width: Py_ssize_t = batch.width() - self.has_number
        place: Py_ssize_t
        for place in range(batch.width()):  # a missing cell is a fault even in a row that another cell drops
            if not cell_at(batch.splitter, batch.column(place)):
                return ROW_IS_LEFT
        key.size = self.prefix_length
        for place in range(width):
            forms: CellForms = cast(CellForms, self.forms[min(place, len(self.forms) - 1)])
            verdict: Py_ssize_t = forms.put_form(key, batch.splitter, batch.column(place))
            if verdict != ROW_COUNTS:
                return verdict
            key.put_byte(0)
        key.size -= 1
        if not width or key.size >= MAX_KEY_BYTES // 4:
            return ROW_IS_LEFT
        if self.has_number:
            return self.give_number(batch.splitter.cells + batch.column(width))
        if self.bypasses:
            self.sink.stage_total(key.data, key.size, 1)
        else:
            self.sink.stage_count(key.data, key.size, 1)
        count_pair(self.sink, False)
        return ROW_COUNTS

    @cfunc
    @inline
    @exceptval(-1)
    def give_number(self, cell: pointer[Cell]) -> Py_ssize_t:
        is_negative: bint = cell.length > 0 and cell.data[0] == ord("-")
        at: p_uchar = cell.data + is_negative
        end: p_uchar = cell.data + cell.length
        if at == end:
            return ROW_IS_FILTERED_OUT  # nothing, or a dash
        digits: longlong = 0
        point: p_uchar = read_digits(at, end, address(digits))
        if point == at or end - at > MOST_DIGITS:
            return ROW_IS_LEFT
        if point < end and (point[0] != ord(".") or read_digits(point + 1, end, address(digits)) != end):
            return ROW_IS_LEFT
        digits = -digits if is_negative else digits
        places: Py_ssize_t = max(end - point - 1, 0)
        if not places and not self.counts_rows:
            emit_count(self.sink, self.key.data, self.key.size, digits)
        elif self.collector is None:
            emit(self.sink, cast(p_char, self.key.data)[: self.key.size].decode(), (digits, places, 1), False)
        else:
            stage_decimal(cast(Collector, self.collector), self.key, digits, places)
        return ROW_COUNTS


@cfunc
@inline
def stage_decimal(collector: Collector, key: Buffer, digits: longlong, places: Py_ssize_t) -> Py_ssize_t:
    out: Buffer = collector.staged
    start: Py_ssize_t = out.size
    extend(out, sizeof(Staged) + 1)[sizeof(Staged)] = KEY_STR
    out.put(key.data, key.size)
    key_end: Py_ssize_t = out.size
    out.put_byte(VALUE_TUPLE)
    out.put_byte(3)
    put_int(out, digits)
    out.put_byte(places)
    out.put_byte(1)
    collector.seal(start, key_end, key_end, 0)
    return count_pair(collector, False)


@final
@cclass
class DecimalAdder(Adder):
    """Adds ints, and (digits, decimal places, rows). A total has as many places as the longest of its terms."""

    @cfunc
    @exceptval(-1)
    def add(self, slot: pointer[Slot], value: p_uchar) -> bint:
        total: longlong = 0
        if value[0] != VALUE_TUPLE:
            if not read_int(address(value), address(total)) or add_overflows(slot.amount, total, address(total)):
                return False
            slot.amount = total
            return True
        if not self.read_numbers(value):
            return False
        lanes: pointer[Lane] = lanes_of(self, slot)
        total = lanes[0].whole
        term: longlong = self.numbers[0].whole
        places: longlong = max(lanes[1].whole, self.numbers[1].whole)
        if (
            shift_overflows(address(total), places - lanes[1].whole)
            or shift_overflows(address(term), places - self.numbers[1].whole)
            or add_overflows(total, term, address(total))
        ):
            return False
        lanes[0].kind = lanes[1].kind = lanes[2].kind = LANE_INT
        lanes[0].whole, lanes[1].whole = total, places
        lanes[2].whole += self.numbers[2].whole
        return True


@cfunc
@inline
@exceptval(check=False)
def shift_overflows(digits: pointer[longlong], places: longlong) -> bint:
    """Add so many zeros to a number."""
    while places > 0 and not product_overflows(digits[0], 10, digits):
        places -= 1
    return places > 0


@final
@cclass
class LastCellCounter(Operator):
    """Counts stored keys by all but their last cell."""

    def run(self, batch: Batch) -> Iterator[Any]:
        batch.rewind()
        while self.take_until_left(batch):
            yield from batch.leave(batch.place())

    @cfunc
    @exceptval(-1)
    def take_until_left(self, batch: Batch) -> bint:
        while batch.next_record():
            text: p_uchar = batch.splitter.cells.data + 1
            if (text - 1)[0] != VALUE_STR:
                return True
            length: Py_ssize_t = read_varint(address(text)) - 1
            while length > 0 and text[length]:
                length -= 1
            emit_count(self.sink, text, length, 1)
        return False
