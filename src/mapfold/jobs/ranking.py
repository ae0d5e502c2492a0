"""Count what a mapper gives, and rank it: the shape of both `words` and `top`."""

from collections.abc import Iterable, Sequence
from typing import Literal

from ..components import InputFormat, Mapper
from ..errors import UsageError
from ..folds import Sum
from ..formats.output.base import Text
from ..job import Job

Order = Literal["count", "item"]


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
        Sum(),
        input=input,
        output=Text(escape=True, columns=(*columns, "count")),
        files=files,
        name=name,
    )
    (step,) = job.top(n, by="value" if sort == "count" else "key").steps
    return job.replace(steps=[step._replace(least=min_count if min_count > 1 else None)])
