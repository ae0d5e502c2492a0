"""Expand a glob on a store, by the rules of Python's `glob`."""

import fnmatch
import glob
from collections.abc import Iterator

from .base import Entry, Store


def matches(store: Store, pattern: str) -> list[Entry]:
    """In name order. Only the folders that can hold a match are listed."""
    return sorted(set(_matches(store, "", pattern.strip("/").split("/"))))


def _matches(store: Store, folder: str, names: list[str]) -> Iterator[Entry]:
    name, *rest = names
    if glob.escape(name) == name:
        if rest:
            yield from _matches(store, f"{folder}/{name}", rest)
        elif entry := store.info(f"{folder}/{name}"):
            yield entry
        return
    if name == "**" and rest:
        yield from _matches(store, folder, rest)
        rest = names
    for entry in store.children(folder or "/"):
        child = entry.path.rpartition("/")[2]
        if fnmatch.fnmatchcase(child, name) and (name.startswith(".") or not child.startswith(".")):
            if not rest:
                yield entry
            elif entry.is_folder and child != "_temporary":
                yield from _matches(store, entry.path, rest)
