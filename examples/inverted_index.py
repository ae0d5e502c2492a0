"""An inverted index in two steps: count each word in each file, then list each word's files."""

from collections.abc import Iterator

import mapfold as mf


class WordsByFile(mf.Mapper):
    def map(self, offset: int, line: str) -> mf.Pairs[tuple[str, str], int]:
        for word in line.split():
            yield (word, self.split.path), 1


def by_word(key: tuple[str, str], count: int) -> mf.Pairs[str, tuple[str, int]]:
    word, path = key
    yield word, (path, count)


def list_files(word: str, postings: Iterator[tuple[str, int]]) -> mf.Pairs[str, tuple[object, ...]]:
    counts = dict(postings)
    yield word, (sum(counts.values()), *(f"{path}:{count}" for path, count in counts.items()))


job = mf.Job(WordsByFile(), mf.Sum()).then(mf.Job(by_word, list_files))

if __name__ == "__main__":
    mf.main(job)
