"""Finding the fields of a line of JSON without building its values.

The scan checks the whole line. It accepts only plain, valid JSON, and leaves all else to the parser.
"""

from collections.abc import Sequence
from typing import Any

import cython
from cython import (
    NULL,
    Py_ssize_t,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    p_uchar,
    pointer,
    sizeof,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memchr, memcmp
from cython.cimports.mapfold.kernels.c import trailing_zeros

from ..bytes.buffer import Buffer, extend
from .cells import CELL_BACKSLASH, CELL_QUOTE, Cell, Splitter, begins_with, bytes_of, cell_at, next_mark, skip_blanks
from .json_scalars import read_escape, scan_number, unescape_json

# One key on the way to a field.
JsonStep: Any = cython.struct(key=p_uchar, length=Py_ssize_t, is_last=bint)

JSON_DEPTH = declare(cython.const[Py_ssize_t], 32)
JSON_FIELDS = declare(cython.const[Py_ssize_t], 64)  # one bit each
# A cell's `rawness`.
JSON_ESCAPED = declare(cython.const[cython.int], 1)  # the inside of a string with escapes
JSON_NESTED = declare(cython.const[cython.int], 2)  # a list or an object
JSON_NOT_MET = declare(cython.const[cython.int], 3)  # the scan did not meet its key, as that is spelled
JSON_UNKNOWN = declare(cython.const[cython.int], 4)  # only the parser can find it


@final
@cclass
class JsonSplitter(Splitter):
    """Has a cell for each of `paths`, which are the keys that lead to it. `parser` does what the scan cannot.

    Each `scan_` method returns where its value ends, or NULL to leave the line to the parser.
    """

    parser: Any  # a JsonRows, from formats/json_fields.py
    parsed: tuple[Any, ...] | None
    nested_cells: dict[int, Any]  # those of this row's cooked cells that are lists or objects, by column
    paths: list[list[bytes]]
    steps: Buffer  # JSON_DEPTH for each field
    findable: ulonglong  # a bit for each field that has a path, with no empty key
    nested: ulonglong  # and for each whose path has several keys
    by_keys_alone: ulonglong  # and for each findable one with no number, which might pick from a list
    # The fields that a key with a dot might stand for, as {"a.b": 1} does for the path a, b.
    shadowed: ulonglong
    telling_lengths: ulonglong  # a bit for each length, modulo 64, that a key must have to matter
    line: p_uchar
    unescaped: Buffer  # as long as the block: a string's text goes in the place that the string has there

    def __init__(self, paths: Sequence[Sequence[str]], parser: Any) -> None:
        self.paths = [[name.encode("utf-8", "surrogatepass") for name in path] for path in paths]
        self.parser, self.nested_cells, self.steps, self.unescaped = parser, {}, Buffer(), Buffer()
        steps: pointer[JsonStep] = cast(
            pointer[JsonStep], extend(self.steps, JSON_FIELDS * JSON_DEPTH * sizeof(JsonStep))
        )
        field: Py_ssize_t
        depth: Py_ssize_t
        key: bytes
        for field, path in enumerate(self.paths[:JSON_FIELDS]):
            self.findable |= cast(ulonglong, len(path) > 0 and all(path)) << field
            has_number: bint = any(map(str.isdecimal, ".".join(paths[field]).split(".")))
            self.by_keys_alone |= self.findable & cast(ulonglong, not has_number) << field
            self.nested |= cast(ulonglong, len(path) > 1) << field
            for depth, key in enumerate(path[:JSON_DEPTH]):
                step: pointer[JsonStep] = steps + field * JSON_DEPTH + depth
                step.key, step.length, step.is_last = key, len(key), depth + 1 == len(path)
                self.telling_lengths |= cast(ulonglong, 1) << (len(key) & 63)
        if self.nested:
            self.telling_lengths = ~cast(ulonglong, 0)

    @cfunc
    @exceptval(-1)
    def begin(self, block: Any) -> Py_ssize_t:
        self.unescaped.size = 0
        extend(self.unescaped, len(block))
        return Splitter.begin(self, block)

    @cfunc
    @exceptval(-1)
    def split(self, at: p_uchar) -> Py_ssize_t:
        self.line, self.shadowed = at, 0
        if self.parsed is not None:
            self.parsed = None
        if self.nested_cells:
            self.nested_cells = {}
        for _ in range(len(self.paths)):
            self.add(NULL, 0, JSON_NOT_MET)
        whole = declare(Cell)
        at = self.scan_value(skip_blanks(at), 0, self.findable, address(whole))
        self.forget(self.shadowed, JSON_UNKNOWN)
        if not at or skip_blanks(at) != self.line_end:
            self.forget(self.findable, JSON_UNKNOWN)
            try:
                self.parse_line()
            except ValueError as error:
                self.problem = str(error)
        return 0

    @cfunc
    @exceptval(-1)
    def parse_line(self) -> Py_ssize_t:
        self.parsed = self.parser.cells(cast(cython.p_char, self.line)[: self.line_end - self.line])
        return 0

    @cfunc
    @exceptval(-1)
    def unescape(self, cell: pointer[Cell], column: Py_ssize_t) -> Py_ssize_t:
        if cell.rawness == JSON_ESCAPED:
            unescape_json(cell, self.unescaped.data + (cell.data - self.start))
            return 0
        text: Any = ...
        if cell.rawness == JSON_NESTED:
            text = self.parser.compact(bytes_of(cell))
        elif cell.rawness == JSON_UNKNOWN or not self.surely_lacks(column):
            if self.parsed is None:
                self.parse_line()
            text = cast(tuple, self.parsed)[column]
        if text is None or text is ...:
            # A missing key is an empty cell at the line's end, where no value can start.
            cell.data, cell.length = NULL if text is None else self.line_end, 0
            return 0
        if type(text) is not str:
            self.nested_cells[column] = text
        return self.replace(cell, text.encode())

    @cfunc
    @exceptval(-1)
    def is_nested(self, column: Py_ssize_t) -> bint:
        return len(self.nested_cells) > 0 and column in self.nested_cells

    @cfunc
    def text_at(self, column: Py_ssize_t) -> Any:
        text: Any = Splitter.text_at(self, column)
        return self.nested_cells[column] if self.is_nested(column) else text

    @cfunc
    @exceptval(-1)
    def surely_lacks(self, column: Py_ssize_t) -> bint:
        """For a field that the scan did not meet: whether the line is an object with no other spelling of it."""
        if column >= JSON_FIELDS or not self.by_keys_alone >> column & 1 or skip_blanks(self.line)[0] != ord("{"):
            return False
        key = declare(Cell)
        key.length = 0
        at: p_uchar = next_mark(self, self.line)
        while at < self.line_end:
            if at[0] == CELL_QUOTE:
                at = self.scan_string(at, address(key))
                if skip_blanks(at)[0] == ord(":") and self.parser.may_stand_in(bytes_of(address(key))):
                    return False
            else:
                at += 1  # a tab
            at = next_mark(self, at)
        return True

    def lacking(self, block: bytearray, columns: list[int]) -> list[int]:
        """Those of `columns` that no row of the block has. It reads no further than it must."""
        self.begin(block)
        column: Py_ssize_t
        while columns and self.next_row():
            if self.problem is None and not self.is_blank:
                for column in columns[:]:
                    cell: pointer[Cell] = cell_at(self, column)
                    if cell and cell.data != self.line_end:
                        columns = [other for other in columns if other != column]
        return columns

    @cfunc
    @inline
    @exceptval(check=False)
    def forget(self, fields: ulonglong, rawness: cython.int) -> void:
        while fields:
            self.cells[trailing_zeros(fields)].rawness = rawness
            fields &= fields - 1  # clears the lowest bit

    @cfunc
    @inline
    @exceptval(check=False)
    def scan_string(self, at: p_uchar, cell: pointer[Cell]) -> p_uchar:
        code: cython.int = 0
        cell.data, cell.rawness = at + 1, 0
        at = next_mark(self, at + 1)
        while at[0] != CELL_QUOTE:
            length: Py_ssize_t = read_escape(at, self.line_end, address(code)) if at[0] == CELL_BACKSLASH else 0
            if not length:
                return NULL
            cell.rawness = JSON_ESCAPED
            at += length
            if at[0] != CELL_BACKSLASH:
                at = next_mark(self, at)
        cell.length = at - cell.data
        return at + 1

    @cfunc
    @inline
    @exceptval(check=False)
    def scan_value(self, at: p_uchar, depth: Py_ssize_t, fields: ulonglong, cell: pointer[Cell]) -> p_uchar:
        """`fields` are those whose paths lead into this value."""
        if at[0] == CELL_QUOTE:
            return self.scan_string(at, cell)
        cell.data, cell.length, cell.rawness = at, 0, 0
        if at[0] <= ord("9"):
            return scan_number(at, self.end, cell)
        if at[0] in (ord("{"), ord("[")) and depth < JSON_DEPTH:
            at = self.scan_object(at, depth, fields) if at[0] == ord("{") else self.scan_array(at, depth)
            cell.length, cell.rawness = at - cell.data if at else 0, JSON_NESTED
            return at
        if begins_with(at, self.line_end, b"null", 4):
            return at + 4
        if begins_with(at, self.line_end, b"true", 4):
            cell.length = 4
        elif begins_with(at, self.line_end, b"false", 5):
            cell.length = 5
        return at + cell.length if cell.length else NULL

    @cfunc
    @exceptval(check=False)
    def scan_array(self, at: p_uchar, depth: Py_ssize_t) -> p_uchar:
        item = declare(Cell)
        at = skip_blanks(at + 1)
        if at[0] == ord("]"):
            return at + 1
        while True:
            at = self.scan_value(at, depth + 1, 0, address(item))
            if not at:
                return NULL
            at = skip_blanks(at)
            if at[0] != ord(","):
                return at + 1 if at[0] == ord("]") else NULL
            at = skip_blanks(at + 1)

    @cfunc
    @exceptval(check=False)
    def scan_object(self, at: p_uchar, depth: Py_ssize_t, fields: ulonglong) -> p_uchar:
        key = declare(Cell)
        value = declare(Cell)
        value.length = 0
        at = skip_blanks(at + 1)
        if at[0] == ord("}"):
            return at + 1
        while at[0] == CELL_QUOTE:
            at = self.scan_string(at, address(key))
            if at and at[0] != ord(":"):
                at = skip_blanks(at)
            if not at or at[0] != ord(":"):
                break
            inside: ulonglong = 0
            here: ulonglong = 0
            if fields and (self.telling_lengths >> (key.length & 63) & 1 or key.rawness):
                here = self.match(address(key), depth, fields, address(inside))
                self.forget(inside, JSON_NOT_MET)  # of two equal keys, only the last counts
            at = self.scan_value(skip_blanks(at + 1), depth + 1, inside, address(value))
            if not at:
                break
            while here:
                cell: pointer[Cell] = self.cells + trailing_zeros(here)
                cell.data, cell.length, cell.rawness = value.data, value.length, value.rawness
                here &= here - 1
            if at[0] != ord(","):
                at = skip_blanks(at)
                if at[0] != ord(","):
                    return at + 1 if at[0] == ord("}") else NULL
            at = skip_blanks(at + 1)
        return NULL

    @cfunc
    @inline
    @exceptval(check=False)
    def match(self, key: pointer[Cell], depth: Py_ssize_t, fields: ulonglong, inside: pointer[ulonglong]) -> ulonglong:
        """Those of `fields` whose paths end with this key. The ones that go on through it are put in `inside`."""
        if key.rawness:
            unescape_json(key, self.unescaped.data + (key.data - self.start))
        if fields & self.nested and memchr(key.data, ord("."), key.length):
            self.shadowed |= fields & self.nested
        steps: pointer[JsonStep] = cast(pointer[JsonStep], self.steps.data) + depth
        here: ulonglong = 0
        while fields:
            step: pointer[JsonStep] = steps + trailing_zeros(fields) * JSON_DEPTH
            if step.length == key.length and step.key[0] == key.data[0] and not memcmp(step.key, key.data, key.length):
                if step.is_last:
                    here |= fields & -fields  # keeps the lowest bit
                else:
                    inside[0] |= fields & -fields
            fields &= fields - 1
        return here
