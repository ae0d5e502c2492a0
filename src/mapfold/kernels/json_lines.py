"""Finding the fields of a line of JSON without building its values.

The scan checks the whole line. It accepts only plain, valid JSON, and leaves all else to the parser.
"""

from collections.abc import Callable, Sequence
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
    uchar,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memchr, memcmp
from cython.cimports.mapfold.kernels.c import trailing_zeros

from .buffer import Buffer, extend, load_word
from .cells import CELL_BACKSLASH, CELL_QUOTE, Cell, Splitter, begins_with, bytes_of, next_mark, skip_blanks
from .lines import HIGH_BITS
from .tally import is_between

# One key on the way to a field.
JsonStep: Any = cython.struct(key=p_uchar, length=Py_ssize_t, is_last=bint)

JSON_DEPTH = declare(cython.const[Py_ssize_t], 32)
JSON_FIELDS = declare(cython.const[Py_ssize_t], 64)  # one bit each
JSON_DIGITS = declare(cython.const[Py_ssize_t], 100)
# A cell's `rawness`: the inside of a string with escapes; a value for `spell`; or one that only `parse` can find.
JSON_ESCAPED = declare(cython.const[cython.int], 1)
JSON_UNSPELLED = declare(cython.const[cython.int], 2)
JSON_UNKNOWN = declare(cython.const[cython.int], 3)

# What each byte stands for after a backslash, or 0; and as a hexadecimal digit, or -1.
JSON_ESCAPES = declare(uchar[256])
HEX_DIGITS = declare(cython.schar[256])


def fill_json_tables() -> None:
    escapes = dict(zip(b'"\\/bfnrt', b'"\\/\b\f\n\r\t', strict=True))
    for byte in range(256):
        JSON_ESCAPES[byte] = escapes.get(byte, 0)
        HEX_DIGITS[byte] = b"0123456789abcdef".find(bytes([byte]).lower())


fill_json_tables()


@cfunc
@inline
@exceptval(check=False)
def read_code_unit(at: p_uchar, end: p_uchar) -> cython.int:
    """The number in an escape such as \\u00e9, or a negative one: a digit of -1 leaves the sign set."""
    if end - at < 6 or at[0] != CELL_BACKSLASH or at[1] != ord("u"):
        return -1
    return HEX_DIGITS[at[2]] * 4096 | HEX_DIGITS[at[3]] * 256 | HEX_DIGITS[at[4]] * 16 | HEX_DIGITS[at[5]]


@cfunc
@inline
@exceptval(check=False)
def read_escape(at: p_uchar, end: p_uchar, code: pointer[cython.int]) -> Py_ssize_t:
    """The length of the escape at `at`, whose character goes in `code`; 0 if it is wrong or half a surrogate pair."""
    if at[1] != ord("u"):
        code[0] = JSON_ESCAPES[at[1]]
        return 2 if code[0] else 0
    code[0] = read_code_unit(at, end)
    if not 0xD800 <= code[0] <= 0xDFFF:
        return 6 if code[0] >= 0 else 0
    second: cython.int = read_code_unit(at + 6, end)
    if code[0] >= 0xDC00 or not 0xDC00 <= second <= 0xDFFF:
        return 0
    code[0] = 0x10000 + (code[0] - 0xD800) * 1024 + second - 0xDC00
    return 12


@cfunc
@inline
@exceptval(check=False)
def write_utf8(out: p_uchar, code: cython.int) -> p_uchar:
    if code < 0x80:
        out[0] = code
        return out + 1
    if code < 0x800:
        out[0], out[1] = 0xC0 | code >> 6, 0x80 | code & 63
        return out + 2
    if code < 0x10000:
        out[0], out[1], out[2] = 0xE0 | code >> 12, 0x80 | code >> 6 & 63, 0x80 | code & 63
        return out + 3
    out[0], out[1], out[2], out[3] = 0xF0 | code >> 18, 0x80 | code >> 12 & 63, 0x80 | code >> 6 & 63, 0x80 | code & 63
    return out + 4


@cfunc
@exceptval(check=False)
def unescape_json(cell: pointer[Cell], out: p_uchar) -> void:
    """Move the inside of a checked string to `out`, as text. That is never longer."""
    at: p_uchar = cell.data
    end: p_uchar = at + cell.length
    code: cython.int = 0
    cell.data = out
    while at < end:
        if at[0] == CELL_BACKSLASH:
            at += read_escape(at, end, address(code))
            out = write_utf8(out, code)
        else:
            out[0] = at[0]
            at += 1
            out += 1
    cell.length = out - cell.data


@cfunc
@inline
@exceptval(check=False)
def skip_digits(at: p_uchar, end: p_uchar) -> p_uchar:
    """NULL unless there is one at least, and not so many that a parser might refuse them."""
    first: p_uchar = at
    if end - at >= 8:
        # Without a branch for each digit. XOR makes a digit 0 to 9, and adding 0x76 sets the top bit of any other byte.
        word: ulonglong = load_word(at) ^ cast(ulonglong, 0x3030303030303030)
        others: ulonglong = ((word + cast(ulonglong, 0x7676767676767676)) | word) & HIGH_BITS
        at += trailing_zeros(others) >> 3 if others else 8
    while is_between(at[0], ord("0"), ord("9")):
        at += 1
    return at if 0 < at - first <= JSON_DIGITS else NULL


@cfunc
@inline
@exceptval(check=False)
def scan_number(at: p_uchar, end: p_uchar, cell: pointer[Cell]) -> p_uchar:
    digits: p_uchar = at + (at[0] == ord("-"))
    at = digits + 1 if digits[0] == ord("0") else skip_digits(digits, end)
    if at and at[0] == ord("."):
        at = skip_digits(at + 1, end)
    if not at:
        return NULL
    # The parser spells -0 as 0, and 0.0000001 with an exponent.
    if digits[0] == ord("0") and (digits - cell.data == at - digits or begins_with(digits, at, b"0.000000", 8)):
        cell.rawness = JSON_UNSPELLED
    if at[0] | 32 == ord("e"):
        digits = at + 1 + (at[1] in (ord("+"), ord("-")))
        at = skip_digits(digits, end)
        if not at or at - digits > 3:
            return NULL
        cell.rawness = JSON_UNSPELLED
    cell.length = at - cell.data
    return at


@final
@cclass
class JsonSplitter(Splitter):
    """Has a cell for each of `paths`, which are the keys that lead to it. `parse(line)` gives the same cells, slowly.

    `spell(value)` gives the text of an array, an object or an unusual number.

    Each `scan_` method returns where its value ends, or NULL to leave the line to `parse`.
    """

    parse: Callable[[bytes], Sequence[bytes | None]]
    spell: Callable[[bytes], bytes]
    parsed: Sequence[bytes | None] | None
    paths: list[list[bytes]]
    steps: Buffer  # JSON_DEPTH for each field
    findable: ulonglong  # a bit for each field that has a path, with no empty key
    nested: ulonglong  # and for each whose path has several keys
    # The fields that a key with a dot might stand for, as {"a.b": 1} does for the path a, b.
    shadowed: ulonglong
    telling_lengths: ulonglong  # a bit for each length, modulo 64, that a key must have to matter
    line: p_uchar
    unescaped: Buffer  # as long as the block: a string's text goes in the place that the string has there

    def __init__(
        self,
        paths: Sequence[Sequence[str]],
        parse: Callable[[bytes], Sequence[bytes | None]],
        spell: Callable[[bytes], bytes],
    ) -> None:
        self.paths = [[name.encode("utf-8", "surrogatepass") for name in path] for path in paths]
        self.parse, self.spell, self.steps, self.unescaped = parse, spell, Buffer(), Buffer()
        steps: pointer[JsonStep] = cast(
            pointer[JsonStep], extend(self.steps, JSON_FIELDS * JSON_DEPTH * sizeof(JsonStep))
        )
        field: Py_ssize_t
        depth: Py_ssize_t
        key: bytes
        for field, path in enumerate(self.paths[:JSON_FIELDS]):
            self.findable |= cast(ulonglong, len(path) > 0 and all(path)) << field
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
        for _ in range(len(self.paths)):
            self.add(NULL, 0, JSON_UNKNOWN)
        whole = declare(Cell)
        at = self.scan_value(skip_blanks(at), 0, self.findable, address(whole))
        self.forget(self.shadowed)
        if not at or skip_blanks(at) != self.line_end:
            self.forget(self.findable)
            try:
                self.parse_line()
            except ValueError as error:
                self.problem = str(error)
        return 0

    @cfunc
    @exceptval(-1)
    def parse_line(self) -> Py_ssize_t:
        self.parsed = self.parse(cast(cython.p_char, self.line)[: self.line_end - self.line])
        return 0

    @cfunc
    @exceptval(-1)
    def cook(self, cell: pointer[Cell], column: Py_ssize_t) -> Py_ssize_t:
        if cell.rawness == JSON_ESCAPED:
            unescape_json(cell, self.unescaped.data + (cell.data - self.start))
            return 0
        if cell.rawness == JSON_UNSPELLED:
            return self.replace(cell, self.spell(bytes_of(cell)))
        if self.parsed is None:
            self.parse_line()
        text: bytes | None = cast(tuple, self.parsed)[column]
        cell.data = NULL
        return 0 if text is None else self.replace(cell, text)

    @cfunc
    @inline
    @exceptval(check=False)
    def forget(self, fields: ulonglong) -> void:
        while fields:
            self.cells[trailing_zeros(fields)].rawness = JSON_UNKNOWN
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
            cell.length, cell.rawness = at - cell.data if at else 0, JSON_UNSPELLED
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
                self.forget(inside)  # of two equal keys, only the last counts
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
