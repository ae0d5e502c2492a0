"""mapper_raw."""

from pathlib import Path

from mrjob.job import MRJob


class WholeFiles(MRJob):
    def mapper_init(self):
        yield "files", 1

    def mapper_raw(self, path, uri):
        yield uri, len(Path(path).read_bytes())

    def reducer(self, key, counts):
        yield key, sum(counts)


if __name__ == "__main__":
    WholeFiles.run()
