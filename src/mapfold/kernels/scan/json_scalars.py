"""Reading the escapes and numbers of JSON."""

import cython
from cython import (
    NULL,
    Py_ssize_t,
    address,
    cast,
    cfunc,
    declare,
    exceptval,
    inline,
    p_uchar,
    pointer,
    uchar,
    ulonglong,
    void,
)
from cython.cimports.mapfold.kernels.c import trailing_zeros

from ..bytes.buffer import load_word
from ..bytes.flags import HIGH_BITS, is_between
from .cells import CELL_BACKSLASH, Cell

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
    """The length of the escape at `at`, whose character goes in `code`; 0 if it is wrong."""
    if at[1] != ord("u"):
        code[0] = JSON_ESCAPES[at[1]]
        return 2 if code[0] else 0
    code[0] = read_code_unit(at, end)
    if not 0xD800 <= code[0] <= 0xDFFF:
        return 6 if code[0] >= 0 else 0
    second: cython.int = read_code_unit(at + 6, end)
    if code[0] >= 0xDC00 or not 0xDC00 <= second <= 0xDFFF:
        code[0] = 0xFFFD  # half a pair
        return 6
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
    """NULL unless there is one at least."""
    first: p_uchar = at
    if end - at >= 8:
        # Without a branch for each digit. XOR makes a digit 0 to 9, and adding 0x76 sets the top bit of any other byte.
        word: ulonglong = load_word(at) ^ cast(ulonglong, 0x3030303030303030)
        others: ulonglong = ((word + cast(ulonglong, 0x7676767676767676)) | word) & HIGH_BITS
        at += trailing_zeros(others) >> 3 if others else 8
    while is_between(at[0], ord("0"), ord("9")):
        at += 1
    return at if at > first else NULL


@cfunc
@inline
@exceptval(check=False)
def scan_number(at: p_uchar, end: p_uchar, cell: pointer[Cell]) -> p_uchar:
    digits: p_uchar = at + (at[0] == ord("-"))
    at = digits + 1 if digits[0] == ord("0") else skip_digits(digits, end)
    if at and at[0] == ord("."):
        at = skip_digits(at + 1, end)
    if at and at[0] | 32 == ord("e"):
        at = skip_digits(at + 1 + (at[1] in (ord("+"), ord("-"))), end)
    if not at:
        return NULL
    cell.length = at - cell.data
    return at
