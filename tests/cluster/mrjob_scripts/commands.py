"""Commands as tasks and as filters."""

from mrjob.job import MRJob
from mrjob.step import MRStep


class Commands(MRJob):
    def words(self, _, line):
        for word in line.split():
            yield word, 1

    def total(self, word, counts):
        yield word, sum(counts)

    def steps(self):
        return [
            MRStep(mapper_cmd="tr a-z A-Z"),
            MRStep(
                mapper_pre_filter="grep -a THE", mapper=self.words, reducer_pre_filter="grep -v A", reducer=self.total
            ),
            MRStep(reducer_cmd=["sed", "s/\t/ = /"]),
        ]


if __name__ == "__main__":
    Commands.run()
