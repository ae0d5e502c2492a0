"""Pairs on disk with their types. docs/long-jobs.md gives the layout."""

import struct
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from ..components import Cutter, InputFormat, OutputFormat, RecordStream, Split, built_in
from ..errors import InputError, UsageError
from ..storage.compression import compressor, zstd
from ..storage.files import reading

_MAGIC = b"mapfold pairs "
_HEAD = _MAGIC + b"1\n"
_SIZE = struct.Struct("<Q")
_BLOCK_SIZE = 1 << 18
_MOST_PAIRS = 4096


@built_in
class Stored(InputFormat, OutputFormat):
    """Keeps any pairs as they are. They are pickles, so read only files that you trust."""

    def for_suffix(self, suffix: str) -> OutputFormat:
        raise UsageError(f"mf.Stored() writes a folder; choose an output that does not end in {suffix}")

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        from ..sending.pickling import dump_lasting

        file.write(_HEAD)
        pairs, count, packer = iter(pairs), 1, compressor(".zst")
        while some := list(islice(pairs, count)):
            block = dump_lasting(some)
            count = max(min(2 * count, count * _BLOCK_SIZE // len(block), _MOST_PAIRS), 1)
            packed = packer.compress(block, packer.FLUSH_FRAME)
            file.write(_SIZE.pack(len(packed)) + packed)
        file.write(_SIZE.pack(0))

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        file = split.file
        if file and (file.is_pipe or file.compression):
            yield cutter.copy_of(split)
            return
        start = 0
        if file and file.size > cutter.size:
            with reading(split.path), split.open() as opened:
                for at, _ in _blocks(split, opened):
                    if at - max(start, len(_HEAD)) >= cutter.size:
                        yield split._replace(start=start, end=at)
                        start = at
        yield split._replace(start=start)

    def read(self, split: Split) -> RecordStream:
        import pickle

        with reading(split.path), split.open() as file:
            for _, size in _blocks(split, file):
                packed = file.read(size)
                try:
                    pairs = pickle.loads(zstd().decompress(packed))
                except zstd().ZstdError:
                    raise OSError("it is damaged") from None
                except (ImportError, AttributeError) as error:
                    raise InputError(f"{split.path} holds a value whose class cannot be found: {error}") from None
                self.advance(_SIZE.size + size)
                yield from pairs

    def locate(self, split: Split, key: Any, index: int) -> str:
        import reprlib

        return f"the key {reprlib.repr(key)} of {split.path}"


def _blocks(split: Split, file: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Where each block of the split starts, and the size of its data, at which `file` then stands."""
    head = file.read(len(_HEAD))
    if head != _HEAD:
        raise OSError("a later mapfold wrote it" if head.startswith(_MAGIC) else "mf.Stored() did not write it")
    at, total = split.start or len(_HEAD), split.file.size if split.file else 0
    while split.end is None or at < split.end:
        file.seek(at)
        header = file.read(_SIZE.size)
        size = _SIZE.unpack(header)[0] if len(header) == _SIZE.size else total
        end = at + _SIZE.size + size
        if end > total or (not size and end < total):
            raise OSError("it is cut short or damaged")
        if not size:
            return
        yield at, size
        at = end
