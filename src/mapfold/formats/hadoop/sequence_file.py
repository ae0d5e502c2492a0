"""Hadoop's SequenceFile, as input and as output."""

import os
import reprlib
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

from ... import limits
from ...components import Cutter, InputFormat, OutputFormat, RecordStream, Split, announce, built_in
from ...errors import BadRecord, InputError, PairError, UsageError
from ...storage.compression import HADOOP_CODECS
from ...storage.files import reading
from .sequence_layout import Header, Reader, write_file
from .writables import PACKAGE, WRITABLES, Writable

_CODECS = {"gzip": ".gz", "bzip2": ".bz2", "zstd": ".zst", **{suffix[1:]: suffix for suffix in HADOOP_CODECS.values()}}
# Of a key or a value. It leaves room for the other, and for what a codec adds to data that it cannot shrink.
_LARGEST_WRITTEN = limits.RECORD_BYTES // 4


@built_in
class SequenceFile(InputFormat, OutputFormat):
    """Text is a str, BytesWritable bytes and NullWritable None; the numbers and BooleanWritable are themselves.

    The arguments are for writing. `compression` is None, "record" or "block", and `codec` is deflate, gzip, bzip2,
    snappy, lz4 or zstd. A type is a name such as "IntWritable"; without one, each part's first pair decides.
    """

    def __init__(
        self,
        compression: str | None = None,
        codec: str = "deflate",
        *,
        key_type: str | None = None,
        value_type: str | None = None,
    ) -> None:
        if compression not in (None, "record", "block"):
            raise UsageError(f"a SequenceFile's compression is None, 'record' or 'block', not {compression!r}")
        if codec not in _CODECS:
            raise UsageError(f"unknown codec {codec!r}; choose from deflate, gzip, bzip2, snappy, lz4, zstd")
        for name in (key_type, value_type):
            if name is not None and name not in WRITABLES:
                raise UsageError(f"unknown Writable {name!r}; choose from {', '.join(WRITABLES)}")
        self.compression, self.codec, self.key_type, self.value_type = compression, codec, key_type, value_type

    def splits(self, source: str) -> list[Split]:
        splits = list(super().splits(source))
        # A MapFile is a folder of two SequenceFiles, and its pairs are in `data`.
        indexes = {f"{split.path[:-4]}index" for split in splits if os.path.basename(split.path) == "data"}
        return self.checked([split for split in splits if split.path not in indexes])

    def checked(self, splits: list[Split]) -> list[Split]:
        """Refuse, before any work, a file whose header names what cannot be read."""
        for split in splits:
            if split.file and not split.file.is_pipe:
                with self._open(split) as reader:
                    self._decoders(reader)
        return splits

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        file = split.file
        if file is None or file.is_pipe or file.compression or not file.size:
            return super().cut(split, cutter)
        return (
            split._replace(start=start, end=start + cutter.size if start + cutter.size < file.size else None)
            for start in range(0, file.size, cutter.size)
        )

    def read(self, split: Split) -> RecordStream:
        with self._open(split) as reader:
            read_key, read_value = self._decoders(reader)
            announce(split, reader.file)
            for key, value in reader.pairs(split.start, split.end):
                try:
                    yield read_key(key), read_value(value)
                except UnicodeDecodeError:
                    yield BadRecord("it has a Text that is not UTF-8", reader.position)

    def locate(self, split: Split, key: Any, index: int) -> str:
        after = f" after the first sync mark from byte {split.start:,}" if split.start else ""
        return f"{split.path}, record {index + 1}{after}"

    @contextmanager
    def _open(self, split: Split) -> Iterator[Reader]:
        reader = None
        size = split.file.size if split.file and not split.file.compression else None
        with reading(split.path), split.open() as file:
            try:
                reader = Reader(file, size, self.advance)
                yield reader
            except _Unknown as error:
                raise InputError(f"cannot read {split.path}: {error}") from None
            except ValueError as error:
                where = f" is damaged near byte {reader.position:,}" if reader else " cannot be read"
                raise InputError(f"{split.path}{where}: {error}") from None

    def _decoders(self, reader: Reader) -> list[Callable[[bytes], Any]]:
        for name in reader.header[:2]:
            if not name.startswith(PACKAGE) or name.removeprefix(PACKAGE) not in WRITABLES:
                raise _Unknown(f"it holds the Java class {name}, and mapfold knows only {', '.join(WRITABLES)}")
        return [self.decoder(WRITABLES[name.removeprefix(PACKAGE)]) for name in reader.header[:2]]

    def decoder(self, writable: Writable) -> Callable[[bytes], Any]:
        return writable.read

    def type_of(self, example: Any) -> Writable:
        """The type for a side of the pairs that was given none."""
        if isinstance(example, str):
            return WRITABLES["Text"]._replace(takes=(str,))  # bytes among strings would come back as strings
        for writable in WRITABLES.values():
            if isinstance(example, writable.takes):
                return writable
        raise PairError(
            f"a SequenceFile cannot hold the {type(example).__name__} {reprlib.repr(example)}, "
            "only strings, bytes, numbers and None"
        )

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        pairs = iter(pairs)
        first = next(pairs, None)
        keys, values = (
            WRITABLES[name] if name else self.type_of(example)
            for name, example in zip((self.key_type, self.value_type), first or ("", ""), strict=True)
        )
        codec = _CODECS[self.codec] if self.compression else ""
        header = Header(PACKAGE + keys.name, PACKAGE + values.name, codec, self.compression == "block")
        write_key, write_value = _encoder(keys, "key"), _encoder(values, "value")
        every = chain([first], pairs) if first else ()
        write_file(file, header, ((write_key(key), write_value(value)) for key, value in every))

    def for_suffix(self, suffix: str) -> OutputFormat:
        raise UsageError(f"a SequenceFile cannot be written as a {suffix} file; name a folder")


class _Unknown(Exception):
    """A sound file of a class that mapfold does not know."""


def _encoder(writable: Writable, side: str) -> Callable[[Any], bytes]:
    takes, write = writable.takes, writable.write

    def encode(thing: Any) -> bytes:
        try:
            if isinstance(thing, takes):
                if len(data := write(thing)) > _LARGEST_WRITTEN:
                    raise PairError(f"a {side} is over a SequenceFile's limit of {_LARGEST_WRITTEN >> 20} MiB")
                return data
        except (OverflowError, UnicodeError, struct.error):
            pass
        raise PairError(
            f"the {side} {reprlib.repr(thing)} does not fit in a {writable.name}. "
            f"All {side}s of a SequenceFile have one type, which {side}_type= can name"
        )

    return encode
