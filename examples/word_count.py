"""Count words: mapfold run examples/word_count.py INPUT..."""

import mapfold as mf


def words(offset: int, line: str) -> mf.Pairs[str, int]:
    for word in line.split():
        yield word, 1


job = mf.Job(words, mf.Sum())

if __name__ == "__main__":
    mf.main(job)
