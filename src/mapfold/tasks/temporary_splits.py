"""Splits whose files are temporary: stored pairs, and the copies that a stream is dealt into."""

import os
from collections.abc import Iterable, Sequence

from ..components import Split
from ..shuffle.blocks import Extent
from ..shuffle.pieces import extent_of
from ..storage.files import File
from ..storage.unchanged import identity
from .attempt import Reads


def copy_at(path: str) -> File:
    status = os.stat(path)
    return File(path, status.st_size, identity(status))


def reads_of(splits: Iterable[Split]) -> Reads:
    return Reads([extent_of(split) for split in splits if split.is_stored or split.is_copy])


def as_given(splits: Sequence[Split], reads: Reads) -> Sequence[Split]:
    """The splits, reading from the files that the engine has given their task."""
    extents = iter(reads.extents)

    def given(split: Split, extent: Extent) -> Split:
        split = split._replace(file=copy_at(extent.path))
        return split._replace(start=extent.start, end=extent.end) if split.is_stored else split

    return (
        [given(each, next(extents)) if each.is_stored or each.is_copy else each for each in splits]
        if reads.extents
        else splits
    )
