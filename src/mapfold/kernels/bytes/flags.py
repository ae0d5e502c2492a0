"""Tests of 64 bytes at a time, written without branches so that the C compiler uses vector instructions."""

import cython
from cython import Py_ssize_t, cast, cfunc, declare, exceptval, inline, p_uchar, uchar, ulonglong

from .buffer import load_word

APOSTROPHE = declare(cython.const[uchar], 39)
# Each has one bit of every byte of a word.
HIGH_BITS = declare(ulonglong, 0x8080808080808080)
LOW_BITS = declare(cython.const[ulonglong], 0x0101010101010101)
PADDING = b" " * 96  # lets every read of a block be a whole one


@cfunc
@inline
@exceptval(check=False)
def gather_flags(flags: p_uchar) -> ulonglong:
    """64 bytes, each 0 or 1, as 64 bits. The product moves bit 0 of each of a word's bytes into its top byte."""
    bits: ulonglong = 0
    index: Py_ssize_t
    for index in range(8):
        bits |= (load_word(flags + 8 * index) * cast(ulonglong, 0x0102040810204080)) >> 56 << 8 * index
    return bits


@cfunc
@inline
@exceptval(check=False)
def count_ones(bits: ulonglong) -> Py_ssize_t:
    """Adds neighbouring bits, then pairs, then fours, then bytes. The builtin is a call on the oldest x86."""
    bits -= bits >> 1 & cast(ulonglong, 0x5555555555555555)
    bits = (bits & cast(ulonglong, 0x3333333333333333)) + (bits >> 2 & cast(ulonglong, 0x3333333333333333))
    return (bits + (bits >> 4) & cast(ulonglong, 0x0F0F0F0F0F0F0F0F)) * LOW_BITS >> 56


@cfunc
@inline
@exceptval(check=False)
def is_between(byte: uchar, first: uchar, last: uchar) -> uchar:
    """One comparison does for two, because a byte below `first` wraps round to a large one."""
    return cast(uchar, cast(uchar, byte - first) <= cast(uchar, last - first))


@cfunc
@inline
@exceptval(check=False)
def is_space(byte: uchar) -> uchar:
    """As `str.split` has it."""
    return is_between(byte, 9, 13) | is_between(byte, 28, 32)


@cfunc
@inline
@exceptval(check=False)
def is_letter(byte: uchar) -> uchar:
    """A capital differs from its small letter by one bit."""
    return is_between(byte | 32, ord("a"), ord("z"))


@cfunc
@inline
@exceptval(check=False)
def is_word_byte(byte: uchar) -> uchar:
    """Whether it may be part of a word, as any byte past ASCII may."""
    return is_letter(byte) | is_between(byte, ord("0"), ord("9")) | (byte == APOSTROPHE) | byte >> 7


@cfunc
@inline
@exceptval(check=False)
def non_space_bits(data: p_uchar) -> ulonglong:
    """A bit for each of 64 bytes, set unless it is a space."""
    flags = declare(uchar[64])
    index: Py_ssize_t
    for index in range(64):
        flags[index] = is_space(data[index]) ^ 1
    return gather_flags(flags)


@cfunc
@inline
@exceptval(check=False)
def word_bits(data: p_uchar, case_bit: uchar) -> ulonglong:
    """A bit for each of 64 bytes, set if it may be part of a word. Capitals get `case_bit`, in place."""
    flags = declare(uchar[64])
    index: Py_ssize_t
    for index in range(64):
        byte: uchar = data[index]
        flags[index] = is_word_byte(byte)
        data[index] = byte | (-is_letter(byte) & case_bit)
    return gather_flags(flags)
