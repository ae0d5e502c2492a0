"""Writing Parquet, on pyarrow. A column has one type, and no value is changed to fit it."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, groupby
from typing import IO, Any

from ...batches import Columns
from ...components import built_in
from ...errors import OutputError
from .base import TableOutput
from .pairs_as_rows import Rows, batches, merged_names, row_batches, set_aside
from .value_text import SCALARS, is_collection, is_unchanged, to_json, unboxed

_ROW_GROUP_BYTES = 16 << 20
Types = dict[str, Any]  # Arrow's, by column


@built_in
class ParquetOutput(TableOutput):
    """Its `schema` is in bytes, so that the driver can compare those of the parts without waiting for pyarrow."""

    suffixes = (".parquet",)

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        types = _unpacked(self.overview.schema) if self.overview.schema else {}
        rows = Rows(self.columns, types)

        def from_pairs(pairs: Iterable[tuple[Any, Any]]) -> Iterator[Any]:
            for batch in row_batches(rows.of(pairs), _storable):
                # A dict with no keys is a row too.
                names = dict.fromkeys(chain.from_iterable(batch)) or {"": None}
                arrays = {name: _array(name, [row.get(name) for row in batch]) for name in names}
                _widen(types, {name: array.type for name, array in arrays.items()})
                yield pa.table(arrays)

        def in_columns() -> Iterator[Any]:
            for are_whole, run in groupby(pairs, lambda pair: type(pair[1]) is Columns):
                for some in (columns for _, columns in run) if are_whole else [run]:
                    if not isinstance(some, Columns) or (table := self.table_of(some, rows)) is None:
                        yield from from_pairs(some)
                    else:
                        _widen(types, dict(zip(table.schema.names, table.schema.types, strict=True)))
                        yield table

        with set_aside(in_columns(), file) as tables:
            self.schema = _packed({name: types.get(name, pa.null()) for name in rows.names})
            # Not every reader takes a file with no columns, or a column with no type.
            schema = pa.schema([(name, _typed(types.get(name, pa.null()))) for name in rows.names or ("key", "value")])
            with pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer:
                fitted = (_fitted(table, schema) for table in tables)
                for group in batches(fitted, lambda table: table.nbytes, _ROW_GROUP_BYTES):
                    writer.write_table(pa.concat_tables(group))

    def table_of(self, columns: Columns, rows: Rows) -> Any:
        """The table that its pairs would make, with no object for each. None unless its types are plain."""
        import pyarrow as pa

        keys, values = columns.keys, columns.values
        if keys is None and (isinstance(values, dict) or hasattr(values, "column_names")):
            named = values if isinstance(values, dict) else dict(zip(values.column_names, values.columns, strict=True))
            if self.columns is not None or not all(type(name) is str for name in named):
                return None
            arrays = {name: _plain_array(column) for name, column in named.items()}
        else:
            sides = [each for side in (keys, values) for each in (side if isinstance(side, tuple) else [side])]
            names = list(self.columns or ("key", "value"))
            if len(set(names)) != len(sides) or len(names) != len(sides) or getattr(keys, "ndim", 1) > 1:
                return None
            if names[-1].startswith("*") or (tuple in (type(keys), type(values)) and not self.columns):
                return None
            arrays = {name: _plain_array(side, False) for name, side in zip(names, sides, strict=True)}
        if any(array is None for array in arrays.values()):
            return None
        rows.names.update(dict.fromkeys(arrays))
        return pa.table(arrays)

    def shared_schema(self, schemas: Sequence[bytes]) -> bytes:
        parts = list(map(_unpacked, schemas))
        types: Types = {}
        for part in parts:
            _widen(types, part)
        return _packed({name: types[name] for name in merged_names(map(list, parts))})


def _plain_array(column: Any, may_have_nulls: bool = True) -> Any:
    """With the type that Python's values of it would be given, or None."""
    import pyarrow as pa

    if type(column).__name__ == "ndarray" and column.dtype.kind in "biufU" and column.dtype.isnative and column.size:
        if column.ndim == 2 and column.dtype.kind != "U":
            vectors = pa.FixedSizeListArray.from_arrays(pa.array(column.ravel()), column.shape[1])
            return vectors.cast(pa.list_(vectors.type.value_type))
        column = pa.array(column) if column.ndim == 1 else None
    if not isinstance(column, (pa.Array, pa.ChunkedArray)) or column.null_count >= (
        len(column) if may_have_nulls else 1
    ):
        return None
    kind, types = column.type, pa.types
    if types.is_signed_integer(kind) or types.is_floating(kind):
        return column.cast(pa.float64() if types.is_floating(kind) else pa.int64())
    is_plain = kind in (pa.string(), pa.binary(), pa.bool_(), pa.date32(), pa.timestamp("us"))
    return column if is_plain else None


def _packed(types: Types) -> bytes:
    import pyarrow as pa

    return bytes(pa.schema(types).serialize())


def _unpacked(schema: bytes) -> Types:
    import pyarrow as pa

    return {field.name: field.type for field in pa.ipc.read_schema(pa.py_buffer(schema))}


def _storable(cell: Any) -> Any:
    """A dict's keys may differ in every row, so what is not a value, a flat list or a vector is stored as JSON."""
    if type(cell) in SCALARS or not is_collection(cell):
        return cell[()] if type(cell).__name__ == "ndarray" else cell  # an array with no axes is one number
    if isinstance(cell, (list, tuple)):
        members = [each if type(each) in SCALARS else unboxed(each) for each in cell]
        if SCALARS.issuperset(map(type, members)):
            return members
    elif _is_vector(cell):
        return cell
    try:
        return to_json(cell)
    except (TypeError, ValueError, RecursionError) as error:
        raise OutputError(f"a {type(cell).__name__} cannot be written as JSON: {error}") from None


def _is_vector(cell: Any) -> bool:
    return type(cell).__name__ == "ndarray" and cell.ndim == 1 and cell.dtype.kind in "biufU"


@contextmanager
def _fitting(name: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, ArithmeticError, ValueError, TypeError) as error:
        raise OutputError(
            f"a Parquet column holds one type, but the values of {name} do not fit one: {error}"
        ) from None


def _array(name: str, cells: list[Any]) -> Any:
    """Arrow takes the type from the first cells and bends the others to it, so all but the plainest are read back."""
    from decimal import Decimal

    import pyarrow as pa

    kinds = set(map(type, cells)) - {type(None)}
    with _fitting(name):
        if len(kinds) > 1:
            cells = list(map(unboxed, cells))
            if Decimal in kinds:  # Arrow would leave no room for the digits of an int
                cells = [Decimal(cell) if type(cell) is int else cell for cell in cells]
        array = pa.array(cells)
        if len(kinds) > 1 or not kinds <= SCALARS:
            for cell, stored in zip(cells, array.to_pylist(), strict=True):
                if not is_unchanged(cell, stored):
                    raise ValueError(f"as {array.type}, {reprlib.repr(cell)} would become {stored}")
    return array


def _widen(types: Types, more: Types) -> None:
    for name, kind in more.items():
        if types.setdefault(name, kind) != kind:
            with _fitting(name):
                types[name] = _wider(types[name], kind)


def _wider(one: Any, other: Any) -> Any:
    """A type for the values of both. Whether each one fits exactly is checked as it is cast."""
    import pyarrow as pa

    def either(test: Any) -> bool:
        return bool(test(one) or test(other))

    if one == other or either(pa.types.is_null):
        return other if pa.types.is_null(one) else one
    if pa.types.is_list(one) and pa.types.is_list(other):
        return pa.list_(_wider(one.value_type, other.value_type))
    if pa.types.is_timestamp(one) and pa.types.is_timestamp(other) and one.tz and other.tz and one.tz != other.tz:
        one, other = pa.timestamp(one.unit, "UTC"), pa.timestamp(other.unit, "UTC")
    if either(pa.types.is_string) or (either(pa.types.is_decimal) and either(pa.types.is_floating)):
        raise TypeError(f"some are {one} and some {other}")
    if either(pa.types.is_decimal):
        one, other = (pa.decimal128(19) if pa.types.is_int64(kind) else kind for kind in (one, other))
    return pa.unify_schemas([pa.schema({"": one}), pa.schema({"": other})], promote_options="permissive")[0].type


def _typed(kind: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_list(kind):
        return pa.list_(_typed(kind.value_type))
    return pa.string() if pa.types.is_null(kind) else kind


def _fitted(table: Any, schema: Any) -> Any:
    import pyarrow as pa

    present = dict(zip(table.column_names, table.columns, strict=True))
    columns = []
    for field in schema:
        with _fitting(field.name):
            column = present[field.name] if field.name in present else pa.nulls(len(table), field.type)
            columns.append(column if column.type == field.type else column.cast(field.type))
    return pa.table(columns, schema=schema)
