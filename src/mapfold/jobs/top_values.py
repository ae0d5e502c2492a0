"""The most frequent values of a log or table."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..components import InputFormat, Pairs, Shape, Trait, declares
from ..errors import BadRecord, InputError, UsageError
from ..formats.output.pairs_as_rows import Stretching
from ..formats.records import Records
from ..formats.tables.delimited import Delimited, Dialect
from ..formats.tables.selection import Selection, column_of, normal, parse_fields
from ..formats.tables.settings import Settings
from ..formats.tables.tabular import Layout
from ..job import Job
from ..kernels import FieldCounter, Operator, Sink
from ..planning.steps import CountingMapper, MakeOperator
from ..tokens.patterns import compiled
from .ranking import Order, ranking

_WHOLE_LINES = Dialect("\n", trims=False)


@declares(Trait.BUILT_IN | Trait.STATELESS | Trait.COUNTS)
class Field(CountingMapper):
    """A mapper that gives (field, 1), or (tuple of fields, 1). With no fields, it takes the record as it is.

    A field is a position, from 1, or a name in a dict. A line is cut at `delimiter`. With `pattern`, the first field
    is replaced by its first match, or that match's group 1, and a record with no match gives nothing.
    """

    def __init__(self, *fields: int | str, delimiter: str = "\t", pattern: str | None = None) -> None:
        self.selection = Selection(parse_fields(fields))
        self.pattern = None if pattern is None else compiled(normal(pattern))
        self.group = min(self.pattern.groups, 1) if self.pattern else 0
        line = Delimited(self.selection, Settings(is_csv=False, delimiter=delimiter, quotes="none"))
        self.takes_as_is = not fields and pattern is None
        self.has_names = any(isinstance(field, str) for field in fields)
        self.columns, self.dialect = line.columns_in(Layout()), line.splitter(Layout(delimiter=delimiter))

    def map(self, key: Any, record: Any) -> Pairs[Any, int]:
        if self.takes_as_is and type(record) is tuple and len(record) == 1 and type(record[0]) is str:
            return [(normal(record[0]), 1)]  # by far the commonest case
        if record is None or (isinstance(record, str) and not record.strip(" \t\xa0")):
            return ()
        if self.selection.fields:
            cells = self._choose(record)
        else:
            cells = record if isinstance(record, (tuple, list)) else (record,)
        return [(item, 1) for item in self._items(cells)]

    def _choose(self, record: Any) -> Sequence[Any]:
        fields = self.selection.fields
        if isinstance(record, Mapping):
            names = list(record)
            try:
                return [record[names[column_of(field, names, "the record")]] for field in fields]
            except InputError as error:
                raise BadRecord(str(error)) from None
        if self.has_names:
            raise InputError("a field's name needs a table with a header: give the job input=mf.Csv(), or the like")
        if isinstance(record, str):
            cells = self.dialect().rows(bytearray(record, "utf-8"), 0, self.columns)[0][1]
        else:
            cells = tuple(record[at] if at < len(record) else None for at in self.columns)
        return self.selection.record(cells) or ()

    def _items(self, cells: Sequence[Any]) -> Sequence[Any]:
        cells = [normal(cell) if isinstance(cell, str) else cell for cell in cells]
        if self.pattern and cells:
            match = self.pattern.search(str(cells[0]))
            if match is None or match[self.group] is None:
                return ()
            cells[0] = match[self.group]
        return cells if len(cells) < 2 else [tuple(cells)]

    def operator(self, shape: Shape) -> MakeOperator | None:
        if (shape is Shape.LINE and not self.has_names) or (shape is Shape.CELLS and not self.selection.fields):
            return partial(self._counter, shape)
        return None

    def _counter(self, shape: Shape, sink: Sink, budget: int) -> Operator:
        cutting = (self.dialect(), self.columns) if self.columns else (_WHOLE_LINES(), [0])
        return FieldCounter(sink, budget, self._items, cutting if shape is Shape.LINE else None, not self.pattern)


def top(
    *fields: int | str,
    input: InputFormat | None = None,
    pattern: str | None = None,
    n: int | None = 10,
    min_count: int = 1,
    sort: Order = "count",
) -> Job:
    """A job that gives (value, count), most frequent first. `top(3)` is short for `top(input=Records(fields=3))`."""
    if input is None:
        input, fields = Records(fields=fields), ()
    elif fields and isinstance(input, Records):
        raise UsageError("give the fields to the input, as in top(input=mf.Records(fields=...))")
    chosen = input.selection.fields if isinstance(input, Records) else fields
    columns = [field if isinstance(field, str) else f"field {field}" for field in chosen]
    return ranking("top", Field(*fields, pattern=pattern), input, columns or [Stretching("item")], n, min_count, sort)
