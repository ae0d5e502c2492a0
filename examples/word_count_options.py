"""Word count as a program of its own, which reads its own arguments."""

import getopt
import sys

import mapfold as mf

USAGE = "usage: word_count_options.py [-D lowercase=true] [-D mapreduce.job.reduces=N] INPUT... OUTPUT"


class Words(mf.Mapper):
    def map(self, offset: int, line: str) -> mf.Pairs[str, int]:
        for word in (line.lower() if self.config.get("lowercase") == "true" else line).split():
            yield word, 1


job = mf.Job(Words(), mf.Sum())

if __name__ == "__main__":
    try:
        options, (first, *others, output) = getopt.gnu_getopt(sys.argv[1:], "D:")
        config = dict(setting.split("=", 1) for _, setting in options)
    except (getopt.GetoptError, ValueError):
        sys.exit(USAGE)
    try:
        job.run([first, *others], to=output, config=config, engine=mf.Spark() if "spark.master" in config else None)
    except mf.Error as error:
        sys.exit(str(error))
