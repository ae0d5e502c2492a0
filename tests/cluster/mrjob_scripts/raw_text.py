"""Text protocols at every stage, with tabs and line breaks inside what is written."""

from mrjob.job import MRJob
from mrjob.protocol import RawProtocol, RawValueProtocol


class RawText(MRJob):
    INPUT_PROTOCOL = RawProtocol
    INTERNAL_PROTOCOL = RawProtocol
    OUTPUT_PROTOCOL = RawValueProtocol

    def mapper(self, key, value):
        yield key[:2], value
        yield f"{len(key) % 5}\tcut", f"one\n{len(key) % 3}\ttwo"

    def reducer(self, key, values):
        values = list(values)
        yield None, f"{key!r} {len(values)} {values[:4]!r}"


if __name__ == "__main__":
    RawText.run()
