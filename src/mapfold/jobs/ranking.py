"""Add up what a mapper gives, and rank it: the shape of both `words` and `top`."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from ..components import InputFormat, Mapper
from ..display.question import Question
from ..errors import UsageError
from ..folds import Sum
from ..formats.output.base import Answer
from ..job import Job
from ..kernels import GroupLimiter, GroupRanker, Sink
from .groups import Grouping, by_value, unescaped

Order = Literal["count", "item"]


class RowOrder:
    """An order for words: group by group, with a limit for each. A key is a label, NUL and the word."""

    def __init__(self, grouping: Grouping | None) -> None:
        self.grouping = grouping

    def __str__(self) -> str:
        return f"for each {self.grouping.column}" if self.grouping else "across all partitions"

    def ranker(self, *arguments: Any) -> Sink:
        return GroupRanker(*arguments, order=self)  # type: ignore[misc]

    def limiter(self, sink: Sink, limit: int | None) -> Sink:
        return GroupLimiter(sink, limit, self)

    def finish(self, total: Any) -> Any:
        """What to rank by and show, for a total that is not an int. None leaves the row out."""
        return total

    def item_rank(self, key: Any) -> Any:
        return key

    def cells(self, item: Any) -> Sequence[Any]:
        return [item]

    def shown(self, key: Any) -> Any:
        if self.grouping:
            label, _, item = key.partition("\0")
            return (*self.cells(item), self.grouping.name(label))
        cells = self.cells(key)
        return cells[0] if len(cells) == 1 else tuple(cells)


class ValueOrder(RowOrder):
    """For the keys of `Field`, with numbers in order of value."""

    def item_rank(self, key: Any) -> Any:
        return tuple(map(by_value, key if isinstance(key, tuple) else [key]))


class CellOrder(RowOrder):
    """The same for keys whose cells are joined by NUL."""

    def item_rank(self, key: str) -> Any:
        return tuple(map(by_value, key.split("\0")))

    def cells(self, item: str) -> Sequence[str]:
        cells = item.split("\0")
        return list(map(unescaped, cells)) if "\1" in item else cells


def ranking(
    name: str,
    mapper: Mapper,
    input: InputFormat,
    columns: Sequence[str],
    n: int | None,
    min_count: int,
    sort: Order,
    files: Iterable[str] = (),
    order: RowOrder | None = None,
    fold: Sum | None = None,
    measure: str = "count",
) -> Job:
    if sort not in ("count", "item"):
        raise UsageError(f"sort must be 'count' or 'item', not {sort!r}")
    group = [order.grouping.column] if order and order.grouping else []
    adds_up = not measure.startswith(("mean", "distinct"))
    lists_all = n is None and min_count <= 1 and not measure.startswith("mean")
    question = Question(name, "".join(group), sort == "count", adds_up, lists_all)
    output = Answer((*columns, *group, measure), question)
    job = Job(mapper, fold or Sum(), input=input, output=output, files=files, name=name)
    (step,) = job.top(n, by="value" if sort == "count" else "key").steps
    least = min_count if min_count > 1 and not fold else None  # the order of any other fold knows its own
    return job.replace(steps=[step._replace(least=least, order=order)])
