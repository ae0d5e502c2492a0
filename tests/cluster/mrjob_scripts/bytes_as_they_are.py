"""A map-only job that shows each line's bytes."""

from mrjob.job import MRJob
from mrjob.protocol import BytesProtocol, BytesValueProtocol


class Bytes(MRJob):
    INPUT_PROTOCOL = BytesValueProtocol
    OUTPUT_PROTOCOL = BytesProtocol

    def mapper(self, _, line):
        yield line.hex().encode(), line or None


if __name__ == "__main__":
    Bytes.run()
