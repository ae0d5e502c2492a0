"""The five reference programs."""

import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def program(name):
    return [sys.executable, EXAMPLES / name]


@pytest.fixture
def books(sh):
    sh.write("in/a/1.txt", "b  a--x\nA b\n")
    sh.write("in/b/1.txt", "b\n")
    return "in"


def test_word_count(sh, books):
    expected = ["A\t1", "a--x\t1", "b\t3"]
    assert sh.lines("run", EXAMPLES / "word_count.py", books) == expected
    assert sh.lines(books, program=program("word_count.py")) == expected


def test_word_count_options(sh, books):
    script = program("word_count_options.py")
    sh.lines("-D", "lowercase=true", "-Dmapreduce.job.reduces=2", books, "out", program=script)
    assert [sh.read(f"out/part-r-0000{n}") for n in range(2)] == ["a\t1\na--x\t1\n", "b\t3\n"]
    assert "already exists" in sh.fails(books, "out", program=script)
    assert sh.fails(books, program=script).startswith("usage:")


def test_top_queries(sh):
    queries = ["天气"] * 4 + ["maps"] + ["say hi"] * 3 + ["news"] * 2
    sh.write("log", "".join(f"00:00:01\t007\t{query}\t8 3\texample.com\n" for query in queries) + "\n")
    assert sh.lines("log", "--split-size", 50, program=program("top_queries.py")) == ["天气\t4", "say hi\t3", "news\t2"]


def test_inverted_index_equals_its_built_in_twin(sh, books):
    expected = ["A\t1\tin/a/1.txt:1", "a--x\t1\tin/a/1.txt:1", "b\t3\tin/a/1.txt:2\tin/b/1.txt:1"]
    assert sh.lines(books, program=program("inverted_index.py")) == expected
    assert sh.lines("index", books, "--tokens", "space") == expected


def test_character_mentions(sh):
    script = program("character_mentions.py")
    sh.write("a.txt", "八戒笑道：“大师兄！”悟空不理八戒。".encode("gbk"))
    assert "--encoding" in sh.fails("a.txt", "-o", "out", program=script)
    for _ in range(2):
        sh.lines("a.txt", "-o", "out", "--encoding", "gbk", program=script)
    assert sh.read("out/part-r-00000") == "八戒\t2\n大师兄\t1\n悟空\t1\n沙师弟\t0\n猴哥\t0\n"
