"""The values that wait in a table's log, put in the order of their keys."""

import cython
from cython import Py_ssize_t, address, cast, cfunc, exceptval, inline, p_uchar, pointer, sizeof
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.mapfold.kernels.c import prefetch

from ..bytes.buffer import Buffer, copy_bytes, extend, read_varint
from ..codec.values import skip_value
from .sorting import LOOKAHEAD, Item


@cfunc
@inline
@exceptval(check=False)
def read_log_entry(at: pointer[p_uchar], serial: pointer[cython.uint]) -> Py_ssize_t:
    """Move `at` past an entry of a log. Returns the length of its value, which ends there."""
    memcpy(serial, at[0], 4)
    at[0] += 4
    length: Py_ssize_t = read_varint(at)
    at[0] += length
    return length


@cfunc
def gather_values(log: Buffer, items: pointer[Item], count: Py_ssize_t, ends: Buffer) -> Buffer:
    """Put the logged values in key order, by a counting sort. `ends` gets where each serial number's values end."""
    values: Buffer = Buffer()
    if not log.size:
        return values
    places: pointer[Py_ssize_t] = cast(pointer[Py_ssize_t], extend(ends, count * sizeof(Py_ssize_t)))
    memset(places, 0, ends.size)
    serial: cython.uint = 0
    length: Py_ssize_t
    at: p_uchar = log.data
    while at < log.data + log.size:
        length = read_log_entry(address(at), address(serial))
        places[serial] += length
    total: Py_ssize_t = 0
    index: Py_ssize_t
    for index in range(count):
        if index + 2 * LOOKAHEAD < count:
            prefetch(items[index + 2 * LOOKAHEAD].slot)
            prefetch(places + items[index + LOOKAHEAD].slot.serial)
        serial = items[index].slot.serial
        places[serial], total = total, total + places[serial]
    extend(values, total)
    at = log.data
    while at < log.data + log.size:
        length = read_log_entry(address(at), address(serial))
        copy_bytes(values.data + places[serial], at - length, length)
        places[serial] += length
    return values


@cfunc
@inline
@cython.exceptval(check=False)
def end_of_record(start: p_uchar, end: p_uchar, size: Py_ssize_t) -> p_uchar:
    """A key with many values gets many records, so that reading it takes no more memory than any other."""
    if end - start <= size:
        return end
    cut: p_uchar = start
    while cut - start < size:
        cut = skip_value(cut)
    return cut
