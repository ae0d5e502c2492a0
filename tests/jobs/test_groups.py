"""Groups and measures give what a few lines of plain Python do, from bytes and record by record."""

import csv
import gzip
import io
from collections import Counter, defaultdict
from decimal import Decimal, localcontext
from fractions import Fraction
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mapfold as mf

pytestmark = pytest.mark.kernels
CELLS = st.sampled_from(["a", "b", "a b", "é", "e\u0301", "悟空", "10", "9", "a\1", "x" * 40, "NA", ""])
NUMBERS = st.sampled_from(
    ["1", "-7", "0.10", "2.5", "-", "", "n/a", "1e2", "+3", ".5", "9" * 18, "9" * 25, "0." + "1" * 16]
)
ROWS = st.lists(st.tuples(CELLS, CELLS, CELLS, NUMBERS), min_size=1, max_size=40)
NOVEL = "序 cat\n第二回 a\ncat dog\ncat\n第一回 b\ndog\n第二回 c\ncat\n"
HIT = '192.0.2.1 - - [{}] "GET /a HTTP/1.1" 200 5\n'


class OneByOne(mf.InputFormat):
    """The records of a format, with no batches."""

    def __init__(self, format):
        self.format = format

    def read(self, split):
        return self.format.for_file(split).read(split)


def both_ways(job, source):
    rows = list(job.run(source, engine=mf.Inline(split_size=200)))
    assert repr(list(job.replace(input=OneByOne(job.input)).run(source, engine=mf.Inline()))) == repr(rows)
    return rows


def write_table(sh, rows):
    text = io.StringIO()
    csv.writer(text).writerows([("item", "group", "who", "price"), *rows])
    return sh.write("a.csv", text.getvalue())


def by_value(cell):
    return (0, int(cell)) if cell.isdecimal() else (1, cell)


@settings(max_examples=25)
@pytest.mark.parametrize("measure", ["count", "sum", "mean", "distinct"])
@given(rows=ROWS, n=st.sampled_from([None, 1, 2]), sort=st.sampled_from(["count", "item"]), least=st.integers(1, 2))
def test_measures_in_groups(sh, measure, rows, n, sort, least):
    values = defaultdict(list)
    for item, group, who, price in ([normalize("NFC", cell) for cell in row] for row in rows):
        value = {"count": "1", "distinct": who}.get(measure, price)
        if value not in ("", "-", "n/a", "NA") and not (measure == "distinct" and value in values[item, group]):
            values[item, group].append(value)
    with localcontext(prec=100):
        totals = {
            key: len(each) if measure in ("count", "distinct") else sum(map(Decimal, each))
            for key, each in values.items()
            if len(each) >= least
        }
    if measure == "mean":
        totals = {key: float(Fraction(total) / len(values[key])) for key, total in totals.items()}
    order = (lambda key: (-Fraction(totals[key]), key)) if sort == "count" else (lambda key: by_value(key[0]))
    expected = [
        (key, totals[key])
        for group in sorted({group for _, group in totals}, key=by_value)
        for key in sorted((key for key in totals if key[1] == group), key=order)[:n]
    ]
    options = {} if measure == "count" else {measure: "who" if measure == "distinct" else "price"}
    job = mf.jobs.top("item", by="group", n=n, sort=sort, min_count=least, **options)
    assert both_ways(job, write_table(sh, rows)) == expected


@settings(max_examples=15)
@given(rows=ROWS, ngram=st.integers(1, 2))
def test_words_and_phrases_by_a_field(sh, rows, ngram):
    source, input, mapper = write_table(sh, rows), mf.Records(fields="item,who"), mf.Words(ngram=ngram)
    rows = [(row[::2], normalize("NFC", row[1])) for row in rows]
    words = Counter((word, group) for cells, group in rows for word, _ in mapper.map(0, cells))
    assert dict(both_ways(mf.jobs.words(mapper, input=input, by="group"), source)) == words
    assert both_ways(mf.jobs.phrases(["悟", "a b"], input=input, by="group"), source) == [
        ((phrase, group), sum(cell.count(phrase) for cells, each in rows if each == group for cell in cells))
        for phrase in ("悟", "a b")
        for group in sorted({group for _, group in rows}, key=by_value)
    ]


def test_a_sum_has_the_places_of_its_longest_term(sh):
    source = sh.write("a.tsv", "tea\t0.10\ntea\t0.2\ntea\t1\nrice\t4\nsalt\t-\n")
    assert sh.lines("top", source, "--field", 1, "--sum", 2) == ["rice\t4", "tea\t1.30"]


@pytest.mark.parametrize("cell", ["1,200", "$5", "inf", "1e999999999", "1" * 200])
def test_a_cell_that_is_no_number_is_a_bad_record(sh, cell):
    source = sh.write("a.tsv", f"a\t1\na\t{cell}\n")
    with pytest.raises(mf.InputError, match=r"a\.tsv, line 2: field 2 "):
        mf.jobs.top(1, sum=2).run(source)
    assert list(mf.jobs.top(1, sum=2).run(source, skip_bad=True)) == [("a", 1)]


def test_distinct_values_spill(sh):
    source = sh.write("a.tsv", "".join(f"{n % 3}\tvisitor {n % 30_000}\n" for n in range(60_000)))
    rows = mf.jobs.top(1, distinct=2).run(source, engine=mf.Inline(memory="1M"))
    assert list(rows) == [(item, 10_000) for item in "012"]


@pytest.mark.parametrize(
    "job",
    [
        mf.jobs.top(1, by=r"2 ~ \d", distinct=2),
        mf.jobs.top(1, by_file=True, mean=2),
        mf.jobs.top(2, by_section="^a\t1", sum=2, sort="item"),
        mf.jobs.words(by=1, input=mf.Records(fields=2), n=2),
        mf.jobs.phrases(mf.Phrases(aliases={"x": ["1", "2"]}, whole_words=True), by_file=True),
        mf.jobs.phrases(["1.5"], context=3),
    ],
)
def test_workers_and_partitions_change_nothing(sh, job):
    sources = [sh.write(name, "".join(f"{'ab'[n % 2]}\t{n % 70 / 4}\n" for n in range(300))) for name in "xy"]
    rows = list(job.replace(partitions=3).run(sources, engine=mf.Local(2, split_size=500)))
    assert rows and rows == list(job.run(sources, engine=mf.Inline()))


def test_a_group_may_be_part_of_a_field(sh):
    source = sh.write("a.log", "09:01\ttea\n10:00\trice\nlate\ttea\n09:30\ttea\n")
    assert both_ways(mf.jobs.top(2, by=r"1 ~ ^\d\d"), source) == [(("tea", "09"), 2), (("rice", "10"), 1)]


@pytest.mark.parametrize("size", [8, "1M"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", NOVEL.encode()),
        ("a.txt", NOVEL.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.txt", NOVEL.encode("utf-16")),
        ("a.gz", gzip.compress(NOVEL.encode())),
    ],
)
def test_sections_keep_their_reading_order_and_stay_apart(sh, name, content, size):
    sources, engine = [sh.write(name, content), sh.write("0.txt", "第三回\n")], mf.Inline(split_size=size)
    result = mf.jobs.phrases(["cat"], by_section="^第(.)回").run(sources, engine=engine)
    assert [(section, n) for (_, section), n in result] == [("", 1), ("二", 2), ("一", 0), ("二", 1), ("三", 0)]
    assert result.counters["sections"] == 4
    words = mf.jobs.words(mf.Words(pattern="cat|dog"), by_section="^第(.)回", n=1).run(sources, engine=engine)
    assert list(words) == [(("cat", ""), 1), (("cat", "二"), 2), (("dog", "一"), 1), (("cat", "二"), 1)]


@pytest.mark.parametrize("heading", ["Scène 1", "Sce\u0300ne 1", "Scène\u00a01"])
def test_a_heading_is_matched_as_it_looks(sh, heading):
    rows = mf.jobs.phrases(["x"], by_section=r"^Scène \d").run(sh.write("a.txt", f"{heading}\nx\n"))
    assert list(rows) == [(("x", "Scène 1"), 1)]


def test_a_bad_line_in_a_section_of_a_stream_has_its_number(sh):
    message = sh.fails("words", "-", "--by-section", "^#", stdin=b"a\n# 1\nb\n# 2\nc\n\xff\n")
    assert "line 6" in message


def test_dates_and_hours_are_the_logs_own(sh):
    times = ["31/Jan/2024:23:59:59 -0800", "2024-01-31T23:00:00+01:00", "01/Dec/2023:00:00:00 +0000"]
    source = sh.write("log", "".join(map(HIT.format, times)))
    job = mf.jobs.top(input=mf.Records("access", fields="date,hour", where="path !~ css"), sort="item")
    assert both_ways(job, source) == [(("2023-12-01", "2023-12-01T00"), 1), (("2024-01-31", "2024-01-31T23"), 2)]
    with pytest.raises(mf.InputError, match="line 1: it has no field date"):
        job.run(sh.write("log", HIT.format("31/Foo/2024:23:59:59 -0800")))


def test_numbers_sort_by_value_before_text(sh):
    items = ["-3", "0.5", "02", "2", "10", "1e3", *map(str, range(10**20, 10**20 + 5)), "#", "a"]
    source = sh.write("a.txt", "\n".join(reversed(items)))
    assert [item for item, _ in mf.jobs.top(sort="item").run(source)] == items


@pytest.mark.parametrize(
    "options", [{"by": 1}, {"sum": 1}, {"by_file": True, "by_section": "a"}, {"by": "1,2"}, {"by_section": "("}]
)
def test_options_that_do_not_fit_are_refused(options):
    with pytest.raises(mf.UsageError):
        mf.jobs.top(**options)


@pytest.mark.parametrize("kind", ["words", "space", "chars"])
@pytest.mark.parametrize("ngram", [1, 2])
def test_short_tokens_are_stop_words(sh, kind, ngram):
    text = "a big red ox ran off, 我 喜欢 北京 é éé ééé"
    short = [token for token in mf.Tokenizer(kind)(text) if len(token) < 3]
    rows = both_ways(mf.jobs.words(mf.Words(kind, ngram=ngram, min_length=3)), sh.write("a.txt", text))
    assert rows == list(mf.jobs.words(mf.Words(kind, ngram=ngram, stopwords=short)).run("a.txt"))


def test_function_words_are_left_out_and_no_others():
    tokenizer = mf.Tokenizer(stop_language="zh,en", keep_case=True)
    assert tokenizer("The man doesn’t work in the world，我们喜欢北京") == ["man", "work", "world", "喜欢", "北京"]
    with pytest.raises(mf.UsageError, match="choose from"):
        mf.Tokenizer(stop_language="xx")


def test_ngrams_of_a_very_long_line_are_counted_from_bytes(sh, monkeypatch):
    monkeypatch.setattr(mf.Words, "map", lambda *_: pytest.fail("the line was left to the mapper"))
    source = sh.write("a.txt", "alphabetical bibliographical, characteristically " * 400_000)
    counts = dict(mf.jobs.words(mf.Words(ngram=2)).run(source, engine=mf.Inline()))
    assert counts == {"alphabetical bibliographical": 400_000, "characteristically alphabetical": 399_999}
