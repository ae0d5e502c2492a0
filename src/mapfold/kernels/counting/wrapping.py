"""Undoing the line breaks of hard-wrapped text. Phrases and tokens both follow the rule in `Unwrapper`."""

from cython import Py_ssize_t, bint, cast, cclass, cfunc, exceptval, final, inline, p_uchar, uchar, uint
from cython.cimports.libc.string import memcpy
from cython.cimports.mapfold.kernels.c import PyByteArray_Resize

from ..bytes.characters import code_at, is_continuation
from ..bytes.flags import is_between
from ..scan.cells import CELL_SPACE, LineCutter


@cfunc
@inline
@exceptval(check=False)
def is_blank_byte(byte: uchar) -> bint:
    """As `bytes.strip` has it."""
    return byte == CELL_SPACE or is_between(byte, 9, 13)


@cfunc
@exceptval(check=False)
def is_cjk(code: uint) -> bint:
    """Han, kana, and their punctuation. Not Hangul, full-width letters or digits, whose words have spaces."""
    if code < 0xF900:
        return 0x3001 <= code <= 0x30FF or 0x31F0 <= code <= 0x31FF or 0x3400 <= code <= 0x9FFF
    is_sign: bint = 0xFF01 <= code <= 0xFF0F or 0xFF1A <= code <= 0xFF20 or 0xFF3B <= code <= 0xFF40
    return code <= 0xFAFF or is_sign or 0xFF5B <= code <= 0xFF9F or 0x20000 <= code <= 0x3FFFF


@cfunc
@inline
@exceptval(check=False)
def close_up(before: uint, after: uint) -> bint:
    """Whether a line break between two characters is nothing.

    Dashes, curly quotes and … are also those of English, so they need a CJK character on the other side.
    """
    if is_cjk(before):
        return is_cjk(after) or 0x2014 <= after <= 0x2026
    return 0x2014 <= before <= 0x2026 and is_cjk(after)


def has_closed_gap(text: bytes) -> bool:
    """Whether a line break that counts as nothing could fall inside this UTF-8."""
    data: p_uchar = text
    before: uint = 0
    index: Py_ssize_t
    for index in range(len(text)):
        if not is_continuation(data[index]):
            if close_up(before, code_at(data + index)):
                return True
            before = code_at(data + index)
    return False


@cfunc
@inline
@exceptval(check=False)
def code_at_edge(at: p_uchar) -> uint:
    """The character that holds this byte; or 0 for FF, which may stand between texts."""
    while is_continuation(at[0]):
        at -= 1
    return 0 if at[0] == 0xFF else code_at(at)


@final
@cclass
class Unwrapper:
    """A line break, with the blanks around it, is one space. With `closes_cjk`, it is nothing inside CJK text.

    The text may come in pieces. A break at the end of one is written with the next, which shows what it is.
    """

    closes_cjk: bint
    after_break: bint
    before: uint  # the last character of the last line, or 0 if that was blank

    def __init__(self, closes_cjk: bint) -> None:
        self.closes_cjk = closes_cjk

    def feed(self, text: bytes | bytearray) -> bytearray:
        lines: LineCutter = LineCutter()
        lines.open(text, len(text))
        joined: bytearray = bytearray()
        PyByteArray_Resize(joined, len(text) + 1)
        out: p_uchar = joined
        after_break: bint = self.after_break
        before: uint = self.before
        while lines.at < lines.end:
            at: p_uchar = lines.at
            lines.finish_line()
            end: p_uchar = lines.line_end
            if after_break:
                while at < end and is_blank_byte(at[0]):
                    at += 1
                out[0] = CELL_SPACE
                out += not (before and at < end and close_up(before, code_at_edge(at)))
            after_break = end < lines.end
            while after_break and at < end and is_blank_byte((end - 1)[0]):
                end -= 1
            before = code_at_edge(end - 1) if at < end and (end - 1)[0] >= 0x80 and self.closes_cjk else 0
            memcpy(out, at, end - at)
            out += end - at
        self.after_break, self.before = after_break, before
        PyByteArray_Resize(joined, out - cast(p_uchar, joined))
        return joined
