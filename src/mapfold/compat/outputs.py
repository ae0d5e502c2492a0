"""The output of Hadoop's old API: parts called `part-00000`, which may be compressed, or left out when empty."""

from collections.abc import Iterable
from typing import IO, Any

from ..components import OutputFormat
from ..compression import HADOOP_CODECS, compressing
from ..formats.output import Text
from .properties import Properties, flag, hadoop_class, separator

COMPRESS = "mapreduce.output.fileoutputformat.compress"


class OldApiOutput(OutputFormat):
    suffix = ""
    lazy = False

    def part_name(self, kind: str, number: int, rows: int) -> str | None:
        return f"part-{number:05}{self.suffix}" if rows or not self.lazy else None


class TextOutput(OldApiOutput, Text):
    """Writes bytes as they are."""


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
