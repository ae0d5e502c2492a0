"""SequenceFiles as a command sees them: as text."""

from collections.abc import Callable, Iterator
from typing import Any

from ...components import Cutter, Split, built_in
from ...errors import UsageError
from ...formats.hadoop.sequence_file import SequenceFile
from ...formats.hadoop.writables import WRITABLES, Writable, text_bytes
from ..inputs import Splitting
from ..java_text import double_text, float_text
from ..outputs import COMPRESS, OldApiOutput, codec_of
from ..properties import Properties

_AS_TEXT: dict[str, Callable[[Any], str]] = {
    "NullWritable": lambda _: "(null)",
    "BytesWritable": lambda data: data.hex(" "),
    "BooleanWritable": lambda truth: str(truth).lower(),
    "FloatWritable": float_text,
    "DoubleWritable": double_text,
}


@built_in
class SequenceInput(SequenceFile):
    """Each side is the bytes of its `toString()`. Without `as_text`, a BytesWritable is its own bytes instead."""

    def __init__(self, properties: Properties, as_text: bool, largest_first: bool) -> None:
        super().__init__()
        self.splitting, self.as_text = Splitting(properties, largest_first), as_text

    def splits(self, source: str) -> list[Split]:
        return self.checked(self.splitting.whole_files(source))

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        return super().cut(split, cutter._replace(size=self.splitting.size(split, cutter)))

    def decoder(self, writable: Writable) -> Callable[[bytes], Any]:
        if writable.name == "Text":
            return text_bytes
        if writable.name == "BytesWritable" and not self.as_text:
            return writable.read
        as_text = _AS_TEXT.get(writable.name, str)
        return lambda data: as_text(writable.read(data)).encode()


@built_in
class SequenceOutput(OldApiOutput, SequenceFile):
    def __init__(self, properties: Properties, lazy: bool) -> None:
        kind = str(properties.get(f"{COMPRESS}.type", "RECORD")).strip().lower()
        if kind not in ("none", "record", "block"):
            raise UsageError(f"{COMPRESS}.type must be NONE, RECORD or BLOCK, not {kind.upper()!r}")
        codec = codec_of(properties)[1:]
        super().__init__(kind if codec and kind != "none" else None, codec or "deflate")
        self.lazy = lazy

    def type_of(self, example: Any) -> Writable:
        return WRITABLES["Text"] if isinstance(example, bytes) else super().type_of(example)
