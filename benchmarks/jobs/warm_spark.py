"""`words --tokens space` in a Spark session that has run it once already: INPUT OUTPUT REPORT."""

import sys

import mapfold as mf
from benchmarks import spark_session

if __name__ == "__main__":
    source, output, report = sys.argv[1:]
    job, engine = mf.jobs.words(mf.Words("space")), mf.Spark(spark_session.start())
    spark_session.time_warm(lambda: job.run(source, output, engine=engine, overwrite=True, keep=False), report)
