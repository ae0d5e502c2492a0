"""A growing array of bytes, and the numbers that are stored in one."""

import mmap

import cython
from cython import (
    NULL,
    Py_ssize_t,
    address,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    p_char,
    p_uchar,
    uchar,
    ulonglong,
    void,
)
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.mapfold.kernels.c import swap_bytes
from cython.cimports.posix.mman import madvise

# Every buffer can be read this far past its end, so a short key is loaded as whole words and then masked.
SLACK = declare(cython.const[Py_ssize_t], 32)
HUGE_PAGE = declare(cython.const[Py_ssize_t], 1 << 21)
PAGE = declare(ulonglong, mmap.PAGESIZE)
USE_HUGE_PAGES = declare(cython.int, getattr(mmap, "MADV_HUGEPAGE", mmap.MADV_NORMAL))


@final
@cclass
class Buffer:
    data: p_uchar
    size: Py_ssize_t
    capacity: Py_ssize_t

    def __dealloc__(self) -> None:
        free(self.data)

    @cfunc
    def release(self) -> void:
        free(self.data)
        self.data = NULL
        self.size = self.capacity = 0

    @cfunc
    @exceptval(-1)
    def grow(self, capacity: Py_ssize_t) -> Py_ssize_t:
        grown: p_uchar = cast(p_uchar, realloc(self.data, capacity + SLACK))
        if not grown:
            raise MemoryError
        self.data, self.capacity = grown, capacity
        if capacity >= 2 * HUGE_PAGE:
            # Large buffers are read at random, and with small pages most reads would miss the TLB.
            lead: ulonglong = cast(ulonglong, grown) % PAGE
            madvise(grown - lead, lead + capacity + SLACK, USE_HUGE_PAGES)
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def put(self, data: p_uchar, count: Py_ssize_t) -> Py_ssize_t:
        copy_bytes(extend(self, count), data, count)
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def put_bytes(self, data: bytes) -> Py_ssize_t:
        return self.put(data, len(data))

    @cfunc
    @inline
    @exceptval(-1)
    def put_byte(self, byte: uchar) -> Py_ssize_t:
        extend(self, 1)[0] = byte
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def put_varint(self, number: ulonglong) -> Py_ssize_t:
        end: p_uchar = write_varint(extend(self, 10), number)
        self.size = end - self.data
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def put_sized(self, data: p_uchar, count: Py_ssize_t) -> Py_ssize_t:
        self.put_varint(count)
        return self.put(data, count)

    @cfunc
    def take(self) -> bytes:
        """Empty the buffer and return what it held."""
        held: bytes = cast(p_char, self.data)[: self.size]
        self.size = 0
        return held


@cfunc
@inline
@exceptval(check=False)
def copy_bytes(target: p_uchar, source: p_uchar, count: Py_ssize_t) -> void:
    """As memcpy, without the call for the few bytes of a word: two moves that overlap cover any length between."""
    if count > 32:
        memcpy(target, source, count)
    elif count >= 16:
        memcpy(target, source, 16)
        memcpy(target + count - 16, source + count - 16, 16)
    elif count >= 8:
        memcpy(target, source, 8)
        memcpy(target + count - 8, source + count - 8, 8)
    elif count >= 4:
        memcpy(target, source, 4)
        memcpy(target + count - 4, source + count - 4, 4)
    elif count:
        target[0], target[count >> 1], target[count - 1] = source[0], source[count >> 1], source[count - 1]


# Not a method: Cython would then ask Python for an error after every call, rather than only on NULL.
@cfunc
@inline
def extend(buffer: Buffer, count: Py_ssize_t) -> p_uchar:
    """Add `count` bytes at the end, and return where they start. Earlier pointers may no longer hold."""
    if buffer.size + count >= buffer.capacity:
        buffer.grow(max(buffer.size + count + 1, 2 * buffer.capacity))
    buffer.size += count
    return buffer.data + buffer.size - count


@cfunc
@inline
@exceptval(check=False)
def write_varint(at: p_uchar, number: ulonglong) -> p_uchar:
    """Seven bits a byte, lowest first; the high bit says that more follow. Returns where they end."""
    while number >= 0x80:
        at[0] = number & 0x7F | 0x80
        at += 1
        number >>= 7
    at[0] = number
    return at + 1


@cfunc
@inline
@exceptval(check=False)
def read_varint(at: cython.pointer[p_uchar]) -> ulonglong:
    """Read what `write_varint` wrote, and move `at` past it."""
    number: ulonglong = 0
    shift: Py_ssize_t = 0
    while True:
        byte: ulonglong = at[0][0]
        at[0] += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
        shift += 7


@cfunc
@inline
@exceptval(check=False)
def load_word(data: p_uchar) -> ulonglong:
    """Eight bytes at any alignment, the first in the lowest bits: x86 and Arm are both little-endian."""
    word: ulonglong = 0
    memcpy(address(word), data, 8)
    return word


@cfunc
@inline
@exceptval(check=False)
def same_bytes(left: p_uchar, right: p_uchar, length: Py_ssize_t) -> cython.bint:
    """For 16 bytes or more. Unlike memcmp it reads nothing past them, which might cost another cache miss."""
    if length > 32:
        return not memcmp(left, right, length)
    last: Py_ssize_t = length - 16
    return not (
        (load_word(left) ^ load_word(right))
        | (load_word(left + 8) ^ load_word(right + 8))
        | (load_word(left + last) ^ load_word(right + last))
        | (load_word(left + last + 8) ^ load_word(right + last + 8))
    )


@cfunc
@inline
@exceptval(check=False)
def sort_word(data: p_uchar, length: Py_ssize_t) -> ulonglong:
    """A number that orders as the first seven bytes do. Its lowest byte puts a shorter string first.

    Eight bytes must be readable at `data`, whatever the length.
    """
    word: ulonglong = swap_bytes(load_word(data))
    kept: ulonglong = ~(~cast(ulonglong, 0) >> 8 * min(length, 7))
    return word & kept | min(length, 8)


@cfunc
@inline
@exceptval(check=False)
def compare_bytes(left: p_uchar, left_length: Py_ssize_t, right: p_uchar, right_length: Py_ssize_t) -> Py_ssize_t:
    order: Py_ssize_t = memcmp(left, right, min(left_length, right_length))
    return order if order else left_length - right_length


@cfunc
def zeroed(size: Py_ssize_t) -> Buffer:
    buffer: Buffer = Buffer()
    memset(extend(buffer, size), 0, size)
    return buffer
