"""The jobs as a plain loop in one Python process."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.peers import FILES, main, write_pairs

# The peers' TOKEN in the syntax of `re`, which has no class for marks; the inputs hold none.
TOKEN = r"[^\W_]+(?:['’][^\W_]+)*"


def space_words(source: str, output: str) -> None:
    _save(_count(source, str.split).items(), output)


def chinese_words(source: str, output: str) -> None:
    import rjieba  # loads its dictionary, which the other jobs should not pay for

    _save(((word, n) for word, n in _count(source, rjieba.cut).items() if word.isalnum()), output)


def lookup(source: str, output: str, word: str) -> None:
    """The word's row of an index, counted from the files themselves."""
    counts = {}
    for path in Path(source).glob(FILES):
        lines = path.read_text(encoding="utf-8").lower().split("\n")
        counts[str(path)] = sum(re.findall(TOKEN, line).count(word) for line in lines if word in line)
    postings = [f"{path}:{n}" for path, n in sorted(counts.items()) if n]
    write_pairs([(word, "\t".join([str(sum(counts.values())), *postings]))], output)


def _count(source: str, cut: Callable[[str], list[str]]) -> Counter[str]:
    counts = Counter()
    with open(source, encoding="utf-8") as lines:
        for line in lines:
            counts.update(cut(line))
    return counts


def _save(counts: Iterable[tuple[str, int]], output: str) -> None:
    write_pairs(sorted(counts, key=lambda pair: (-pair[1], pair[0])), output)


if __name__ == "__main__":
    main(space_words, chinese_words, lookup)
