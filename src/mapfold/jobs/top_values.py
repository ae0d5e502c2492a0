"""The most frequent values of a log or table."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

from ..components import InputFormat, Pairs, Shape, Trait, declares
from ..errors import BadRecord, InputError, UsageError
from ..folds import Sum
from ..formats.output.pairs_as_rows import Stretching
from ..formats.records import Records
from ..formats.tables.delimited import WHOLE_LINES, Delimited
from ..formats.tables.selection import Selection, column_of, normal, parse_fields
from ..formats.tables.settings import Settings
from ..formats.tables.tabular import Layout
from ..job import Job
from ..kernels import FieldCounter, Operator, Sink
from ..planning.steps import CountingMapper, MakeOperator, Step
from ..tokens.patterns import compiled, machine_regex
from .groups import Form, Grouping, column_name, grouping_of, with_fields
from .ranking import CellOrder, Order, ValueOrder, ranking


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
        self.columns, self.dialect = line.columns_in(Layout()), line.dialect(Layout(delimiter=delimiter))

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
        cutting = (self.dialect(), self.columns) if self.columns else (WHOLE_LINES(), [0])
        regex = machine_regex(self.pattern.pattern) if self.pattern else None
        plain_is_item = regex is not None or not self.pattern
        return FieldCounter(sink, budget, self._items, cutting if shape is Shape.LINE else None, plain_is_item, regex)


def top(
    *fields: int | str,
    input: InputFormat | None = None,
    pattern: str | None = None,
    n: int | Literal["auto"] | None = "auto",
    min_count: int = 1,
    sort: Order = "count",
    by: int | str | None = None,
    by_file: bool = False,
    by_section: str | None = None,
    sum: int | str | None = None,
    mean: int | str | None = None,
    distinct: int | str | None = None,
) -> Job:
    """A job that gives (value, count), most frequent first. `top(3)` is short for `top(input=Records(fields=3))`.

    In groups, it gives ((value, group), count). `sum`, `mean` or `distinct` of a field takes the place of the count.
    By default it keeps ten rows of each group or, if they are sorted by item, all.
    """
    if input is None:
        input, fields = Records(fields=fields), ()
    elif fields and isinstance(input, Records):
        raise UsageError("give the fields to the input, as in top(input=mf.Records(fields=...))")
    chosen = input.selection.fields if isinstance(input, Records) else fields
    columns = list(map(column_name, chosen)) or [Stretching("item")]
    limit = (10 if sort == "count" else None) if n == "auto" else n
    rank = partial(ranking, "top", columns=columns, n=limit, min_count=min_count, sort=sort)
    grouping = grouping_of(by, by_file, by_section)
    measures = {name: field for name, field in dict(sum=sum, mean=mean, distinct=distinct).items() if field is not None}
    if not grouping and not measures:
        return rank(Field(*fields, pattern=pattern), input, order=ValueOrder(None) if sort == "item" else None)
    if not isinstance(input, Records):
        raise UsageError("groups and measures need input=mf.Records(...)")
    from .measures import Rows

    forms = [Form(pattern), *[Form()] * (len(chosen) - 1 if chosen else 1)]
    forms[0]("")  # refuses a wrong pattern now
    if measures:
        return _measured(rank, input, grouping, forms, measures, min_count)
    assert grouping
    return rank(Rows(grouping, forms), grouping.input(input), order=CellOrder(grouping))


def _measured(
    rank: Callable[..., Job],
    records: Records,
    grouping: Grouping | None,
    forms: list[Form],
    measures: Mapping[str, int | str],
    min_count: int,
) -> Job:
    from .measures import DecimalSum, Rows, TotalOrder, ValueForm, WithoutLastCell

    fields = [field for given in measures.values() for field in parse_fields(given)]
    if len(fields) > 1:
        raise UsageError("give one field to only one of --sum, --mean and --distinct")
    (kind,), name = measures, column_name(fields[0])
    records = with_fields(records, f"--{kind}").choosing((*records.selection.fields, *fields))
    input = grouping.input(records) if grouping else records
    if kind == "distinct":
        job = rank(WithoutLastCell(), input, order=CellOrder(grouping), measure=f"distinct {name}")
        return job.replace(steps=[Step(Rows(grouping, [*forms, ValueForm()]), Sum(), any_order=True), *job.steps])
    mapper = Rows(grouping, forms, fields[0], counts_rows=kind == "mean" or min_count > 1)
    order = TotalOrder(grouping, kind == "mean", min_count)
    return rank(mapper, input, order=order, fold=DecimalSum(), measure=f"{kind} of {name}")
