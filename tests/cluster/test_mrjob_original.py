"""The same scripts on mrjob 0.7.4 and on mapfold."""

import bz2
import gzip
import random
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = Path(__file__).with_name("mrjob_scripts")
WORDS = [
    "the",
    "The",
    "them",
    "a",
    "cat",
    "don't",
    "北京",
    "café",
    "😀",
    '"quoted"',
    "back\\slash",
    "x" * 10,
    "y" * 9,
    "1",
]
INPUTS = ["in/a.txt", "in/odd.txt", "in/more"]
CASES = {
    "word_count": [ROOT / "benchmarks/jobs/mrjob_word_count.py"],
    "json_round_trip": [],
    "hooks": [],
    "sort_values": [],
    "pickles": [],
    "raw_text": [],
    "bytes_as_they_are": [],
    "custom_protocol": [],
    "arguments": [
        *("-m", "2", "--mark", "a b", "--mark=-c", "--loud", "--range", "1", "2", "--private", "given"),
        *("--stop", "lists/stop.txt", "--files", "lists/stop.txt#extra.txt"),
    ],
    "jobconf": ["-D", "my.b=given", "-D", "my.c=given", "--cmdenv", "GIVEN=a=b"],
    "whole_files": [],
    "commands": [],
    "unpicklable": [],
    "driver": [],
}
# The order of a key's values follows the order of the files, which mrjob leaves to the file system.
NAMED_INPUTS = ["in/a.txt", "in/odd.txt", "in/more/b.gz", "in/more/deeper/_c.bz2"]


@pytest.fixture(scope="session")
def real_mrjob():
    folder = ROOT / "build" / f"mrjob-{sys.implementation.cache_tag}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        runpy.run_path(str(ROOT / "benchmarks/real_mrjob.py"))["install"](partial)
        partial.rename(folder)
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def texts(sh):
    rng = random.Random(1)

    def text(lines):
        return "".join(" ".join(rng.choices(WORDS, k=rng.randrange(8))) + "\n" for _ in range(lines)).encode()

    sh.write("in/a.txt", text(1500))
    sh.write("in/odd.txt", b"\xef\xbb\xbfthe mark\r\nlone\rreturn\r\r\ncaf\xe9 Latin\nkey\tvalue\tmore\n\n\t\nno end")
    sh.write("in/more/b.gz", gzip.compress(text(50)))
    sh.write("in/more/deeper/_c.bz2", bz2.compress(text(50)))
    sh.write("lists/stop.txt", "the a\n")


def command(name, runner):
    arguments = CASES[name] if name == "word_count" else [SCRIPTS / f"{name}.py", *CASES[name]]
    inputs = INPUTS if name in ("word_count", "jobconf") else NAMED_INPUTS
    return [*arguments, "--no-conf", "-r", runner, *inputs]


def rows(done):
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout
    return sorted(done.stdout.split(b"\n"))


@pytest.mark.parametrize(
    ("name", "runner"), [*((name, "local") for name in CASES), ("whole_files", "inline"), ("pickles", "inline")]
)
def test_the_same_rows(sh, texts, real_mrjob, name, runner):
    expected = rows(sh.run(*command(name, runner), program=[sys.executable], env=real_mrjob))
    assert rows(sh.run("mrjob", *command(name, runner))) == expected
    # With mrjob itself on the path, tiny splits, spills and several partitions, nothing changes.
    tight = ["--split-size", "20K", "--memory", "1M", "--partitions", "3"]
    assert rows(sh.run("mrjob", *tight, *command(name, runner), env=real_mrjob)) == expected


@pytest.mark.parametrize("role", ["--mapper", "--combiner", "--reducer"])
def test_one_task_by_itself(sh, real_mrjob, role):
    arguments = [*CASES["word_count"], role]
    stdin = b'"a"\t1\n"a"\t2\n"b"\t3\n'
    expected = rows(sh.run(*arguments, program=[sys.executable], env=real_mrjob, stdin=stdin))
    assert rows(sh.run("mrjob", *arguments, stdin=stdin)) == expected
