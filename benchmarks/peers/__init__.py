"""The same jobs in other tools: python -m benchmarks.peers.TOOL JOB INPUT OUTPUT [WORD...].

Each writes what mapfold writes, by the fastest of the forms that were tried. They use what they know of the inputs:
only spaces and LF separate words, and no path is the start of another, so postings can be sorted as text.
"""

import sys
from collections.abc import Callable, Iterable

# Matching this is slow, so the peers split on spaces first and match each distinct chunk once.
TOKEN = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:'[\p{L}\p{M}\p{N}]+)*"
LOG_COLUMNS = ("time", "user", "query", "rank", "order", "url")
FILES = "**/*.txt"


def write_pairs(pairs: Iterable[tuple[object, object]], output: str) -> None:
    with open(output, "w", encoding="utf-8") as file:
        file.writelines(f"{key}\t{value}\n" for key, value in pairs)


def main(*jobs: Callable[..., None]) -> None:
    name, *arguments = sys.argv[1:]
    {job.__name__: job for job in jobs}[name](*arguments)
