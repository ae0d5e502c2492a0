"""mrjob scripts on a Spark cluster."""

import gzip
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).with_name("mrjob_scripts")


@pytest.fixture
def on_spark(spark_cluster):
    return [f"-D{key}={value}" for key, value in spark_cluster.settings.items()]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("arguments", ["--stop", "stop.txt", "--files", "stop.txt#extra.txt", "-m", "2"]),
        ("pickles", []),
        ("driver", []),
    ],
)
def test_the_rows_are_those_of_a_local_run(sh, on_spark, name, arguments):
    sh.write("in.txt", "".join(f"the 北京 cat{number % 7} {'x' * (number % 5)}\n" for number in range(500)))
    sh.write("stop.txt", "the\n")
    command = ["mrjob", SCRIPTS / f"{name}.py", *arguments, "--split-size", "4K", "in.txt"]
    expected = [row.replace('"local"', '"spark"') for row in sh.lines(*command, "-r", "local")]
    assert expected and sh.lines(*command, "-r", "spark", *on_spark) == expected


def test_the_hadoop_runner_on_hdfs(sh, on_spark, on_hdfs):
    sh.script(
        "job.py",
        """
        from mrjob.job import MRJob
        from mrjob.protocol import RawProtocol

        class Highest(MRJob):
            INPUT_PROTOCOL = INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RawProtocol
            PARTITIONER = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
            JOBCONF = {
                "stream.num.map.output.key.fields": 2,
                "mapreduce.partition.keypartitioner.options": "-k1,1",
                "mapreduce.job.output.key.comparator.class": "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
                "mapreduce.partition.keycomparator.options": "-k1,1 -k2,2nr",
                "mapreduce.job.reduces": 2,
                "mapreduce.output.fileoutputformat.compress": True,
                "mapreduce.output.fileoutputformat.compress.codec": "org.apache.hadoop.io.compress.GzipCodec",
            }

            def reducer(self, key, values):
                yield key, ",".join(values)

        Highest.run()
        """,
    )
    on_hdfs.write("in/rows", "a\t9\nb\t1\na\t10\nb\t2\na\t2\n")
    on_hdfs.write("in/_hidden", "a\t99\n")
    rows = sh.lines("mrjob", "job.py", "-r", "hadoop", *on_spark, on_hdfs / "in", "-o", on_hdfs / "out", "--cat-output")
    assert rows == ["b\t2,1", "a\t10,9,2"]
    parts = {name: gzip.decompress(data) for name, data in on_hdfs.files("out").items()}
    assert parts == {"part-00000.gz": b"b\t2,1\n", "part-00001.gz": b"a\t10,9,2\n", "_SUCCESS": b""}
