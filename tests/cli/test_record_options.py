"""Which format, header, columns and quotes a table is read with."""

import csv
import gzip
import io
import os
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf
from mapfold import limits

FILLER = 70_000  # more than is looked at to find a file's layout


def run(path, split_size=None, **options):
    job = mf.jobs.top(input=mf.Records(**options), n=None)
    return job.run(path, engine=mf.Inline(split_size=split_size))


def values(path, **options):
    """The same whether the file is cut or not."""
    whole, cut = (dict(run(path, size, **options)) for size in (None, 11 if os.path.getsize(path) < 999 else 9000))
    assert whole == cut
    return whole


@pytest.mark.parametrize(
    "name, with_field, without",
    [
        ("a.json.gz", "jsonl", "lines"),
        ("a.jsonl.2.gz", "jsonl", "jsonl"),
        ("logs.csv/A.NDJSON-20240131.zst", "jsonl", "jsonl"),
        ("a.csv.1", "csv", "csv"),
        ("a.v2.csv.2024-01-31_09", "csv", "csv"),
        ("a.csv.1.txt", "tsv", "lines"),
        ("a.csv/part.1", "tsv", "lines"),
        ("csv.1", "tsv", "lines"),
    ],
)
def test_the_name_chooses_the_format(name, with_field, without):
    assert (mf.Records(fields=1).format_of(name), mf.Records().format_of(name)) == (with_field, without)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("plan,price,seats\nbasic,free,unlimited\npro,9,5\nteam,20,50\n", "basic pro team"),
        ("name,city,\nbob,NY,\nann,LA,\n", "bob ann"),
        ("name,\nbob,5\nann,6\n", "bob ann"),
        (",x,y\nbob,a,b\nann,1,2\n", "bob ann"),
        ("#,name\na,bob\nb,ann\n", "a b"),
        ("#tag,name\n#a,bob\n#b,ann\n", "#a #b"),
        ("# x, y\n1,2\n3,4\n", "1 3"),
        ("## v4\n## more\n#chrom,at\nx,1\ny,2\n", "x y"),
        ("# made by a tool, version 1\nkind,n\ntea,1\nrice,2\n", "tea rice"),
        ("# one, two, three\n# four\nkind,n\ntea,a\nrice,b\n", "tea rice"),
        ("GDP\n\nland,2020,2021\nfr,1,2\n", "fr"),
        ("plan,price\n\nbasic,free\n\npro,9\n\nteam,20\n", "basic pro team"),
        ("Title\nkind|n\ntea|1\nrice|2\n", "tea rice"),
        ("genres\na|b\nc\nd|e|f\n", "a|b c d|e|f"),
        ("id,genres\nx,a|b\ny,c|d\n", "x y"),
    ],
)
def test_no_row_is_lost_and_no_title_counted(sh, text, expected):
    assert values(sh.write("a.csv", text), fields=1) == dict.fromkeys(expected.split(), 1)


@pytest.mark.parametrize(
    "text, rows",
    [
        ("name,city,\nbob,NY,note\nann,LA,5\ncy,LA,6\n", "bob ann cy"),
        ("user,,\nann,red,tall\nbob,3,4\ncy,5,6\n", "ann bob cy"),
        ("# name,city\nbob,NY\nann,LA\n", "bob ann"),
        ("#plan,price\nbasic,free\npro,9\n", "basic pro"),
        ("k,n\n\nb,some\nc,2\n", "b c"),
    ],
)
def test_a_doubt_is_settled_by_either_option(sh, text, rows):
    path = sh.write("a.csv", text)
    with pytest.raises(mf.InputError, match=r"--header if the first row .* --skip-rows [12] if line"):
        run(path, fields=1)
    assert values(path, fields=1, header=True) == values(path, fields=1, skip_rows=0) == dict.fromkeys(rows.split(), 1)
    assert values(path, fields=1, skip_rows=1) == dict.fromkeys(rows.split()[1:], 1)
    found = mf.Job(input=mf.Csv(header=True)).run(path, engine=mf.Inline())
    assert [next(iter(row.values())) for _, row in found] == rows.split()


def test_a_header_of_one_cell_means_one_column(sh):
    assert values(sh.write("a.csv", "tags\na;b\nc;d\n"), fields=1, header=True) == {"a;b": 1, "c;d": 1}


@pytest.mark.parametrize("name, encoding", [("a.csv", "utf-8-sig"), ("a.csv", "utf-16"), ("a.csv.gz", "utf-8")])
@pytest.mark.parametrize("lines", [1, FILLER // 4])
def test_skipped_lines_may_hold_anything(sh, name, encoding, lines):
    data = ('"a,b\n' * lines + "k,v\n" + '"x\ny",1\n' * 3 * lines).encode(encoding)
    path = sh.write(name, gzip.compress(data) if name.endswith(".gz") else data)
    assert values(path, fields="k", skip_rows=lines) == {"x\ny": 3 * lines}
    assert values(path, fields=2, skip_rows=lines + 1, header=False) == {"1": 3 * lines}
    assert values(path, fields=2, skip_rows=10**6) == {}


def test_the_summary_says_what_was_passed_over(sh):
    sh.write("in/a.csv", "Sales\n\nk,n\na,1\n")
    sh.write("in/b.csv", "k,n\na,none yet\na,1\na,2\n")
    assert sh.run("top", "in", "--field", 1).stderr.decode().splitlines()[:2] == [
        "in/a.csv: passed over lines 1 to 2, from 'Sales'",
        "in/b.csv: counted line 2 as data, though it has words where the rows below have numbers",
    ]
    result = mf.Job(input=mf.Csv(skip_rows=1)).run("in/a.csv", engine=mf.Inline())
    assert result.summary.notes == ["in/a.csv: passed over line 1, 'Sales'"]


@pytest.mark.parametrize(
    "options, expected",
    [
        ({"fields": "2020"}, "b"),
        ({"fields": "02"}, "c"),
        ({"fields": "03"}, "c"),
        ({"fields": "1"}, "a"),
        ({"fields": '"1"'}, "d"),
        ({"fields": "price, EUR"}, "e"),
        ({"fields": 'price, EUR,"x,y",1, 2'}, ("e", "f", "a", "b")),
        ({"fields": 1, "where": ["price, EUR = e", "2020 = b", "02 = c", '"a<b" = g']}, "a"),
    ],
)
def test_names_that_look_like_something_else(sh, options, expected):
    path = sh.write("a.csv", 'k,2020,02,1,"price, EUR","x,y",a<b\na,b,c,d,e,f,g\n')
    assert values(path, **options) == {expected: 1}


def test_such_names_in_json(sh):
    path = sh.write("a.jsonl", '{"2020": "a", "02": "b", "price, EUR": "c"}')
    assert values(path, fields="2020,02,price, EUR") == {("a", "b", "c"): 1}


@pytest.mark.parametrize("fields, advice", [("k, n", "no space after the comma"), ("x,y", """write '"x,y"'""")])
def test_a_comma_that_was_meant_the_other_way(sh, fields, advice):
    with pytest.raises(mf.InputError, match=advice):
        run(sh.write("a.csv", 'k,n,"x,y"\n1,2,3\n'), fields=fields)


def as_spark_writes(cell):
    escaped = cell.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"' if set(cell) & set('",\n') or not cell else cell


@given(st.lists(st.text('a,"\\\n', max_size=6), max_size=8), st.sampled_from([None, "backslash"]))
def test_backslash_quotes(sh, cells, quotes):
    cells.append('say "hi"')
    path = sh.write("a.csv", "k,v\n" + "".join(f"x,{as_spark_writes(cell)}\n" for cell in cells))
    assert values(path, fields="v", quotes=quotes) == Counter(cells)


@given(st.lists(st.text('a,"\\\n', max_size=6), max_size=8))
def test_a_backslash_is_ordinary_where_quotes_are_doubled(sh, cells):
    text = io.StringIO()
    csv.writer(text).writerows([("k", "v"), *(("x", cell) for cell in cells)])
    assert values(sh.write("a.csv", text.getvalue()), fields="v") == Counter(cells)


def test_backslash_quotes_that_first_come_late(sh):
    cell = 'say "hi",\n"x"'
    path = sh.write("a.csv", "k,v\n" + "x,y\n" * (FILLER // 4) + f"x,{as_spark_writes(cell)}\n" * 3000)
    assert values(path, fields="v") == {"y": FILLER // 4, cell: 3000}


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("cells", [["tea"], ['5" disk', "tea"], ["two\nlines", "a\tb"], ["a\nb"] * (FILLER // 6)])
def test_a_tsv_that_a_spreadsheet_quoted(sh, quoting, cells):
    text = io.StringIO()
    csv.writer(text, "excel-tab", quoting=quoting).writerows([("n", "v"), *enumerate(cells)])
    assert values(sh.write("a.txt", text.getvalue()), fields="v") == Counter(cells)


def test_a_spreadsheets_quotes_that_first_come_late(sh):
    path = sh.write("a.tsv", "x\ty\n" * (FILLER // 4) + 'x\t"Doe, Jane"\nx\t"5"" disk"\nx\t"rain"\nx\t"\n')
    assert values(path, fields="y") == {"y": FILLER // 4 - 1, "Doe, Jane": 1, '5" disk': 1, '"rain"': 1, '"': 1}
    assert '"Doe, Jane"' in values(path, fields=2)  # with no header, it is a log


@pytest.mark.parametrize(
    "cells", [['"rain"', "snow"], ['"a" b', '"c, d"'], ['"open', 'shut"'], ['5" disk', '"c, d"'], ['"open', "x"]]
)
def test_a_log_keeps_its_quotes(sh, cells):
    path = sh.write("a.tsv", "n\tquery\n" + "".join(f"1\t{cell}\n" for cell in cells))
    assert values(path, fields="query") == Counter(cells)


def test_quotes_as_told(sh):
    path = sh.write("a.tsv", '"a"\t"b, c"\n')
    assert values(path, fields=2, quotes="none") == {'"b, c"': 1}
    assert values(sh.write("a.log", '1\t"b"\n'), fields=2, quotes="doubled") == {"b": 1}
    assert values(sh.write("b.log", '1  "b\t\nc"\t2\n' * 9), fields=3, quotes="doubled", delimiter="blanks") == {"2": 9}


@given(st.lists(st.text('ab \t"', max_size=9), max_size=8))
def test_blanks_split_as_awk_does(sh, lines):
    lines = [line for line in lines if len(line.split()) != 1]
    path = sh.write("a.log", "\n".join(lines))
    expected = Counter(line.split()[1] for line in lines if line.split())
    assert values(path, fields=2, delimiter="blanks") == expected
    assert dict(mf.Job(mf.Field(2, delimiter="blanks"), mf.Sum()).run(path, engine=mf.Inline())) == expected
    whole_rows = values(path, delimiter="blanks")
    assert whole_rows == Counter(tuple(line.split()) for line in lines if line.split())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "gb18030"])
def test_tables_joined_with_their_boms(sh, encoding):
    path = sh.write("a.csv", ('\ufeff"k\tey",v\r\n"a\r\nb",1\r\n' * 3).encode(encoding))
    assert values(path, fields=1) == {"a\r\nb": 3}
    path = sh.write("b.csv", ('\ufeff"a\nb",1\n' * (FILLER // 8)).encode(encoding))
    assert values(path, fields=1, header=False) == {"a\nb": FILLER // 8}


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
@pytest.mark.parametrize("split_size", [None, 100_000])
def test_a_quote_that_is_never_closed_meets_its_limit(sh, monkeypatch, name, split_size):
    monkeypatch.setattr(limits, "QUOTED_ROW_BYTES", 1 << 20)
    data = b'k,v\na,1\n"b,2\n' + b"c,3\n" * 400_000
    with pytest.raises(mf.InputError, match=r"a quote that is not closed.* limit of 1 MiB, from line 3"):
        run(sh.write(name, gzip.compress(data, 1) if name.endswith(".gz") else data), split_size, fields=1)
    assert dict(run(sh.write("long.csv", f'k,v\na,"{"x" * 1_500_000}"\n'), split_size, fields=1)) == {"a": 1}


@pytest.mark.parametrize("split_size", [None, 4])
def test_the_first_fault_is_the_one_reported(sh, split_size):
    with pytest.raises(mf.InputError, match="line 2: a quote is out of place"):
        run(sh.write("a.csv", 'k\n""a\n"\nb'), split_size, fields=1)


def test_a_line_of_no_break_spaces_is_blank(sh):
    path = sh.write("a.txt", "a\n\xa0\n \xa0\t\n")
    plain = mf.Job(lambda key, line: mf.Field().map(key, line), mf.Sum()).run(path, engine=mf.Inline())
    assert values(path) == dict(plain) == {"a": 1}
