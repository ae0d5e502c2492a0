"""A trace shows what the engine did, and changes nothing."""

import io
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import kernel
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

import mapfold as mf

EXAMPLES = Path(__file__).parents[2] / "examples"
notebook = kernel.notebook
TEXT = "Hello Hadoop\nHadoop 你好\n\nBye Hadoop\n"


def words(offset, line):
    for word in line.split():
        yield word, 1


def total(key, values):
    yield key, sum(values)


def stages(job, source, **options):
    """The lines of each stage, without their padding, by the stage's name."""
    text = mf.trace(job, source, **{"engine": mf.Inline(), **options}).text(500)
    parts = [[" ".join(line.split()) for line in part.split("\n")] for part in text.split("\n\n")]
    return {title.partition(":")[0]: lines for title, *lines in parts}


@pytest.fixture
def text(sh):
    return sh.write("a.txt", TEXT)


def test_word_count_from_end_to_end(sh, text):
    sh.write("b.txt", "Hello\n")
    done = sh.run("run", EXAMPLES / "word_count.py", text, "b.txt", "--trace", "--partitions", 2, "-q")
    assert done.stdout.decode() == "Hadoop\t3\nBye\t1\nHello\t2\n你好\t1\n"
    assert done.stderr.decode() == (
        """\
Split: Lines
  split 1: a.txt, 4 records
  split 2: b.txt, 1 record

Map: words
  split 1
    (0, 'Hello Hadoop') ⇒ (Hello, 1) (Hadoop, 1)
    (13, 'Hadoop 你好') ⇒ (Hadoop, 1) (你好, 1)
    (27, '')            ⇒ nothing
    (28, 'Bye Hadoop')  ⇒ (Bye, 1) (Hadoop, 1)
  split 2
    (0, 'Hello')        ⇒ (Hello, 1)

Combine: Sum, which as a fold is its own combiner
  splits 1 to 2
    Hadoop → [1, 1, 1] ⇒ (Hadoop, 3)
    Bye → [1]          ⇒ (Bye, 1)
    Hello → [1, 1]     ⇒ (Hello, 2)
    你好 → [1]         ⇒ (你好, 1)

Shuffle: keys go to partitions by Hadoop's hash
  partition 0
    Hadoop → [3]
  partition 1
    Bye → [1]
    Hello → [2]
    你好 → [1]

Reduce: Sum
  partition 0
    Hadoop ⇒ (Hadoop, 3)
  partition 1
    Bye    ⇒ (Bye, 1)
    Hello  ⇒ (Hello, 2)
    你好   ⇒ (你好, 1)

"""
    )


def test_without_a_combiner_every_value_is_shuffled(text):
    shown = stages(mf.Job(words, total), text)
    assert list(shown) == ["Split", "Map", "Shuffle", "Reduce"]
    assert shown["Shuffle"] == ["partition 0", "Bye → [1]", "Hadoop → [1, 1, 1]", "Hello → [1]", "你好 → [1]"]


@pytest.mark.parametrize("combiner", [total, mf.Sum()])
def test_the_splits_are_the_real_ones_and_workers_report_them(text, combiner):
    shown = stages(mf.Job(words, total, combiner=combiner), text, engine=mf.Local(2, split_size=27))
    assert shown["Split"] == ["split 1: a.txt, bytes 0 to 27, 2 records", "split 2: a.txt, bytes 27 to 39, 2 records"]
    assert "Hadoop → [1, 1] ⇒ (Hadoop, 2)" in shown["Combine"]


def test_hooks_are_shown_around_their_calls(text):
    class Lines(mf.Mapper):
        def setup(self):
            self.count = 0

        def map(self, offset, line):
            self.count += 1

        def cleanup(self):
            yield "lines", self.count

    class Framed(mf.Reducer):
        def setup(self):
            return [("begin", self.partition)]

        def cleanup(self):
            yield "end", 0

    shown = stages(mf.Job(Lines(), Framed(), combiner=Framed()), text)
    assert (shown["Map"][1], shown["Map"][-1]) == ("setup() ⇒ nothing", "cleanup() ⇒ (lines, 4)")
    assert shown["Combine"][1:] == ["setup() ⇒ (begin, None)", "lines → [4] ⇒ (lines, 4)", "cleanup() ⇒ (end, 0)"]
    assert (shown["Reduce"][1], shown["Reduce"][-1]) == ("setup() ⇒ (begin, 0)", "cleanup() ⇒ (end, 0)")


def test_a_fold_shows_its_states(sh):
    sources = [mf.Items([("a", 1), ("a", 2), ("a", 6)])]
    shown = stages(mf.Job(None, mf.Mean()), sources, engine=mf.Inline(split_size=1))
    assert shown["Combine"][:2] == ["split 1", "a → [1] ⇒ (a, (1, 1))"]
    assert shown["Shuffle"][1:] == ["a → [(1, 1), (2, 1), (6, 1)]"]
    assert shown["Reduce"][1:] == ["a ⇒ (a, 3.0)"]


@pytest.mark.parametrize("combiner", [total, mf.Sum()])
def test_group_by_and_named_partitions(combiner):
    job = mf.Job(
        None,
        lambda group, values: [(group, next(values))],
        combiner=combiner,
        group_by=lambda key: key[0],
        partitioner=lambda key, count: f"to-{key[0]}",
    )
    shown = stages(
        job, mf.Items([(("b", 1), 5), (("a", 2), 7), (("a", 1), 8), (("a", 1), 1)]), engine=mf.Inline(split_size="1M")
    )
    assert "('a', 1) → [8, 1] ⇒ (('a', 1), 9)" in shown["Combine"]
    # The reducer reads only the first value, but all were brought to it.
    assert shown["Shuffle"] == ["partition 'to-a'", "a → [9, 7]", "partition 'to-b'", "b → [5]"]


def test_map_only_jobs(text):
    assert list(stages(mf.Job(words), text)) == ["Split", "Map"]
    routed = mf.Job(None, partitioner=lambda key, count: key % 2, partitions=3)
    shown = stages(routed, mf.Items([(3, "c"), (2, "b"), (1, "a")]))
    assert shown["Shuffle"] == [
        *("partition 0", "(2, 'b')"),
        *("partition 1", "(3, 'c')", "(1, 'a')"),
        *("partition 2", "no pairs"),
    ]


def test_a_stock_mapper_chained_and_ranked(text):
    job = mf.Job(mf.Words(), mf.Sum()).then(mf.Job(lambda word, count: [(len(word), count)], mf.Sum())).top(2)
    shown = stages(job, text, to=io.BytesIO(), keep=False)
    assert "(0, 'Hello Hadoop') ⇒ (hello, 1) (hadoop, 1)" in shown["Step 1. Map"]
    assert "hadoop → [1, 1, 1] ⇒ (hadoop, 3)" in shown["Step 1. Combine"]
    assert "(hadoop, 3) ⇒ (6, 3)" in shown["Step 2. Map"]
    assert shown["Step 2. Top"] == ["all partitions", "(6, 3)", "(2, 1)"]


def test_a_built_in_job(text):
    shown = stages(mf.jobs.words(n=1), text)
    assert "hadoop → [3]" in shown["Shuffle"] and shown["Top"][1:] == ["(hadoop, 3)"]


def test_a_value_is_shown_as_it_was_when_it_was_given():
    def growing(key, value):
        seen = []
        for number in range(2):
            seen.append(number)
            yield "k", seen

    assert stages(mf.Job(growing), mf.Items([(0, 0)]))["Map"][1] == "(0, 0) ⇒ (k, [0]) (k, [0, 1])"


def test_skipped_records_give_no_pairs(sh):
    def numbers(offset, line):
        for word in line.split():
            yield "n", int(word)

    shown = stages(mf.Job(numbers, mf.Sum()), sh.write("a.txt", b"1 2\n4 x\n\xff\n8\n"), skip_bad=True)
    assert shown["Map"][2].startswith("(4, '4 x') ⇒ skipped: ValueError")
    assert shown["Map"][3].startswith("(8, ?) ⇒ skipped:")
    assert shown["Combine"][1:] == ["n → [1, 2, 8] ⇒ (n, 11)"]


class Plain:
    def __repr__(self):
        raise RuntimeError("no repr")


FAULTY_REDUCERS = [
    lambda key, values: [(key, len(values))],
    lambda key, values: [(key, sum(values) + sum(values))],
    lambda key, values: [(key, values)],
    lambda key, values: (key, 1),
    lambda key, values: ((key, 1), (key, 2)),
    lambda key, values: {},
    lambda key, values: 0,
    lambda key, values: next(iter(())),
]


@pytest.mark.parametrize("reducer", FAULTY_REDUCERS)
def test_a_failure_has_the_same_message(text, reducer):
    job = mf.Job(words, reducer)
    with pytest.raises(mf.JobError) as untraced:
        job.run(text, engine=mf.Inline())
    with pytest.raises(mf.JobError) as traced:
        mf.trace(job, text, engine=mf.Inline())
    with_trace, without = (str(each.value).replace("mapfold.kernels._core.", "") for each in (traced, untraced))
    assert with_trace.startswith(without)
    assert re.search(r"Bye → \[1\].*Bye ⇒ .*failed", traced.value.__notes__[0], re.S)


@pytest.mark.parametrize(
    "mapper", [*FAULTY_REDUCERS[3:], lambda line: [], lambda key, line: [([], 1)], lambda key, line: [(key, line)]]
)
def test_a_mapper_fails_in_the_same_way(text, mapper):
    messages = set()
    for run in (mf.Job.run, mf.trace):
        with pytest.raises(mf.JobError) as failure:
            run(mf.Job(mapper, mf.Sum()), text, engine=mf.Inline())
        messages.add(str(failure.value))
    assert len(messages) == 1


def test_the_command_shows_the_trace_up_to_a_failure(sh):
    message = sh.fails("run", EXAMPLES / "top_queries.py", "-", "--trace", stdin=b"a\tb\tcat\nbad\n")
    assert re.search(r"⇒ \(cat, 1\)\n.*'bad'\) +⇒ failed: IndexError.*\n\nmapfold: the mapper query", message)
    assert "Combine" not in message


def test_values_that_cannot_be_shown_do_not_fail_the_job():
    shown = stages(mf.Job(lambda key, value: [(key, Plain()), (key, 10**5000)]), mf.Items([(1, 2)]))
    assert re.fullmatch(r"\(1, 2\) ⇒ \(1, <Plain .*>\) \(1, <int.*>\)", shown["Map"][1])


REDUCING = [
    {},
    {"reducer": mf.Sum()},
    {"reducer": mf.Count(), "partitions": 3},
    {"reducer": mf.Mean(), "group_by": len},
    {"reducer": mf.Sum(), "group_by": len, "partitions": 2},
    {"reducer": lambda key, values: [(key, next(values))], "combiner": mf.Max()},
    {"reducer": mf.Reducer(), "combiner": mf.Sum(), "partitions": 2},
    {"partitioner": lambda key, count: len(key) % count, "partitions": 2},
]


@given(
    pairs=st.lists(st.tuples(st.text("ab", max_size=3), st.integers(-9, 2**63) | st.floats(-9, 9)), max_size=30),
    parts=st.sampled_from(REDUCING),
    is_ranked=st.booleans(),
    rows=st.integers(1, 8),
    memory=st.sampled_from([600, None]),
)
def test_tracing_changes_no_output(pairs, parts, is_ranked, rows, memory):
    job = mf.Job(**parts).top(5) if is_ranked else mf.Job(**parts)
    options = {"engine": mf.Inline(memory, split_size=100), "keep": False}
    plain, traced = io.BytesIO(), io.BytesIO()
    summary = job.run(mf.Items(pairs), plain, **options).summary
    trace = mf.trace(job, mf.Items(pairs), traced, rows=rows, **options)
    assert traced.getvalue() == plain.getvalue()
    assert vars(trace.result.summary) == vars(summary)


@pytest.mark.parametrize("mapper", [words, mf.Words()])
def test_a_large_input_is_cut_short_and_the_rest_counted(sh, mapper):
    lines = [f"all w{number % 1000}" for number in range(40_000)]
    job = mf.Job(mapper, mf.Sum(), partitions=20)
    options = {"rows": 10, "engine": mf.Inline(split_size=16_000)}
    trace = mf.trace(job, sh.write("a.txt", "\n".join(lines)), **options)
    assert dict(trace.result) == Counter(" ".join(lines).split())
    shown = stages(job, "a.txt", **options)
    assert all(len(lines) < 20 for lines in shown.values())
    for stage, noun, count in [("Map", "record", 40_000), ("Shuffle", "key", 1001), ("Reduce", "key", 1001)]:
        left_out = re.findall(rf"([\d,]+) (?:more )?{noun}s", "\n".join(shown[stage]))
        rows = [line for line in shown[stage] if "⇒" in line or "→" in line]
        assert len(rows) == 10 and len(rows) + sum(int(text.replace(",", "")) for text in left_out) == count


def test_a_few_keys_are_all_shown_among_many_partitions():
    job = mf.Job(None, total, partitions=100)
    shown = stages(job, mf.Items((key, 1) for key in range(80, 100)))["Shuffle"]
    assert [line for line in shown if "→" in line] == [f"{key} → [1]" for key in range(80, 100)]
    assert shown[-1] == "… 70 more partitions, with 0 keys"


def test_the_output_is_written_even_if_the_trace_is_not_read(sh, text):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        command = [*sh.mapfold, "run", EXAMPLES / "word_count.py", text, "--trace", "-o", "out.txt"]
        assert subprocess.run(command, stderr=pipe, timeout=120).returncode == 0
    assert "Hadoop\t3" in sh.read("out.txt")


def test_long_lists_say_how_much_is_missing(sh):
    sh.write("a.txt", "a " * 100)
    shown = stages(mf.Job(words, total), "a.txt", rows=2)
    assert shown["Map"][1].endswith("⇒ (a, 1) (a, 1) … 98 more") and shown["Shuffle"][1] == "a → [1, 1, … 98 more]"
    sh.write("a.txt", "a " * 30_000)
    assert stages(mf.Job(words, mf.Sum()), "a.txt", rows=2)["Combine"][1] == "a → [1, 1, …] ⇒ (a, 30000)"


@pytest.mark.parametrize("columns", [20, 41, 80])
def test_any_text_fits_the_terminal_and_is_harmless(sh, columns):
    class Loud:
        def __repr__(self):
            return "\x1b[2J\n\u202e"

    name = sh.write("\x1b]0;x\x07 a.txt", f"{'孙悟空' * 100} \x1b[31m \u202eab e\u0301\x08 👩‍👩‍👧\n{'猴 ' * 50}")
    job = mf.Job(words, lambda key, values: [(key, Loud())])
    lines = mf.trace(job, name, engine=mf.Inline()).text(columns).split("\n")
    assert all(0 <= wcswidth(line) <= columns and "\u202e" not in line for line in lines)
    assert any("孙悟空" in line and line.endswith("…") for line in lines)


def test_a_notebook_shows_tables_in_which_text_stays_text(notebook):
    cell = notebook.run("""
        def words(number, line):
            for word in line.split():
                yield word, 1

        job = mf.Job(words, lambda word, ones: [(word, sum(ones))])
        mf.trace(job, mf.Items([(1, "Hadoop <script>x</script> Hadoop"), (2, "Hadoop")]))
        """)
    page = kernel.Page(cell.html)
    assert ["partition", "key → values"] in page.rows and ["", "Hadoop → [1, 1, 1]"] in page.rows
    assert ["partition 0", "'<script>x</script>'", "('<script>x</script>', 1)"] in page.rows
    assert "script" not in page.tags and "Reduce: <lambda>" in page.text

    failed = notebook.run("mf.trace(job, mf.Items([(1, 'fine'), (2, None)]))", fails=True)
    assert "(1, 'fine') ⇒ (fine, 1)" in failed.error
