"""JSON Lines, in and out."""

from collections.abc import Sequence

from ...components import RecordStream, Shape, built_in
from ...errors import BadRecord
from ..output.json_lines import JsonLinesOutput
from ..text.blocks import Block, TextFormat
from .json_values import parse


@built_in
class JsonLines(TextFormat, JsonLinesOutput):
    """As input, (byte offset, parsed value) for each line that is not blank.

    As output, an object with `columns`; or else {"key": ..., "value": ...}, or one side alone if the other is None.
    """

    shape = Shape.JSON

    def __init__(
        self, encoding: str | None = None, *, errors: str = "strict", columns: Sequence[str] | None = None
    ) -> None:
        TextFormat.__init__(self, encoding, errors=errors)
        JsonLinesOutput.__init__(self, columns)

    def records(self, block: Block) -> RecordStream:
        for line in block.lines():
            if isinstance(line, BadRecord):
                yield line
            elif line[1].strip(" \t"):
                try:
                    yield line[0], parse(line[1])
                except ValueError as error:
                    yield BadRecord(str(error), line[0])
