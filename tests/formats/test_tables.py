import csv
import gzip
import io
import json
import sys
from dataclasses import dataclass

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf


@dataclass
class Sale:
    item: str
    price: float


def read(path, format, split_size=None):
    return list(mf.Job(input=format).run(path, engine=mf.Inline(split_size=split_size)))


def write(pairs, name, output=None):
    mf.Job(output=output).run(mf.Items(pairs), name, engine=mf.Inline(), overwrite=True)
    return name


@given(
    st.lists(st.lists(st.text('a,;"\r\n 東', max_size=5), min_size=1, max_size=3), max_size=8),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "gbk", "utf-16"]),
    st.sampled_from([None, 1, 9]),
)
def test_csv_reads_what_the_csv_module_writes(sh, rows, quoting, encoding, split_size):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows)
    path = sh.write("a.csv", text.getvalue().encode(encoding))
    found = read(path, mf.Csv(",", header=False, encoding=encoding), split_size)
    assert [row for _, row in found] == [row for row in rows if "".join(row).strip(" ")]


def test_csv_rows_are_dicts_at_their_offsets(sh):
    path = sh.write("a.csv", "\ufeffid; id ;;\n1; a;x;\n\n2;b;;\n")
    assert read(path, mf.Csv()) == [(13, {"id": "1", "id_2": " a", "3": "x", "4": ""}), (22, {"id": "2", "id_2": "b"})]


def test_a_large_csv_is_dealt_with_its_header(sh):
    path = sh.write("a.csv.gz", gzip.compress(("n,text\n" + "".join(f'{n},"a\nb"\n' for n in range(9000))).encode()))
    assert [row for _, row in read(path, mf.Csv(), 1000)] == [{"n": str(n), "text": "a\nb"} for n in range(9000)]


def test_a_mapper_that_fails_names_the_line(sh):
    job = mf.Job(lambda _, row: [(int(row["n"]), 1)], input=mf.Csv())
    with pytest.raises(mf.JobError, match=r"a\.csv, line 4"):
        job.run(sh.write("a.csv", 'n,t\n1,"a\nb"\nx,c\n'), engine=mf.Inline(split_size=4))


def test_json_lines_in(sh):
    path = sh.write("a.jsonl", '{"a": [1, 2.5]}\n\n"x\u2028y"\r\nInfinity')
    assert read(path, mf.JsonLines()) == [(0, {"a": [1, 2.5]}), (17, "x\u2028y"), (26, float("inf"))]
    with pytest.raises(mf.InputError, match="line 2: it is not one JSON value"):
        read(sh.write("b.jsonl", "1\n2 3\n"), mf.JsonLines())


def test_parquet_in(sh):
    import pyarrow as pa

    rows = [{"n": n, "tags": [str(n)]} for n in range(7)]
    pq.write_table(pa.Table.from_pylist(rows), "a.parquet", row_group_size=2)
    sh.write("a.parquet.gz", gzip.compress((sh.folder / "a.parquet").read_bytes()))
    assert read("a.parquet", mf.Parquet(), 1) == read("a.parquet.gz", mf.Parquet()) == list(enumerate(rows))
    assert read("a.parquet", mf.Parquet(["n"]))[6] == (6, {"n": 6})


@pytest.mark.parametrize(
    "pairs, columns, text, rows",
    [
        ([("a", 1)], None, "key,value\na,1\n", [{"key": "a", "value": 1}]),
        ([(("a", 1), None)], None, "key_1,key_2\na,1\n", [{"key_1": "a", "key_2": 1}]),
        ([(7, Sale("tea", 1.5))], None, "key,item,price\n7,tea,1.5\n", [{"key": 7, "item": "tea", "price": 1.5}]),
        ([(None, {"a": 1}), (None, {"b": "x"})], None, "a,b\n1,\n,x\n", [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ([("a", {"x": 1})], None, 'key,value\na,"{""x"": 1}"\n', [{"key": "a", "value": '{"x": 1}'}]),
        ([("a\rb", 2)], ["word", "count"], 'word,count\n"a\rb",2\n', [{"word": "a\rb", "count": 2}]),
        ([("a", (2, "f"))], ["w", "n", "*in"], 'w,n,in\na,2,"[""f""]"\n', [{"w": "a", "n": 2, "in": ["f"]}]),
        ([], ["word", "count"], "word,count\n", []),
    ],
)
def test_pairs_as_rows(sh, pairs, columns, text, rows):
    assert sh.read(write(pairs, "out.csv", mf.Text(columns=columns))) == text
    assert pq.read_table(write(pairs, "out.parquet", mf.Text(columns=columns))).to_pylist() == rows


def test_json_lines_out(sh):
    pairs = [(("a", 1), Sale("=茶\n", 2**70)), (None, {"tags": {"b", "a"}}), ("k", None)]
    assert list(map(json.loads, sh.read(write(pairs, "out.jsonl")).splitlines())) == [
        {"key": ["a", 1], "value": {"item": "=茶\n", "price": 2**70}},
        {"tags": ["a", "b"]},
        "k",
    ]
    assert sh.read(write([("a", 1)], "out.jsonl", mf.JsonLines(columns=["word", "n"]))) == '{"word":"a","n":1}\n'


def test_formulas_stay_text(sh):
    texts = ["=1+1", "+1", "-a", "@a", " =1", "\t1", "-5", "a=1"]
    text = sh.read(write([(text, -1) for text in texts], "out.csv", mf.Csv(columns=["=a", "n"])))
    assert text.split("\n")[:-1] == ["'=a,n", *(f"'{text},-1" for text in texts[:6]), "-5,-1", "a=1,-1"]


def test_a_parquet_column_widens_late_or_is_refused(sh):
    pairs = [*((n, None) for n in range(300)), (0.5, "late")]
    assert pq.read_table(write(pairs, "out.parquet")).to_pylist()[-2:] == [
        {"key": 299.0, "value": None},
        {"key": 0.5, "value": "late"},
    ]
    with pytest.raises(mf.OutputError, match="one type"):
        write([(n if n < 512 else "text", 1) for n in range(513)], "mixed.parquet")


def test_parquet_bytes_do_not_depend_on_the_workers(sh):
    path = sh.write("a.txt", "\n".join(f"w{n % 1500}" for n in range(4000)))
    mf.jobs.words().run(path, "one.parquet", engine=mf.Inline())
    mf.jobs.words().run(path, "two.parquet", engine=mf.Local(workers=2, split_size=3000))
    assert (sh.folder / "one.parquet").read_bytes() == (sh.folder / "two.parquet").read_bytes()


def test_missing_pyarrow_gives_the_install_command(sh, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    for source, to in [(sh.write("a.parquet", ""), None), (sh.write("a.txt", "a"), "out.parquet")]:
        with pytest.raises(mf.Error, match="pip install pyarrow"):
            mf.jobs.top(1).run(source, to, engine=mf.Inline())


def test_html(sh):
    mf.jobs.top(1).run(sh.write("log", "<script>北京\n"), "out.html", engine=mf.Inline())
    assert "&lt;script&gt;北京" in sh.read("out.html") and "<title>Count by field 1" in sh.read("out.html")
