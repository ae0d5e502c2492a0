"""CSV, in and out."""

from collections.abc import Iterator, Sequence

from ...components import RecordStream, Shape, Split, built_in
from ...errors import BadRecord, UsageError
from ...kernels import Batch
from ..output.csv import CsvOutput
from ..output.pairs_as_rows import distinct_names
from ..text.blocks import Block
from ..text.encoding import checked_errors, codec_named
from .delimited import Delimited
from .selection import Selection
from .settings import Settings


@built_in
class Csv(Delimited, CsvOutput):
    """As input, (byte offset, row): a dict by the header's names or, with `header=False`, a list.

    Titles above the header are passed over, unless `header=True` or `skip_rows` says which row it is.

    As output, a row for each pair. `guard` puts ' before any text that a spreadsheet would run as a formula.
    """

    shape = Shape.CSV
    trims = False

    def __init__(
        self,
        delimiter: str | None = None,
        *,
        header: bool | None = None,
        skip_rows: int | None = None,
        quotes: str | None = None,
        encoding: str | None = None,
        errors: str = "strict",
        columns: Sequence[str] | None = None,
        guard: bool = True,
    ) -> None:
        if delimiter is not None and len(delimiter) > 1:
            raise UsageError(f"Csv's delimiter is one character; for {delimiter!r}, use mf.Records or mf.Field")
        self.delimiter, self.header = delimiter, header is None or bool(header)
        settings = Settings(True, delimiter, quotes, self.header, header is None and skip_rows is None, skip_rows)
        Delimited.__init__(self, Selection(), settings, encoding)
        self.errors = checked_errors(errors)
        CsvOutput.__init__(self, columns)
        self.guard, self.output_encoding = guard, codec_named(encoding)

    @property
    def detail(self) -> tuple[str, ...]:
        return distinct_names(name or str(at) for at, name in enumerate(self.layout.names, 1))

    def batches(self, split: Split) -> Iterator[Batch | RecordStream]:
        # The cells under a header that ends in a delimiter are left out if they are empty, which only `records` does.
        return super().batches(split) if all(self.layout.names[-1:]) else iter([self.read(split)])

    def records(self, block: Block) -> RecordStream:
        header = list(self.layout.names)
        named = max((at for at, name in enumerate(header, 1) if name), default=0)
        names = self.detail
        for offset, cells in self.rows(block, None):
            if type(cells) is not tuple:
                yield cells
            elif cells and len(cells) < named:
                yield BadRecord(f"it has no field {names[len(cells)]}", offset)
            elif cells:
                if len(cells) > named and not any(cells[named:]) and names:  # a delimiter ends each row
                    cells = cells[:named]
                yield offset, dict(zip(names, cells, strict=False)) if names else list(cells)
