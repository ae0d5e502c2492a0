"""Hadoop's input paths: comma lists, its own globs, hidden names, and folders that are read one level deep."""

import glob
import os
import re
from collections.abc import Iterable, Iterator

from ..errors import InputError
from ..storage.files import File, NoMatch, list_files
from ..storage.urls import without_credentials
from .properties import Properties, flag

_RECURSIVE = "mapreduce.input.fileinputformat.input.dir.recursive"
_IGNORE_FOLDERS = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"
_TOKEN = r"(?s)\\.|\[[^\]]+\]|\*+|."
_MOST_ALTERNATIVES = 100_000


def join_paths(paths: Iterable[str]) -> str:
    """One comma list, to be the source of a job. A path that exists is not a list or a glob."""
    return ",".join(re.sub(r"[][*?{},\\]", r"\\\g<0>", path) if os.path.lexists(path) else path for path in paths)


def folder_rules(properties: Properties) -> tuple[bool, bool]:
    """Whether a folder inside an input folder is read, and if not, whether it is passed over."""
    return flag(properties, _RECURSIVE), flag(properties, _IGNORE_FOLDERS)


def input_files(paths: str, properties: Properties) -> Iterator[tuple[str, File]]:
    """The files of a comma list. One that is named twice is given twice."""
    recursive, ignore_folders = folder_rules(properties)
    for entry in _cut_at_commas(re.findall(_TOKEN, paths)):
        for path, file in _matches(entry):
            inside = file.location.removeprefix(file.in_folder).strip("/").split("/") if file.in_folder else []
            if any(map(_is_hidden, inside)):
                continue
            if len(inside) <= 1 or recursive:
                yield path, file
            elif not ignore_folders:
                raise InputError(
                    f"the input holds the folder {path.rsplit('/', len(inside) - 1)[0]}, which is not a file; "
                    f"to read it, pass -D {_RECURSIVE}=true"
                )


def _shown(tokens: list[str]) -> str:
    return without_credentials("".join(tokens))


def _is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


def _matches(tokens: list[str]) -> list[tuple[str, File]]:
    """Of the alternatives in braces, one match is enough."""
    shown = _shown(tokens)
    if not shown:
        raise InputError("an input path is empty; is there a stray comma?")
    found: list[tuple[str, File]] = []
    missing = []
    patterns = _alternatives(tokens)
    for pattern in patterns:
        try:
            found += list_files(_python_glob(pattern))
        except NoMatch as error:
            missing.append(error)
    if len(missing) == len(patterns):
        raise missing[0] if len(patterns) == 1 else InputError(f"the input {shown} matches no file")
    visible = [(path, file) for path, file in found if not _is_hidden(_matched_name(file))]
    if found and not visible:
        raise InputError(f"the input {shown} is hidden: as in Hadoop, a name that starts with _ or . is not read")
    return visible


def _matched_name(file: File) -> str:
    return os.path.basename(os.path.normpath(file.in_folder or file.location))


def _cut_at_commas(tokens: list[str]) -> list[list[str]]:
    """Cut at those that are outside braces."""
    entries: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth = max(depth + (token == "{") - (token == "}"), 0)
        if token == "," and not depth:
            entries.append([])
        else:
            entries[-1].append(token)
    if depth or "[" in tokens:
        raise InputError(f"the input {_shown(tokens)} has a {'{' if depth else '['} that is not closed")
    return entries


def _alternatives(tokens: list[str]) -> list[list[str]]:
    """`a{b,c}` is `ab` and `ac`."""
    done: dict[tuple[str, ...], None] = {}
    waiting = [tokens]
    while waiting:
        pattern = waiting.pop()
        if "{" not in pattern:
            done[tuple(pattern)] = None
            continue
        start = end = pattern.index("{")
        depth = 1
        while depth:
            end += 1
            depth += (pattern[end] == "{") - (pattern[end] == "}")
        choices = _cut_at_commas(pattern[start + 1 : end])
        waiting += [[*pattern[:start], *choice, *pattern[end + 1 :]] for choice in reversed(choices)]
        if len(waiting) + len(done) > _MOST_ALTERNATIVES:
            raise InputError(f"the input {_shown(tokens)} has over {_MOST_ALTERNATIVES:,} alternatives, the limit")
    return list(map(list, done))


def _python_glob(tokens: list[str]) -> str:
    is_glob = any(token[0] in "*?[" for token in tokens)

    def translate(token: str) -> str:
        if token[0] == "\\":
            return glob.escape(token[-1]) if is_glob else token[-1]
        return "*" if token[0] == "*" else re.sub(r"^\[\^", "[!", token)

    return "".join(map(translate, tokens))
