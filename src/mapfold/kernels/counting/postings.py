"""Postings: (path, count) pairs that say how often something occurs in a file."""

from collections.abc import Iterable
from typing import Any


def add_postings(postings: Iterable[tuple[str, int]]) -> list[Any]:
    """One for each path, in order. Files are nearly always read in that order, so they are sorted only if need be."""
    added: list[Any] = []
    last: str = ""
    is_ordered = True
    for posting in postings:
        path: str = posting[0]
        if added and path <= last:
            if path == last:
                added.append((path, added.pop()[1] + posting[1]))
                continue
            is_ordered = False
        added.append(posting)
        last = path
    return added if is_ordered else add_postings(sorted(added))


def postings_row(postings: Iterable[tuple[str, int]]) -> tuple[Any, ...]:
    """The total, and then `path:count` for each file."""
    row: list[Any] = [0]
    for path, count in add_postings(postings):
        row[0] += count
        row.append(f"{path}:{count}")
    return tuple(row)
