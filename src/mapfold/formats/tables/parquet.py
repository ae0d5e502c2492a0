"""Reading Parquet, on pyarrow."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import accumulate, count, pairwise, zip_longest
from typing import Any

from ... import limits
from ...components import Cutter, InputFormat, RecordStream, Shape, Split, built_in
from ...errors import BadRecord, Error, InputError
from ...kernels import Batch, ColumnSplitter, holds_utf8
from ...storage.files import reading
from ..output.pairs_as_rows import distinct_names
from ..output.parquet import ParquetOutput
from .parquet_values import as_strings, compares_times, python_values, texts_of, time_verdicts
from .selection import Field, Selection, column_of, folded, listing

_ROWS_READ_AT_ONCE = 16384
_BYTES_READ_AT_ONCE = 1 << 20
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def require_pyarrow(kind: type[Error] = Error) -> None:
    if find_spec("pyarrow") is None:
        raise kind("Parquet needs pyarrow, which is not installed. Install it with: pip install pyarrow")


@contextmanager
def _decoding(path: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, ValueError, OverflowError, KeyError) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from None


@contextmanager
def _opened(split: Split) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with reading(split.path), split.open() as file, _decoding(split.path):
        yield pq.ParquetFile(
            file,
            buffer_size=1 << 20,
            pre_buffer=False,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",  # as Spark writes them; nanoseconds wrap outside the years 1677 to 2262
        )


def _folder_columns(path: str, stored: Sequence[str]) -> dict[str, str | None]:
    """Hive and Spark keep a column in folder names, as in day=1/. A column of the file itself comes first."""
    from urllib.parse import unquote

    columns = {}
    for name, equals, value in (folder.partition("=") for folder in path.split("/")[:-1]):
        if name and equals and folded(unquote(name)) not in map(folded, stored):
            columns[unquote(name)] = None if value == _HIVE_NULL else unquote(value)
    return columns


def _batches_of(parquet: Any, groups: range, names: list[str] | None) -> Iterator[Any]:
    """Batches of a few MiB. A row group's stated size hides what a dictionary repeats, so batches are measured too."""
    paths = (parquet.schema.column(at).path for at in range(parquet.metadata.num_columns))
    starts = None if names is None else tuple(f"{name}." for name in names)
    leaves = [at for at, path in enumerate(paths) if starts is None or f"{path}.".startswith(starts)]
    rows = 1 if leaves else _ROWS_READ_AT_ONCE
    for number in groups:
        group = parquet.metadata.row_group(number)
        most = _rows_that_fit(group.num_rows, sum(group.column(at).total_uncompressed_size for at in leaves))
        for batch in parquet.iter_batches(min(rows, most), [number], names, use_threads=False):
            if (size := batch.get_total_buffer_size()) > _BYTES_READ_AT_ONCE:
                # A column that stays a dictionary comes with all of it, however few the rows.
                size = sum(column.nbytes for column in batch.columns if "dictionary<" not in str(column.type))
            rows = min(16 * rows, _rows_that_fit(batch.num_rows, size))
            parquet.reader.set_batch_size(min(rows, most))
            yield batch


def _rows_that_fit(rows: int, size: int) -> int:
    return max(1, min(_ROWS_READ_AT_ONCE, _BYTES_READ_AT_ONCE * rows // max(size, 1)))


def _groups_in(split: Split, metadata: Any) -> tuple[range, int]:
    """The split's row groups, and the number of their first row."""
    if split.file is None or split.end is None or split.is_copy:
        return range(metadata.num_row_groups), 0
    edges = list(accumulate((metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)), initial=0))
    middles = [split.file.size * (first + after) // (2 * edges[-1] + 1) for first, after in pairwise(edges)]
    groups = range(bisect_left(middles, split.start), bisect_left(middles, split.end))
    return groups, edges[groups.start]


@built_in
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
        for batch, first_row in self.arrow_batches(split):
            with _decoding(split.path):
                yield from self.records(batch, first_row, split.path)

    def arrow_batches(self, split: Split) -> Iterator[tuple[Any, int]]:
        """Each with the number of its first row."""
        import pyarrow as pa

        with _opened(split) as parquet:
            stored = parquet.schema_arrow.names
            in_folders = _folder_columns(split.path, stored)
            # An empty part may have been written with no columns.
            wanted = self.columns_to_read([*stored, *in_folders], split.path) if stored else []
            groups, first_row = _groups_in(split, parquet.metadata)
            in_file = None if wanted is None else [name for name in wanted if name not in in_folders]
            for batch in _batches_of(parquet, groups if stored else range(0), in_file):
                for name, value in in_folders.items():
                    if wanted is None or name in wanted:
                        batch = batch.append_column(name, pa.repeat(pa.scalar(value, pa.string()), batch.num_rows))
                yield batch.select(wanted) if wanted and in_folders else batch, first_row
                first_row += batch.num_rows
        self.advance(split.size)

    def columns_to_read(self, names: Sequence[str], path: str) -> list[str] | None:
        return None

    def records(self, batch: Any, first_row: int, path: str) -> RecordStream:
        if len(set(names := batch.schema.names)) < len(names):
            batch = batch.rename_columns(distinct_names(names))
        return enumerate(python_values(batch, batch.schema.types), first_row)

    def locate(self, split: Split, key: Any, index: int) -> str:
        return f"{split.path}, row {key + 1}"


@built_in
class ParquetFields(_RowGroups):
    """The chosen fields of each row, as text. Only their columns are read."""

    shape = Shape.CELLS

    def __init__(self, selection: Selection) -> None:
        self.selection = selection

    def columns_to_read(self, names: Sequence[str], path: str) -> list[str]:
        if not self.selection.fields:
            raise InputError(f"say which field of {path} to use, with --field; {listing(names)}")
        self.places = [_place(field, names, path) for field in self.selection.needed]
        return list(dict.fromkeys(name for name, _ in self.places))

    def batches(self, split: Split) -> Iterator[Batch | RecordStream]:
        filters, chosen = self.selection.for_kernel(range(len(self.selection.needed)), self.shared)
        for rows, first_row in self.arrow_batches(split):
            reread = partial(self._reread, rows, first_row, split.path)
            with _decoding(split.path):
                columns = [_for_kernel(*column) for column in self._columns(rows, split.path)]
            yield (
                reread(0, 0, 0, len(rows))
                if None in columns
                else Batch(columns, ColumnSplitter(), reread, chosen, filters)
            )

    def _reread(self, rows: Any, first_row: int, path: str, _: int, __: int, start: int, stop: int) -> RecordStream:
        with _decoding(path):
            return list(self.records(rows[start:stop], first_row + start, path))

    def _columns(self, batch: Any, path: str) -> Iterator[tuple[Any, str]]:
        """Each needed column, as text if it holds single values, and the dotted name still to follow inside it."""
        for (name, dotted), condition in zip_longest(self.places, self.selection.conditions):
            column, inner = _column(batch.column(name), dotted, path)
            if condition and not inner and compares_times(column, condition):
                yield time_verdicts(column, condition, path), ""
            else:
                yield column if inner else as_strings(column), inner

    def records(self, batch: Any, first_row: int, path: str) -> RecordStream:
        rows = zip(*(texts_of(*column) for column in self._columns(batch, path)), strict=True)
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
    """Follow a dotted name into structs, and give what is left of it."""
    import pyarrow as pa

    while inner and pa.types.is_struct(column.type):
        name, inner = _place(inner, [field.name for field in column.type], path)
        column = column.flatten()[column.type.get_field_index(name)]
    return column, inner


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


@built_in
class Parquet(_RowGroups, ParquetOutput):
    """As input, (row number, dict), of `columns` if they are given. As output, a row for each pair."""

    def __init__(self, columns: Sequence[str] | None = None) -> None:
        require_pyarrow()
        ParquetOutput.__init__(self, columns)

    def columns_to_read(self, names: Sequence[str], path: str) -> list[str] | None:
        return None if self.columns is None else [names[column_of(name, names, path)] for name in self.columns]
