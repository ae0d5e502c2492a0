"""What the user says of a CSV or TSV file."""

from typing import NamedTuple

from ...errors import UsageError
from ...kernels import BLANKS

QUOTES = ("doubled", "backslash", "none")


class Settings(NamedTuple):
    """What is None is found from the top of each file."""

    is_csv: bool
    delimiter: str | None
    quotes: str | None = None
    header: bool = False
    finds_titles: bool = False  # otherwise the header is the first row
    skip_rows: int | None = None

    def check(self) -> None:
        delimiter, skip_rows = self.delimiter, self.skip_rows
        if self.quotes not in (None, *QUOTES):
            raise UsageError(f"quotes must be one of {', '.join(QUOTES)}, not {self.quotes!r}")
        if skip_rows is not None and not (isinstance(skip_rows, int) and 0 <= skip_rows < 10**9):
            raise UsageError(f"the rows to skip are a number from 0 up, not {skip_rows!r}")
        if delimiter is None or delimiter == BLANKS:
            return
        if not delimiter or "\n" in delimiter or "\r" in delimiter:
            raise UsageError("a delimiter cannot be empty or hold a line break")
        if self.may_be_quoted and (len(delimiter) > 1 or delimiter == '"'):
            raise UsageError(f"CSV cannot be delimited by {delimiter!r}: give one character, or pass --format tsv")

    @property
    def may_be_quoted(self) -> bool:
        return self.quotes != "none"
