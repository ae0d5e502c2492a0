"""Counting and ranking in groups. A key in a group is one string: the group's label, NUL, and the item."""

from collections.abc import Callable, Iterator
from typing import Any

import cython
from cython import Py_ssize_t, bint, cast, cclass, cfunc, exceptval, final, longlong, p_char, p_uchar, sizeof
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8

from ..bytes.buffer import Buffer, extend
from ..bytes.normal import MARK_WINDOW
from ..codec.keys import put_key
from ..codec.sink import Sink, emit, emit_count
from ..codec.values import put_value
from ..scan.batch import Batch, Operator
from ..scan.cells import seek_byte
from ..scan.conditions import ROW_COUNTS, ROW_IS_LEFT
from ..shuffle.collector import Spill, Staged
from ..shuffle.ranking import Ranker
from .counters import TextCounter
from .rows import CellForms

GROUP_BYTES = 256  # roughly what it takes to know of a group
MOST_WAITING = 16 << 20


@cclass
class PassingSink(Sink):
    """Holds nothing, but hands each pair on at once."""

    target: Sink

    @cfunc
    @exceptval(-1)
    def deliver(self) -> Py_ssize_t:
        return 0


@final
@cclass
class LabellingSink(PassingSink):
    """Puts a group's label before each key or, `as_postings`, makes each value (label, value)."""

    as_postings: bint
    label: str
    key: Buffer
    item_start: Py_ssize_t

    def __init__(self, target: Sink, as_postings: bint) -> None:
        self.target, self.as_postings, self.key = target, as_postings, Buffer()

    def relabel(self, label: str) -> None:
        self.label, self.key.size = label, 0
        self.key.put_bytes(label.encode() + b"\0")
        self.item_start = self.key.size

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        if self.as_postings:
            return emit(self.target, key, (self.label, value), False)
        return emit(self.target, f"{self.label}\0{key}", value, False)

    @cfunc
    @exceptval(-1)
    def stage_count(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        self.key.size = self.item_start
        self.key.put(text, length)
        return emit_count(self.target, self.key.data, self.key.size, count)


@final
@cclass
class GroupedCounter(Operator):
    """Has a TextCounter count one group at a time. A row's group is the `label_of` its split, or its first cell.

    In the second case, `labels` gives that cell's form, and the text of each group waits until there is enough.
    """

    counter: TextCounter
    labelling: LabellingSink
    label_of: Callable[[Any], str]
    labels: CellForms | None
    label: Buffer
    waiting: dict[bytes, Buffer]
    held: Py_ssize_t
    most_held: Py_ssize_t

    def __init__(
        self,
        make: Callable[[Sink, int], Any],
        label_of: Callable[[Any], str],
        labels: CellForms | None,
        as_postings: bint,
        sink: Sink,
        budget: int,
    ) -> None:
        self.labelling, self.label_of, self.labels = LabellingSink(sink, as_postings), label_of, labels
        self.counter = make(self.labelling, budget // 2)
        self.label, self.waiting, self.most_held = Buffer(), {}, min(budget // 4, MOST_WAITING)

    def begin(self, split: Any, mapper: Any) -> bool:
        self.labelling.relabel(self.label_of(split))
        return self.counter.begin(split, mapper)

    def run(self, batch: Batch) -> Iterator[Any]:
        if self.labels is None:
            yield from self.counter.run(batch)
            return
        batch.rewind()
        while self.take_until_left(batch):
            yield from batch.leave(batch.place())
        if self.held > self.most_held:
            self.count_waiting()

    @cfunc
    @exceptval(-1)
    def take_until_left(self, batch: Batch) -> bint:
        verdict: Py_ssize_t = batch.next_record()
        while verdict == ROW_COUNTS and self.take_row(batch) != ROW_IS_LEFT:
            verdict = batch.next_record()
        return verdict != 0

    @cfunc
    @exceptval(-1)
    def take_row(self, batch: Batch) -> Py_ssize_t:
        row: Buffer = self.counter.joined
        row.size = self.label.size = 0
        if not self.counter.add_cells(batch, 1):
            return ROW_IS_LEFT
        if row.size >= MARK_WINDOW and not self.counter.can_take(bytearray(cast(p_char, row.data)[: row.size])):
            return ROW_IS_LEFT
        verdict: Py_ssize_t = cast(CellForms, self.labels).put_form(self.label, batch.splitter, batch.column(0))
        if verdict == ROW_COUNTS:
            label: bytes = self.label.take()
            if label not in self.waiting:
                self.waiting[label] = Buffer()
                self.held += len(label) + GROUP_BYTES
            cast(Buffer, self.waiting[label]).put(row.data, row.size)
            self.held += row.size
        return verdict

    def count_waiting(self) -> None:
        while self.waiting:
            label, text = self.waiting.popitem()
            self.labelling.relabel(label.decode())
            self.counter.count(bytearray(cast(Buffer, text).take()))
            self.counter.close()
        self.held = 0

    def end(self) -> None:
        if self.labels is None:
            self.counter.end()
            self.counter.close()

    def close(self) -> None:
        self.count_waiting()
        self.saved = self.counter.saved


@final
@cclass
class GroupRanker(Ranker):
    """Orders pairs by group, and in each as `order` says, which is a jobs.ranking.RowOrder.

    It drops those that cannot be among the first of their group. GroupLimiter makes the exact cut.
    """

    order: Any
    is_grouped: bint
    keeps: Py_ssize_t  # -1 if no value tells that its pair can be dropped
    groups: dict[bytes, tuple[Any, list[Any]]]  # by label: the group's rank, and a heap of its highest values
    room: Py_ssize_t  # for those
    heapq: Any

    def __init__(
        self,
        spill: Spill,
        budget: int,
        block_size: int,
        by_value: bint,
        limit: int | None,
        least: int | None,
        order: Any,
    ) -> None:
        import heapq

        self.order, self.is_grouped, self.heapq = order, order.grouping is not None, heapq
        Ranker.__init__(self, spill, budget // 2, block_size, by_value, None if self.is_grouped else limit, least)
        self.keeps = min(limit, 2**60) if limit and by_value else -1

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        if type(value) is not int:
            value = self.order.finish(value)
        elif self.least > 0 and value < self.least:
            return 0
        if value is None:
            return 0
        group = self.group_if_wanted(key.partition("\0")[0].encode() if self.is_grouped else b"", value)
        return 0 if group is None else self.stage_ranked(group, key, value)

    @cfunc
    @exceptval(-1)
    def stage_count(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        if count < self.least:
            return 0
        label_length: Py_ssize_t = seek_byte(text, text + length, 0) - text if self.is_grouped else 0
        group = self.group_if_wanted(cast(p_char, text)[:label_length], count)
        if group is None:
            return 0
        return self.stage_ranked(group, PyUnicode_DecodeUTF8(cast(p_char, text), length, cython.NULL), count)

    @cfunc
    def group_if_wanted(self, label: bytes, value: Any) -> Any:
        if self.room <= 0:
            self.groups, self.room = {}, self.rule.budget // 2 + GROUP_BYTES
        known = self.groups.get(label)
        if known is None:
            known = self.groups[label] = (self.order.grouping.rank(label.decode()) if self.is_grouped else (), [])
            self.room -= 3 * len(label) + GROUP_BYTES
        highest: list[Any] = known[1]
        if len(highest) == self.keeps:
            if value < highest[0]:
                return None
            self.heapq.heapreplace(highest, value)
        elif self.keeps > 0:
            self.heapq.heappush(highest, value)
            self.room -= GROUP_BYTES // 2
        return known[0]

    @cfunc
    @exceptval(-1)
    def stage_ranked(self, group: Any, key: Any, value: Any) -> Py_ssize_t:
        out: Buffer = self.staged
        start: Py_ssize_t = out.size
        extend(out, sizeof(Staged))
        put_key(out, group, 1)
        if self.by_value:
            value_start: Py_ssize_t = out.size
            put_key(out, value, 1)
            index: Py_ssize_t
            for index in range(value_start, out.size):  # highest first, as in Ranker
                out.data[index] ^= 0xFF
        put_key(out, key if self.by_value else self.order.item_rank(key), 0)
        if self.drops(start):
            return 0
        key_end: Py_ssize_t = out.size
        put_value(out, (key, value), 0)
        return self.seal(start, key_end, key_end, 0)


@final
@cclass
class GroupLimiter(PassingSink):
    """Takes ranked pairs, and hands on the first `limit` of each group, with their keys as `order` shows them."""

    shown: Callable[[Any], Any]
    is_grouped: bint
    limit: Py_ssize_t
    label: str | None
    taken: Py_ssize_t

    def __init__(self, target: Sink, limit: int | None, order: Any) -> None:
        self.target, self.shown, self.is_grouped = target, order.shown, order.grouping is not None
        self.limit = 2**60 if limit is None else min(limit, 2**60)

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        if self.is_grouped and (label := key.partition("\0")[0]) != self.label:
            self.label, self.taken = label, 0
        self.taken += 1
        return emit(self.target, self.shown(key), value, False) if self.taken <= self.limit else 0
