"""Splits as plain tuples, which pickle many times faster than named ones. There may be a million."""

from collections.abc import Iterable
from typing import Any

from ..components import Split
from ..storage.files import File
from ..support.garbage import collection_paused


@collection_paused()
def packed(splits: Iterable[Split]) -> list[Any]:
    return [(split[:4], split.file and split.file[:], split[5:]) for split in splits]


@collection_paused()
def unpacked(splits: list[Any]) -> list[Split]:
    named: Any = tuple.__new__
    return [named(Split, (*head, file and named(File, file), *tail)) for head, file, tail in splits]
