"""Messages between the process that runs a job and a worker: pickles over a pair of pipes."""

import os
import struct

# To a fork server: a worker's id and the flags of a wait, or 0 and a new worker's threads. From it: an id and a status.
FORK_MESSAGE = struct.Struct("qq")
_LENGTH = struct.Struct("<Q")


def send(pipe: int, message: bytes) -> None:
    data = memoryview(_LENGTH.pack(len(message)) + message)
    while data:
        data = data[os.write(pipe, data) :]


def receive(pipe: int) -> bytes:
    """Raises EOFError if the other side has gone."""
    return _read(pipe, _LENGTH.unpack(_read(pipe, _LENGTH.size))[0])


def _read(pipe: int, count: int) -> bytes:
    data = bytearray()
    while len(data) < count:
        if not (more := os.read(pipe, min(count - len(data), 1 << 20))):
            raise EOFError
        data += more
    return bytes(data)
