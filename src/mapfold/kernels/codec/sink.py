"""Where pairs go, and the loop that feeds records through a mapper."""

import reprlib
from collections.abc import Callable, Iterable
from typing import Any

import cython
from cython import Py_ssize_t, bint, cast, ccall, cclass, cfunc, exceptval, inline, longlong, p_char, p_uchar
from cython.cimports.libc.limits import LLONG_MIN
from cython.cimports.mapfold.kernels.c import PyGen_CheckExact, PyUnicode_DecodeUTF8

from mapfold.errors import BadRecord, PairError

from ..bytes.buffer import Buffer


@cclass
class Sink:
    """Takes pairs. Each is turned into bytes at once, so a value that is changed after its `yield` stays as it was."""

    staged: Buffer
    batch_size: Py_ssize_t
    staged_pairs: Py_ssize_t
    pairs: Py_ssize_t
    least: longlong  # it has no use for an int value below this

    def __cinit__(self) -> None:
        self.staged, self.least = Buffer(), LLONG_MIN

    @cfunc
    @exceptval(-1)
    def stage(self, key: Any, value: Any) -> Py_ssize_t:
        """Add a pair to `staged`."""
        raise NotImplementedError

    @cfunc
    @exceptval(-1)
    def stage_count(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        """Stage a string, as UTF-8, and a count. A sink overrides this only to save making objects of them."""
        return self.stage(PyUnicode_DecodeUTF8(cast(p_char, text), length, cython.NULL), count)

    @cfunc
    @exceptval(-1)
    def stage_total(self, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
        """As `stage_count`, for a string that will not come again soon, and that lies in a Buffer."""
        return self.stage_count(text, length, count)

    @cfunc
    @exceptval(-1)
    def deliver(self) -> Py_ssize_t:
        """Pass on all that is in `staged`, and empty it."""
        raise NotImplementedError

    @cfunc
    @exceptval(-1)
    def flush(self) -> Py_ssize_t:
        self.deliver()
        self.pairs += self.staged_pairs
        self.staged_pairs = 0
        return 0

    @cfunc
    @exceptval(-1)
    def expect(self, keys: Py_ssize_t) -> Py_ssize_t:
        """A hint that this many different keys are about to come."""
        return 0

    def close(self) -> int:
        """Finish, and return the number of pairs taken."""
        self.flush()
        return self.pairs

    @ccall
    @exceptval(-1)
    def drain(self, pairs: Any) -> Py_ssize_t:
        """Take all that a mapper, a reducer or a hook gave."""
        return drain_pairs(self, pairs, False)


@cfunc
@inline
def emit(sink: Sink, key: Any, value: Any, hold: bint) -> Py_ssize_t:
    sink.stage(key, value)
    return count_pair(sink, hold)


@cfunc
@inline
def emit_count(sink: Sink, text: p_uchar, length: Py_ssize_t, count: longlong) -> Py_ssize_t:
    sink.stage_count(text, length, count)
    return count_pair(sink, False)


@cfunc
@inline
def count_pair(sink: Sink, hold: bint) -> Py_ssize_t:
    sink.staged_pairs += 1
    if sink.staged.size >= sink.batch_size and not hold:
        sink.flush()
    return 0


@cfunc
def drain_pairs(sink: Sink, pairs: Any, hold: bint) -> Py_ssize_t:
    """With `hold`, the pairs stay staged, so that they can be taken back."""
    if not PyGen_CheckExact(pairs) and type(pairs) is not list:
        if pairs is None:
            return 0
        if not may_hold_pairs(pairs):
            raise not_pairs(pairs)
    for pair in pairs:
        if type(pair) is not tuple:
            if hasattr(pair, "is_many_pairs"):  # mf.Columns
                drain_pairs(sink, pair, hold)
                continue
            if not isinstance(pair, (tuple, list)):
                raise not_pairs(pair)
            pair = tuple(pair)
        if len(cast(tuple, pair)) != 2:
            raise not_pairs(pair)
        emit(sink, cast(tuple, pair)[0], cast(tuple, pair)[1], hold)
    return 0


def may_hold_pairs(thing: object) -> bool:
    """Not a tuple of two, which might as well be one pair."""
    is_ambiguous = isinstance(thing, tuple) and len(thing) == 2
    return hasattr(thing, "__iter__") and not isinstance(thing, (str, bytes, dict)) and not is_ambiguous


def not_pairs(thing: object) -> PairError:
    if isinstance(thing, tuple) and len(thing) == 2:
        return PairError(
            f"got {reprlib.repr(thing)}, which could be one pair or two; write `yield key, value` for each"
        )
    return PairError(f"expected (key, value) pairs but got {reprlib.repr(thing)}; write `yield key, value` for each")


def map_records(
    records: Iterable[Any],
    mapper: Callable[[Any, Any], Any] | None,
    sink: Sink,
    skip_bad: bint,
    on_bad: Callable[[BaseException, Any, int], None],
) -> tuple[int, int]:
    """Map each record. `on_bad` gets the error, key and index of one that fails, and raises unless it is skipped.

    Returns the number of records, and, if bad ones are skipped, of those that are blank and not bad.
    """
    count: Py_ssize_t = 0
    blank: Py_ssize_t = 0
    for record in records:
        count += 1
        if type(record) is not tuple and isinstance(record, BadRecord):
            on_bad(record, record.key, count - 1)
            continue
        if not isinstance(record, (tuple, list)) or len(record) != 2:
            raise not_pairs(record)
        key, value = record
        size_before: Py_ssize_t = sink.staged.size
        pairs_before: Py_ssize_t = sink.staged_pairs
        try:
            if mapper is None:
                emit(sink, key, value, skip_bad)
            else:
                drain_pairs(sink, mapper(key, value), skip_bad)
        except BaseException as error:
            on_bad(error, key, count - 1)
            sink.staged.size, sink.staged_pairs = size_before, pairs_before
            continue
        if skip_bad:
            blank += type(value) is str and not value.strip(" \t")
            if sink.staged.size >= sink.batch_size:
                sink.flush()
    return count, blank
