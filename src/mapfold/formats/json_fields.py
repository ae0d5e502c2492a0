"""JSON Lines as a table."""

import functools
import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from ..kernels import JsonSplitter, Splitter
from .json_values import MISSING, as_text, parse, value_at
from .selection import Field, Selection, folded, listing
from .tabular import Layout, TextTable

_SHORT_VALUE = 200


def _spell(value: bytes) -> bytes:
    return _spelled(value) if len(value) <= _SHORT_VALUE else _spelled.__wrapped__(value)


@functools.lru_cache(4096)
def _spelled(value: bytes) -> bytes:
    return as_text(parse(value, exactly=True)).encode()


class _Fields(NamedTuple):
    """Calling it makes the splitter that gives these fields. `paths` has the keys under which each is expected."""

    fields: tuple[Field, ...]
    paths: tuple[tuple[str, ...], ...]

    def __call__(self) -> Splitter:
        return JsonSplitter(self.paths, self.parse, _spell)

    def parse(self, line: bytes) -> tuple[bytes | None, ...]:
        row = parse(line, exactly=True)
        values = (value_at(row, field) for field in self.fields)
        return tuple(None if value is MISSING else as_text(value).encode() for value in values)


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
        keys = list({key: None for row in rows if isinstance(row, dict) for key in row})
        has = listing(keys) if keys else "its lines are not objects, and an array's items are numbered from 1"
        if sample.strip() and not self.selection.fields:
            raise InputError(f"say which field of {path} to use, with --field; {has}")
        for field in self.selection.needed:
            if rows and all(value_at(row, field) is MISSING for row in rows):
                raise InputError(f"{path} has no column {field!r} in its first {len(rows):,} records; {has}")
        return Layout(tuple(keys))

    def columns_in(self, layout: Layout) -> Sequence[int]:
        return range(len(self.selection.needed))

    def splitter(self, layout: Layout) -> _Fields:
        spelled = {folded(name): name for name in reversed(layout.names)}
        fields = tuple(
            spelled.get(folded(field), field) if isinstance(field, str) and field not in layout.names else field
            for field in self.selection.needed
        )
        return _Fields(fields, tuple(_path(field, layout) for field in fields))


def _path(field: Field, layout: Layout) -> tuple[str, ...]:
    if isinstance(field, int):
        return ()
    return (field,) if field in layout.names else tuple(field.split("."))
