"""Reading the characters of valid UTF-8."""

from cython import Py_ssize_t, bint, cfunc, exceptval, inline, p_uchar, uchar, uint


@cfunc
@inline
@exceptval(check=False)
def is_continuation(byte: uint) -> uint:
    return (byte & 0xC0) == 0x80


@cfunc
@inline
@exceptval(check=False)
def width_at(at: p_uchar) -> Py_ssize_t:
    return 1 + (at[0] >= 0x80) + (at[0] >= 0xE0) + (at[0] >= 0xF0)


@cfunc
@inline
@exceptval(check=False)
def code_at(at: p_uchar) -> uint:
    if at[0] < 0x80:
        return at[0]
    if at[0] < 0xE0:
        return (at[0] & 0x1F) << 6 | at[1] & 0x3F
    if at[0] < 0xF0:
        return (at[0] & 0x0F) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F
    return (at[0] & 0x07) << 18 | (at[1] & 0x3F) << 12 | (at[2] & 0x3F) << 6 | at[3] & 0x3F


@cfunc
@inline
@exceptval(check=False)
def is_all_ascii(text: p_uchar, length: Py_ssize_t) -> bint:
    """It reads nothing past the text."""
    seen: uchar = 0
    index: Py_ssize_t
    for index in range(length):
        seen |= text[index]
    return seen < 0x80
