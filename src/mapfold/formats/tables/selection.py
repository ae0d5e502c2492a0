"""Which fields of a table's rows a job wants, and from which rows."""

import functools
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ...errors import BadRecord, InputError, UsageError
from ...kernels import CellFilter
from ...support.numerals import is_number
from ...tokens.composing import composed
from ...tokens.patterns import compiled, machine_regex

Field = int | str  # a position, from 1, or a name

_CONDITION = r'(?s)\s*("[^"]*"|\S.*?)\s*(!=|!~|<=|>=|==|=|~|<|>)\s*(.*?)\s*'
# Only a bare comma ends a name, so that "price, EUR" is one. Any comma ends a number or a name in quotes.
_LISTED_FIELD = r'(?s)(?:^|,)(\s*(?:"[^"]*"|\d+)\s*(?=,|$)|(?:[^,]|, )*)'
_ISO_DATE = r"\d{4}-\d\d(?:-\d\d(?!\d)|$)"  # or a month; a time may follow a day
_LOCAL_DATE = r"\d\d?([-./])\d\d?\1\d{4}(?!\d)"
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS = {"=": operator.eq, "==": operator.eq, "!=": operator.ne, **_ORDERINGS}
NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"})
_BLANKS = " \t\r\n\v\f"
_NAMES_SHOWN = 40


def normal(text: str) -> str:
    """One spelling for texts that look the same: accents are composed, and a no-break space is a space."""
    return text if text.isascii() else composed(text.replace("\xa0", " "))


def folded(name: str) -> str:
    return " ".join(normal(name).casefold().split())


def is_missing(cell: str) -> bool:
    return cell.strip(_BLANKS).lower() in NO_VALUE


@functools.lru_cache(256)
def _number(text: str) -> Any:
    """Exact, since ids and timestamps may have more digits than a float holds."""
    if len(text) < 100 and text.isdecimal():
        return int(text)
    from decimal import Decimal

    return Decimal(text) if is_number(text) else None


def _iso_time(text: str) -> str | None:
    """A date, and any time after it, as a text that sorts."""
    return text.replace(" ", "T", 1) if re.match(_ISO_DATE, text) else None


@functools.lru_cache(256)
def _ordering(bound: str) -> tuple[str, Callable[[str], Any], Any] | None:
    """What a cell must be to be compared with this, how to read it, and the bound as read. None for plain text."""
    for kind, read in ("a number", _number), ("a YYYY-MM-DD date", _iso_time):
        if (value := read(bound)) is not None:
            return kind, read, value
    return None


class Numeral(int):
    """A position as it was written, since `02` may be a name instead."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


def parse_fields(fields: Field | Iterable[Field]) -> tuple[Field, ...]:
    """From `3`, `"time,3"` or a list, in which a string is always a name."""
    if isinstance(fields, str):
        fields = map(_parse_field, re.findall(_LISTED_FIELD, fields) if fields[:1] != "," else [""])
    parsed = (fields,) if isinstance(fields, int) else tuple(fields)
    for field in parsed:
        if not (field.strip() if isinstance(field, str) else isinstance(field, int) and 0 < field < 10**9):
            raise UsageError(f"a field is a name, or a position counted from 1, not {field!r}")
    return parsed


def _parse_field(text: str) -> Field:
    text = text.strip()
    if re.fullmatch(r"0\d{1,8}", text) and int(text):
        numeral = Numeral(text)
        numeral.spelling = text
        return numeral
    if re.fullmatch(r"-?\d{1,9}", text):
        return int(text)
    return text[1:-1] if re.fullmatch('"[^"]*"', text) else text


def column_of(field: Field, names: Sequence[str], path: str) -> int:
    """A field's index among a table's column names. A number is a name if it is past the last column, or like 02."""
    if isinstance(field, int) and field <= len(names) and not (isinstance(field, Numeral) and str(field) in names):
        return field - 1
    found = [at for at, name in enumerate(names) if name == str(field)]
    found = found or [at for at, name in enumerate(names) if folded(name) == folded(str(field))]
    if not found:
        raise InputError(f"{path} has no column {field!r}; {listing(names)}{_advice_on_commas(str(field), names)}")
    if len(found) > 1:
        places = " and ".join(str(at + 1) for at in found)
        raise InputError(f"{path} has the name {field!r} for columns {places}; choose one by its number")
    return found[0]


def _advice_on_commas(field: str, names: Sequence[str]) -> str:
    if ", " in field:
        return ". To list several fields, put no space after the comma"
    whole = next((name for name in names if "," in name and folded(name.partition(",")[0]) == folded(field)), None)
    return f""". To keep a name with a comma whole, write '"{whole[:80]}"'""" if whole else ""


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return f"its columns are {', '.join(repr(name[:80]) for name in names[:_NAMES_SHOWN])}{more}"


class Condition(NamedTuple):
    """One `--where`. Called with a cell, it says whether the row is wanted."""

    field: Field
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        parts = re.fullmatch(_CONDITION, text)
        if not parts or (parts[2] == "=" and parts[3].startswith(("<", ">", "~"))) or parts[2] + parts[3][:1] == "<>":
            raise UsageError(
                f"{text!r} is not a condition: write FIELD OP VALUE, where OP is one of = != ~ !~ < <= > >="
            )
        field, sign, value = parts.groups()
        if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" and "~" not in sign:
            value = value[1:-1]
        if "~" in sign:
            compiled(normal(value))
        if sign in _ORDERINGS and re.match(_LOCAL_DATE, value):
            raise UsageError(f"dates such as {value} do not sort as text; only those like 2024-01-31 can be compared")
        return cls(parse_fields([_parse_field(field)])[0], sign, normal(value))

    @property
    def orders(self) -> bool:
        return self.sign in _ORDERINGS

    def for_kernel(self, column: int) -> CellFilter:
        if "~" in self.sign:
            outcomes: tuple[bool, ...] = self.sign != "~", self.sign == "~"
            return CellFilter(column, self.__call__, outcomes, regex=machine_regex(self.value))
        number = _number(self.value) if self.orders else None
        outcomes = tuple(_COMPARISONS[self.sign](order, 0) for order in (-1, 0, 1))
        bound, is_date = self.value if number is None else float(number), self.orders and bool(_iso_time(self.value))
        return CellFilter(column, self.__call__, outcomes, bound, is_date=is_date)

    def __call__(self, cell: str) -> bool:
        cell = normal(cell)
        if "~" in self.sign:
            return bool(compiled(self.value).search(cell)) == (self.sign == "~")
        compare = _COMPARISONS[self.sign]
        if not self.orders:
            return bool(compare(cell, self.value))
        if (ordering := _ordering(self.value)) is None:
            return bool(cell and compare(cell, self.value))
        kind, read, bound = ordering
        if (found := read(cell.strip())) is not None:
            return bool(compare(found, bound))
        if is_missing(cell.strip()):
            return False
        raise BadRecord(f"field {self.field} is {cell[:80]!r}, not {kind} that can be compared with {self.value}")


class MissingField(BadRecord):
    """A row lacks a field that is needed."""


class Selection(NamedTuple):
    """With no `fields`, all are wanted."""

    fields: tuple[Field, ...] = ()
    conditions: tuple[Condition, ...] = ()

    @property
    def needed(self) -> tuple[Field, ...]:
        """The field of each condition, and then the chosen ones."""
        return (*(condition.field for condition in self.conditions), *self.fields)

    def for_kernel(
        self, columns: Sequence[int], shared: dict[Any, Any]
    ) -> tuple[list[CellFilter], Sequence[int] | None]:
        """Given where the `needed` cells are: a batch's filters and columns. A filter remembers its verdicts."""
        tests = list(zip(columns, self.conditions, strict=False))
        for column, condition in tests:
            if (column, condition) not in shared:
                shared[column, condition] = condition.for_kernel(column)
        return [shared[test] for test in tests], columns[len(tests) :] or None

    def record(self, cells: tuple[Any, ...]) -> tuple[str, ...] | None:
        """The record for a row's `needed` cells, in which None stands for one that is missing."""
        if self.conditions:
            for condition, cell in zip(self.conditions, cells, strict=False):
                if cell is None:
                    raise MissingField(f"it has no field {condition.field}")
                if not condition(cell):
                    return None
            cells = cells[len(self.conditions) :]
        if None in cells:
            raise MissingField(f"it has no field {self.fields[cells.index(None)]}")
        return cells
