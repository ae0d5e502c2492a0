"""The jobs in PySpark's two APIs: Python functions over an RDD, and DataFrames, which run no Python."""

import os
from collections import Counter
from itertools import groupby
from operator import add

from pyspark import RDD
from pyspark.rdd import portable_hash
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from benchmarks import spark_session
from benchmarks.peers import main
from benchmarks.shares import CORES


def reduce_by_key(source: str, output: str) -> None:
    counts = _lines(source).flatMap(lambda line: [(word, 1) for word in line.split()]).reduceByKey(add)
    counts.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile(output)


def space_words(source: str, output: str, report: str) -> None:
    spark = spark_session.start()

    def job() -> None:
        words = spark.read.text(source).select(sql.explode(sql.split("value", " ")).alias("word"))
        counts = words.where(sql.col("word") != "").groupBy("word").count().orderBy(sql.desc("count"), "word")
        counts.select(sql.concat_ws("\t", "word", "count")).write.mode("overwrite").text(output)

    spark_session.time_warm(job, report)


def inverted_index_rdd(source: str, output: str) -> None:
    prefix = len(f"file:{os.getcwd()}/")

    def words_by_file(file):
        path = file[0][prefix:]
        return [(word, path) for word in file[1].split()]

    def postings(group):
        counts = Counter(group[1])
        return "\t".join([group[0], str(counts.total()), *(f"{path}:{n}" for path, n in sorted(counts.items()))])

    files = spark_session.start().sparkContext.wholeTextFiles(f"{source}/*/*.txt", 4 * CORES)
    files.flatMap(words_by_file).groupByKey().map(postings).saveAsTextFile(output)


def inverted_index_frame(source: str, output: str) -> None:
    lines = spark_session.start().read.text(source, recursiveFileLookup=True)
    words = lines.select(sql.input_file_name().alias("url"), sql.explode(sql.split("value", " ")).alias("word"))
    counts = words.where(sql.col("word") != "").groupBy("word", "url").count()
    posting = sql.concat_ws(":", sql.substring("url", len(f"file://{os.getcwd()}/") + 1, 1000), "count")
    _save(counts.groupBy("word").agg(sql.sum("count"), sql.sort_array(sql.collect_list(posting))), output)


def join_rdd(source: str, output: str) -> None:
    customers = _fields(f"{source}/customers.tsv").map(lambda row: (row[0], (row[1], row[2])))
    orders = _fields(f"{source}/orders.tsv").map(lambda row: (row[1], (row[0], row[4])))
    customers.join(orders).map(lambda pair: "\t".join((pair[0], *pair[1][0], *pair[1][1]))).saveAsTextFile(output)


def join_frame(source: str, output: str) -> None:
    customers = _table(f"{source}/customers.tsv", "customer", "name", "city", "since")
    orders = _table(f"{source}/orders.tsv", "number", "customer", "time", "product", "cents")
    joined = orders.join(customers.hint("shuffle_hash"), "customer")
    _save(joined.select("customer", "name", "city", "number", "cents"), output)


def secondary_sort_rdd(source: str, output: str) -> None:
    def journeys(clicks):
        for visitor, group in groupby(clicks, lambda click: click[0][0]):
            yield f"{visitor}\t{' '.join(page for _, page in group)}"

    clicks = _fields(source).map(lambda row: ((row[0], row[1]), row[2]))
    ordered = clicks.repartitionAndSortWithinPartitions(clicks.getNumPartitions(), lambda key: portable_hash(key[0]))
    ordered.mapPartitions(journeys).saveAsTextFile(output)


def secondary_sort_frame(source: str, output: str) -> None:
    clicks = _table(source, "visitor", "time", "page")
    pages = sql.sort_array(sql.collect_list(sql.struct("time", "page")))["page"]
    _save(clicks.groupBy("visitor").agg(sql.concat_ws(" ", pages)), output)


def sort_rdd(source: str, output: str) -> None:
    _fields(source).map(tuple).sortByKey().map("\t".join).saveAsTextFile(output)


def sort_frame(source: str, output: str) -> None:
    # Keys are of one length and distinct, so sorting whole lines gives the same order.
    spark_session.start().read.text(source).orderBy("value").write.text(output)


def _lines(source: str) -> RDD:
    return spark_session.start().sparkContext.textFile(source)


def _fields(source: str) -> RDD:
    return _lines(source).map(lambda line: line.split("\t"))


def _table(source: str, *names: str) -> DataFrame:
    # Splitting lines is faster than the CSV reader.
    rows = spark_session.start().read.text(source).select(sql.split("value", "\t").alias("fields"))
    return rows.select(*(rows.fields[number].alias(name) for number, name in enumerate(names)))


def _save(rows: DataFrame, output: str) -> None:
    rows = rows.toDF(*(f"column_{number}" for number in range(len(rows.columns))))
    rows.select(sql.concat_ws("\t", *rows.columns)).write.text(output)


if __name__ == "__main__":
    main(globals())
