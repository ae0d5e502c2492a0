"""Checked by strict mypy, which reports an ignore that is not needed: each one marks a line that must be refused."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, assert_type

import mapfold as mf


def words(offset: int, line: str) -> mf.Pairs[str, int]:
    return [(word, 1) for word in line.split()]


def lines(offset: int, line: str) -> Iterator[tuple[int, str]]:
    yield len(line), line


def places(offset: int, line: str) -> list[tuple[tuple[str, int], tuple[int, Decimal]]]:
    return [((line, offset), (1, Decimal(1)))]


def total(word: str, counts: Iterator[int]) -> mf.Pairs[str, int]:
    yield word, sum(counts)


def mean(word: str, counts: Iterable[float]) -> mf.Pairs[str, float]:
    numbers = list(counts)
    yield word, sum(numbers) / len(numbers)


def joined(word: str, texts: Iterator[str]) -> mf.Pairs[str, str]:
    yield word, "".join(texts)


def as_text(word: str, counts: Iterator[int]) -> mf.Pairs[str, str]:
    yield word, str(sum(counts))


def from_a_list(word: str, counts: list[int]) -> mf.Pairs[str, int]:
    yield word, len(counts)


def swap(word: str, count: int) -> mf.Pairs[int, str]:
    yield count, word


def one_pair(offset: int, line: str) -> tuple[str, int]:
    return line, 1


def nothing(offset: int, line: str) -> None:
    pass


def by_initial(word: str, partitions: int) -> str:
    return word[0]


def first(key: tuple[str, int]) -> str:
    return key[0]


def how_many(name: str, values: Iterator[object]) -> mf.Pairs[str, int]:
    yield name, len(list(values))


class Words(mf.Mapper):
    def map(self, offset: int, line: str) -> mf.Pairs[str, int]:
        yield self.split.name, 1


class OnlyHooks(mf.Mapper):
    def cleanup(self) -> mf.Pairs[str, int]:
        yield "a", 1


class Total(mf.Reducer):
    def reduce(self, word: str, counts: Iterator[int]) -> mf.Pairs[str, int]:
        yield word, sum(counts)


class AtTheEnd(mf.Reducer):
    def reduce(self, word: str, counts: Iterator[int]) -> None:
        pass

    def cleanup(self) -> mf.Pairs[str, int]:
        yield "a", 1


class Longest(mf.Fold):
    def start(self) -> str:
        return ""

    def add(self, state: str, value: str) -> str:
        return max(state, value, key=len)

    merge = add

    def finish(self, state: str) -> int:
        return len(state)


def what_fits() -> None:
    assert_type(mf.Job(words), mf.Job[str, int, int, str])
    assert_type(mf.Job(words, total, combiner=total, partitioner=by_initial), mf.Job[str, int, int, str])
    assert_type(mf.Job(Words(), Total(), combiner=Total()).top(3).replace(partitions=2), mf.Job[str, int, int, str])
    assert_type(mf.Job(words, mean, combiner=mf.Sum()), mf.Job[str, float, int, str])
    assert_type(mf.Job(words, mf.Sum()), mf.Job[str, int, int, str])
    assert_type(mf.Job(places, mf.Sum()), mf.Job[tuple[str, int], tuple[int, Decimal], int, str])
    assert_type(mf.Job(lines, mf.Count()), mf.Job[int, int, int, str])
    assert_type(mf.Job(lines, mf.Max()), mf.Job[int, str, int, str])
    assert_type(mf.Job(words, mf.Mean()), mf.Job[str, Any, int, str])
    assert_type(mf.Job(lines, Longest()), mf.Job[int, int, int, str])
    assert_type(mf.Job(places, how_many, group_by=first), mf.Job[str, int, int, str])
    assert_type(mf.Job(places, mf.Sum(), group_by=first), mf.Job[str, Any, int, str])
    assert_type(mf.Job(reducer=total), mf.Job[str, int, str, int])
    assert_type(mf.Job(words).then(mf.Job(swap)), mf.Job[int, str, int, str])
    assert_type(mf.Job(words).then(mf.Job(None, mean)), mf.Job[str, float, int, str])
    assert_type(mf.Job(words).then(mf.Job(partitioner=by_initial)), mf.Job[str, int, int, str])
    assert_type(list(mf.Job(words, mf.Sum()).run(mf.Items({0: "a"}))), list[tuple[str, int]])
    assert_type(dict(mf.Job(swap).run(mf.Job(words).run(mf.Items([(0, "a")])))), dict[int, str])
    assert_type(mf.Items({("a", 1): 2}), mf.Items[tuple[str, int], int])


def what_says_less_still_fits(job: mf.Job, result: mf.Result, anything: Any) -> list[mf.Job]:
    assert_type(list(job.run(result)), list[tuple[Any, Any]])
    ranks = mf.Job(words).run(mf.Items([]))
    ranks = mf.Job(None, total).run(ranks)
    mf.Job().run([ranks, mf.Job(lines).run(mf.Items([]))])
    plain = mf.Job(lambda offset, line: [(word, 1) for word in line.split()], lambda word, ones: [(word, sum(ones))])
    silent, hooks, late = mf.Job(nothing), mf.Job(OnlyHooks(), total), mf.Job(words, AtTheEnd(), combiner=mf.Sum())
    for word, count in late.run(mf.Items([])):
        print(word.upper(), count + 1)
    summing = mf.Job(reducer=mf.Sum())
    stock = mf.Job(mf.Words(), mf.Sum(), output=mf.Text(), files=[], name="words")
    grouped = mf.Job(places, how_many, group_by=lambda key: key[0], partitioner=lambda key, count: key[1] % count)
    return [plain, silent, hooks, late, summing, stock, grouped, mf.Job(anything, anything), job.then(mf.Job(swap))]


def with_choices(mapper: mf.Mapper, reducer: mf.Reducer | mf.Fold | None, combine: bool) -> list[mf.Job]:
    return [
        mf.Job(mapper, reducer),
        mf.Job(mapper if combine else None, reducer),
        mf.Job(words if combine else None, total),
        mf.Job(words, mf.Sum() if combine else total),
        mf.Job(words, total if combine else None),
        mf.Job(words, total, combiner=total if combine else None),
        mf.Job(places, how_many, group_by=first if combine else None),
    ]


def what_does_not_fit() -> None:
    mf.Job(words, joined)  # type: ignore
    mf.Job(lines, joined)  # type: ignore
    mf.Job(words, from_a_list)  # type: ignore
    mf.Job(one_pair, mf.Sum())  # type: ignore
    mf.Job(Words(), joined)  # type: ignore
    mf.Job(lines, Total())  # type: ignore
    mf.Job(lines, AtTheEnd())  # type: ignore
    mf.Job(words, joined, combiner=mf.Sum())  # type: ignore
    mf.Job(words, total, combiner=as_text)  # type: ignore
    mf.Job(words, total, combiner=mean)  # type: ignore
    mf.Job(words, total, combiner=Longest())  # type: ignore
    mf.Job(lines, mf.Sum())  # type: ignore
    mf.Job(lines, mf.Mean())  # type: ignore
    mf.Job(words, Longest())  # type: ignore
    mf.Job(lines, partitioner=by_initial)  # type: ignore
    mf.Job(words, how_many, group_by=first)  # type: ignore
    mf.Job(places, how_many)  # type: ignore
    mf.Job(lines).then(mf.Job(swap))  # type: ignore
    mf.Job(words, mf.Sum()).then(mf.Job(None, joined))  # type: ignore
    mf.Job(swap).run(mf.Job(lines).run("in"))  # type: ignore
    mf.Job(Words, mf.Sum())  # type: ignore
    mf.Job(words, mf.Sum)  # type: ignore
    mf.Job(words, partitons=2)  # type: ignore
    for word, count in mf.Job(words, mf.Sum()).run("in"):
        print(word + count)  # type: ignore
