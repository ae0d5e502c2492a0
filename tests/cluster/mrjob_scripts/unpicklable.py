"""A script whose state is made as it starts, and cannot be pickled."""

import sqlite3

from mrjob.job import MRJob

DATABASE = sqlite3.connect(":memory:")


class Unpicklable(MRJob):
    def mapper(self, _, line):
        yield DATABASE.execute("SELECT length(?)", [line]).fetchone()[0], 1

    def reducer(self, length, ones):
        yield length, sum(ones)


if __name__ == "__main__":
    Unpicklable.run()
