"""The jobs in plain Python, around a library where there is one for the job."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from operator import itemgetter
from pathlib import Path

from benchmarks.peers import FILES, main, read_lines, write_pairs
from benchmarks.shares import on_every_core

# The peers' TOKEN in the syntax of `re`, which has no class for marks; the inputs hold none.
TOKEN = r"[^\W_]+(?:['’][^\W_]+)*"


def space_words(source: str, output: str) -> None:
    with open(source, encoding="utf-8") as lines:
        _save(Counter(chain.from_iterable(map(str.split, lines))).items(), output)


def pooled_words(source: str, output: str) -> None:
    """A process for each core, with a Counter in each."""

    def count(blocks: Iterable[bytes]) -> Counter[str]:
        return Counter(chain.from_iterable(block.decode().split() for block in blocks))

    write_pairs(sum(on_every_core(count, source), Counter()).items(), output)


def chinese_words(source: str, output: str) -> None:
    import rjieba  # loads its dictionary, which the other jobs should not pay for

    rjieba.cut("词")  # so that the workers inherit the dictionary

    def count(blocks: Iterable[bytes]) -> Counter[str]:
        return Counter(chain.from_iterable(rjieba.cut(line) for block in blocks for line in block.decode().split()))

    _save_words(sum(on_every_core(count, source), Counter()), output)


def listed_phrases(source: str, output: str, listing: str) -> None:
    from ahocorasick_rs import BytesAhoCorasick, Implementation

    wanted = read_lines(listing)
    # The DFA of so many phrases is slower, since it does not fit in cache.
    automaton = BytesAhoCorasick([phrase.encode() for phrase in wanted], implementation=Implementation.ContiguousNFA)

    def count(blocks: Iterable[bytes]) -> Counter[int]:
        found = (automaton.find_matches_as_indexes(block.replace(b"\n", b" "), overlapping=True) for block in blocks)
        return Counter(map(itemgetter(0), chain.from_iterable(found)))

    counts = sum(on_every_core(count, source, boundary=b"\n\n"), Counter())
    write_pairs(((phrase, counts[number]) for number, phrase in enumerate(wanted)), output)


def lookup(source: str, output: str, word: str) -> None:
    """The word's row of an index, counted from the files themselves."""
    counts = {}
    for path in Path(source).glob(FILES):
        lines = path.read_text(encoding="utf-8").lower().split("\n")
        counts[str(path)] = sum(re.findall(TOKEN, line).count(word) for line in lines if word in line)
    postings = [f"{path}:{n}" for path, n in sorted(counts.items()) if n]
    write_pairs([(word, "\t".join([str(sum(counts.values())), *postings]))], output)


def _save_words(counts: Counter[str], output: str) -> None:
    _save(((word, n) for word, n in counts.items() if word.isalnum()), output)


def _save(counts: Iterable[tuple[str, int]], output: str) -> None:
    write_pairs(sorted(counts, key=lambda pair: (-pair[1], pair[0])), output)


if __name__ == "__main__":
    main(globals())
