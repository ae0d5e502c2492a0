"""The input of the built-in jobs."""

from ..components import InputFormat, Split
from ..errors import UsageError
from .lines import Lines, Paragraphs, WholeFiles

# What a built-in's mapper receives: a text, the chosen fields of a row, or None for a row that was filtered out.
Record = str | tuple[str, ...] | None
FORMATS = {"lines": Lines, "paragraphs": Paragraphs, "files": WholeFiles}


class Records(InputFormat):
    """Reads each file as `format` says, and refuses binary files."""

    def __init__(self, format: str | None = None, *, encoding: str | None = None) -> None:
        if format is not None and format not in FORMATS:
            raise UsageError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
        self.text = FORMATS[format or "lines"](encoding)
        self.text.refuses_binary = True

    def for_file(self, split: Split) -> InputFormat:
        return self.text


def texts_of(record: Record) -> tuple[str, ...]:
    return (record,) if isinstance(record, str) else record or ()
