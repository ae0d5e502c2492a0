"""A job with counters, for driver.py."""

from mrjob.job import MRJob
from mrjob.step import MRStep


class Counted(MRJob):
    def words(self, _, line):
        self.increment_counter("lines", "blank, or not", 1)
        self.set_status("working")
        for word in line.split():
            yield word, 1

    def total(self, word, ones):
        self.increment_counter("words", len(word))
        yield sum(ones), word

    def first(self, count, words):
        self.increment_counter("counts", "sum", count)
        yield count, min(words)

    def steps(self):
        return [MRStep(mapper=self.words, reducer=self.total), MRStep(reducer=self.first)]


if __name__ == "__main__":
    Counted.run()
