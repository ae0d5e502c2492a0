"""What is compiled and what is not, on each kind of input."""

import ast
import io
import linecache
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_functions import module_of

import mapfold as mf

pytestmark = pytest.mark.kernels
INLINE = mf.Inline()


def mapper_of(body, prelude=""):
    return module_of(f"{prelude}\ndef mapper(key, line):\n{textwrap.indent(body, '    ')}\n")["mapper"]


def both_ways(job, source, **options):
    """The compiled result, if it is the interpreted one."""
    compiled, plain = (job.run(source, engine=INLINE, compile=each, **options) for each in (True, False))
    assert repr(list(compiled)) == repr(list(plain))
    assert (compiled.counters, compiled.summary.pairs) == (plain.counters, plain.summary.pairs)
    return compiled


def total(key, values):
    yield key, sum(values)


@pytest.mark.parametrize(
    ("input", "text", "body"),
    [
        (mf.Lines(), "悟空 八戒\r\nÉ b\n", "for word in line.lower().split():\n    yield word[0], key"),
        (mf.Lines("gbk"), "悟空 八戒\nb\n".encode("gbk"), "yield line[1:], len(line)"),
        (mf.Paragraphs(), "a\nb\n\nc\n", "yield line, key"),
        (mf.WholeFiles(), "a\r\nb", "yield key, line.count('\\r')"),
        (mf.KeyValueLines(), "a\t1\nb\t2\n", "yield key, int(line)"),
        (mf.Csv(), 'k,n\n"a,b",1\nc,2\n', "yield line['k'], float(line['n'])"),
        (mf.JsonLines(), '{"k": ["é"], "n": 1}\n\n{"k": ["b"]}\n', "yield line['k'][0], line.get('n')"),
    ],
)
def test_every_record_of_each_input_is_compiled(sh, input, text, body):
    summary = both_ways(
        mf.Job(mapper_of(body), input=input).then(mf.Job(lambda k, v: [(v, k)])), sh.write("a", text)
    ).summary
    assert summary.compiled == [(summary.records,) * 2, (summary.rows,) * 2]
    assert summary.rows


def test_an_odd_record_costs_only_itself(sh):
    source = sh.write("a", "1\n" * 500 + f"{2**64}\n" + "2\n" * 500)
    result = both_ways(mf.Job(mapper_of("yield 'first', 1\nyield 'n', int(line)"), mf.Sum()), source)
    assert result.summary.compiled == [(1000, 1001)]
    assert dict(result) == {"first": 1001, "n": 1500 + 2**64}


def test_a_mapper_with_attributes_and_counters(sh):
    class Long(mf.Mapper):
        least = 1

        def setup(self):
            self.least = int(self.config["least"])

        def map(self, offset, line):
            for word in line.split():
                if len(word) < self.least:
                    self.counters["short"] += 1
                else:
                    yield word, 1

    result = both_ways(mf.Job(Long(), total), sh.write("a", "a bb a\n" * 3), config={"least": "2"})
    assert (list(result), result.counters) == ([("bb", 3)], {"short": 6})


@pytest.mark.parametrize(
    ("prelude", "body", "culprit"),
    [
        ("seen = []", "seen.append(line)\nyield line, 1", "seen.append(line)"),
        ("table = {'a': []}", "row = table['a']\nrow.append(line)\nyield line, 1", "row.append(line)"),
        ("count = 0", "global count\ncount += 1\nyield count, 1", "global count"),
        ("import random", "yield line, random.random()", "random.random()"),
        ("class C:\n    x = property(lambda _: 1)\nc = C()", "yield line, c.x", "c.x"),
        (
            "import typing\nclass R(typing.NamedTuple):\n a: str\n __str__ = lambda _: input()",
            "yield R(line), 1",
            "R(line)",
        ),
    ],
)
def test_a_function_with_effects_is_left_to_the_interpreter(sh, prelude, body, culprit):
    job = mf.Job(mapper_of(body, prelude))
    assert re.search(rf"called for each record, because .*{re.escape(culprit)}", job.explain())
    with pytest.raises(mf.UsageError, match=re.escape(culprit)):
        job.run(sh.write("a", "a\n"), engine=INLINE, compile=True)


@pytest.mark.parametrize(
    ("value", "reducer", "is_folded"),
    [
        ("len(line)", lambda key, values: [(key, sum(values))], True),
        ("len(line)", lambda key, values: [(key, sum(1 for _ in values))], True),
        ("len(line) / 3", lambda key, values: [(key, max(values))], True),
        ("len(line) / 3", lambda key, values: [(key, sum(values))], False),
        ("len(line)", lambda key, values: [(key, sum(each * each for each in values))], False),
        ("len(line)", lambda key, values: [(key, sorted(values)[0])], False),
    ],
)
def test_a_reducer_is_folded_only_if_no_bit_changes(sh, value, reducer, is_folded):
    job = mf.Job(mapper_of(f"yield line[:1], {value}"), reducer)
    assert ("inside the hash table" in job.explain()) == is_folded
    both_ways(job, sh.write("a", "".join(f"{n * n}\n" for n in range(3000))))


@pytest.mark.parametrize("fold", [mf.Sum(), mf.Mean(), mf.Min(), mf.Max(), mf.Count()])
@pytest.mark.parametrize("value", ["n", "n / 7", "(n, n / 3)", "n if n % 5 else n / 2", "n * 2**50", "n * 1e300"])
def test_numbers_are_folded_alike_once_the_table_knows_their_shape(sh, fold, value):
    source = sh.write("a", "".join(f"{n * 37 % 4001 - 1500}\n" for n in range(3000)))
    for key in "line[-1]", "(line[-1], n % 2)":
        both_ways(mf.Job(mapper_of(f"n = int(line)\nyield {key}, {value}"), fold), source)


def test_a_word_that_needs_the_interpreter_has_its_task_run_line_by_line(sh):
    job = mf.Job(mapper_of("for word in line.split():\n    yield int(word), 1"), mf.Sum())
    assert "each word" in job.explain()
    result = both_ways(job, sh.write("a", "1 2\n2 x 3\n" + "3\n" * 20), skip_bad=True)
    assert (dict(result), result.summary.skipped) == ({1: 1, 2: 1, 3: 20}, 1)


def test_a_variable_that_outlives_a_loop_over_a_set(sh):
    body = "for word in set(line.split()):\n    yield word, 1\nyield word, 2"
    both_ways(mf.Job(mapper_of(body), total), sh.write("a", "".join(f"a{n} b{n} c{n} d\n" for n in range(20))))


def test_a_handler_that_nothing_can_reach(sh):
    body = "try:\n    word = line\n    word\nexcept ValueError:\n    yield line, 0.5\nyield line, 1"
    assert list(both_ways(mf.Job(mapper_of(body), total), sh.write("a", "a\na\n"))) == [("a", 2)]


def test_a_notebooks_cell(sh):
    cell = "import re\ndef mapper(offset, line):\n    for word in re.findall('[a-z]+', line):\n        yield word, 1\n"
    linecache.cache["<cell>"], names = (0, None, cell.splitlines(True), "<cell>"), {}
    for statement in ast.parse(cell).body:
        exec(compile(ast.Module([statement], []), "<cell>", "exec"), names)
    assert list(mf.Job(names["mapper"], total).run(sh.write("a", "a,b a\n"), compile=True)) == [("a", 2), ("b", 1)]


def test_an_mrjob_script(sh):
    script = """
        from mrjob.job import MRJob
        from mrjob.step import MRStep
        class Lengths(MRJob):
            def steps(self):
                first = MRStep(mapper=self.words, combiner=self.add, reducer=self.add)
                return [first, MRStep(mapper=self.sizes, reducer=self.add)]
            def words(self, _, line):
                for word in line.split():
                    self.increment_counter("words", "all")
                    yield word.lower(), 1
            def sizes(self, word, count):
                yield [len(word), word[:1]], count / 2
            def add(self, key, counts):
                yield key, sum(counts)
        Lengths.run()
    """
    sh.write("job.py", textwrap.dedent(script))
    for text in ('a É "q" a\r\n悟空\n' * 9).encode(), b"\xef\xbb\xbfa\rb \xff\n":
        compiled, plain = (
            sh.run("mrjob", how, "-v", "job.py", sh.write("a", text)) for how in ("--compile", "--no-compile")
        )
        assert compiled.stdout == plain.stdout != b""
        assert re.findall(b"counter .*", compiled.stderr) == re.findall(b"counter .*", plain.stderr) != []
        assert b"step 2: 100.0% of records ran compiled" in compiled.stderr


scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text('a"\\\n\té')
    | st.integers(0, 10**12).map(lambda n: n / 1e4)
)
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner), max_leaves=5)


@given(st.lists(st.tuples(values, values), max_size=5))
def test_stored_pairs_are_written_as_their_objects_are(pairs):
    stored, direct = io.BytesIO(), io.BytesIO()
    mf.Job().run(mf.Items(pairs), stored, engine=INLINE)
    mf.Text().write(pairs, direct)
    assert stored.getvalue() == direct.getvalue()


@given(st.floats() | st.integers(0, 10**16).map(lambda n: n / 1e6) | st.integers(0, 10**5).map(lambda n: n / 100))
def test_a_float_is_written_as_its_repr(number):
    mf.Text().write([(None, number)], file := io.BytesIO())
    assert file.getvalue() == f"{number!r}\n".encode()


@given(st.lists(st.floats(-1e13, 1e13) | st.integers(-(10**7), 10**7).map(lambda n: n / 1000), min_size=1))
def test_rounding(numbers):
    body = "yield round(line), (round(line, 2), round(line, 0), f'{line:.2f}', f'{line:.9f}')"
    both_ways(mf.Job(mapper_of(body)), mf.Items(enumerate(numbers)))


@pytest.mark.parametrize(
    ("source", "condition", "is_apart"),
    [
        ("line", "True", True),
        ("line.lower()", "True", True),
        ("line.strip()", "not char.isspace()", True),
        ("line.strip()", "True", True),  # but spaces count only inside a line, which a task finds by a trial
        ("line.replace('a', ' b')", "True", True),
        ("line.replace('ab', 'c')", "True", False),
        ("line[1:]", "True", False),
    ],
)
@pytest.mark.parametrize("text", [" ab  悟空é𠮷 abcdefghijklmnop\t\r\n\n\u3000a b\rb", "ΟΔΟΣ ΣΑ\n"])
def test_each_character_once(sh, source, condition, is_apart, text):
    job = mf.Job(mapper_of(f"for char in {source}:\n    if {condition}:\n        yield char, 1"), total)
    assert ("each character" in job.explain()) == is_apart
    assert len(both_ways(job, sh.write("a", text * 3))) > 3


numbers = st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 2), max_size=80) | st.lists(
    st.floats(allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0]), max_size=80
)


@given(numbers, st.booleans())
def test_numbers_are_sorted_stably(values, reverse):
    def places(key, values):
        yield key, sorted(enumerate(values), key=lambda pair: pair[1], reverse=reverse)

    both_ways(mf.Job(lambda key, value: [(0, value)], places), mf.Items(enumerate(values)))


@pytest.mark.parametrize(
    "body",
    [
        "row = Row(*line.split(','))\nyield row.day, int(row.count) ** 2",
        "row = Typed._make(line.split(',', maxsplit=1))\nyield row.count, row",
        "day = datetime.strptime(line[:10], '%Y-%m-%d')\nyield (day.year, day.weekday()), (day - START).days",
        "yield date.fromisoformat(line[:10]), len(line.encode())",
        "yield max(map('-'.join, line.split(','))), 1",
        "yield from permutations(line.split('-'), 2)",
    ],
)
def test_named_tuples_dates_and_pairs(sh, body):
    prelude = textwrap.dedent("""
        import collections, typing
        from datetime import date, datetime
        from itertools import permutations
        Row, START = collections.namedtuple("Row", "day count"), datetime(2024, 1, 1)
        class Typed(typing.NamedTuple):
            day: str
            count: str
    """)
    job, path = mf.Job(mapper_of(body, prelude), mf.Max()), sh.write("a", "2024-01-31,7\n2024-02-29,-3\n" * 2)
    assert both_ways(job, path).summary.compiled == job.run(path, compile=True).summary.compiled == [(4, 4)]
