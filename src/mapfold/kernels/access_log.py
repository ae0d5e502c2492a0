"""Cutting lines of a web access log into cells."""

from collections.abc import Callable

from cython import Py_ssize_t, address, bint, cclass, cfunc, exceptval, final, inline, p_uchar, pointer

from .cells import (
    CELL_BACKSLASH,
    CELL_QUOTE,
    CELL_SPACE,
    Cell,
    Splitter,
    begins_with,
    bytes_of,
    next_mark,
    seek_byte,
    skip_blanks,
)

NOT_AN_ACCESS_LOG = 'it is not in the common or combined log format: IP - USER [TIME] "REQUEST" STATUS SIZE'


@cfunc
@inline
@exceptval(check=False)
def seek_text(at: p_uchar, end: p_uchar, text: p_uchar, length: Py_ssize_t) -> p_uchar:
    """For a text that is near: a loop is then quicker than a call."""
    while at < end and not begins_with(at, end, text, length):
        at += 1
    return at


@final
@cclass
class AccessLogSplitter(Splitter):
    """Gives ip, time, method, path, status and size, and then referer and agent if the line has them."""

    decode_escapes: Callable[[bytes], bytes]

    def __init__(self, decode_escapes: Callable[[bytes], bytes]) -> None:
        self.decode_escapes = decode_escapes

    @cfunc
    @exceptval(-1)
    def cook(self, cell: pointer[Cell], column: Py_ssize_t) -> Py_ssize_t:
        return self.replace(cell, self.decode_escapes(bytes_of(cell)))

    @cfunc
    @inline
    @exceptval(check=False)
    def unescaped_quote(self, at: p_uchar, end: p_uchar, is_escaped: pointer[bint]) -> p_uchar:
        """The first quote that no backslash escapes, or `end`."""
        is_escaped[0] = False
        at = next_mark(self, at)
        while at[0] != CELL_QUOTE and at < end:
            if at[0] == CELL_BACKSLASH:
                is_escaped[0] = True
                at += at + 1 < end
            at = next_mark(self, at + 1)
        return at

    @cfunc
    @exceptval(-1)
    def split(self, at: p_uchar) -> Py_ssize_t:
        if not self.add_cells(skip_blanks(at), self.line_end):
            self.problem = NOT_AN_ACCESS_LOG
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def add_cells(self, at: p_uchar, end: p_uchar) -> bint:
        ip_end: p_uchar = seek_byte(at, end, CELL_SPACE)
        time: p_uchar = seek_text(ip_end, end, b" [", 2)
        opening: p_uchar = next_mark(self, time)
        while opening < end and not (opening - 2 >= time and begins_with(opening - 2, end, b'] "', 3)):
            opening = next_mark(self, opening + 1)
        if opening == end or time == ip_end:
            return False
        # A user's name may hold spaces. Any other word here means that the line starts with something but the IP.
        if not begins_with(ip_end, time, b" - ", 3):
            user: p_uchar = seek_byte(ip_end + 1, time, CELL_SPACE) + 1
            if seek_byte(user, time, CELL_SPACE) != time:
                return False
        self.add(at, ip_end - at, False)
        self.add(time + 2, opening - time - 4, False)

        is_escaped: bint = False
        at = opening + 1
        closing: p_uchar = self.unescaped_quote(at, end, address(is_escaped))
        if not begins_with(closing, end, b'" ', 2):
            return False
        method_end: p_uchar = seek_text(at, closing, b" ", 1)
        path: p_uchar = method_end + (method_end < closing)
        self.add(at, method_end - at, is_escaped)
        self.add(path, seek_text(seek_byte(path, closing, CELL_SPACE), closing, b" HTTP/", 6) - path, is_escaped)

        at = closing + 1
        for _ in range(2):
            if end - at < 2 or not (at[1] == ord("-") or ord("0") <= at[1] <= ord("9")):
                return False
            closing = seek_text(at + 1, end, b" ", 1)
            self.add(at + 1, closing - at - 1, False)
            at = closing
        for _ in range(2):
            if not begins_with(at, end, b' "', 2):
                break
            closing = self.unescaped_quote(at + 2, end, address(is_escaped))
            if closing == end:
                return False
            self.add(at + 2, closing - at - 2, is_escaped)
            at = closing + 1
        return True
