"""Which partition a key belongs to.

In the shuffle a key is preceded by its partition, so that one sort orders both: two bytes for an index, or 0xFF, a
name and a zero. A step with a single partition and no partitioner needs no prefix.
"""

import operator
import re
from collections.abc import Callable
from typing import Any

import cython
from cython import Py_ssize_t, address, cast, cclass, cfunc, declare, exceptval, final, p_uchar, uchar, uint
from cython.cimports.libc.string import memchr

from mapfold import limits
from mapfold.errors import BadRecord, JobError, PairError, RoutingError
from mapfold.storage.files import NOT_INPUT

from ..bytes.buffer import Buffer
from ..codec.keys import KEY_BYTES, KEY_NONE, KEY_NUMBER, KEY_STR, put_key, read_key

NAMED = declare(cython.const[uchar], 0xFF)
# Each folder of a name is visible to readers of the output, and cannot be taken for a part file or lead elsewhere.
FOLDER_NAME = rf"(?!\.|part-[mr]-\d|(?:{'|'.join(NOT_INPUT)})(?:/|$))[^/\\\x00-\x1f\x7f\ud800-\udfff]+"


@cfunc
@exceptval(check=False)
def hadoop_hash(data: p_uchar, length: Py_ssize_t) -> uint:
    """The hash of Hadoop's Text and BytesWritable, whose bytes are signed."""
    code: uint = 1
    index: Py_ssize_t
    for index in range(length):
        code = 31 * code + cast(uint, cast(cython.schar, data[index]))
    return code


@cfunc
@exceptval(-1)
def partition_hash(key: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
    if key[0] in (KEY_STR, KEY_BYTES):
        return hadoop_hash(key + 1, length - 1) & 0x7FFFFFFF
    if key[0] == KEY_NUMBER:
        at: p_uchar = key
        number: Any = read_key(address(at), key + length, 0)
        if isinstance(number, int):
            return number & 0x7FFFFFFF  # as IntWritable and LongWritable
    return 0 if key[0] == KEY_NONE else hadoop_hash(key, length) & 0x7FFFFFFF


@final
@cclass
class Partitioner:
    count: Py_ssize_t
    function: Callable[[Any, int], object] | None
    scratch: Buffer
    names = declare(dict, visibility="readonly")

    def __init__(self, count: int, function: Callable[[Any, int], object] | None) -> None:
        self.count, self.function = count, function
        self.scratch = Buffer()
        self.names = {}

    @cfunc
    @exceptval(-1)
    def put_prefix(self, out: Buffer, key: object, group: object) -> Py_ssize_t:
        index: Py_ssize_t
        if self.function is None:
            index = self.hash_of(group) % self.count
        else:
            try:
                chosen = self.function(key, self.count)
                if isinstance(chosen, str):
                    return out.put_bytes(self.names.get(chosen) or self.admit(chosen))
                index = self.checked_index(chosen)
            except Exception as error:
                raise routing_error(error, "the partitioner", self.function, key)  # noqa: B904
        out.put_byte(index >> 8)
        return out.put_byte(index & 0xFF)

    @cfunc
    @exceptval(-1)
    def hash_of(self, key: object) -> Py_ssize_t:
        self.scratch.size = 0
        put_key(self.scratch, key, 0)
        return partition_hash(self.scratch.data, self.scratch.size)

    @cfunc
    @exceptval(-1)
    def checked_index(self, chosen: Any) -> Py_ssize_t:
        if hasattr(chosen, "__index__") and 0 <= chosen < self.count:
            return operator.index(chosen)
        raise PairError(f"it gave {chosen!r}; it must give a name or an index from 0 to {self.count - 1}")

    @cfunc
    def admit(self, name: object) -> bytes:
        text: str = str.__str__(name)
        if not re.fullmatch(f"{FOLDER_NAME}(?:/{FOLDER_NAME})*", text):
            raise PairError(f"it gave {text[:80]!r}, which cannot name a folder inside the output")
        if len(text.encode()) > limits.PARTITION_NAME_BYTES:
            raise PairError(f"a partition name is over the limit of {limits.PARTITION_NAME_BYTES} bytes: {text[:80]!r}")
        self.names[text] = prefix = partition_prefix(text)
        check_partition_names(len(self.names))
        return prefix


def routing_error(error: Exception, role: str, part: object, key: object) -> Exception:
    if isinstance(error, (BadRecord, JobError, MemoryError)):
        return error
    routing = RoutingError(role, part, key)
    routing.__cause__ = error
    return routing


def hash_partition(key: object, count: int) -> int:
    partitioner: Partitioner = Partitioner(count, None)
    return partitioner.hash_of(key) % count


def check_partition_names(count: int) -> None:
    if count > limits.PARTITION_NAMES:
        raise JobError(f"the partitioner gave over {limits.PARTITION_NAMES:,} different names, which is the limit")


def partition_prefix(partition: int | str) -> bytes:
    return b"\xff" + partition.encode() + b"\0" if isinstance(partition, str) else partition.to_bytes(2)


@cfunc
@exceptval(check=False)
def prefix_length(key: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
    if key[0] != NAMED:
        return 2
    end: p_uchar = cast(p_uchar, memchr(key, 0, length))
    return cast(Py_ssize_t, end + 1 - key)
