"""What `top` works out beyond plain counts: counts in groups, sums, means and numbers of distinct values."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from .. import limits
from ..components import Pairs, Shape, Split, Trait, built_in, declares
from ..errors import BadRecord
from ..folds import Sum
from ..formats.records import Record
from ..formats.tables.delimited import WHOLE_LINES
from ..formats.tables.selection import NO_VALUE, Field, is_missing, normal
from ..kernels import CellForms, DecimalAdder, FoldAccumulator, LastCellCounter, Operator, RowCounter, Sink
from ..planning.steps import CountingMapper, MakeOperator
from ..support.numerals import is_number
from .groups import Form, Grouping
from .ranking import CellOrder

# A whole number, or (digits, decimal places, rows): 0.10 and 0.2 make (30, 2, 2).
Total = int | tuple[int, int, int]


class ValueForm(Form):
    """For the field whose distinct values are counted."""

    def __call__(self, cell: str) -> str | None:
        return None if is_missing(normal(cell)) else super().__call__(cell)

    def for_kernel(self) -> CellForms:
        return CellForms(self.__call__, max(map(len, NO_VALUE)) + 1)


class Rows(CountingMapper):
    """Gives (key, 1), or (key, the last cell as a Total) if that is the field `number`.

    The key is a group's label and the cells, joined by NUL. `forms` are the cells'; the last goes for any further.
    """

    def __init__(
        self, grouping: Grouping | None, forms: Sequence[Form], number: Field | None = None, counts_rows: bool = False
    ) -> None:
        self.forms = [grouping.form, *forms] if grouping and grouping.form else forms
        self.grouping, self.number, self.counts_rows = grouping, number, counts_rows
        declares(Trait.BUILT_IN | Trait.STATELESS | (Trait.COUNTS if number is None else Trait.MEASURES))(self)

    def prefix_of(self, split: Split) -> str:
        return f"{self.grouping.label_of(split)}\0" if self.grouping and not self.grouping.form else ""

    def setup(self) -> None:
        self.prefix = self.prefix_of(self.split)
        if self.grouping:
            self.grouping.enter(self)

    def map(self, key: Any, record: Record) -> Pairs[str, Total]:
        if record is None or (isinstance(record, str) and not record.strip(" \t")):
            return ()
        cells, forms = (record,) if isinstance(record, str) else record, []
        for place, cell in enumerate(cells if self.number is None else cells[:-1]):
            if (form := self.forms[min(place, len(self.forms) - 1)](cell)) is None:
                return ()
            forms.append(form)
        total = 1 if self.number is None else self._total(cells[-1].strip())
        return () if total is None else [(self.prefix + "\0".join(forms), total)]

    def _total(self, cell: str) -> Total | None:
        if is_missing(cell):
            return None
        if not is_number(cell):
            raise BadRecord(f"field {self.number} is {cell[:80]!r}, which is not a number")
        mantissa, _, exponent = cell.lower().partition("e")
        whole, _, fraction = mantissa.partition(".")
        places = len(fraction) - int(exponent or 0)
        if max(len(whole.lstrip("+-")) + len(fraction) - places, len(mantissa) // 2, places) > limits.SUMMED_DIGITS:
            raise BadRecord(f"field {self.number} has over {limits.SUMMED_DIGITS} digits, which is the limit")
        digits = int(whole + fraction) * 10 ** max(-places, 0)
        return (digits, max(places, 0), 1) if places > 0 or self.counts_rows else digits

    def operator(self, shape: Shape) -> MakeOperator | None:
        return partial(self._counter, shape) if shape in (Shape.LINE, Shape.CELLS) else None

    def _counter(self, shape: Shape, sink: Sink, budget: int) -> Operator:
        cutting = (WHOLE_LINES(), [0]) if shape is Shape.LINE else None
        forms = [form.for_kernel() for form in self.forms]
        return RowCounter(sink, self.prefix_of, forms, cutting, self.number is not None, self.counts_rows)


@declares(Trait.BUILT_IN | Trait.STATELESS | Trait.COUNTS)
class WithoutLastCell(CountingMapper):
    """Is given each distinct key of `Rows` once, and so counts the distinct values of its last cell."""

    def map(self, key: str, count: int) -> Pairs[str, int]:
        return [(key.rpartition("\0")[0], 1)]

    def operator(self, shape: Shape) -> MakeOperator | None:
        return self._counter if shape is Shape.PAIR else None

    def _counter(self, sink: Sink, budget: int) -> Operator:
        return LastCellCounter(sink)


@built_in
class DecimalSum(Sum):
    """Adds Totals exactly."""

    def add(self, state: Total, value: Any) -> Total:
        return self.merge(state, value)

    def merge(self, earlier: Total, later: Total) -> Total:
        if isinstance(earlier, int) and isinstance(later, int):
            return earlier + later
        terms = [(each, 0, 0) if isinstance(each, int) else each for each in (earlier, later)]
        most = max(places for _, places, _ in terms)
        return sum(digits * 10 ** (most - places) for digits, places, _ in terms), most, terms[0][2] + terms[1][2]

    def finish(self, state: Total) -> Total:
        return state

    def accumulator(self) -> FoldAccumulator:
        return DecimalAdder(self._merged, self.finish)


class TotalOrder(CellOrder):
    """Ranks the results of DecimalSum as sums or as means."""

    def __init__(self, grouping: Grouping | None, is_mean: bool, fewest_rows: int) -> None:
        from decimal import Decimal

        super().__init__(grouping)
        self.is_mean, self.fewest_rows, self.decimal = is_mean, fewest_rows, Decimal

    def finish(self, total: tuple[int, int, int]) -> Any:
        digits, places, rows = total
        if rows < self.fewest_rows:
            return None
        if self.is_mean:
            return digits / (rows * 10**places)
        return self.decimal(f"{digits}e-{places}") if places else digits
