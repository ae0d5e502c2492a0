"""A split as Arrow batches. Arrow parses a block of text if it is sure to agree with the format's own reader."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from numbers import Real
from typing import Any

import pyarrow as pa

from ..components import InputFormat, Shape, Split, is_built_in
from ..errors import BadRecord
from ..kernels import is_clean_utf8
from .output.pairs_as_rows import distinct_names
from .tables.parquet import Parquet
from .text.blocks import Block
from .text.encoding import BOM, UTF8

Chunk = tuple[Any, Any] | BadRecord  # keys and values, of one length
_BLOCK_SIZE = 1 << 20
_BATCH_BYTES = 16 << 20
_RECORDS_AT_ONCE = 1024
# A long int, a number that JSON lacks, a surrogate, two objects on a line, or a list that starts with null.
_RISKY_JSON = r"[:,\[]\s*-?(\d{16}|Inf|NaN)|\\u[dD]|\}\s*\{|\[\s*null"
_MISFITS = (pa.ArrowException, OverflowError, RecursionError, TypeError, ValueError)


def arrow_chunks(format: Any, split: Split, size: int) -> Iterator[Chunk]:
    """Neighbours of one type are joined, up to `size` rows."""
    waiting: list[Any] = []
    rows = byte_count = 0
    for chunk in _chunks(format, split):
        if waiting and (rows >= size or byte_count >= _BATCH_BYTES or _type(chunk) != _type(waiting[0])):
            yield _joined(waiting)
            waiting, rows, byte_count = [], 0, 0
        if isinstance(chunk, BadRecord):
            yield chunk
        else:
            waiting.append(chunk)
            rows, byte_count = rows + len(chunk[1]), byte_count + chunk[1].get_total_buffer_size()
    if waiting:
        yield _joined(waiting)


def _type(chunk: Chunk) -> Any:
    if isinstance(chunk, BadRecord):
        return None
    keys, values = chunk
    return getattr(keys, "type", None), isinstance(values, pa.Array), getattr(values, "schema", None) or values.type


def _joined(chunks: list[Any]) -> Chunk:
    keys, values = zip(*chunks, strict=True)
    if len(chunks) == 1:
        return keys[0], values[0]
    join = pa.concat_arrays if isinstance(values[0], pa.Array) else pa.concat_batches
    return [key for each in keys for key in each] if isinstance(keys[0], list) else pa.concat_arrays(keys), join(values)


def _chunks(format: Any, split: Split) -> Iterator[Chunk]:
    if type(format) is Parquet:
        for batch, first in format.arrow_batches(split):
            yield pa.arange(first, first + len(batch)), batch.rename_columns(distinct_names(batch.schema.names))
    elif is_built_in(format) and format.shape in (Shape.LINE, Shape.CSV, Shape.JSON):
        for block in format.blocks(split, _BLOCK_SIZE):
            parsed = _parsed(format, block)
            yield from [parsed] if parsed else _of_records(format.records(block))
    else:
        yield from _of_records(format.read(split))


def _of_records(records: Iterable[Any]) -> Iterator[Chunk]:
    for is_bad, run in groupby(records, lambda record: isinstance(record, BadRecord)):
        while some := list(islice(run, _RECORDS_AT_ONCE)):
            yield from some if is_bad else converted(*map(list, zip(*some, strict=True)))


def converted(keys: list[Any], values: list[Any]) -> Iterator[Chunk]:
    """Records that share no Arrow type go in separate batches. Keys that are not all alike stay a list."""
    try:
        kinds = set(map(type, values)) - {type(None)}
        if any(hasattr(kind, "_asdict") for kind in kinds) and len(kinds) == 1:
            values = [None if row is None else row._asdict() for row in values]
        if len(kinds) > 1 or not _are_alike(values):
            raise TypeError("it mixes types")
        array = pa.array(values)
        if pa.types.is_struct(array.type):
            if array.null_count:
                raise TypeError
            array = pa.RecordBatch.from_struct_array(array)
    except _MISFITS as error:
        if len(keys) == 1:
            yield BadRecord(f"Arrow cannot hold it ({error})", keys[0])
            return
        half = len(keys) // 2
        yield from converted(keys[:half], values[:half])
        yield from converted(keys[half:], values[half:])
        return
    try:
        yield pa.array(keys) if set(map(type, keys)) in ({int}, {str}) else keys, array
    except _MISFITS:
        yield keys, array


def _are_alike(values: list[Any]) -> bool:
    """At every depth. Arrow would bend them to the first one's type: True to 1.0, or a datetime to its date."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds and all(issubclass(kind, dict) for kind in kinds):
        rows = list(filter(None, values))
        return all(_are_alike([row.get(name) for row in rows]) for name in set().union(*rows))
    if kinds and all(issubclass(kind, (list, tuple)) for kind in kinds):
        return _are_alike(list(chain.from_iterable(filter(None, values))))
    return len(kinds) <= 1 or (bool not in kinds and all(issubclass(kind, Real) for kind in kinds))


def _parsed(format: InputFormat, block: Block) -> Chunk | None:
    """None if Arrow might read the block otherwise than the format does."""
    import pyarrow.compute as pc

    data = block.data
    has_cr = b"\r" in data
    if block.codec != UTF8 or not is_clean_utf8(data) or BOM.encode() in data or b"\0" in data or not data:
        return None
    if has_cr and data.count(b"\r") != data.count(b"\r\n"):
        return None
    lines = pc.split_pattern(pa.array([bytes(data).removesuffix(b"\n")], pa.string()), "\n").flatten()
    sizes = pc.add(pc.binary_length(lines).cast(pa.int64()), 1)
    offsets = pc.subtract(pc.cumulative_sum(sizes, block.offset + block.bom), sizes)
    offsets = pa.concat_arrays([pa.array([block.offset], pa.int64()), offsets[1:]])
    lines = pc.utf8_rtrim(lines, "\r") if has_cr else lines
    if format.shape is Shape.LINE:
        return offsets, lines
    try:
        table = _csv(format, data, lines) if format.shape is Shape.CSV else _json(data, lines)
    except pa.ArrowException:
        return None
    is_whole = table is not None and table.num_columns and len(table) == len(lines)
    return (offsets, table.combine_chunks().to_batches()[0]) if is_whole else None


def _matching(lines: Any, pattern: str) -> int:
    import pyarrow.compute as pc

    return int(pc.match_substring_regex(lines, pattern).true_count)


def _csv(format: Any, data: bytearray, lines: Any) -> Any:
    from pyarrow import csv

    layout, names = format.layout, format.detail
    between = re.escape(layout.delimiter)
    cell = f'("([^"]|"")*"|[^"{between}]*)'
    if len(names) < 2 or not layout.names[-1] or layout.is_padded or layout.delimiter not in (",", ";", "\t", "|"):
        return None
    if b'"' in data and (layout.quotes != "doubled" or _matching(lines, f"^{cell}({between}{cell})*$") < len(lines)):
        return None
    if _matching(lines, rf'^[\s"{between}]*$') or (layout.quotes == "backslash" and b"\\" in data):
        return None
    return csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        csv.ParseOptions(delimiter=layout.delimiter),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )


def _json(data: bytearray, lines: Any) -> Any:
    """Arrow takes a string that looks like a time for one, so such a block is read again with those as strings."""
    from pyarrow import json

    if _matching(lines, r"^\{.*\}$") < len(lines) or _matching(lines, _RISKY_JSON):
        return None
    options = json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    table = json.read_json(pa.py_buffer(data), options)
    if any("timestamp" in str(field.type) for field in table.schema):
        fields = [each.with_type(pa.string()) if pa.types.is_timestamp(each.type) else each for each in table.schema]
        if any("timestamp" in str(field.type) for field in fields):
            return None
        table = json.read_json(pa.py_buffer(data), options, json.ParseOptions(explicit_schema=pa.schema(fields)))
    return table
