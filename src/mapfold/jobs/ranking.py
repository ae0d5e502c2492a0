"""Count what a mapper gives, and rank it: the shape of both `words` and `top`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from ..components import InputFormat, Mapper
from ..errors import UsageError
from ..folds import Sum
from ..formats.output import Text
from ..job import Job

Order = Literal["count", "item"]


class AtLeast:
    """A reducer that adds up counts, and leaves out the keys with too few."""

    def __init__(self, count: int) -> None:
        self.count = count

    def __call__(self, key: Any, counts: Iterator[int]) -> list[tuple[Any, int]]:
        total = sum(counts)
        return [(key, total)] if total >= self.count else []


def ranking(
    name: str,
    mapper: Mapper,
    input: InputFormat,
    columns: Sequence[str],
    n: int | None,
    min_count: int,
    sort: Order,
    files: Iterable[str] = (),
) -> Job:
    if sort not in ("count", "item"):
        raise UsageError(f"sort must be 'count' or 'item', not {sort!r}")
    job = Job(
        mapper,
        AtLeast(min_count) if min_count > 1 else Sum(),
        combiner=Sum(),
        input=input,
        output=Text(escape=True, columns=(*columns, "count")),
        files=files,
        name=name,
    )
    return job.top(n, by="value" if sort == "count" else "key")
