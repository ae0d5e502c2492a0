"""Values arrive in the order of their JSON text, in which 10 comes before 9."""

from mrjob.job import MRJob
from mrjob.step import MRStep


class SortValues(MRJob):
    SORT_VALUES = True

    def lengths(self, _, line):
        for word in line.split():
            yield word[0], len(word)
            yield word[0], [word[-1], len(line)]

    def distinct(self, first, values):
        for value in {repr(value): value for value in values}.values():
            yield first, value

    def firsts(self, first, values):
        yield ord(first) % 3, list(dict.fromkeys(map(repr, values)))[:12]

    def listed(self, key, values):
        yield key, list(values)

    def steps(self):
        return [MRStep(mapper=self.lengths, combiner=self.distinct, reducer=self.firsts), MRStep(reducer=self.listed)]


if __name__ == "__main__":
    SortValues.run()
