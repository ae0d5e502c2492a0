"""What to try when a built-in did as it was told, but likely not what was meant."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice

from ..components import Split
from ..display.question import ABSENT_WITH_BAR
from ..display.text import harmless
from ..errors import Error
from ..formats.records import Records
from ..formats.text.lines import Lines
from ..result import Summary

_NAMES_SEEN = 200  # in a folder, to tell what it holds
_HAN_RUN = r"\[?(?:\\p\{(?:Script=|Is)?Han\}|\\u4[eE]00-\\u9[fF]\w\w|一-.)\]?\{(\d+),\}"


def before_running(options: Namespace, records: Records) -> None:
    """These are printed first, since they may also explain a failure."""
    for hint in () if options.quiet else _on_arguments(options, records):
        print(harmless(hint), file=sys.stderr)


def _on_arguments(options: Namespace, records: Records) -> Iterator[str]:
    for folder in filter(os.path.isdir, options.inputs[:_NAMES_SEEN]):
        yield from _on_readme(folder)
    first = options.inputs[0]
    is_one_column = records.selection.needed == (1,) and records.delimiter is None and records.format_of(first) == "tsv"
    if is_one_column and os.path.isfile(first) and _has_blanks_and_no_tab(first, records):
        yield f"{first} starts with no tab, so field 1 is the whole line; to cut at spaces, pass --delimiter blanks"
    if hasattr(options, "min_length") and (run := re.fullmatch(_HAN_RUN, options.pattern or "")):
        yield f"this pattern gives whole clauses; for words of {run[1]} characters or more, pass --min-length {run[1]}"


def _on_readme(folder: str) -> Iterator[str]:
    readmes = (os.path.join(folder, name) for name in ("README.md", "README.txt", "README", "readme.md"))
    if readme := next(filter(os.path.isfile, readmes), None):
        walk = islice(os.walk(folder), _NAMES_SEEN)
        for name in islice((name for _, _, names in walk for name in names), _NAMES_SEEN):
            if table := re.search(r"\.(?:parquet|jsonl|ndjson|csv|tsv)(?:\.\w+)?$", name):
                shards = os.path.join(folder, "**", f"*{table[0]}")
                yield f"{readme} is read too; to read only the data, name it as '{shards}'"
                return


def _has_blanks_and_no_tab(path: str, records: Records) -> bool:
    try:
        split = next(iter(records.splits(path)), Split(path))
        block = next(Lines(records.encoding).blocks(split), None)
    except Error:
        return False  # the job will say what is wrong
    return block is not None and b"\t" not in block.data and b" " in block.data


def after_running(options: Namespace, summary: Summary) -> Iterator[str]:
    if getattr(options, "by_section", None) is not None and not summary.counters["sections"]:
        yield f"no line matches --by-section '{options.by_section}', so each file is one section with no name"
    if summary.counters.pop(ABSENT_WITH_BAR, 0) and not getattr(options, "regex", True):
        yield "a phrase with | was not found; for any of several, write --alias NAME=A,B or pass --regex"
