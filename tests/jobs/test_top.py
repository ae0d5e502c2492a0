import gzip
import json
import sys
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf

ROWS = [["time", "query", "rank"], ["1", "rain", "1"], ["2", "café au lait", "2"], ["3", "rain", "1"]]
QUERIES = [("rain", 2), ("café au lait", 1)]
VISIT = (
    '192.0.2.1 - ann lee [01/Jan/2020:00:00:00 +0000] "GET /a b HTTP/1.1" 200 - "-" "Tab 7\\" \\xe5\\x8c\\x97\\xff"\n'
)


def table(delimiter=",", end="\n", rows=ROWS):
    return "".join(delimiter.join(row) + end for row in rows)


def top(path, format=None, *, pattern=None, split_size=None, skip_bad=False, **records):
    job = mf.jobs.top(input=mf.Records(format, **records), pattern=pattern, n=None)
    return list(job.run(path, engine=mf.Inline(split_size=split_size), skip_bad=skip_bad))


SAVED_AS = {
    "clean": table(),
    "semicolons": table(";"),
    "tabs": table("\t"),
    "crlf": table(end="\r\n"),
    "cr": table(end="\r"),
    "no last line end": table().rstrip(),
    "bom": "\ufeff" + table(),
    "utf-16": table("\t").encode("utf-16"),
    "header case": table().replace("query", " QUERY "),
    "title": "Searches, by day\n\n" + table(";"),
    "title right above": "Searches\n" + table(),
    "padded title": "Searches,,\n,,\n" + table(),
    "export details": "Query,all\nExported,today\n\n" + table(),
    "sep line": "\ufeffsep=|\r\n" + table("|"),
    "empty rows": table(end="\n,,\n \n\n"),
    "all quoted": table(rows=[[f'"{cell}"' for cell in row] for row in ROWS]),
    "padded quotes": table(" , ", rows=[[f'"{cell}"' for cell in row] for row in ROWS]),
    "padding": table(", \xa0"),
    "last delimiter": table(end=",\n"),
    "decimal commas": table(";").replace("1", "1,5").replace("2", "2,5").replace("3", "3,5"),
    "decomposed": table().replace("é au", "e\u0301\xa0au"),
}


@pytest.mark.parametrize("field", ["query", 2])
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_csv_as_people_save_it(sh, form, field):
    path = sh.write("a.CSV", SAVED_AS[form])
    assert top(path, fields=field) == top(path, fields=field, split_size=7) == QUERIES


def test_names_tell_a_header_from_a_title_as_wide(sh):
    assert top(sh.write("a.csv", "When,What,Where\n" + table()), fields="query") == QUERIES


def test_a_first_row_without_numbers_is_still_data(sh):
    path = sh.write("a.csv", ",x,y\na,n/a,\n\na,-,-\n" + "a,1,2\n" * 5)
    assert top(path, fields=1) == [("a", 7)]


@pytest.mark.parametrize(
    "name, content, options, message",
    [
        ("a.csv", "k,n\na,1\n\nb,some\nc,2\n", {"fields": 1}, "title or with its header"),
        ("a.csv", table(), {"fields": "rain"}, "no column 'rain'; its columns are 'time', 'query', 'rank'"),
        ("a.csv", table(), {"fields": 4}, "no column 4"),
        ("a.csv", table(), {"fields": 1, "where": "nope = 1"}, "no column 'nope'"),
        ("a.csv", "a,b,c\n,-,$\n" + "x,1,2\n" * 3, {"fields": 1}, "line 2, looks like units"),
        ("a.csv", "id,id\n1,2\n", {"fields": "id"}, "columns 1 and 2"),
        ("a.csv", "a,b;c\n1,5;2\n", {"fields": 1}, "commas or semicolons"),
        ("a.csv", "tags\na;b\nc;d\n", {"fields": 1}, "title or with its header"),
        ("a.csv", "a,b\n(s),[kg]\n" + "1,2\n" * 5, {"fields": "a"}, "line 2, looks like units"),
        ("a.csv", 'k,v\na,1\n"b,2\nc,3\n', {"fields": "k"}, "line 3: a quote opens"),
        ("a.csv", "城市,数\n北京,1\n".encode("gbk"), {"fields": "城市"}, "--encoding"),
        ("a.csv", bytes(100), {"fields": 1}, "binary"),
        ("a.txt", table(), {"fields": "query"}, "--format csv"),
        ("a.jsonl", '{"id": 1, "text": ""}\n', {}, "--field; its columns are 'id', 'text'"),
        ("a.jsonl", '{"id": 1}\n', {"fields": "txt"}, "no column 'txt'.*'id'"),
        ("a.jsonl", '[\n {"id": 1}\n]\n', {"fields": "id"}, "one JSON array"),
        ("a.parquet", "not parquet", {"fields": "id"}, "as Parquet"),
    ],
)
def test_what_cannot_be_skipped(sh, name, content, options, message):
    with pytest.raises(mf.InputError, match=message) as raised:
        top(sh.write(name, content), skip_bad=True, **options)
    assert name in str(raised.value)


@pytest.mark.parametrize("split_size", [None, 5])
@pytest.mark.parametrize(
    "name, content, options, message",
    [
        ("a.log", "a\tx\n\nb\n", {"fields": 2}, "line 3: it has no field 2.*--delimiter"),
        ("a.log", "1\tx\n1,5\ty\n", {"fields": 2, "where": "1 < 2"}, "line 2: field 1 is '1,5', not a number"),
        ("a.csv", 'k,v\n"a\nb",x\nc,d,e\n', {"fields": "v"}, "line 4: it has more cells"),
        ("a.csv", 'k,v\n"a"b,y\nc,x\n', {"fields": "v"}, "line 2: a quote is out of place"),
        ("a.csv", b'k,v\n"\n",x\n\xff,y\n', {"fields": "v"}, "line 4: the bytes ff"),
        ("a.csv.gz", gzip.compress(b"Title\n\nk,v\na,x\nb\n", mtime=0), {"fields": "v"}, "line 5: it has no field v"),
        ("a.jsonl", '{"v": "x"}\n{"v": \n', {"fields": "v"}, "line 2: it is not one JSON value"),
        ("a.jsonl", '{"v": "x"}\n[1]\n', {"fields": "v"}, "line 2: it has no field v"),
        ("a.jsonl", '{"v": "x"}\n{"v": ' + "[" * 500_000, {"fields": "v"}, "line 2: .*nested too deeply"),
        ("a.log", VISIT.replace("GET", "x") + "hello\n", {"format": "access", "fields": 3}, "line 2: .*log format"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_row_is_named_or_skipped(sh, name, content, options, message, split_size):
    with pytest.raises(mf.InputError, match=f"(?s){name}, {message}.*--skip-bad"):
        top(sh.write(name, content), split_size=split_size, **options)
    assert top(name, split_size=split_size, skip_bad=True, **options) == [("x", 1)]


def test_blank_rows_do_not_hide_a_wrong_option(sh):
    with pytest.raises(mf.InputError, match="too many to skip"):
        top(sh.write("log", "a\n\n\t\n" * 20), fields=2, skip_bad=True)


@pytest.mark.parametrize(
    "where, expected",
    [
        ("2 <= 10", "abc"),
        ("2>9.5", "bd"),
        ("2 > 12345678901234567890", "d"),
        ("2 = 007", "c"),
        ("2 = 7", ""),
        ("2 = ''", "e"),
        ("2 != 9", "bcdef"),
        ("2 ~ ^1", "bd"),
        ("1 >= e", "ef"),
        (["2 < 10", "1 != a"], "c"),
    ],
)
def test_where(sh, where, expected):
    path = sh.write("log", "a\t9\nb\t1e1\nc\t007\nd\t12345678901234567891\ne\t\nf\t-\n")
    assert "".join(item for item, _ in top(path, fields=1, where=where)) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"fields": 0},
        {"fields": "a,,b"},
        {"where": "status"},
        {"where": "a => 1"},
        {"where": "a ~ ("},
        {"delimiter": ""},
        {"format": "csv", "delimiter": "::"},
        {"format": "lines", "fields": 1},
        {"fields": "a", "header": False},
        {"format": "access", "where": "time > 01/Jan"},
    ],
)
def test_senseless_options(options):
    with pytest.raises(mf.UsageError):
        mf.Records(**options)


def test_a_pattern_replaces_the_first_field(sh):
    path = sh.write("log", "09:10\ta\n09:59\ta\nnoon\tb\n")
    assert top(path, fields="1,2", pattern=r"(\d\d)") == [(("09", "a"), 2)]
    assert top(path, pattern=r"\d+:") == [("09:", 2)]


def test_whole_rows_of_any_width_fill_one_column(sh):
    mf.jobs.top().run(sh.write("a.csv", "k,v\na,1\na,1\n"), "out.jsonl", engine=mf.Inline())
    assert sh.read("out.jsonl") == '{"item":["a","1"],"count":2}\n'
    with pytest.raises(mf.OutputError, match="more than the columns"):
        mf.Job(output=mf.Csv(columns=["item", "count"])).run(mf.Items([(("a", "b"), 1)]), "out.csv")


def test_each_file_has_its_own_header(sh):
    sh.write("in/a.csv", "k,v\nx,1\n")
    sh.write("in/b.csv", "V;K\n1;x\n")
    sh.write("in/c.jsonl", '{"K": "x"}\n')
    sh.write("in/d.txt", "v\tk\n1\tx\n")
    sh.write("in/empty.csv", "")
    assert top("in", fields="k") == [("x", 4)]


@pytest.mark.parametrize("split_size", [None, 3])
def test_cells_are_split_after_decoding(sh, split_size):
    path = sh.write("a.csv", 'k|v\n東"|1\n"東\n|"|1\n東"|2\n'.encode("gbk"))
    found = top(path, fields="k", delimiter="|", encoding="gbk", split_size=split_size)
    assert found == [('東"', 2), ("東\n|", 1)]


def test_access_log(sh):
    path = sh.write("log", VISIT + '::1 - - [02/Jan/2020:00:00:00 +0000] "-" 408 0\n')
    assert top(path, "access", fields="IP,method,path,status,size") == [
        (("192.0.2.1", "GET", "/a b", "200", "-"), 1),
        (("::1", "-", "", "408", "0"), 1),
    ]
    assert top(path, "access", fields="agent", where="status < 400") == [('Tab 7" 北\\xff', 1)]


def test_json_values_as_text(sh):
    values = ['"007"', "7", "1.50", "true", "null", '[1, {"a": 2.0}]', "NaN", "123456789012345678901234567890"]
    path = sh.write("a.jsonl", "".join(f'{{"v": {value}, "user": {{"Tags": [{value}]}}}}\n' for value in values))
    expected = sorted((text, 1) for text in ["007", "7", "1.50", "true", "", '[1,{"a":2.0}]', "NaN", values[-1]])
    assert top(path, fields="v") == top(path, fields="user.tags.1") == expected


def test_parquet_fields(sh):
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = [{"n": n, "user": {"name": "ab"[n % 2]} if n else None} for n in range(5)]
    pq.write_table(pa.Table.from_pylist(rows), "a.parquet", row_group_size=2)
    assert top("a.parquet", fields="USER.name", where="n < 4", split_size=99) == [("b", 2), ("", 1), ("a", 1)]
    with pytest.raises(mf.InputError, match="'n', 'user'"):
        top("a.parquet")


def test_the_commands_read_and_write_parquet_without_numpy(sh):
    def run(*arguments):
        done = sh.run("-Ximporttime", "-m", "mapfold", *arguments, program=[sys.executable])
        assert done.returncode == 0 and b"pyarrow.lib" in done.stderr and b"numpy." not in done.stderr
        return done.stdout

    run("words", sh.write("a.txt", "a b c a"), "-o", "a.parquet")
    assert run("top", "a.parquet", "--field", "count") == b"1\t2\n2\t1\n"


def test_field_in_a_job_of_ones_own(sh):
    job = mf.Job(mf.Field(2), mf.Sum()).top(1)
    assert "straight from bytes" in job.explain() and "straight from bytes" in mf.jobs.top("query").explain()
    assert list(job.run(sh.write("log", table("\t")), engine=mf.Inline())) == [("rain", 2)]
    by_name = mf.Job(mf.Field("Query"), mf.Sum(), input=mf.Csv()).top()
    assert list(by_name.run(sh.write("a.csv", table()), engine=mf.Inline())) == QUERIES


def test_the_command(sh):
    rows = "Report\n\nk,v\n" + '"x,\ny",1\n' * 20_000 + "z,2\nshort\n"
    options = ["--format", "csv", "--field", "k", "--where", "v = 1", "--split-size", "16K", "--skip-bad"]
    done = sh.run("top", "-", *options, "--workers", 2, stdin=rows.encode())
    assert done.stdout == b"x,\\ny\t20000\n"
    assert "line 40005: it has no field v" in done.stderr.decode()
    assert "20,002 records read, 20,000 matched, 1 skipped, 1 distinct" in done.stderr.decode()


def test_every_value_is_composed_on_the_fast_path(sh):
    letters = map(chr, [*range(0x21, 0x2000), *range(0x3FF0, 0xA010, 5), 0x212B, 0xF900])
    values = ["a" * (ord(letter) % 40) + f"e{letter}." for letter in letters]
    expected = Counter(unicodedata.normalize("NFC", value).replace("\xa0", " ") for value in values)
    for fold in (mf.Sum(), mf.Count()):
        job = mf.Job(mf.Field(1), fold)
        assert dict(job.run(sh.write("log", "\n".join(values)), engine=mf.Inline(memory="32M"))) == expected


@given(st.lists(st.tuples(st.text('ab"\\\n北\0', max_size=3), st.integers(0, 3), st.booleans()), min_size=1))
def test_json_lines_against_a_counter(sh, rows):
    sh.write("a.jsonl", "".join(json.dumps({"K" if upper else "k": k, "n": n}) + "\n" for k, n, upper in rows))
    expected = Counter((k, str(n)) for k, n, _ in rows if n > 0)
    assert dict(top("a.jsonl", fields="k,n", where="n > 0", split_size=40)) == expected
