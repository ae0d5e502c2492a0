"""The distinct items of one record, however large it is."""

import marshal
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

_BATCH = 1 << 16
_PAGE = 256


def distinct(items: Iterable[str]) -> Iterable[str]:
    """In the order of their first appearance, or sorted if there are very many.

    A set of them would take some twenty times the room of their text, so many are kept as sorted, compressed runs.
    """
    rest = iter(items)
    batch = list(islice(rest, _BATCH))
    if len(batch) < _BATCH:
        return dict.fromkeys(batch)
    from heapq import merge

    runs = []
    while batch:
        runs.append(_packed(sorted(set(batch))))
        batch = list(islice(rest, _BATCH))
    return (item for item, _ in groupby(merge(*runs)))


def _packed(run: list[str]) -> Iterator[str]:
    pages = [zlib.compress(marshal.dumps(run[start : start + _PAGE]), 1) for start in range(0, len(run), _PAGE)]
    return chain.from_iterable(marshal.loads(zlib.decompress(page)) for page in pages)
