"""Undoing the line breaks of hard-wrapped text."""

from cython import bint, cast, cfunc, exceptval, inline, p_uchar, uchar
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.c import PyByteArray_Resize

from .cells import CELL_SPACE, LineCutter
from .tally import is_between


@cfunc
@inline
@exceptval(check=False)
def is_blank_byte(byte: uchar) -> bint:
    """As `bytes.strip` has it."""
    return byte == CELL_SPACE or is_between(byte, 9, 13)


def unwrap(text: bytes | bytearray, after_break: bint) -> bytearray:
    """Each line break, with the blanks around it, as one space. `after_break` says that the text follows one."""
    lines: LineCutter = LineCutter()
    lines.open(text, len(text))
    joined: bytearray = bytearray()
    PyByteArray_Resize(joined, len(text))
    out: p_uchar = joined
    while lines.at < lines.end:
        at: p_uchar = lines.at
        lines.finish_line()
        end: p_uchar = lines.line_end
        while after_break and at < end and is_blank_byte(at[0]):
            at += 1
        after_break = end < lines.end
        while after_break and at < end and is_blank_byte((end - 1)[0]):
            end -= 1
        memcpy(out, at, end - at)
        out += end - at
        if after_break:
            out[0] = CELL_SPACE
            out += 1
    PyByteArray_Resize(joined, out - cast(p_uchar, joined))
    return joined
