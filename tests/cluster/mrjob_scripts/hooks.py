"""Every _init and _final hook, with results that do not depend on the number of tasks."""

from collections import Counter

from mrjob.job import MRJob
from mrjob.step import MRStep


class Hooks(MRJob):
    def start(self):
        self.counts = Counter()

    def count(self, _, line):
        self.counts.update(line.lower().split())

    def add(self, word, counts):
        self.counts[word] += sum(counts)

    def emit(self):
        yield from self.counts.items()

    def emit_best(self):
        for word, count in sorted(self.counts.items(), key=lambda item: (-item[1], item[0]))[:5]:
            yield None, (-count, word)

    def best(self, _, candidates):
        for count, word in sorted(candidates)[:5]:
            yield word, -count

    def steps(self):
        mapping = {"mapper_init": self.start, "mapper": self.count, "mapper_final": self.emit}
        combining = {"combiner_init": self.start, "combiner": self.add, "combiner_final": self.emit}
        reducing = {"reducer_init": self.start, "reducer": self.add, "reducer_final": self.emit_best}
        return [MRStep(**mapping, **combining, **reducing), MRStep(reducer=self.best)]


if __name__ == "__main__":
    Hooks.run()
