"""The friends that each two people have in common, from lines such as `A:B,C,D`."""

from collections.abc import Iterator
from itertools import combinations

import mapfold as mf


def by_friend(offset: int, line: str) -> mf.Pairs[str, str]:
    person, _, friends = line.partition(":")
    for friend in friends.replace(",", " ").split():
        yield friend, person.strip()


def pair_up(friend: str, people: Iterator[str]) -> mf.Pairs[tuple[str, str], str]:
    for two in combinations(sorted(set(people)), 2):  # sorted, so that (A, B) and (B, A) are one key
        yield two, friend


def list_friends(two: tuple[str, str], friends: Iterator[str]) -> mf.Pairs[tuple[str, str], str]:
    yield two, ",".join(sorted(friends))


job = mf.Job(by_friend, pair_up).then(mf.Job(None, list_friends))

if __name__ == "__main__":
    mf.main(job)
