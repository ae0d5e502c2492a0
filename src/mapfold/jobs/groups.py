"""The groups that a built-in job counts in: files, sections, or the values of a field."""

import copy
import re
from functools import partial
from typing import Any, NamedTuple

from ..components import InputFormat, Pairs, Shape, Split, Trait, declares, has_trait, is_built_in
from ..errors import UsageError
from ..formats.records import Record, Records
from ..formats.tables.selection import Field, normal, parse_fields
from ..kernels import CellForms, GroupedCounter
from ..planning.steps import CountingMapper, MakeOperator
from ..support.numerals import is_number
from ..tokens.patterns import compiled, machine_regex


def escaped(cell: str) -> str:
    """Without NUL, which joins the cells of a key. Cells keep their order."""
    return cell.replace("\1", "\1\2").replace("\0", "\1\1")


def unescaped(cell: str) -> str:
    return cell.replace("\1\1", "\0").replace("\1\2", "\1")


def by_value(cell: Any) -> tuple[Any, ...]:
    """What to sort by, so that numbers come in order of value, and before text."""
    if not isinstance(cell, str) or cell[:1] > "9" or not is_number(cell):
        return cell, ""
    return int(cell) if cell.isdecimal() and len(cell) < 100 else float(cell), cell


class Form(NamedTuple):
    """Called with a cell, it gives what that is in a key: with a `pattern`, its first match or group 1, or None."""

    pattern: str | None = None

    def __call__(self, cell: str) -> str | None:
        if self.pattern is None:
            return escaped(normal(cell))
        pattern = compiled(normal(self.pattern))
        match = pattern.search(normal(cell))
        found = match[min(pattern.groups, 1)] if match else None
        return found and escaped(found)

    def for_kernel(self) -> CellForms:
        if self.pattern is None:
            return CellForms(self.__call__, 0)
        regex = machine_regex(normal(self.pattern))
        return CellForms(self.__call__, 0 if regex else -1, regex)


class Grouping:
    """A group is known by a label, which is text without NUL. Here, each file is one."""

    column = "path"
    form: Form | None = None  # set if a record's first cell gives its label

    def input(self, format: InputFormat) -> InputFormat:
        return format

    def label_of(self, split: Split) -> str:
        return escaped(split.path)

    def rank(self, label: str) -> Any:
        return label

    def name(self, label: str) -> str:
        return unescaped(label)

    def enter(self, mapper: CountingMapper) -> None:
        """The mapper starts on a split."""


class ByField(Grouping):
    def __init__(self, by: Field) -> None:
        parts = re.fullmatch(r'(?s)(\s*"[^"]*"\s*|[^~]*)~\s*(.*)', by) if isinstance(by, str) else None
        self.fields = parse_fields(parts[1] if parts else by)
        if len(self.fields) > 1:
            raise UsageError(f"--by takes one field, not {by!r}; give the others to --field")
        self.column, self.form = column_name(self.fields[0]), Form(parts and parts[2])
        self.form("")  # refuses a wrong pattern now

    def input(self, format: InputFormat) -> InputFormat:
        records = with_fields(format, "--by")
        return records.choosing((*self.fields, *records.selection.fields))

    def rank(self, label: str) -> Any:
        return by_value(label)


class BySection(Grouping):
    column = "section"

    def __init__(self, pattern: str) -> None:
        self.pattern = compiled(normal(pattern)).pattern

    def input(self, format: InputFormat) -> InputFormat:
        from ..formats.text.sections import Sections

        return Sections(format, self.pattern)

    def label_of(self, split: Split) -> str:
        source, offset, name = split.section or (0, -1, "")
        return f"{source:010x}{offset + 1:012x}:{escaped(name)}"  # these sort in reading order

    def name(self, label: str) -> str:
        return unescaped(label.partition(":")[2])

    def enter(self, mapper: CountingMapper) -> None:
        if mapper.split.section and mapper.split.section.offset == mapper.split.start:
            mapper.counters["sections"] += 1


def grouping_of(by: Field | None, by_file: bool, by_section: str | None) -> Grouping | None:
    if (by is not None) + bool(by_file) + (by_section is not None) > 1:
        raise UsageError("give only one of --by, --by-file and --by-section")
    if by is not None:
        return ByField(by)
    return BySection(by_section) if by_section is not None else Grouping() if by_file else None


def column_name(field: Field) -> str:
    return field if isinstance(field, str) else f"field {field}"


def with_fields(format: InputFormat, option: str) -> Records:
    if not isinstance(format, Records) or not format.selection.fields:
        raise UsageError(f"{option} needs --field, to say what to count; in Python, input=mf.Records(fields=...)")
    return format


class InGroups(CountingMapper):
    """Another mapper of text, with a group's label and NUL before each key; or, `as_postings`, with (label, count)."""

    def __init__(self, mapper: CountingMapper, grouping: Grouping, as_postings: bool = False) -> None:
        self.mapper, self.grouping, self.as_postings = mapper, grouping, as_postings
        counts = Trait.COUNTS_BY_PATH if as_postings else Trait.COUNTS
        is_own = is_built_in(mapper) and has_trait(mapper, Trait.COUNTS)
        declares(Trait.BUILT_IN | Trait.STATELESS | counts if is_own else Trait.NONE)(self)

    def setup(self) -> Pairs[Any, Any]:
        self.grouping.enter(self)
        self.mapper = copy.copy(self.mapper)
        vars(self.mapper).update({name: vars(self)[name] for name in ("split", "config", "counters", "files")})
        self.label = self.grouping.label_of(self.split)
        return () if self.grouping.form else self._labelled(self.label, self.mapper.setup())

    def map(self, key: Any, record: Record) -> Pairs[Any, Any]:
        if self.grouping.form is None:
            return self._labelled(self.label, self.mapper.map(key, record))
        label = self.grouping.form(record[0]) if record else None
        return () if label is None or not record else self._labelled(label, self._of_one_record(key, record[1:]))

    def _of_one_record(self, key: Any, record: Record) -> Pairs[Any, Any]:
        yield from self.mapper.setup() or ()
        yield from self.mapper.map(key, record) or ()
        yield from self.mapper.cleanup() or ()

    def cleanup(self) -> Pairs[Any, Any]:
        return () if self.grouping.form else self._labelled(self.label, self.mapper.cleanup())

    def _labelled(self, label: str, pairs: Pairs[Any, Any] | None) -> Pairs[Any, Any]:
        if self.as_postings:
            return ((key, (label, count)) for key, count in pairs or ())
        return ((f"{label}\0{key}", count) for key, count in pairs or ())

    def operator(self, shape: Shape) -> MakeOperator | None:
        make = self.mapper.operator(shape)
        return partial(self._counter, make) if make and (shape is Shape.CELLS or not self.grouping.form) else None

    def _counter(self, make: MakeOperator, sink: Any, budget: int) -> GroupedCounter:
        labels = self.grouping.form.for_kernel() if self.grouping.form else None
        return GroupedCounter(make, self.grouping.label_of, labels, self.as_postings, sink, budget)
