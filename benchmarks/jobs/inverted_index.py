"""An inverted index: for each word, its total and its count in each file."""

from collections import Counter

import mapfold as mf


class WordsByFile(mf.Mapper):
    def map(self, offset, line):
        path = self.split.path
        for word in line.split():
            yield word, path


def postings(word, paths):
    counts = Counter(paths)
    yield word, (counts.total(), *(f"{path}:{count}" for path, count in sorted(counts.items())))


job = mf.Job(WordsByFile(), postings)
