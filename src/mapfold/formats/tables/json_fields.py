"""JSON Lines as a table."""

import functools
import json
import re
from collections.abc import Iterator, Sequence, Set
from types import EllipsisType
from typing import Any, NamedTuple

from ...components import Split, built_in
from ...errors import InputError
from ...kernels import JsonSplitter
from ..text.blocks import BLOCK_SIZE, Block
from ..text.encoding import lenient, to_utf8
from .json_values import MISSING, ON_MANY_LINES, as_text, parse, value_at
from .selection import Field, Selection, folded, listing
from .tabular import Layout, TextTable

_SHORT_VALUE = 200
_REMEMBERED = 4096
# A first line that opens a value and does not close it, above an indented line or as a lone bracket.
_PRETTY = rb"\s*(?:[\[{]+[ \t]*[\r\n]|[\[{][^\r\n]*[,\[{][ \t]*[\r\n]+[ \t])"


class JsonRows:
    """The slow way to a line's cells, which the compiled splitter takes when it must."""

    def __init__(self, fields: Sequence[Field], paths: Sequence[Sequence[str]]) -> None:
        self.fields, self.paths = fields, paths
        self.may_stand_in = functools.lru_cache(_REMEMBERED)(self._may_stand_in)
        self._compact = functools.lru_cache(_REMEMBERED)(_compact)

    def cells(self, line: bytes) -> tuple[str | EllipsisType | None, ...]:
        """`...` for a key that an object lacks, and None for a field that such a line cannot have."""
        row = parse(line.decode(), exactly=True)
        return tuple(
            (... if isinstance(row, dict) and isinstance(field, str) else None) if value is MISSING else as_text(value)
            for field in self.fields
            for value in [value_at(row, field, inside_null=MISSING)]
        )

    def compact(self, value: bytes) -> str:
        return self._compact(value) if len(value) <= _SHORT_VALUE else _compact(value)

    def _may_stand_in(self, escaped: bytes) -> bool:
        """Whether a key that is on no path might still lead to a field, as `Name` and `a.b` do for name and a, b."""
        key = escaped.decode()
        key = parse(f'"{key}"') if "\\" in key else key
        return any(key not in path and _squeezed(key) in _squeezed(".".join(path)) for path in self.paths)


def _compact(value: bytes) -> str:
    return as_text(parse(value.decode(), exactly=True))


def _squeezed(name: str) -> str:
    """Between dots, so that only whole parts of one name are found in another."""
    return f".{folded(name)}.".replace(" ", "")


class _Found(NamedTuple):
    """A note that some record has the field."""

    field: Field


class _Lacking(NamedTuple):
    """A note that no record of a split has the field."""

    path: str
    field: Field
    names: tuple[str, ...]


@built_in
class JsonFields(TextTable):
    """The chosen fields of each line. A layout's names are the keys seen at the top of the file."""

    def __init__(self, selection: Selection, encoding: str | None) -> None:
        super().__init__(encoding)
        self.selection = selection

    def find_layout(self, sample: bytearray, path: str) -> Layout:
        rows = []
        for line in sample.splitlines():
            try:
                rows.append(json.loads(line))
            except (ValueError, RecursionError):
                continue  # it is reported when it is read
        if re.match(rb"\s*\[\s*\{", sample) and sum(isinstance(row, list) for row in rows) < 2:
            raise InputError(f"{path} is one JSON array; put each object on its own line, as `jq -c '.[]'` does")
        if re.match(_PRETTY, sample):
            raise InputError(f"{path} is {ON_MANY_LINES}")
        keys = tuple({key: None for row in rows if isinstance(row, dict) for key in row})
        if sample.strip() and not self.selection.fields:
            raise InputError(f"say which field of {path} to use, with --field; {_listing(keys)}")
        return Layout(keys)

    def blocks(self, split: Split, size: int = BLOCK_SIZE) -> Iterator[Block]:
        """Also notes which fields occur. Most often the first row settles that."""
        needed = self.selection.needed
        lacking, has_rows = list(range(len(needed))), False
        for block in super().blocks(split, size):
            if lacking and block.data and not block.data.isspace():
                text = to_utf8(block.data, block.codec, lenient(block.errors))
                lacking, has_rows = self.splitter(self.layout).lacking(text, lacking), True
            yield block
        for column, field in enumerate(needed if has_rows else ()):
            self.note(_Lacking(split.path, field, self.layout.names) if column in lacking else _Found(field))

    def review(self, facts: Set[Any]) -> Sequence[str]:
        lacks = [fact for fact in facts if isinstance(fact, _Lacking) and _Found(fact.field) not in facts]
        if lacks:
            path, field, names = min(lacks, key=lambda fact: (fact.path, self.selection.needed.index(fact.field)))
            raise InputError(f"{path} has no column {field!r} in any record; {_listing(names)}")
        return ()

    def columns_in(self, layout: Layout) -> Sequence[int]:
        return range(len(self.selection.needed))

    def splitter(self, layout: Layout) -> JsonSplitter:
        parser = self.parser(layout)
        return JsonSplitter(parser.paths, parser)

    def parser(self, layout: Layout) -> JsonRows:
        spelled = {folded(name): name for name in reversed(layout.names)}
        fields = tuple(
            spelled.get(folded(field), field) if isinstance(field, str) and field not in layout.names else field
            for field in self.selection.needed
        )
        return JsonRows(fields, tuple(_path(field, layout) for field in fields))


def _listing(keys: Sequence[str]) -> str:
    return listing(keys) if keys else "its lines are not objects, and an array's items are numbered from 1"


def _path(field: Field, layout: Layout) -> tuple[str, ...]:
    """The keys under which the field is expected."""
    if isinstance(field, int):
        return ()
    return (field,) if field in layout.names else tuple(field.split("."))
