"""Tables that are stored column by column."""

from collections.abc import Iterator, Sequence

from ..components import InputFormat, RecordStream, Split
from ..kernels import ColumnSplitter, Tally
from .selection import Selection


class Columnar(InputFormat):
    """Has no lines to scan, so it feeds a tally itself."""

    selection: Selection

    def splitting(self) -> tuple[type[ColumnSplitter], Sequence[int]]:
        return ColumnSplitter, range(len(self.selection.needed))

    def scan(self, split: Split, tally: Tally) -> Iterator[tuple[int, RecordStream]]:
        """For each batch of rows: how many the tally took, and the records that it left."""
        raise NotImplementedError
