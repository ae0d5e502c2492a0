"""What the Job API promises, case by case."""

import dataclasses
import functools
import gc
import gzip
import io
import math
import os
import pickle
import threading
from collections import namedtuple
from decimal import Decimal

import numpy
import pytest

import mapfold as mf
from mapfold.storage.compression import zstd

INLINE = mf.Inline()


def split(offset, line):
    for word in line.split():
        yield word, 1


def collect(key, values):
    yield key, list(values)


def text_of(pairs, output=None):
    file = io.BytesIO()
    mf.Job(output=output).run(mf.Items(pairs), file, engine=INLINE)
    return file.getvalue()


def parts(sh, folder="out"):
    root = sh.folder / folder
    return {str(path.relative_to(root)): path.read_text() for path in sorted(root.rglob("*")) if path.is_file()}


def test_every_public_name_exists():
    assert all(getattr(mf, name) for name in mf.__all__)


def test_a_job_is_a_value():
    job = mf.Job(split, mf.Sum())
    with pytest.raises(AttributeError):
        job.name = "other"
    job.top(1), job.then(job), job.replace(partitions=3)
    assert [(step.partitions, step.ranked) for step in pickle.loads(pickle.dumps(job)).steps] == [(1, None)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mf.Job(split, mf.Sum), r"write Sum\(\), not Sum"),
        (lambda: mf.Job(mf.Sum()), "the mapper must be a function or an mf.Mapper"),
        (lambda: mf.Job(type("Old", (mf.Mapper,), {"mapper": split})()), r"a Mapper's method is map\(\)"),
        (lambda: mf.Job().run("a", io.StringIO()), "binary file"),
        (lambda: mf.Job(input="a.txt"), "the input must be an mf.InputFormat"),
        (lambda: mf.Job(split, collect, combiner=mf.Mean()), "Mean cannot be a combiner"),
        (lambda: mf.Job(split, collect, combiner=mf.Count()), "Count cannot be a combiner"),
        (lambda: mf.Job(split, combiner=mf.Sum()), "needs a reducer"),
        (lambda: mf.Job(partitions=0), "partitions must be from 1"),
        (lambda: mf.Job().top(-1), "a number of pairs"),
        (lambda: mf.Job().then(split), "takes a Job"),
        (lambda: mf.Job().run([("a", 1)]), "mf.Items"),
        (lambda: mf.Job().run("a", engine=mf.Local), "an instance"),
        (lambda: mf.Local(workers=0), "workers"),
        (lambda: mf.Local(memory="lots"), "512M"),
        (lambda: mf.Lines(encoding="rot13"), "unknown encoding"),
    ],
)
def test_mistakes_in_a_job_are_named(make, message):
    with pytest.raises(mf.UsageError, match=message):
        make()


def test_hooks_config_counters_and_side_files(sh):
    class Tagger(mf.Mapper):
        def __init__(self):
            self.seen = []

        def setup(self):
            self.stop = self.files["stop"].read_text().split()
            yield "setup", self.split.name

        def map(self, offset, line):
            self.counters["lines"] += 1
            self.seen += [word for word in line.split() if word not in self.stop]

        def cleanup(self):
            return [(self.config["tag"], (self.split.path, self.seen))]

    sh.write("in/a", "x the\ny")
    sh.write("in/b", "z")
    job = mf.Job(Tagger(), collect, files=[sh.write("lists/s.txt", "the") + "#stop"])
    result = job.run("in", config={"tag": "t"})
    assert list(result) == [("setup", ["a", "b"]), ("t", [("in/a", ["x", "y"]), ("in/b", ["z"])])]
    assert (result.counters["lines"], result.counters["other"]) == (3, 0)


def test_a_reducer_instance_sees_each_whole_partition_even_an_empty_one(sh):
    class Keys(mf.Reducer):
        def setup(self):
            self.count = 0

        def reduce(self, key, values):
            self.count += 1

        def cleanup(self):
            yield "keys", self.count

    job = mf.Job(None, Keys(), partitions=3, partitioner=lambda key, n: key % 2 * 2)
    job.run(mf.Items((n, n) for n in range(5001)), "out", engine=mf.Local(2))
    assert list(parts(sh).values()) == ["", "keys\t2501\n", "keys\t0\n", "keys\t2500\n"]


def test_one_partition_still_uses_every_worker():
    job = mf.Job(lambda key, _: [(key, os.getpid())], lambda key, pids: [(next(pids), os.getpid())])
    mappers, reducers = map(set, zip(*job.run(mf.Items((n, n) for n in range(200)), engine=mf.Local(2)), strict=True))
    assert (len(mappers), len(reducers), os.getpid() in mappers) == (2, 2, False)


def test_a_stateful_mapper_sees_all_of_an_ordinary_file(sh):
    class Numbering(mf.Mapper):
        number = 0

        def map(self, offset, line):
            self.number += 1

        def cleanup(self):
            yield "lines", self.number

    assert list(mf.Job(Numbering()).run(sh.write("a", "some words\n" * 100_000))) == [("lines", 100_000)]


def test_named_partitions_are_folders(sh):
    data = mf.Items([("ab", 1), ("b", 2), ("aa", 3)])
    mf.Job(None, mf.Sum(), partitioner=lambda key, n: key[0]).run(data, "out", engine=INLINE)
    assert parts(sh) == {"_SUCCESS": "", "a/part-r-00000": "aa\t3\nab\t1\n", "b/part-r-00000": "b\t2\n"}
    mf.Job(partitioner=lambda key, n: key[0]).run(data, "out", engine=INLINE, overwrite=True)
    assert parts(sh) == {"_SUCCESS": "", "a/part-m-00000": "ab\t1\naa\t3\n", "b/part-m-00000": "b\t2\n"}


def test_keys_land_in_hadoops_partitions(sh):
    data = mf.Items((key, None) for key in ["", "a", "hello", "é", 14, -1, 2**32 + 5, None])
    mf.Job(None, mf.Count(), partitions=10).run(data, "out", engine=INLINE)
    filled = {name[-1]: text for name, text in parts(sh).items() if text}
    assert filled == {
        "0": "1\n",
        "1": "\t1\né\t1\n",
        "3": "hello\t1\n",
        "4": "14\t1\n",
        "5": "4294967301\t1\n",
        "7": "-1\t1\n",
        "8": "a\t1\n",
    }


@pytest.mark.parametrize("keep", [True, False])
def test_top_is_shared_evenly_among_parts_in_order(sh, keep):
    mf.Job(partitions=3).top().run(mf.Items(enumerate("abcde")), "out", engine=mf.Local(2), keep=keep)
    assert list(parts(sh).values()) == ["", "4\te\n3\td\n", "2\tc\n1\tb\n", "0\ta\n"]


def test_empty_input_gives_empty_parts(sh):
    (sh.folder / "in").mkdir()
    assert list(mf.Job(split, mf.Sum(), partitions=2).run("in", "out")) == []
    assert list(mf.Job().run("in", "mapped")) == []
    assert (list(parts(sh)), list(parts(sh, "mapped"))) == (
        ["_SUCCESS", "part-r-00000", "part-r-00001"],
        ["_SUCCESS", "part-m-00000"],
    )


def test_text_output():
    @dataclasses.dataclass
    class Traffic:
        up: int
        down: float

    pairs = [
        (("a", 1), Traffic(-2, 0.5)),
        (None, ["悟", {"k": {3, 1, 2}}]),
        (b"\xff", None),
        (None, None),
        ("", ""),
        (2**70, (True, None, Decimal("1.50"))),
    ]
    expected = b'a\t1\t-2\t0.5\n["\xe6\x82\x9f", {"k": [1, 2, 3]}]\n\xff\n\t\n1180591620717411303424\tTrue\t\t1.50\n'
    assert text_of(pairs) == expected
    assert text_of([("a\tb\r\n", (1, 2))], mf.Text(",", escape=True)) == b"a\\tb\\r\\n,1,2\n"


@pytest.mark.parametrize(
    ("name", "unpack"), [("o.TSV", bytes), ("o.txt.gz", gzip.decompress), ("o.txt.zst", zstd().decompress)]
)
def test_output_to_one_file(sh, name, unpack):
    result = mf.Job(split, mf.Sum(), partitions=2).run(sh.write("a", "a b a"), name)
    assert unpack((sh.folder / name).read_bytes()) == b"a\t2\nb\t1\n"
    assert list(result) == [("a", 2), ("b", 1)]


def test_formats_of_ones_own(sh):
    class Range(mf.InputFormat):
        def splits(self, source):
            return [mf.Split(source, start, start + 5) for start in range(0, int(source), 5)]

        def read(self, split):
            return ((n % 2, n) for n in range(split.start, split.end))

    class Brackets(mf.OutputFormat):
        def write(self, pairs, file):
            file.write(repr(list(pairs)).encode())

    mf.Job(None, mf.Sum(), input=Range(), output=Brackets()).run("20", "out.txt")
    assert sh.read("out.txt") == "[(0, 90), (1, 100)]"


def test_other_stock_inputs(sh):
    sh.write("in/a", "\ufeffk\tv\tw\r\nalone\n")
    sh.write("in/b", "")
    assert list(mf.Job(input=mf.KeyValueLines()).run("in")) == [("k", "v\tw"), ("alone", "")]
    whole = mf.Job(input=mf.WholeFiles()).run("in", engine=mf.Local(split_size=1))
    assert list(whole) == [("in/a", "k\tv\tw\r\nalone\n"), ("in/b", "")]


@pytest.mark.parametrize("format", [mf.Lines, mf.KeyValueLines, mf.Paragraphs, mf.WholeFiles])
@pytest.mark.parametrize("data", [b"a\n\nb\r\nc\xff\n", "a\n\nb\r\nc".encode("utf-16") + b"\x00\xd8\n\x00"])
def test_each_input_names_the_line_that_does_not_decode(sh, format, data):
    with pytest.raises(mf.InputError, match=r"a, line 4: .*--encoding"):
        mf.Job(input=format()).run(sh.write("a", data), engine=mf.Inline(split_size=2))


@pytest.mark.parametrize("engines", [(mf.Local(2), mf.Local(2)), (INLINE, mf.Local(2)), (mf.Local(2), INLINE)])
def test_a_result_keeps_classes_that_no_worker_can_import(engines):
    @dataclasses.dataclass
    class Box:
        size: int

    Place = namedtuple("Place", "x")
    first = mf.Job(lambda key, box: [(Place(key), (box, Place(0)))]).run(mf.Items({1: Box(2)}), engine=engines[0])
    second = mf.Job(None, collect).run([first, first], engine=engines[1])
    [(key, [(box, _), _])] = second
    assert (type(key), box) == (Place, Box(2))


def test_cached_functions_reach_the_workers():
    @functools.cache
    def double(n):
        return 2 * n

    assert list(mf.Job(lambda key, n: [(key, double(n))]).run(mf.Items({"a": 2}))) == [("a", 4)]


def test_what_cannot_reach_the_workers_is_explained():
    lock = threading.Lock()
    with pytest.raises(mf.JobError, match=r"lock.*setup\(\)"):
        mf.Job(lambda key, value: [(key, lock.locked())]).run(mf.Items({1: 2}))


def test_a_script_needs_no_main_guard(sh):
    sh.write("helper.py", "def double(n): return 2 * n")
    assert sh.python("""
        import mapfold as mf, helper
        print("once")
        print(list(mf.Job(lambda key, n: [(key, helper.double(n))]).run(mf.Items({"a": 2}))))
    """) == ["once", "[('a', 4)]"]


def test_a_result_lives_until_closed_or_collected(tmp_path):
    engine = mf.Inline(tmp=tmp_path)
    rows = iter(mf.Job().run(mf.Items({1: 2}), engine=engine))
    gc.collect()
    assert list(rows) == [(1, 2)]
    with mf.Job().run(mf.Items({1: 2}), engine=engine) as result:
        assert (list(result), list(result), len(result)) == ([(1, 2)], [(1, 2)], 1)
    with pytest.raises(mf.UsageError, match="closed"):
        list(result)
    assert os.listdir(tmp_path) == []


def test_values_are_taken_at_the_yield():
    def grow(key, value):
        box = {"items": []}
        for n in range(2):
            box["items"].append(n)
            yield key, box

    assert list(mf.Job(grow, collect).run(mf.Items({"k": 0}))) == [("k", [{"items": [0]}, {"items": [0, 1]}])]


def test_folds_on_odd_values():
    def fold(reducer, values):
        [(_, result)] = mf.Job(None, reducer).run(mf.Items((0, value) for value in values), engine=INLINE)
        return result

    assert fold(mf.Sum(), [Decimal("0.1"), 1, Decimal("0.2")]) == Decimal("1.3")
    assert fold(mf.Sum(), [numpy.uint8(200), numpy.uint8(200), numpy.True_, numpy.True_]) == 402
    assert fold(mf.Mean(), [(1, 10), (2, 20)]) == (1.5, 15)
    assert fold(mf.Min(), ["b", "a", "c"]) == "a"
    assert math.isnan(fold(mf.Max(), [1, math.nan, 2]))


def raise_in(hook):
    def fail(self, *arguments):
        raise KeyError("boom")

    return type("Broken", (mf.Reducer,), {hook: fail})()


def keep_values(key, values, kept=[]):  # noqa: B006
    kept.append(values)
    yield key, list(kept[0])


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (mf.Job(lambda _, line: [([line], 1)], mf.Sum()), r"a, line 1: a list cannot be a key.*use a tuple"),
        (mf.Job(lambda _, line: [(math.nan, 1)], mf.Sum()), r"a, line 1: NaN cannot be a key"),
        (mf.Job(lambda _, line: [(1j, 1)], mf.Sum()), r"a complex cannot be a key"),
        (mf.Job(lambda _, line: ["ab"]), r"test_api.py, line \d+\) failed on a, line 1: expected \(key, value\) pairs"),
        (mf.Job(lambda _, line: (line, 1)), r"yield key, value"),
        (mf.Job(lambda _, line: {(1, 2): 3}), r"expected \(key, value\) pairs"),
        (mf.Job(lambda _, line: [(1, 2, 3)]), r"but got \(1, 2, 3\)"),
        (mf.Job(lambda _, line: [(1, "x")], mf.Sum()), r"a, line 1: Sum adds numbers.*not a str"),
        (mf.Job(lambda _, line: [(1, ([1],))], mf.Sum()), r"not a list"),
        (mf.Job(lambda _, line: [(1, (1,)), (1, (1, 2))], mf.Sum()), r"key 1: .*shapes differ"),
        (mf.Job(lambda _, line: [(1, (n for n in line))]), r"a generator cannot be stored"),
        (mf.Job(lambda _, line: [(1, [])]).top(), r"`top` orders"),
        (mf.Job(lambda _, line: exit(0)), r"SystemExit"),
        (mf.Job(lambda _, line: [next(iter(()))]), r"StopIteration"),
        (
            mf.Job(split, lambda key, values: [(key, 1 / 0)]),
            r"(?s)reducer.* on the key 'x'.*test_api.py.*ZeroDivisionError",
        ),
        (mf.Job(split, lambda key, values: [(sum(values), sum(values))]), r"values can be read only once"),
        (mf.Job(split, lambda key, values: [(key, values)]), r"list\(values\)"),
        (mf.Job(split, lambda key, values: [(key, len(values))]), r"use list\(values\)"),
        (mf.Job(split, keep_values), r"only while it is being reduced"),
        (mf.Job(split, collect, combiner=raise_in("reduce")), r"the combiner Broken failed on the key 'x'"),
        (mf.Job(split, raise_in("setup")), r"the reducer Broken failed in setup"),
        (mf.Job(split, raise_in("cleanup")), r"the reducer Broken failed in cleanup"),
        (mf.Job(split, collect, partitioner=lambda key, n: n), r"gave 1; it must give a name or an index from 0 to 0"),
        (mf.Job(split, collect, partitioner=lambda key, n: -1), r"gave -1"),
        (mf.Job(split).then(mf.Job(lambda word, n: 1 / 0)), r"the key 'x' of the output of step 1"),
        (mf.Job(lambda _, line: [("\ud800", 1)]), r"cannot be written as text"),
    ],
)
def test_an_error_in_a_job_names_its_cause_and_leaves_no_output(sh, job, message):
    with pytest.raises(mf.JobError, match=message) as raised:
        job.run(sh.write("a", "x y\n"), "out", engine=INLINE)
    assert "src/mapfold" not in str(raised.value)
    assert os.listdir(sh.folder) == ["a"]


def test_a_skipped_record_leaves_none_of_its_pairs(sh):
    def half(offset, line):
        for _ in range(5000):
            yield line, 1
        int(line)

    for reducer in mf.Sum(), None:
        result = mf.Job(half, reducer).run(sh.write("a", "1\nx\n2\n"), skip_bad=True, engine=INLINE)
        assert {key for key, _ in result} == {"1", "2"}
        assert result.summary.skipped_examples == ["a, line 2: ValueError: invalid literal for int() with base 10: 'x'"]


@pytest.mark.parametrize("mapper", [split, mf.Words("space")])
@pytest.mark.parametrize(("bad", "good", "allowed"), [(10, 0, True), (11, 11, True), (11, 10, False)])
def test_skipping_cannot_hide_a_mostly_bad_file(sh, mapper, bad, good, allowed):
    sh.write("in/a", b"ok\n" * good + b" \n" * 50 + b"\xff\n" * bad)
    sh.write("in/b", "ok\n" * 100)
    run = functools.partial(mf.Job(mapper, mf.Sum()).run, "in", skip_bad=True, engine=mf.Inline(split_size=16))
    if allowed:
        assert (run().summary.skipped, len(run().summary.skipped_examples)) == (bad, 5)
    else:
        with pytest.raises(mf.InputError, match=r"11 of the 21 records of in/a are bad.*--encoding"):
            run()


def test_explain():
    text = mf.Job(mf.Words(), mf.Sum()).top(3).then(mf.Job(split, mf.Reducer())).explain()
    for fact in "straight from bytes", "inside the hash table", "3, by value", "split: compiled", "one task for each":
        assert fact in text
