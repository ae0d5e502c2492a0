"""A job gives the same bytes on the two-worker cluster as on one machine."""

import gzip
import importlib
import io
import random
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

import mapfold as mf
from mapfold.cli import run_command
from mapfold.commit.staging import Staging
from mapfold.engines.spark import output, runner, stage_files
from mapfold.planning import planner

EXAMPLES = Path(__file__).parents[2] / "examples"
WORDS = ["悟空", "八戒", "猴哥", "The", "the", "don't", "a--b", "é", *(f"w{number}" for number in range(3000))]


def text(seed, lines):
    rng = random.Random(seed)
    pick = lambda: WORDS[int(len(WORDS) * rng.random() ** 3)]  # noqa: E731
    return "".join(f"{line}\t{pick()} {pick()}\t{pick()}\t{pick()} {pick()}\n" for line in range(lines))


BOOKS = {
    "in/a/book.txt": text(1, 20_000).encode(),
    "in/b/book.txt": text(2, 300).encode(),
    "in/packed.txt.gz": gzip.compress(text(3, 300).encode()),
    "in/empty.txt": b"",
}


def words(offset, line):
    return ((word, 1) for word in line.split())


def mapfold(*arguments):
    """In this process, so that every command shares the session."""
    with pytest.raises(SystemExit) as end:
        run_command(list(map(str, arguments)))
    assert end.value.code == 0


@pytest.fixture
def books(on_hdfs):
    for name, content in BOOKS.items():
        on_hdfs.write(name, content)
    return on_hdfs


@pytest.mark.parametrize(
    "command",
    [
        "run word_count.py",
        "run word_count_options.py -D lowercase=true -D mapreduce.job.reduces=3",
        "run top_queries.py",
        "run inverted_index.py --partitions 2",
        "run character_mentions.py",
        "words --partitions 3",
        "top --field 3",
        "phrases -e 悟空 -e 沙师弟 -e the --by-file",
        "index",
    ],
)
def test_programs_and_built_ins_on_hdfs(spark, books, command):
    arguments = [EXAMPLES / word if word.endswith(".py") else word for word in command.split()]
    mapfold(*arguments, books / "in", "-o", books / "local")
    mapfold(*arguments, books / "in", "-o", books / "spark", "--engine", "spark", "--split-size", "300K")
    parts = books.files("spark")
    assert parts == books.files("local")
    assert "_SUCCESS" in parts and parts["part-r-00000"]
    assert {path.split("/")[0] for path in books.files()} == {"in", "local", "spark"}


def test_streaming(spark, books, sh):
    sh.write("first.sh", "#!/bin/sh\ncut -f 3")
    options = ["-input", books / "in/b", "-files", "first.sh", "-mapper", "first.sh", "-reducer", "uniq -c"]
    mapfold("streaming", *options, "-numReduceTasks", 2, "-output", books / "local")
    mapfold("streaming", *options, "-numReduceTasks", 2, "-output", books / "spark", "--engine", "spark")
    assert books.files("spark") == books.files("local")
    assert books.read("spark/part-00001")


def test_mrjob(spark, books, sh, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    sh.write("lengths_rule.py", "def length(word):\n    return len(word)\n")
    sh.script(
        "lengths.py",
        """
        from mrjob.job import MRJob
        from lengths_rule import length

        class Lengths(MRJob):
            def mapper(self, _, line):
                for word in line.split():
                    yield length(word), 1

            def reducer(self, size, counts):
                yield size, sum(counts)

        if __name__ == "__main__":
            Lengths.run()
        """,
    )
    mapfold("mrjob", "lengths.py", books / "in/b", "-o", books / "out", "-r", "spark")
    rows = b"".join(books.files("out").values()).decode().splitlines()
    assert sorted(rows) == sorted(f"{size}\t{n}" for size, n in Counter(map(len, text(2, 300).split())).items())


def test_lookup_reads_an_index_made_on_spark(spark, books, capfd):
    mapfold("index", books / "in/b", "-o", books / "index", "--engine", "spark")
    mapfold("lookup", books / "index", "w0")
    count = text(2, 300).split().count("w0")
    assert capfd.readouterr().out == f"w0\t{count}\t{books / 'in/b/book.txt'}:{count}\n"


@pytest.mark.parametrize("name", ["out", "out.tsv.gz"])
def test_executors_join_the_pieces_of_a_large_part(spark, books, monkeypatch, name):
    job = mf.Job(words, mf.Sum())
    job.run(books / "in", books / f"local/{name}")
    monkeypatch.setattr(output, "PORTION", 1000)
    monkeypatch.setattr(Staging, "_copy", lambda _, pieces, file: pieces and pytest.fail("the driver copied pieces"))
    job.run(books / "in", books / f"spark/{name}", engine=mf.Spark(spark), keep=False)
    path, unpack = (name, gzip.decompress) if name.endswith(".gz") else ("out/part-r-00000", bytes)
    assert unpack(books.read(f"spark/{path}")) == unpack(books.read(f"local/{path}")) != b""


def test_executors_act_as_the_user_of_the_driver(spark, on_hdfs, monkeypatch):
    source = on_hdfs.write("in.txt", "a")
    on_hdfs.fs.client.set_permission(on_hdfs.path, 0o777)
    monkeypatch.setenv("HADOOP_USER_NAME", "analyst")
    monkeypatch.setattr(spark.sparkContext, "environment", {"PYTHONHASHSEED": "0"})
    mf.Job().run(source, on_hdfs / "out", engine=mf.Spark(spark), keep=False)
    assert on_hdfs.fs.client.get_file_info(f"{on_hdfs.path}/out/part-m-00000").owner == "analyst"


def test_s3(spark, on_s3):
    source = on_s3.write("book.txt", text(1, 5000))
    mapfold("words", source, "-o", on_s3 / "local")
    mapfold("words", source, "-o", on_s3 / "spark", "--engine", "spark")
    assert on_s3.files("spark") == on_s3.files("local") != {}


def assert_same(job, source, spark, **options):
    expected = job.run(source, engine=mf.Local(2, split_size=options.get("split_size")))
    result = job.run(source, engine=mf.Spark(spark, **options))
    assert list(result) == list(expected) != []
    assert (len(result), result.summary.records, result.counters) == (
        len(expected),
        expected.summary.records,
        expected.counters,
    )
    return result


def test_values_keep_their_order_through_spills_and_groups(spark, sh):
    job = mf.Job(
        lambda offset, line: (((word, offset % 3), offset) for word in line.split()),
        lambda word, offsets: [(word, list(offsets))],
        group_by=lambda key: key[0],
        partitions=3,
    )
    assert_same(job, sh.write("book.txt", text(1, 6000)), spark, memory="64K")


def test_ranges_are_right_when_each_task_may_report_only_one_mark(spark, sh, monkeypatch):
    monkeypatch.setattr(runner, "_MOST_MARKS", 1)
    assert_same(mf.Job(words, mf.Sum()), sh.write("book.txt", text(1, 6000)), spark, split_size="20K")


def test_files_that_cannot_be_split_are_dealt_out_by_an_executor(spark, sh):
    class Offsets(mf.Mapper):
        def setup(self):
            self.counters["splits"] += 1

    sources = [
        sh.write("a.txt.gz", gzip.compress(text(1, 9000).encode())),
        sh.write("b", text(2, 9000).encode("utf-16")),
    ]
    assert assert_same(mf.Job(Offsets()), sources, spark, split_size="50K").counters["splits"] > 6


def test_a_sieve_leaves_the_winners_as_they_are(spark, sh, monkeypatch):
    monkeypatch.setattr(planner, "_WORTH_ANOTHER_STAGE", 0)
    source = sh.write("a.tsv", "".join(f"{number % 3}\nrare{number}\n" for number in range(20_000)))
    rows = mf.jobs.top(1, n=2).run(source, engine=mf.Spark(spark, split_size="100K"))
    assert (list(rows), rows.summary.keys) == ([("0", 6667), ("1", 6667)], None)


def test_results_pass_between_engines_and_keep_their_types(spark, monkeypatch):
    @dataclass
    class Point:
        x: int

    monkeypatch.setattr(stage_files, "PORTION", 200_000)
    move = mf.Job(lambda key, point: [(key, Point(point.x + 1))])
    items = mf.Items((key, Point(key)) for key in range(6000))
    local = move.run(items, engine=mf.Inline())
    first = move.run([local, mf.Items({"last": Point(0)})], engine=mf.Spark(spark, split_size="200K"))
    expected = [*((key, Point(key + 2)) for key in range(6000)), ("last", Point(1))]
    assert list(first) == expected
    second = mf.Job().run([first, first], engine=mf.Spark(spark, split_size="150K"))
    first.close()
    assert list(mf.Job().run(second)) == expected * 2
    second.close()


def test_closing_a_result_frees_it_and_a_job_leaves_nothing_else(spark, sh):
    stored = lambda: set(spark.sparkContext._jsc.getPersistentRDDs())  # noqa: E731
    before = stored()
    with mf.Job(words, mf.Sum()).top(1).run(sh.write("a.txt", "b a b"), "out", engine=mf.Spark(spark)) as result:
        assert (list(result), sh.read("out/part-r-00000")) == ([("b", 2)], "b\t2\n")
        assert len(stored() - before) == 1
    assert not stored() - before


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.parquet"])
def test_one_file(spark, sh, name):
    sh.write("book.txt", text(1, 3000))
    mapfold("words", "book.txt", "-o", f"local/{name}")
    mapfold("words", "book.txt", "-o", f"spark/{name}", "--engine", "spark")
    unpack = gzip.decompress if name.endswith(".gz") else bytes
    assert unpack(Path("spark", name).read_bytes()) == unpack(Path("local", name).read_bytes())


def test_an_output_that_only_the_driver_can_see(spark, sh, monkeypatch):
    job = mf.Job(words, mf.Sum(), partitioner=lambda word, _: "long" if len(word) > 3 else "short")
    source = sh.write("book.txt", text(1, 3000))
    job.run(source, "local")
    real = runner.Stage
    monkeypatch.setattr(runner, "Stage", lambda *fields: real(*fields)._replace(staging=None))
    job.run(source, "spark", engine=mf.Spark(spark), keep=False)
    for part in ("long/part-r-00000", "short/part-r-00000"):
        assert sh.read(f"spark/{part}") == sh.read(f"local/{part}") != ""


def test_empty_input_gives_empty_parts(spark, sh):
    mf.Job(words, mf.Sum(), partitions=2).run(sh.write("empty.txt", ""), "out", engine=mf.Spark(spark), keep=False)
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == dict.fromkeys(
        ["part-r-00000", "part-r-00001", "_SUCCESS"], b""
    )


def test_an_open_file_and_progress(spark, sh):
    reports, file = [], io.BytesIO()
    mf.Job(words, mf.Sum()).run(
        sh.write("a.txt", "b a b\n"), file, engine=mf.Spark(spark), keep=False, progress=lambda *at: reports.append(at)
    )
    assert file.getvalue() == b"a\t1\nb\t2\n"
    assert ("map", 6, 6) in reports and reports[-1][0] == "reduce"


def test_modules_and_side_files_reach_the_executors_and_are_never_stale(spark, sh, monkeypatch):
    monkeypatch.syspath_prepend(sh.folder)
    sh.write("suffixes/__init__.py", "def suffix():\n    import suffix_itself\n    return suffix_itself.SUFFIX\n")

    class Marked(mf.Mapper):
        def map(self, key, value):
            from suffixes import suffix

            yield key, (self.files["words"] / "deep/first").read_text() + suffix()

    for version in "12":
        sh.write("suffix_itself.py", f"SUFFIX = {version!r}")
        sh.write("lists/deep/first", f"side{version}-")
        result = mf.Job(Marked(), files=["lists#words"]).run(mf.Items(enumerate("abcd")), engine=mf.Spark(spark))
        assert list(result) == [(key, f"side{version}-{version}") for key in range(4)]


def test_a_compiled_mapper_runs_on_the_executors(spark, sh):
    def long_words(offset, line):
        for word in line.split():
            if len(word) > 2:
                yield word.lower(), 1

    job, source = mf.Job(long_words, mf.Sum()), sh.write("book.txt", text(1, 6000))
    result = job.run(source, engine=mf.Spark(spark, split_size="50K"), compile=True)
    assert dict(result) == Counter(word.lower() for word in text(1, 6000).split() if len(word) > 2)
    assert result.summary.compiled == [(6000, 6000)]


@pytest.mark.parametrize("compile", [False, True])
def test_a_change_to_a_module_reaches_the_executors_and_lasts_for_one_job(spark, sh, monkeypatch, compile):
    monkeypatch.syspath_prepend(sh.folder)
    sh.script(
        "word_rules.py",
        """
        BLOCKED = {"a"}

        def allowed(offset, line):
            for word in line.split():
                if word not in BLOCKED:
                    yield word, 1
        """,
    )
    monkeypatch.delitem(sys.modules, "word_rules", raising=False)
    rules = importlib.import_module("word_rules")
    job, source = mf.Job(rules.allowed, mf.Sum()), sh.write("in.txt", "a b c\n" * 4)
    for blocked, left in ({"b"}, "c"), (set(), "bc"):
        rules.BLOCKED = {"a"} | blocked
        result = job.run(source, engine=mf.Spark(spark, split_size=6), compile=compile)
        assert dict(result) == dict.fromkeys(left, 4)
