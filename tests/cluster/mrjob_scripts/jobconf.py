"""What a task is told through its environment."""

import os

from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.step import MRStep


class Jobconf(MRJob):
    JOBCONF = {"my.a": 1, "my.b": "job", "my.c": "job", "my.flag": True, "my.none": None}  # noqa: RUF012

    def look(self, _, line):
        names = ["my.a", "my.b", "my.c", "my.flag", "my.none", "mapreduce.task.ismap", "map.input.file"]
        yield [*map(jobconf_from_env, names), *map(os.environ.get, ["mapreduce_map_input_file", "GIVEN"])], 1

    def total(self, seen, ones):
        yield seen, [sum(ones), jobconf_from_env("mapred.task.is.map"), jobconf_from_env("map.input.file", "none")]

    def look_again(self, seen, value):
        yield seen, [value, jobconf_from_env("my.c")]

    def steps(self):
        return [MRStep(mapper=self.look, reducer=self.total, jobconf={"my.c": "step"}), MRStep(mapper=self.look_again)]


if __name__ == "__main__":
    Jobconf.run()
