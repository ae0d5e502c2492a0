"""The output of Hadoop's old API: parts called `part-00000`, which may be compressed, or left out when empty."""

import reprlib
from collections.abc import Iterable
from typing import IO, Any

from ..components import OutputFormat, built_in
from ..errors import OutputError
from ..formats.output.base import TEXT_SUFFIXES, Text
from ..storage.compression import HADOOP_CODECS, compressing
from .properties import Properties, flag, hadoop_class, separator

COMPRESS = "mapreduce.output.fileoutputformat.compress"
_TYPED_SUFFIXES = (".jsonl", ".parquet")


@built_in
class OldApiOutput(OutputFormat):
    suffix = ""
    lazy = False

    def part_name(self, kind: str, number: int, rows: int) -> str | None:
        return f"part-{number:05}{self.suffix}" if rows or not self.lazy else None


@built_in
class TextOutput(OldApiOutput, Text):
    """Writes bytes as they are."""

    def __init__(self, separator: str) -> None:
        super().__init__(separator, escape=False)

    def for_suffix(self, suffix: str) -> OutputFormat:
        """One file is compressed only if its own name says so."""
        format = TextOutput(self.separator) if suffix in TEXT_SUFFIXES else super().for_suffix(suffix)
        return _Decoding(format) if suffix in _TYPED_SUFFIXES else format


@built_in
class _Decoding(OutputFormat):
    """Gives a command's text to a format that would take its bytes for binary data."""

    def __init__(self, format: OutputFormat) -> None:
        self.format = format

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        self.format.write(((_decoded(key), _decoded(value)) for key, value in pairs), file)


def _decoded(side: object) -> object:
    try:
        return side.decode() if isinstance(side, bytes) else side
    except UnicodeDecodeError:
        raise OutputError(
            f"cannot write {reprlib.repr(side)}, which is not UTF-8; pass --encoding, or write a folder or a .txt file"
        ) from None


@built_in
class CompressedTextOutput(TextOutput):
    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        with compressing(file, self.suffix) as packed:
            super().write(pairs, packed)


def codec_of(properties: Properties) -> str:
    """The suffix of the output's codec; empty if it is not compressed."""
    if not flag(properties, COMPRESS):
        return ""
    return HADOOP_CODECS[hadoop_class("codec", properties.get(f"{COMPRESS}.codec", "DefaultCodec"), HADOOP_CODECS)]


def text_output(properties: Properties, lazy: bool = False) -> TextOutput:
    suffix = codec_of(properties)
    between = separator(properties, "mapreduce.output.textoutputformat.separator", may_be_empty=True)
    output = (CompressedTextOutput if suffix else TextOutput)(between.decode())
    output.suffix, output.lazy = suffix, lazy
    return output
