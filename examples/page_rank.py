"""PageRank, from lines that each hold a page and a page that it links to."""

import argparse
import sys
from collections.abc import Iterator
from typing import NamedTuple

import mapfold as mf

DAMPING = 0.85


class Page(NamedTuple):
    rank: float
    links: list[str]


def edges(offset: int, line: str) -> mf.Pairs[str, list[str]]:
    if line.strip():
        source, target = line.split()
        yield source, [target]
        yield target, []  # a page that links nowhere is still a page


def gather(name: str, targets: Iterator[list[str]]) -> mf.Pairs[str, Page]:
    yield name, Page(1.0, sorted({target for some in targets for target in some}))


def share(name: str, page: Page) -> mf.Pairs[str, Page]:
    yield name, Page(0.0, page.links)  # the graph itself must reach the next round
    for target in page.links:
        yield target, Page(page.rank / len(page.links), [])


def next_round(pages: mf.Result[str, Page], engine: mf.Engine) -> mf.Result[str, Page]:
    stranded = sum(page.rank for _, page in pages if not page.links) / len(pages)  # it is spread over all pages

    def collect(name: str, shares: Iterator[Page]) -> mf.Pairs[str, Page]:
        ranks, links = zip(*shares, strict=True)
        yield name, Page(1 - DAMPING + DAMPING * (sum(ranks) + stranded), max(links))

    return mf.Job(share, collect).run(pages, engine=engine)


def page_rank(inputs: list[str], rounds: int, engine: mf.Engine) -> mf.Result[str, float]:
    """Ranks average 1, highest first."""
    pages = mf.Job(edges, gather).run(inputs, engine=engine)
    for _ in range(rounds if pages else 0):
        pages = next_round(pages, engine)
    return mf.Job(lambda name, page: [(name, page.rank)]).top().run(pages, engine=engine)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", metavar="INPUT")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--inline", action="store_true", help="start no workers, which is quicker for a small graph")
    options = parser.parse_args()
    try:
        for name, rank in page_rank(options.inputs, options.rounds, mf.Inline() if options.inline else mf.Local()):
            print(f"{name}\t{rank:.4f}")
    except mf.Error as error:
        sys.exit(str(error))
