"""Read many small files of lines as one block, where the work for each file would cost more than its text."""

import codecs
import os
from collections.abc import Iterable

from ..components import InputFormat, Split
from ..files import File, identity
from ..kernels import is_clean_utf8
from .binary import SIGNATURES
from .encoding import UTF8
from .lines import Lines
from .textual import BLOCK_SIZE


def small_file(split: Split, format: InputFormat) -> File | None:
    """The split's file, if it is one that can be joined to others."""
    file = split.file
    if file is None or file.size > BLOCK_SIZE // 4 or split.start or split.end is not None:
        return None
    is_plain = not (file.store or file.compression or file.is_pipe)
    return file if is_plain and type(format) is Lines and format.encoding == UTF8 else None


def joined(files: Iterable[File]) -> bytearray | None:
    """Their lines; or None if anything is amiss, which reading them one by one will put right or explain."""
    block = bytearray()
    for file in files:
        try:
            descriptor = os.open(file.location, os.O_RDONLY)
            try:
                data = os.read(descriptor, file.size + 1)
                status = os.fstat(descriptor)
                if len(data) != file.size or status.st_mtime_ns != file.modified or identity(status) != file.identity:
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
