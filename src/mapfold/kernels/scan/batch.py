"""The batch: what every scan gives, and every map operator takes. Its records are rows of cells, still as bytes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from cython import Py_ssize_t, bint, cast, cclass, cfunc, declare, exceptval, final, inline, longlong, pointer, sizeof

from ..bytes.buffer import Buffer, extend
from ..codec.sink import Sink
from .cells import Splitter
from .conditions import ROW_COUNTS, ROW_IS_FILTERED_OUT, ROW_IS_LEFT, CellFilter
from .lines import count_filled_lines, count_lines, is_utf8
from .prose import LineSplitter

# Is given where some rows start and end in the block, and the numbers of the first and of the one after the last.
Reread = Callable[[int, int, int, int], Iterable[Any]]


@final
@cclass
class Batch:
    """`columns` are the cells that make a record, or None for all. `reread` gives rows as the format's own records.

    Unless it `is_valid`, some rows are not UTF-8. `offset` is the block's in its file, or -1 if it has been converted.
    """

    block: Any
    splitter: Splitter
    columns: Buffer
    takes_all: bint
    filters: list[CellFilter]
    reread: Reread
    is_valid: bint
    offset: longlong
    bom: Py_ssize_t
    row_start: Py_ssize_t
    detail = declare(object, visibility="public")  # its format's
    counts_blanks = declare(bint, visibility="public")  # whether `blanks` is needed
    rows = declare(Py_ssize_t, visibility="readonly")  # so far
    blanks = declare(Py_ssize_t, visibility="readonly")
    left = declare(Py_ssize_t, visibility="readonly")  # the rows that were reread

    def __init__(
        self,
        block: Any,
        splitter: Splitter,
        reread: Reread,
        columns: Sequence[int] | None = None,
        filters: Iterable[CellFilter] = (),
        is_valid: bint = True,
        offset: int = -1,
        bom: int = 0,
    ) -> None:
        self.block, self.reread, self.filters, self.columns = block, reread, list(filters), Buffer()
        self.is_valid, self.offset, self.bom = is_valid, offset, bom
        self.cut_by(splitter, columns)

    def cut_by(self, splitter: Splitter, columns: Sequence[int] | None) -> None:
        self.splitter, self.takes_all, self.columns.size = splitter, columns is None, 0
        for column in columns or ():
            cast(pointer[Py_ssize_t], extend(self.columns, sizeof(Py_ssize_t)))[0] = column

    def lines(self) -> bytearray | None:
        """The whole block, if each of its lines is a record."""
        return self.block if self.is_valid and type(self.splitter) is LineSplitter else None

    def take_lines(self) -> None:
        """Count the rows of `lines`, before an operator uses them up."""
        self.rows = count_lines(self.block)
        self.blanks = self.rows - count_filled_lines(self.block) if self.counts_blanks else 0

    def leave_all(self) -> Iterator[Any]:
        """The records, as if there were no batch."""
        return iter(self.reread(0, len(self.block), 0, 0))

    @cfunc
    @exceptval(-1)
    def rewind(self) -> Py_ssize_t:
        self.rows = self.blanks = 0
        return self.splitter.begin(self.block)

    @cfunc
    @inline
    @exceptval(-1)
    def next_record(self) -> Py_ssize_t:
        """ROW_COUNTS or ROW_IS_LEFT; 0 at the end. A row that is filtered out, or blank in a table, is passed over."""
        splitter: Splitter = self.splitter
        index: Py_ssize_t
        while True:
            self.row_start = splitter.at - splitter.start
            if not splitter.next_row():
                return 0
            self.rows += 1
            if splitter.problem is not None or not (self.is_valid or self.is_row_valid()):
                return ROW_IS_LEFT
            self.blanks += splitter.is_blank
            verdict: Py_ssize_t = ROW_IS_FILTERED_OUT if splitter.is_blank and not splitter.keeps_blanks else ROW_COUNTS
            for index in range(len(self.filters)):
                if verdict == ROW_COUNTS:
                    verdict = cast(CellFilter, self.filters[index]).judge(splitter)
            if verdict != ROW_IS_FILTERED_OUT:
                return verdict

    @cfunc
    @exceptval(-1)
    def is_row_valid(self) -> bint:
        return is_utf8(self.block[self.row_start : self.splitter.at - self.splitter.start])

    @cfunc
    @inline
    @exceptval(check=False)
    def width(self) -> Py_ssize_t:
        return self.splitter.cell_count if self.takes_all else self.columns.size // sizeof(Py_ssize_t)

    @cfunc
    @inline
    @exceptval(check=False)
    def column(self, place: Py_ssize_t) -> Py_ssize_t:
        return place if self.takes_all else cast(pointer[Py_ssize_t], self.columns.data)[place]

    @cfunc
    def place(self) -> list[int]:
        """Of the row in hand, as `reread` takes it."""
        return [self.row_start, self.splitter.at - self.splitter.start, self.rows - 1, self.rows]

    @cfunc
    def leave(self, place: list[int]) -> Any:
        self.left += place[3] - place[2]
        return self.reread(*place)


@cclass
class Operator:
    """Does a mapper's work on batches, for one task. What it cannot take it leaves to the mapper itself, row by row,
    so answers and errors are the same with it and without.
    """

    sink: Sink
    saved = declare(longlong, visibility="public")  # how many more pairs the mapper itself would have given

    def __init__(self, sink: Sink) -> None:
        self.sink = sink

    def begin(self, split: Any, mapper: Any) -> bool:
        """A split begins, and the mapper's setup() has run. False to leave the whole split to the mapper."""
        return True

    def run(self, batch: Batch) -> Iterator[Any]:
        """Gives the records that it leaves. Each is mapped before it goes on."""
        raise NotImplementedError

    def take_lines(self, lines: bytearray) -> bool:
        """Take valid lines from no one file, and use them up; or return False."""
        return False

    def end(self) -> None:
        """The split has ended."""

    def close(self) -> None:
        """The task has ended."""
