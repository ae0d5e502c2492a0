"""Expand a glob on a store, by the rules of Python's `glob`."""

import fnmatch
import glob
from collections.abc import Iterator
from itertools import pairwise

from .base import PathInfo, Store


def matches(store: Store, pattern: str) -> list[PathInfo]:
    """In name order. Only the folders that can hold a match are listed."""
    for spelling in store.spellings(pattern):
        if found := sorted(set(_matches(store, spelling.rstrip("/").split("/")[1:] or [""]))):
            for one, other in pairwise(found):
                if one.path == other.path:
                    raise OSError(f"{one.path} is both a file and a folder; name the file, or the folder with a /")
            return found
    return []


def _matches(store: Store, pattern: list[str]) -> Iterator[PathInfo]:
    waiting = [("", pattern)]
    while waiting:
        folder, names = waiting.pop()
        name, *rest = names
        if glob.escape(name) == name:
            if rest:
                waiting.append((f"{folder}/{name}", rest))
            elif entry := store.info(f"{folder}/{name}"):
                yield entry
            continue
        if name == "**" and rest:
            waiting.append((folder, rest))
            rest = names
        for entry in store.children(folder or "/"):
            child = entry.path.rpartition("/")[2]
            if fnmatch.fnmatchcase(child, name) and (name.startswith(".") or not child.startswith(".")):
                if not rest:
                    yield entry
                elif entry.is_folder and child != "_temporary":
                    waiting.append((entry.path, rest))
