"""Word count with a Python mapper."""

import mapfold as mf


def words(offset, line):
    for word in line.split():
        yield word, 1


def total(word, counts):
    yield word, sum(counts)


with_fold = mf.Job(words, mf.Sum())
with_reducer = mf.Job(words, total)
