"""Cutting lines of a web access log into cells."""

from collections.abc import Callable

import cython
from cython import NULL, Py_ssize_t, address, bint, cclass, cfunc, declare, exceptval, final, inline, p_uchar, pointer
from cython.cimports.libc.string import memcmp, memcpy

from ..bytes.flags import is_between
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

NOT_AN_ACCESS_LOG = 'it is not in the common or combined log format: [HOST] IP - USER [TIME] "REQUEST" STATUS SIZE'
# The `rawness` of an address, which may be the first of a list. That of a cell with escapes is 1.
LOG_ADDRESSES = declare(cython.const[cython.int], 2)
LOG_TIME = declare(cython.const[cython.int], 3)  # of a date or an hour, which is still the whole time
HOUR_BYTES = declare(cython.const[Py_ssize_t], 14)  # as in 31/Jan/2024:23


@cfunc
@inline
@exceptval(check=False)
def seek_text(at: p_uchar, end: p_uchar, text: p_uchar, length: Py_ssize_t) -> p_uchar:
    """For a text that is near: a loop is then quicker than a call."""
    while at < end and not begins_with(at, end, text, length):
        at += 1
    return at


@cfunc
@inline
@exceptval(check=False)
def end_of_log_word(at: p_uchar) -> p_uchar:
    while at[0] > CELL_SPACE:
        at += 1
    return at


@cfunc
@inline
@exceptval(check=False)
def without_last_blanks(start: p_uchar, end: p_uchar) -> p_uchar:
    while end > start and (end - 1)[0] <= CELL_SPACE:
        end -= 1
    return end


@cfunc
@exceptval(check=False)
def after_addresses(at: p_uchar) -> p_uchar:
    """The word that follows this one, or that follows the list with commas which this one starts."""
    while True:
        end: p_uchar = end_of_log_word(at)
        if end == at:
            return at
        at = skip_blanks(end)
        if (end - 1)[0] != ord(",") and at[0] != ord(","):
            return at


@cfunc
@exceptval(check=False)
def is_ip_address(at: p_uchar) -> bint:
    """Whether the word is digits and dots, or has two colons."""
    colons: Py_ssize_t = 0
    is_numeric: bint = True
    while at[0] > CELL_SPACE and at[0] != ord(","):
        colons += at[0] == ord(":")
        is_numeric = is_numeric and (at[0] == ord(".") or is_between(at[0], ord("0"), ord("9")))
        at += 1
    return is_numeric or colons >= 2


@cfunc
@inline
@exceptval(check=False)
def is_log_dash(at: p_uchar) -> bint:
    return at[0] == ord("-") and at[1] <= CELL_SPACE


@cfunc
@exceptval(check=False)
def is_log_user(at: p_uchar, time: p_uchar) -> bint:
    """Whether the words up to the time can be the identity and the user, whose name may hold spaces."""
    user: p_uchar = skip_blanks(end_of_log_word(at))
    is_short: bint = user >= time or skip_blanks(end_of_log_word(user)) >= time
    return at < time and (is_short or (is_log_dash(at) and not is_log_dash(user)))


@final
@cclass
class AccessLogSplitter(Splitter):
    """Gives ip, time, method, path, status and size, and then referer and agent if the line has them.

    With `gives_all`, the ninth to twelfth cells are the virtual host, the rest of the line, the date and the hour.
    `hour_of` turns the start of a time into 2024-01-31T23, or into nothing if it is not a time.
    """

    decode_escapes: Callable[[bytes], bytes]
    hour_of: Callable[[bytes], bytes]
    last_time = declare(cython.uchar[14])
    last_hour: bytes
    gives_all: bint
    ip: p_uchar
    host: p_uchar  # NULL if the line has none

    def __init__(
        self, decode_escapes: Callable[[bytes], bytes], hour_of: Callable[[bytes], bytes], gives_all: bint
    ) -> None:
        self.decode_escapes, self.hour_of, self.gives_all, self.last_hour = decode_escapes, hour_of, gives_all, b""

    @cfunc
    @exceptval(-1)
    def unescape(self, cell: pointer[Cell], column: Py_ssize_t) -> Py_ssize_t:
        if cell.rawness == LOG_TIME:
            if cell.length >= HOUR_BYTES and memcmp(cell.data, self.last_time, HOUR_BYTES):
                memcpy(self.last_time, cell.data, HOUR_BYTES)
                self.last_hour = self.hour_of(bytes_of(cell)[:HOUR_BYTES])
            cell.data = self.last_hour
            if cell.length < HOUR_BYTES or not self.last_hour:
                cell.data = NULL
            cell.length = 10 if column == 10 else 13
            return 0
        if cell.rawness != LOG_ADDRESSES:
            return self.replace(cell, self.decode_escapes(bytes_of(cell)))
        cell.data += cell.data[0] == CELL_QUOTE
        end: p_uchar = cell.data
        while end[0] > CELL_SPACE and end[0] not in (ord(","), CELL_QUOTE):
            end += 1
        cell.length = end - cell.data
        return 0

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
        while at < self.line_end and at[0] <= CELL_SPACE:  # a log that was emptied under its writer starts with NULs
            at += 1
        if at == self.line_end:
            self.is_blank = True
        elif not self.add_cells(at, self.line_end):
            self.problem = NOT_AN_ACCESS_LOG
        return 0

    @cfunc
    @exceptval(check=False)
    def find_client(self, first: p_uchar, end: p_uchar) -> p_uchar:
        """Set `ip` and `host`, and give the bracket before the time; or NULL if other words come before that."""
        second: p_uchar = after_addresses(first)
        time: p_uchar = second
        while time < end and not (time[0] == ord("[") and (time - 1)[0] <= CELL_SPACE):
            if not time[0]:
                return NULL  # a line that was cut short, and the next
            time += 1
        if second >= time or time == end:
            return NULL
        is_first_ip: bint = is_ip_address(first)
        if is_log_user(second, time) and (is_first_ip or not is_ip_address(second)):
            return time
        if is_first_ip and not is_ip_address(second):
            self.host = second
        else:
            self.host, self.ip = first, second
        is_one_host: bint = after_addresses(self.host) == skip_blanks(end_of_log_word(self.host))
        return time if is_one_host and is_log_user(after_addresses(second), time) else NULL

    @cfunc
    @inline
    @exceptval(-1)
    def add_cells(self, at: p_uchar, end: p_uchar) -> bint:
        self.ip, self.host = at, NULL
        time: p_uchar = seek_byte(at, end, CELL_SPACE)
        is_usual: bint = begins_with(time, end, b" - - [", 6) and next_mark(self, at) > time
        time = time + 5 if is_usual else self.find_client(at, end)
        if not time:
            return False
        opening: p_uchar = next_mark(self, time)
        while opening[0] != CELL_QUOTE and opening[0] and opening < end:
            opening = next_mark(self, opening + 1)
        time_end: p_uchar = without_last_blanks(time + 1, opening) - 1
        if opening[0] != CELL_QUOTE or time_end[0] != ord("]"):
            return False
        self.add(self.ip, 0, LOG_ADDRESSES)
        self.add(time + 1, time_end - time - 1, False)

        is_escaped: bint = False
        at = opening + 1
        closing: p_uchar = self.unescaped_quote(at, end, address(is_escaped))
        if closing == end or closing[1] > CELL_SPACE:
            return False
        method_end: p_uchar = seek_text(at, closing, b" ", 1)
        path: p_uchar = skip_blanks(method_end)
        path_end: p_uchar = seek_text(seek_byte(path, closing, CELL_SPACE), closing, b" HTTP/", 6)
        self.add(at, method_end - at, is_escaped)
        self.add(path, without_last_blanks(path, path_end) - path, is_escaped)

        at = skip_blanks(closing + 1)
        for _ in range(2):
            if not (at[0] == ord("-") or is_between(at[0], ord("0"), ord("9"))):
                return False
            closing = end_of_log_word(at)
            self.add(at, closing - at, False)
            at = skip_blanks(closing)
        for _ in range(2):
            if at[0] != CELL_QUOTE:
                break
            closing = self.unescaped_quote(at + 1, end, address(is_escaped))
            if closing == end:
                return False
            self.add(at + 1, closing - at - 1, is_escaped)
            at = skip_blanks(closing + 1)
        if self.gives_all:
            while self.cell_count < 8:
                self.add(NULL, 0, False)
            self.add(self.host if self.host else at, end_of_log_word(self.host) - self.host if self.host else 0, False)
            self.add(at, without_last_blanks(at, end) - at, False)
            for _ in range(2):
                self.add(time + 1, time_end - time - 1, LOG_TIME)
        return True
