"""The same jobs in other tools: python -m benchmarks.peers.TOOL JOB INPUT OUTPUT [WORD...].

Each writes what mapfold writes, by the fastest of the forms that were tried. They use what they know of the inputs:
only spaces and LF separate words, and no path is the start of another, so postings can be sorted as text.
An INPUT of /dev/stdin is a pipe.
"""

import sys
from collections.abc import Callable, Iterable

# Matching this is slow, so the peers split on spaces first and match each distinct chunk once.
TOKEN = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:'[\p{L}\p{M}\p{N}]+)*"
LOG_COLUMNS = ("time", "user", "query", "rank", "order", "url")
FILES = "**/*.txt"
# All the punctuation of the texts with a set vocabulary. It is never inside a word there, so TOKEN is not needed.
MARKS = ",.;:?!\"()'“”«»"
# What ends an n-gram in the English books, in a line that has a space added at each end.
NGRAM_BREAK = "[,.;:?!\"()“”—-]| '|' "
TOP_NGRAMS = 100
TOP_VALUES = 10
SALES_COLUMNS = ("order_id", "placed_at", "customer", "city", "product", "quantity", "price", "status", "note")


def read_lines(path: str) -> list[str]:
    with open(path, encoding="utf-8") as file:
        return file.read().splitlines()


def write_pairs(pairs: Iterable[tuple[object, object]], output: str) -> None:
    with open(output, "w", encoding="utf-8") as file:
        file.writelines(f"{key}\t{value}\n" for key, value in pairs)


def main(jobs: dict[str, Callable[..., None]]) -> None:
    """Call the function that the first argument names."""
    name, *arguments = sys.argv[1:]
    jobs[name](*arguments)
