"""What a map task reports."""

from collections.abc import Set
from typing import Any

EXAMPLES = 5


class BadRecords:
    """The bad records of one file."""

    def __init__(self) -> None:
        self.count = 0
        self.good = 0  # not counting blank ones
        self.examples: list[tuple[int, Any, int, str]] = []  # the split's place in its task, key, index and reason


class MapResult:
    def __init__(self) -> None:
        self.records = 0
        self.pairs = 0
        self.compiled = 0  # the records that a compiled mapper took, and did not leave to the interpreter
        self.partition_names: Set[str] = frozenset()
        self.facts: set[Any] = set()  # what the input format noted
        self.in_columns = 0  # how many more rows its piece holds than pairs, because Columns were kept whole
        self.left: list[tuple[int, range]] = []  # the places of splits, and their records that others should map
        self.held_back = b""  # the totals of its sieve, if it had one
        self.bad: dict[str, BadRecords] = {}
