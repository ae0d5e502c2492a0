"""Word count in PySpark's two APIs."""

from operator import add

from pyspark.sql import functions as sql

from benchmarks import spark_session
from benchmarks.peers import main


def reduce_by_key(source: str, output: str) -> None:
    lines = spark_session.start().sparkContext.textFile(source)
    counts = lines.flatMap(lambda line: [(word, 1) for word in line.split()]).reduceByKey(add)
    counts.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile(output)


def space_words(source: str, output: str, report: str) -> None:
    spark = spark_session.start()

    def job() -> None:
        words = spark.read.text(source).select(sql.explode(sql.split("value", " ")).alias("word"))
        counts = words.where(sql.col("word") != "").groupBy("word").count().orderBy(sql.desc("count"), "word")
        counts.select(sql.concat_ws("\t", "word", "count")).write.mode("overwrite").text(output)

    spark_session.time_warm(job, report)


if __name__ == "__main__":
    main(reduce_by_key, space_words)
