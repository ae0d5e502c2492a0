"""Keys and values of every JSON type, which each stage must receive as JSON gives them back."""

from collections import Counter
from enum import IntEnum

from mrjob.job import MRJob
from mrjob.step import MRStep


class Size(IntEnum):
    SMALL = 1


class RoundTrip(MRJob):
    def spread(self, _, line):
        words = line.split()
        for key in (None, True, len(words), len(words) / 4 + 0.1, tuple(words[:2]), {"first": words[:1]}, line[:3]):
            yield key, (len(line), {1: words[:1]}, Counter(words[:2]), Size.SMALL, 2**70, float("inf"), "\ud83d\ude00")
        yield "plain", len(line) / 7
        yield "plain", line
        yield "plain", len(line) > 20
        yield "plain", None

    def describe(self, key, values):
        yield type(key).__name__, (ascii(key), [ascii(value) for value in values][:6])

    def pass_on(self, kind, description):
        yield kind, [type(description).__name__, *description]

    def steps(self):
        return [MRStep(mapper=self.spread, reducer=self.describe), MRStep(mapper=self.pass_on)]


if __name__ == "__main__":
    RoundTrip.run()
