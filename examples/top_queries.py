"""The three commonest queries of a search log, whose third field is the query."""

from collections import Counter
from collections.abc import Iterator

import mapfold as mf


def query(offset: int, line: str) -> mf.Pairs[str, int]:
    if line.strip():
        yield line.split("\t")[2], 1


class TopThree(mf.Reducer):
    def setup(self) -> None:
        self.totals: Counter[str] = Counter()

    def reduce(self, query: str, counts: Iterator[int]) -> None:
        self.totals[query] = sum(counts)

    def cleanup(self) -> mf.Pairs[str, int]:
        return self.totals.most_common(3)


# One reducer sees every query, since there is one partition. mf.Job(query, mf.Sum()).top(3) works with any number.
job = mf.Job(query, TopThree(), combiner=mf.Sum())

if __name__ == "__main__":
    mf.main(job)
