"""A protocol of the script's own, and the Value twins."""

from mrjob.job import MRJob
from mrjob.protocol import JSONValueProtocol


class Reversed:
    def read(self, line):
        key, value = line.decode().split("\t")
        return key[::-1], int(value, 16)

    def write(self, key, value):
        return f"{key[::-1]}\t{value:x}".encode()


class Custom(MRJob):
    OUTPUT_PROTOCOL = JSONValueProtocol

    def internal_protocol(self):
        return Reversed()

    def mapper(self, _, line):
        return [(word, len(line)) for word in line.split()]

    def combiner(self, word, lengths):
        yield word, max(lengths)

    def reducer(self, word, lengths):
        yield "ignored", {"word": word, "longest line": max(lengths)}


if __name__ == "__main__":
    Custom.run()
