"""Values of the script's own class."""

from dataclasses import dataclass

from mrjob.job import MRJob
from mrjob.protocol import PickleProtocol, ReprProtocol


@dataclass
class Seen:
    words: set
    raw: bytes = b"\t\n\\\xff"


class Pickles(MRJob):
    INTERNAL_PROTOCOL = PickleProtocol
    OUTPUT_PROTOCOL = ReprProtocol

    def mapper(self, _, line):
        for word in line.split():
            yield len(word), Seen({word})

    def reducer(self, length, values):
        values = list(values)
        yield (length, values[0].raw), tuple(sorted(set().union(*(seen.words for seen in values)))[:3])


if __name__ == "__main__":
    Pickles.run()
