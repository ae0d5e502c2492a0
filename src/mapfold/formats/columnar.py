"""Tables that are stored column by column."""

from collections.abc import Iterator

from ..components import InputFormat, RecordStream, Split
from ..kernels import Tally


class Columnar(InputFormat):
    """Has no lines to scan, so it feeds a tally itself."""

    def scan(self, split: Split, tally: Tally) -> Iterator[tuple[int, RecordStream]]:
        """For each batch of rows: how many the tally took, and the records that it left."""
        raise NotImplementedError
