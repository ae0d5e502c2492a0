"""Parquet, in and out, on pyarrow."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import accumulate, chain, count, pairwise
from typing import IO, Any

from .. import limits
from ..components import Cutter, InputFormat, RecordStream, Split
from ..errors import BadRecord, Error, InputError, OutputError
from ..files import reading
from ..kernels import Tally, holds_utf8
from .columnar import Columnar
from .json_values import MISSING, as_text, value_at
from .output import StockOutput, is_record, to_json
from .pairs_as_rows import SCALARS, batches, header_of, set_aside
from .selection import Field, Selection, column_of, folded, listing

_ROWS_READ_AT_ONCE = 8192
_ROW_GROUP_BYTES = 16 << 20


def require_pyarrow(kind: type[Error] = Error) -> None:
    if find_spec("pyarrow") is None:
        raise kind("Parquet needs pyarrow, which is not installed. Install it with: pip install pyarrow")


@contextmanager
def _decoding(path: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, UnicodeError, OverflowError) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from None


@contextmanager
def _opened(split: Split) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with reading(split.path), split.open() as file, _decoding(split.path):
        yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)


def _groups_in(split: Split, metadata: Any) -> tuple[range, int]:
    """The split's row groups, and the number of their first row."""
    if split.file is None or split.end is None or split.is_copy:
        return range(metadata.num_row_groups), 0
    edges = list(accumulate((metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)), initial=0))
    middles = [split.file.size * (first + after) // (2 * edges[-1] + 1) for first, after in pairwise(edges)]
    groups = range(bisect_left(middles, split.start), bisect_left(middles, split.end))
    return groups, edges[groups.start]


class _RowGroups(InputFormat):
    """A split is a share of the file's bytes, and has the row groups whose middles lie in that share of its rows.

    So a file is cut without being opened, and the driver need not wait for pyarrow. Keys are row numbers, from 0.
    """

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        file = split.file
        if file and (file.is_pipe or file.compression):  # Parquet is read from its end
            yield cutter.copy_of(split)
            return
        if file is None or file.size <= cutter.size:
            yield split
            return
        for start in range(0, file.size, cutter.size):
            yield split._replace(start=start, end=min(start + cutter.size, file.size))

    def read(self, split: Split) -> RecordStream:
        for batch, first_row in self.batches(split):
            with _decoding(split.path):
                yield from self.records(batch, first_row, split.path)

    def batches(self, split: Split) -> Iterator[tuple[Any, int]]:
        """Each with the number of its first row."""
        with _opened(split) as parquet:
            wanted = self.columns_to_read(parquet.schema_arrow.names, split.path)
            groups, first_row = _groups_in(split, parquet.metadata)
            for batch in parquet.iter_batches(_ROWS_READ_AT_ONCE, groups, wanted, use_threads=False) if groups else ():
                yield batch, first_row
                first_row += batch.num_rows
        self.advance(split.size)

    def columns_to_read(self, names: Sequence[str], path: str) -> list[str] | None:
        return None

    def records(self, batch: Any, first_row: int, path: str) -> RecordStream:
        return enumerate(batch.to_pylist(), first_row)

    def locate(self, split: Split, key: Any, index: int) -> str:
        return f"{split.path}, row {key + 1}"


class ParquetFields(_RowGroups, Columnar):
    """The chosen fields of each row, as text. Only their columns are read."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection

    def columns_to_read(self, names: Sequence[str], path: str) -> list[str]:
        if not self.selection.fields:
            raise InputError(f"say which field of {path} to use, with --field; {listing(names)}")
        self.places = [_place(field, names, path) for field in self.selection.needed]
        return list(dict.fromkeys(name for name, _ in self.places))

    def scan(self, split: Split, tally: Tally) -> Iterator[tuple[int, RecordStream]]:
        for batch, first_row in self.batches(split):
            with _decoding(split.path):
                columns = [_for_kernel(*column) for column in self._columns(batch, split.path)]
            left = range(batch.num_rows) if None in columns else tally.scan(columns)  # type: ignore[arg-type]
            with _decoding(split.path):
                records = list(self.records(batch, first_row, split.path)) if left else []
            yield batch.num_rows - len(left), map(records.__getitem__, left)

    def _columns(self, batch: Any, path: str) -> Iterator[tuple[Any, str]]:
        return (_column(batch.column(name), inner, path) for name, inner in self.places)

    def records(self, batch: Any, first_row: int, path: str) -> RecordStream:
        rows = zip(*(_texts(*column) for column in self._columns(batch, path)), strict=True)
        if not self.selection.conditions and not any(inner for _, inner in self.places):
            return enumerate(rows, first_row)
        return map(self._record, count(first_row), rows)

    def _record(self, number: int, cells: tuple[str | None, ...]) -> Any:
        try:
            return number, self.selection.record(cells)
        except BadRecord as error:
            return BadRecord(str(error), number)


def _place(field: Field, names: Sequence[str], path: str) -> tuple[str, str]:
    """A field's column, and the dotted name that is left to follow inside it."""
    inner = ""
    if isinstance(field, str) and folded(field) not in map(folded, names):
        first, _, rest = field.partition(".")
        field, inner = (first, rest) if folded(first) in map(folded, names) else (field, "")
    return names[column_of(field, names, path)], inner


def _column(column: Any, inner: str, path: str) -> tuple[Any, str]:
    """Follow a dotted name into structs, and give what is left of it. A column of single values becomes text."""
    import pyarrow as pa

    while inner and pa.types.is_struct(column.type):
        name, inner = _place(inner, [field.name for field in column.type], path)
        column = column.flatten()[column.type.get_field_index(name)]
    if not inner and not pa.types.is_nested(column.type) and column.type != pa.string():
        column = column.cast(pa.large_string())
    return column, inner


def _texts(column: Any, inner: str) -> Iterable[str | None]:
    values = column.to_pylist()
    if inner:
        values = (None if value is None else value_at(value, inner) for value in values)
    return [value if type(value) is str else None if value is MISSING else as_text(value) for value in values]


def _for_kernel(column: Any, inner: str) -> tuple[bytearray, bytes, bytes] | None:
    """What a ColumnSplitter takes; None unless it is valid text, with no room for a value too long to be a key."""
    import pyarrow as pa

    if inner or pa.types.is_nested(column.type) or column.nbytes >= limits.KEY_BYTES // 4:
        return None
    if column.offset or column.type != pa.string():
        column = pa.concat_arrays([column]).cast(pa.string())
    filled, offsets, data = column.buffers()
    edges = offsets[: 4 * len(column) + 4].to_pybytes()
    text = bytearray(data[: memoryview(edges).cast("i")[-1]] if data else b"")
    return (text, edges, filled.to_pybytes() if column.null_count else b"") if holds_utf8(text, edges) else None


class Parquet(_RowGroups, StockOutput):
    """As input, (row number, dict), of `columns` if they are given. As output, a row for each pair."""

    suffixes = (".parquet",)

    def __init__(self, columns: Sequence[str] | None = None) -> None:
        require_pyarrow()
        StockOutput.__init__(self, columns)

    def columns_to_read(self, names: Sequence[str], path: str) -> list[str] | None:
        return None if self.columns is None else [names[column_of(name, names, path)] for name in self.columns]

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        schema = pa.schema([(name, pa.null()) for name in header_of(self.columns or ())])

        def tables() -> Iterator[Any]:
            nonlocal schema
            for batch in batches(pairs, self.columns):
                names = dict.fromkeys(chain.from_iterable(batch))
                table = pa.table({name: _array(name, [_storable(row.get(name)) for row in batch]) for name in names})
                schema = pa.unify_schemas([schema, table.schema], promote_options="permissive")
                yield table

        try:
            with set_aside(tables(), file) as again, pq.ParquetWriter(file, schema, compression="zstd") as writer:
                for group in _row_groups(again):
                    table = pa.concat_tables([schema.empty_table(), *group], promote_options="permissive")
                    writer.write_table(table.combine_chunks())
        except pa.ArrowException as error:
            raise OutputError(f"a Parquet column holds one type, but these pairs do not: {error}") from None


def _array(name: str, cells: list[Any]) -> Any:
    import pyarrow as pa

    try:
        return pa.array(cells)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise OutputError(f"the column {name} does not fit one Parquet type: {error}") from None


def _storable(cell: Any) -> Any:
    """A dict's keys may differ in every row, so what is not a value or a flat list is stored as JSON."""
    if type(cell) in SCALARS:
        return cell
    if isinstance(cell, (list, tuple)) and all(type(each) in SCALARS for each in cell):
        return list(cell)
    return to_json(cell) if isinstance(cell, (list, tuple, dict, set, frozenset)) or is_record(cell) else cell


def _row_groups(tables: Iterable[Any]) -> Iterator[list[Any]]:
    group, size = [], 0
    for table in tables:
        group.append(table)
        size += table.nbytes
        if size >= _ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
