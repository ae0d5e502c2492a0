"""Telling quickly that UTF-8 needs no normalising (it is NFC, and has no no-break space), or can be normalised."""

import cython
from cython import Py_ssize_t, bint, cast, cfunc, declare, exceptval, inline, p_uchar, uchar
from cython.cimports.cpython.unicode import Py_UNICODE_ISALNUM

from mapfold import limits

from .buffer import load_word
from .characters import code_at, is_continuation, width_at
from .flags import HIGH_BITS, is_between

NORMAL_STRIDE = declare(cython.const[Py_ssize_t], 32)
MARK_WINDOW = declare(Py_ssize_t, limits.MARKS)
# For each character that has been met: 1 if `is_inert`, else 2.
INERTNESS = declare(uchar[0x20000])


def is_inert(character: str) -> bool:
    """Whether a text made only of such characters is normal. What joins the character before it is a mark or a jamo."""
    import unicodedata

    category = unicodedata.category(character)
    if category[0] == "M" or "\u1100" <= character <= "\u11ff" or character in "\u00a0\u2007\u202f":
        return False
    # Past U+FFFF a few letters join too, so only symbols pass. Another library may know an unassigned one.
    is_known = category != "Cn" and (character <= "\uffff" or category[0] == "S")
    return is_known and unicodedata.is_normalized("NFC", character)


@cfunc
@exceptval(-1)
def are_inert(at: p_uchar, end: p_uchar) -> bint:
    """Whether all characters that start here are inert. The last may run past `end`."""
    code: Py_ssize_t
    while at < end:
        code = at[0]
        if code < 0xC0 or code == 0xFF:  # FF is no character, and may stand between texts
            at += 1
            continue
        code = code_at(at)
        at += width_at(at)
        if code >= 0x20000:
            return False
        if INERTNESS[code] != 1:
            INERTNESS[code] = INERTNESS[code] or 2 - is_inert(chr(code))
            if INERTNESS[code] != 1:
                return False
    return True


@cfunc
@inline
@exceptval(check=False)
def has_uncommon(text: p_uchar, count: uchar, is_prose: bint) -> uchar:
    """Whether a character that starts in the first `count` of 32 bytes is not among the commonest inert ones.

    With no branch, the compiler judges 16 bytes at once. The tests are added, since GCC would turn a chain of `|`
    into a shift, which it can do for only one byte at a time.
    """
    if not (load_word(text) | load_word(text + 8) | load_word(text + 16) | load_word(text + 24)) & HIGH_BITS:
        return 0
    doubt: uchar = 0
    index: uchar
    for index in range(32):
        first: uchar = text[index]
        second: uchar = text[index + 1]
        third: uchar = text[index + 2]
        # ASCII or not a first byte; Latin; Cyrillic; Han.
        common: uchar = (first < 0xC2) + is_between(first, 0xC3, 0xCB) + is_between(first, 0xD0, 0xD1)
        common += is_between(first, 0xE4, 0xE9)
        if is_prose:
            # Punctuation: full-width (U+FF00 to FF3F), CJK (U+3000 to 3029) and general (U+2008 to 2029).
            common += (first == 0xEF) & (second == 0xBC)
            common += (second == 0x80) & (third < 0xAA) & ((first == 0xE3) | ((first == 0xE2) & (third >= 0x88)))
        doubt |= (common ^ 1) & (index < count)
    return doubt


@cfunc
@inline
@exceptval(-1)
def is_surely_normal(text: p_uchar, length: Py_ssize_t, readable: Py_ssize_t, is_prose: bint) -> bint:
    """`readable` bytes may be looked at, which is faster if they go well past the text."""
    while length > 0:
        count: Py_ssize_t = min(length, NORMAL_STRIDE)
        may_be_odd: bint = readable < NORMAL_STRIDE + 2 or has_uncommon(text, cast(uchar, count), is_prose)
        if may_be_odd and not are_inert(text, text + count):
            return False
        text += count
        length -= count
        readable -= count
    return True


def needs_no_normalising(text: bytes | bytearray) -> bool:
    """False does not say that it does."""
    return is_surely_normal(text, len(text), len(text), True)


@cfunc
@exceptval(check=False)
def may_pass_mark_limit(text: p_uchar, length: Py_ssize_t) -> bint:
    """False if the text is sure to be within the limit on marks in a row. It reads about one character in a thousand.

    A mark has two bytes or more, so too long a run covers a whole window, which then has no ASCII, letter or digit.
    """
    while length >= MARK_WINDOW:
        at: p_uchar = text
        text += MARK_WINDOW
        length -= MARK_WINDOW
        while at < text and at[0] >= 0x80 and (is_continuation(at[0]) or not Py_UNICODE_ISALNUM(code_at(at))):
            at += 1
        if at == text:
            return True
    return False


def may_have_too_many_marks(text: bytes | bytearray) -> bool:
    return may_pass_mark_limit(text, len(text))
