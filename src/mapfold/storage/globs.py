"""Expand a local glob by the rules of Python's `glob`, but never enter a folder twice, and never pass over an error."""

import fnmatch
import glob
import os
from collections.abc import Iterable, Iterator

from .unchanged import Identity, identity


def is_new_folder(path: str, status: os.stat_result, seen: set[Identity]) -> bool:
    """Whether to enter a folder; if so, it is added to `seen`. Links may lead to it twice, or round in a circle."""
    if identity(status) in seen or _leads_up(path):
        return False
    seen.add(identity(status))
    return True


def _leads_up(path: str) -> bool:
    """Whether it is a link to a folder that holds it."""
    if not os.path.islink(path):
        return False
    target = os.path.realpath(path)
    return os.path.commonpath([target, os.path.realpath(os.path.dirname(path))]) == target


def matches(pattern: str) -> list[str]:
    found = ["/" if pattern.startswith("/") else ""]
    names = pattern.lstrip("/").split("/")
    for place, name in enumerate(names, 1):
        if name == "**" and place < len(names):
            found = list(_folders(found, recursively=True))
        elif name == "**" and found != [""]:
            found = list(_folders(found))  # a folder stands for all that is in it
        elif glob.escape(name) == name:
            found = [path for folder in _folders(found) if os.path.lexists(path := folder + name)]
        else:
            found = [path for folder in _folders(found) for path in _children(folder, name)]
    return found


def _children(folder: str, pattern: str) -> list[str]:
    with os.scandir(folder or ".") as entries:
        names = [entry.name for entry in entries if not (entry.is_symlink() and _leads_up(folder + entry.name))]
    return [folder + name for name in sorted(fnmatch.filter(names, pattern)) if pattern[0] == "." or name[0] != "."]


def _folders(paths: Iterable[str], recursively: bool = False) -> Iterator[str]:
    """The distinct folders among the paths, each ready to have a name added."""
    seen: set[Identity] = set()
    waiting = [os.path.join(path, "") for path in paths if os.path.isdir(path or ".")][::-1]
    while waiting:
        folder = waiting.pop()
        if is_new_folder(folder, os.stat(folder or "."), seen):
            yield folder
            if recursively:
                with os.scandir(folder or ".") as entries:
                    inside = [folder + entry.name for entry in entries if entry.name[0] != "." and entry.is_dir()]
                waiting += [f"{path}/" for path in sorted(inside, reverse=True) if not _leads_up(path)]


def is_matched(names: list[str], pattern: list[str]) -> bool:
    """Whether a pattern matches a path or a folder above it. Both are given as their names between slashes."""
    reached = {0}  # the numbers of names that the parts so far can have matched
    for part in pattern:
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            fitting = (at for at in reached if at < len(names))
            reached = {at + 1 for at in fitting if names[at] == part or fnmatch.fnmatchcase(names[at], part)}
    return bool(reached)
