"""--check finds a job whose answer depends on how it is run, and passes one whose answer does not."""

import gzip
import os
import random
import re
import runpy
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import mapfold as mf
from mapfold.inspection.comparing import Comparer

EXAMPLES = Path(__file__).parents[2] / "examples"
MEAN_JOB = """
    import mapfold as mf

    def scores(offset, line):
        name, score = line.split()
        yield name, int(score)

    def mean(name, scores):
        scores = list(scores)
        yield name, sum(scores) / len(scores)

    job = mf.Job(scores, mean, combiner=mean)
    sound = mf.Job(scores, mean)
    """


def mean(key, values):
    values = list(values)
    yield key, sum(values) / len(values)


def total(key, values):
    yield key, sum(values)


def values_of_a(*values):
    return mf.Items([("a", value) for value in values])


def passes(job, source, **options):
    return list(mf.check(job, source, **{"engine": mf.Inline(), **options}))


def complaint(job, source, **options):
    with pytest.raises(mf.JobError, match="the check failed") as failure:
        passes(job, source, **options)
    return str(failure.value)


def test_a_mean_as_a_combiner_fails_the_command_and_writes_nothing(sh):
    sh.script("job.py", MEAN_JOB)
    message = sh.fails("run", "job.py", "-", "--check", "-o", "new/out", stdin=b"al 5\nbo 1\nbo 2\nbo 6\n")
    assert "The first key that differs is 'bo'\n  as the job is: 3.0\n" in message
    assert "with the combiner mean run on two shares of the values: 2.5\n" in message and "mf.Mean()" in message
    assert os.listdir() == ["job.py"]


def test_a_sound_job_then_runs_on_the_same_standard_input(sh):
    sh.script("job.py", MEAN_JOB)
    done = sh.run("run", "job.py:sound", "-", "--check", "--trace", stdin=b"bo 1\nbo 2\nbo 6\n")
    assert (done.returncode, done.stdout) == (0, b"bo\t3.0\n")
    assert done.stderr.decode().startswith("check passed") and "bo → [1, 2, 6]" in done.stderr.decode()


@pytest.mark.parametrize("values", [(1, 3), (2, 1, 3), (1, 3, 2), (1_000_001, 1_000_002, 1_000_006), (0.1, 0.2, 0.7)])
def test_a_mean_as_a_combiner_is_caught_on_any_few_values(values):
    assert "the combiner mean" in complaint(mf.Job(None, mean, combiner=mean), values_of_a(*values))


def test_a_combiner_that_the_reducer_needs():
    def pack(key, values):
        yield key, list(values)

    def count(key, lists):
        yield key, sum(map(len, lists))

    message = complaint(mf.Job(None, count, combiner=pack), values_of_a(1, 2))
    assert "the job fails without the combiner pack" in message and "TypeError" in message


def test_a_combiner_that_is_right_only_once():
    def squares(key, values):
        yield key, -sum(value if value > 0 else -value - 1 for value in values)

    job = mf.Job(None, lambda key, values: [(key, sum(map(abs, values)))], combiner=squares)
    assert "run again on its own output" in complaint(job, values_of_a(1, 2, 3))


def test_a_stock_combiner_that_does_not_suit_the_reducer():
    job = mf.Job(lambda key, value: [(key, value)]).then(mf.Job(None, mean, combiner=mf.Sum()))
    assert re.search("the combiner Sum .*in step 2", complaint(job, values_of_a(1, 3)))


class Joined(mf.Fold):
    def start(self):
        return ""

    def add(self, state, value):
        return state + value + self.config.get("separator", "")

    def merge(self, earlier, later):
        return earlier + later


def test_a_fold_with_a_wrong_merge():
    class Backwards(Joined):
        def merge(self, earlier, later):
            return later + earlier

    assert passes(mf.Job(None, Joined()), values_of_a(*"xyz"), config={"separator": "."}) == [("a", "x.y.z.")]
    job = mf.Job(None, Backwards())
    assert "with no call of Backwards.merge: 'xyz'" in complaint(job, values_of_a(*"xyz"))
    in_one_task = complaint(job, values_of_a(*"xyz"), engine=mf.Inline(split_size="1M"))
    assert "with Backwards.merge called on two states: 'yzx'" in in_one_task


class Numbered(mf.Mapper):
    number = 0

    def map(self, key, value):
        self.number += 1
        yield value, self.number


def test_state_in_a_mapper(sh):
    sh.write("a.txt", "x\ny\n")
    message = complaint(mf.Job(Numbered()), "a.txt")
    assert "differs is 'y'\n  as the job is: 2\n  with other splits: 1\nEach split has a fresh mapper" in message
    assert "with other splits" in complaint(mf.Job().top().then(mf.Job(Numbered())), "a.txt")
    assert "with other splits" in complaint(mf.Job(Numbered()), "a.txt", engine=mf.Inline(split_size=1))
    sh.write("a.txt.gz", gzip.compress(b"one\ntwo\n"))
    assert "with other splits" in complaint(mf.Job(Numbered()), "a.txt.gz")


def test_a_mapper_may_know_where_its_split_starts(sh):
    class AfterHeader(mf.Mapper):
        def setup(self):
            self.is_header = self.split.start == 0

        def map(self, offset, line):
            is_header, self.is_header = self.is_header, False
            return [] if is_header else [(line, 1)]

    assert passes(mf.Job(AfterHeader(), mf.Sum()), sh.write("a.txt", "name\nx\nx\n")) == [("x", 2)]


def test_a_global_in_a_mapper_even_with_one_worker(sh):
    seen = set()

    def new_lines(offset, line):
        if line not in seen:
            seen.add(line)
            yield line, 1

    message = complaint(mf.Job(new_lines, mf.Sum()), sh.write("a.txt", "x\nx\n"), engine=mf.Local(1))
    assert "as the job is: 1\n  with other splits: 2" in message


def test_chance_is_not_blamed_on_the_combiner():
    chance = random.Random(0)
    job = mf.Job(lambda key, value: [(key, chance.random())], total, combiner=total)
    assert "run again in the same way" in complaint(job, values_of_a(1))


def test_state_that_does_not_change_the_answer(sh):
    class Tallying(mf.Mapper):
        def setup(self):
            self.counts = Counter()

        def map(self, key, line):
            self.counts.update(line.split())

        def cleanup(self):
            return self.counts.items()

    class Holding(mf.Reducer):
        def setup(self):
            self.totals = {}

        def reduce(self, key, values):
            self.totals[key] = sum(values)

        def cleanup(self):
            return self.totals.items()

    counting = mf.Job(Tallying(), mf.Sum(), partitions=1), mf.Job(Tallying(), Holding(), combiner=Holding())
    for job in (*counting, mf.Job().then(counting[1])):
        assert passes(job, sh.write("a.txt", "x y\nx\nx x\n")) == [("x", 4), ("y", 1)]


@pytest.mark.parametrize(
    "name", ["word_count", "word_count_options", "top_queries", "inverted_index", "character_mentions"]
)
def test_the_examples_pass(sh, name):
    job = runpy.run_path(str(EXAMPLES / f"{name}.py"))["job"]
    for file in "ab":
        sh.write(f"in/{file}.log", "".join(f"{at}\t悟空 八戒\tq{at * at % 7}\n" for at in range(20)))
    assert passes(job, "in") == list(job.run("in", engine=mf.Inline()))


@dataclass
class Total:
    amount: float


class Bare:
    def __init__(self, amount):
        self.amount = amount


@pytest.mark.parametrize(
    "dress", [float, str, Total, Bare, lambda x: {"x": [x]}, lambda x: np.array([x, x]), lambda x: (x, float("nan"))]
)
def test_the_last_digits_of_float_sums_are_forgiven(dress):
    values = [0.1, 0.2, 0.3]
    assert (values[0] + values[1]) + values[2] != values[0] + (values[1] + values[2])

    def dressed(key, values):
        yield key, dress(_add(values))

    assert passes(mf.Job(None, dressed, combiner=mf.Sum()), values_of_a(*values))
    assert complaint(mf.Job(None, dressed, combiner=mean), values_of_a(*values))


def _add(values):
    """Python's own sum makes up for rounding."""
    result = 0
    for value in values:
        result += value
    return result


def test_a_mean_that_is_rounded_from_a_tie():
    def rounded(key, values):
        yield key, f"{_add(values) / 4:.1f}"

    for order in [(40.7, 0.1, 0.2, 0.4), (0.1, 0.2, 0.4, 40.7), (0.4, 40.7, 0.1, 0.2)]:
        assert passes(mf.Job(None, rounded, combiner=mf.Sum()), values_of_a(*order))[0][1] in ("10.3", "10.4")


def test_last_digits_may_break_a_tie():
    source = mf.Items([("b", 0.1), ("b", 0.2), ("b", 0.3), ("a", 0.6)])
    job = mf.Job(None, lambda key, values: [(key, _add(values))], combiner=mf.Sum())
    assert [key for key, _ in passes(job.top(1), source)] == ["a"]  # the exact sum is 0.6, and ties go by key


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (5.5e-17, 0.0, False),
        (20.3, 20.4, True),
        ("mean 20.35", "mean 20.36", True),
        (np.float64(0.1) + 0.2, np.float64(0.3), True),
        ("-0.1", "-0.0", False),
        (2.5, 2.75, False),
        (2.0, 3.0, False),
        (20.3, 20.5, False),
        (1e12, 1e12 + 2, False),
        (10**20, 10**20 + 1, False),
        (10**400, 1.0, False),
        (True, 1.5, False),
        (float("inf"), 1.0, False),
        ("a 1", "a 2", False),
        ([1], (1,), False),
        (Bare(1), Bare(2), False),
        (len, sum, False),
        (lambda: 1, lambda: 2, False),
    ],
)
def test_which_values_are_the_same(one, other, is_same):
    assert Comparer(10, ranks=False).same(one, other) == is_same


@pytest.mark.parametrize(
    ("first", "second", "difference"),
    [
        ("ac", "abc", ("'b'", "no such pair", "1")),
        ("abc", "ac", ("'b'", "1", "no such pair")),
        ("a", "ab", ("'b'", "no such pair", "1")),
        ("ab", "a", ("'b'", "1", "no such pair")),
        ("ab", "ba", ("'b'", "1, but later", "1")),
    ],
)
def test_keys_that_are_missing_or_out_of_place(first, second, difference):
    assert (
        Comparer(10, ranks=True).difference(*(dict.fromkeys(keys, 1).items() for keys in (first, second))) == difference
    )


def test_the_output_is_refused_first_and_is_not_input(sh):
    calls = []
    job = mf.Job(lambda offset, line: calls.append(line) or [(int(line), 1)], mf.Sum())
    sh.write("in/a.txt", "1\n1\n")
    job.run("in", "in/out", engine=mf.Inline())
    calls.clear()
    with pytest.raises(mf.OutputError, match="--overwrite"):
        passes(job, "in", to="in/out")
    assert not calls
    assert passes(job, "in", to="in/out", overwrite=True) == [(1, 2)]


def test_a_job_that_fails_anyway_gives_its_own_error():
    with pytest.raises(mf.JobError) as failure:
        passes(mf.Job(lambda key, value: 1 / 0), values_of_a(1))
    assert re.match("the mapper", str(failure.value))


def test_no_input(sh):
    assert passes(mf.Job(None, mean, combiner=mean), sh.write("empty.txt", "")) == []
