"""Characters in UTF-8, and what Python says of each."""

from collections.abc import Callable
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    longlong,
    p_uchar,
    p_void,
    pointer,
    sizeof,
    uchar,
    uint,
    ulonglong,
)
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.mapfold.kernels.c import trailing_zeros
from cython.cimports.mapfold.kernels.machine.layout import Value

from ..bytes.buffer import load_word
from ..bytes.characters import code_at, width_at
from ..bytes.flags import HIGH_BITS, LOW_BITS, is_letter
from ..shuffle.table import KEEP, SHORT_KEY
from .workspace import Workspace

# What a table holds for a character, unless it is one more than the code of the character to put in its place.
NOT_ASKED = declare(cython.const[uint], 0)
LEFT_OUT = declare(cython.const[uint], 0x200000)
NEEDS_PYTHON = declare(cython.const[uint], 0x200001)
# If they `are_few`, no ASCII ends a run but the bytes `below` some code, and one `other`.
Stops: Any = cython.struct(are_few=bint, below=uchar, other=uchar)


@final
@cclass
class CharacterTable:
    """Remembers the answers of `oracle`: True for a character that it keeps, False, or a text to put in its place.

    So a class such as `\\\\w`, or the meaning of lower case, is always that of the Python that is running.
    """

    oracle: Callable[[str], object]
    answers: pointer[uint]
    keeps_ascii = declare(uchar[256])  # 1 or 0 for each byte
    stops = declare(Stops[2])  # where a run ends: of characters that it leaves out, and of those that it keeps
    lowers_ascii: bint  # it does to ASCII just what `lower` does

    def __init__(self, oracle: Callable[[str], object]) -> None:
        self.oracle = oracle
        self.answers = cast(pointer[uint], calloc(0x110000, sizeof(uint)))
        if not self.answers:
            raise MemoryError
        code: uint
        self.lowers_ascii = True
        for code in range(128):
            self.keeps_ascii[code] = self.ask(code) != LEFT_OUT
            self.lowers_ascii &= self.answers[code] == 1 + (code | 32 * is_letter(code))
        for is_kept in False, True:
            stops = [code for code in range(128) if self.keeps_ascii[code] != is_kept]
            below = max([code + 1 for code in stops if code <= ord(" ")], default=0)
            others = [code for code in stops if code >= below]
            self.stops[is_kept] = Stops(len(others) < 2, below, others[0] if others else 0x80)

    def __dealloc__(self) -> None:
        free(self.answers)

    @cfunc
    @exceptval(0)
    def ask(self, code: uint) -> uint:
        answer = self.oracle(chr(code))
        if isinstance(answer, str) and answer:
            is_simple: bint = len(answer) == 1 and not "\ud800" <= answer <= "\udfff"
            self.answers[code] = ord(answer) + 1 if is_simple else NEEDS_PYTHON
        else:
            self.answers[code] = code + 1 if answer else LEFT_OUT
        return self.answers[code]


@cfunc
@inline
@exceptval(check=False)
def character_before(at: p_uchar) -> p_uchar:
    at -= 1
    while at[0] & 0xC0 == 0x80:
        at -= 1
    return at


@cfunc
@inline
@exceptval(0)
def answer_at(table: p_void, at: p_uchar) -> uint:
    """A CharacterTable's answer for the character that starts here."""
    code: uint = code_at(at)
    return cast(CharacterTable, table).answers[code] or cast(CharacterTable, table).ask(code)


@cfunc
@inline
def skip_kept(table: p_void, at: p_uchar, end: p_uchar, is_kept: bint) -> p_uchar:
    """Pass over the characters that a table keeps, or those that it does not."""
    answers: pointer[uint] = cast(CharacterTable, table).answers
    while at < end:
        if at[0] < 0x80:
            if (answers[at[0]] == LEFT_OUT) == is_kept:
                break
            at += 1
        elif (answer_at(table, at) == LEFT_OUT) == is_kept:
            break
        else:
            at += width_at(at)
    return at


@cfunc
@inline
def skip_run(table: p_void, at: p_uchar, end: p_uchar, is_kept: bint) -> p_uchar:
    """`skip_kept` for long runs, such as those of [^,] or \\S. A byte that is below what is taken from it borrows."""
    stops: Stops = cast(CharacterTable, table).stops[is_kept]
    if not stops.are_few or end - at < 8:
        return skip_kept(table, at, end, is_kept)
    while True:
        at = min(at, end - 8)  # the last word overlaps the one before
        word: ulonglong = load_word(at)
        doubt: ulonglong = (
            word | word - LOW_BITS * stops.below | (word ^ LOW_BITS * stops.other) - LOW_BITS
        ) & HIGH_BITS
        if doubt:
            return skip_kept(table, at + (trailing_zeros(doubt) >> 3), end, is_kept)
        at += 8
        if at == end:
            return end


@cfunc
@inline
@exceptval(check=False)
def kept_bits(table: p_void, text: p_uchar, length: Py_ssize_t) -> ulonglong:
    """A bit for each of up to 64 bytes of ASCII, set if a table keeps it. Those past `length` mean nothing."""
    keeps: p_uchar = cast(CharacterTable, table).keeps_ascii
    bits: ulonglong = 0
    start: Py_ssize_t
    index: Py_ssize_t
    for start in range(0, min(length, 64), 16):
        some: ulonglong = 0
        for index in range(16):
            some |= cast(ulonglong, keeps[text[start + index]]) << index
        bits |= some << start
    return bits


@cfunc
@inline
@exceptval(check=False)
def is_ascii_text(text: p_uchar, length: Py_ssize_t) -> bint:
    seen: ulonglong = 0
    while length > SHORT_KEY:
        seen |= load_word(text) | load_word(text + 8)
        text += 16
        length -= 16
    return not (seen | load_word(text) & KEEP[2 * length] | load_word(text + 8) & KEEP[2 * length + 1]) & HIGH_BITS


@cfunc
@exceptval(check=False)
def count_characters(text: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
    count: Py_ssize_t = 0
    index: Py_ssize_t
    if is_ascii_text(text, length):
        return length
    for index in range(length):
        count += text[index] & 0xC0 != 0x80
    return count


@cfunc
@inline
@exceptval(check=False)
def walk_characters(text: p_uchar, length: Py_ssize_t, offset: Py_ssize_t, count: longlong) -> Py_ssize_t:
    """The offset that lies `count` characters on, or back. It is -1 or `length + 1` if the text ends before that."""
    if 0 <= count <= min(SHORT_KEY, length - offset) and is_ascii_text(text + offset, count):
        return offset + count
    while count > 0 and offset < length:
        offset += width_at(text + offset)
        count -= 1
    while count < 0 and offset > 0:
        offset = character_before(text + offset) - text
        count += 1
    return offset + (count > 0) - (count < 0)


@cfunc
@inline
@exceptval(check=False)
def offset_of(m: Workspace, value: pointer[Value], index: longlong) -> Py_ssize_t:
    """`walk_characters` from the start of a string or, for a negative index, from its end."""
    text: p_uchar = value.data.text
    if index <= SHORT_KEY:
        return walk_characters(text, value.length, value.length if index < 0 else 0, index)
    if m.seen_text != text or m.seen_offset > value.length or m.seen_index > 2 * min(index, value.length):
        m.seen_text, m.seen_index, m.seen_offset = text, 0, 0
    offset: Py_ssize_t = walk_characters(text, value.length, m.seen_offset, index - m.seen_index)
    if offset <= value.length:
        m.seen_index, m.seen_offset = index, offset
    return offset
