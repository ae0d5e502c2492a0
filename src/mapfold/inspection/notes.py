"""What a task reports for a trace. It is all text and counts, so it is small and holds none of the job's objects."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from ..errors import Error
from ..shuffle.pieces import Partition

T = TypeVar("T")
# To route is to send a map-only step's pairs to their partitions.
Kind = Literal["map", "combine", "reduce", "route", "top"]


class Series:
    """The first few of some values or pairs, and how many there were."""

    def __init__(self, room: int, as_text: Callable[[Any], str]) -> None:
        self.room, self.as_text = room, as_text
        self.texts: list[str] = []
        self.count = 0
        self.is_counted = True  # False if there may have been more

    def add(self, item: T) -> T:
        if self.count < self.room:
            self.texts.append(self.as_text(item))
        self.count += 1
        return item


class Row:
    """One call of the job's code, or one pair that the engine passed on."""

    def __init__(self, subject: str, values: Series | None = None, pairs: Series | None = None) -> None:
        self.subject = subject  # a record, a key, a pair, or the name of a hook
        self.values, self.pairs = values, pairs
        self.problem = ""


class Section:
    """What happened to a split, to the output of a map task, or to a partition."""

    def __init__(self, kind: Kind, name: Partition = "") -> None:
        self.kind, self.name = kind, name
        self.rows: list[Row] = []  # the first few
        self.hooks: dict[str, Row] = {}
        self.count = 0  # of records, keys or pairs


class Notes(NamedTuple):
    """Of one task. If it failed, its error travels here, since an engine would drop the notes of a failed task."""

    step: int
    sections: list[Section]
    error: Error | None
