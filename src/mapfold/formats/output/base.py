"""Text output, and what the stock output formats share."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import IO, Any, NamedTuple

from ...components import OutputFormat, built_in, definer_of, is_built_in
from ...display.question import Question
from ...kernels import TextWriter
from .value_text import simplify

TEXT_SUFFIXES = (".txt", ".tsv")


class Overview(NamedTuple):
    """What the task that writes a part is told about the whole result."""

    schema: Any = None  # the columns that all parts must have, once it is known that they differ
    is_cut: bool = False  # `top` may have left rows out
    total: int | None = None  # of the counts, with those that were left out


@built_in
class StockOutput(OutputFormat):
    """When the output is one file, its suffix chooses among the stock formats. `columns` name a row's fields."""

    suffixes: tuple[str, ...] = ()
    overview = Overview()
    question = Question()
    schema: Hashable = None  # the columns that `write` found, in a format that takes them from the rows

    def __init__(self, columns: Sequence[str] | None = None) -> None:
        self.columns = None if columns is None else tuple(columns)

    def for_suffix(self, suffix: str) -> OutputFormat:
        if suffix in self.suffixes or not is_built_in(definer_of(self, "write")):
            return self
        if suffix in TEXT_SUFFIXES:
            return Text(columns=self.columns)
        from ..by_suffix import FORMATS

        format = FORMATS[suffix](columns=self.columns)
        vars(format)["question"] = self.question
        return format


@built_in
class TableOutput(StockOutput):
    """A folder of its parts is one table to other tools, which know the format by the suffix."""

    writes_empty_parts = True

    def part_name(self, kind: str, number: int, rows: int) -> str | None:
        return f"{super().part_name(kind, number, rows)}{self.suffixes[0]}"

    def shared_schema(self, schemas: Sequence[Any]) -> Hashable:
        """One schema that holds the rows of parts which were written with these, or None if they can stay."""
        raise NotImplementedError


@built_in
class Text(StockOutput):
    """`key<TAB>value` lines in UTF-8. An LF or CR in a field is written as \\n or \\r, unless it is text on its own.

    With `escape=True` they always are, and a tab is written as \\t. With `escape=False` nothing is.
    """

    suffixes = TEXT_SUFFIXES

    def __init__(
        self, separator: str = "\t", *, escape: bool | None = None, columns: Sequence[str] | None = None
    ) -> None:
        super().__init__(columns)
        self.separator, self.escape = separator, escape

    def writer(self, write: Callable[[bytes], object]) -> TextWriter:
        return TextWriter(write, simplify, self.separator.encode(), self.escape)

    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        writer = self.writer(file.write)
        writer.drain(pairs)
        writer.close()


@built_in
class Answer(Text):
    """The output of a built-in job."""

    def __init__(self, columns: Sequence[str], question: Question) -> None:
        super().__init__(escape=True, columns=columns)
        self.question = question


def is_plain_text(output: OutputFormat) -> bool:
    """Whether a part can be written in pieces, by many tasks, and then joined."""
    return type(output).write is Text.write
