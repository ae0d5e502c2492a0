"""Read many small files of lines as one block, where the work for each file would cost more than its text."""

import codecs
import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...components import InputFormat, Split
from ...kernels import is_clean_utf8
from ...storage.files import File
from .binary import SIGNATURES
from .blocks import BLOCK_SIZE
from .encoding import UTF8
from .lines import Lines

_MOST_JOINED = 256


def not_taken_together(
    splits: Sequence[Split], format_of: Callable[[Split], InputFormat], take: Callable[[bytearray, int], bool]
) -> Iterator[int]:
    """Offer `take` the lines of neighbouring small files, and their size. Gives the places of all other splits."""
    place = 0
    while place < len(splits):
        files, size = [], 0
        for split in splits[place : place + _MOST_JOINED]:
            if size >= BLOCK_SIZE or (file := _small_file(split, format_of(split))) is None:
                break
            files.append(file)
            size += file.size
        if len(files) < 2 or (block := _joined(files)) is None or not take(block, size):
            yield from range(place, place + max(len(files), 1))
        place += max(len(files), 1)


def _small_file(split: Split, format: InputFormat) -> File | None:
    file = split.file
    if file is None or file.size > BLOCK_SIZE // 4 or split.start or split.end is not None:
        return None
    is_plain = not (file.store or file.compression or file.is_pipe)
    return file if is_plain and type(format) is Lines and format.encoding == UTF8 else None


def _joined(files: Iterable[File]) -> bytearray | None:
    """Their lines; or None if anything is amiss, which reading them one by one will put right or explain."""
    block = bytearray()
    for file in files:
        try:
            descriptor = os.open(file.location, os.O_RDONLY)
            try:
                data = os.read(descriptor, file.size + 1)
                status = os.fstat(descriptor)
                if len(data) != file.size or status.st_mtime_ns != file.modified or status.st_ino != file.identity[1]:
                    return None
            finally:
                os.close(descriptor)
        except OSError:
            return None
        if data.startswith(SIGNATURES):
            return None
        if data := data.removeprefix(codecs.BOM_UTF8):
            block += data
            if data[-1] != 10:
                block += b"\n"
    return block if 0 not in block and is_clean_utf8(block) else None
