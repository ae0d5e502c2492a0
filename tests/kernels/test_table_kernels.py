"""The compiled readers of tables, against the ordinary path and against the standard library."""

import csv
import io
import json
import random
import re
import sys
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf
from mapfold.formats.tables.json_fields import JsonFields
from mapfold.formats.tables.selection import Selection, normal
from mapfold.formats.tables.tabular import Layout
from mapfold.kernels import JsonSplitter, needs_no_normalising

pytestmark = pytest.mark.kernels


class SlowField(mf.Field):
    """A subclass never takes the fast path."""


def outcome(mapper, input, split_size, skip_bad):
    try:
        result = mf.Job(mapper, mf.Sum(), input=input).run(
            "input", engine=mf.Inline(split_size=split_size), skip_bad=skip_bad
        )
    except mf.InputError as error:
        return re.sub(r"[\d,]+ records of", "", str(error))
    return list(result), result.summary.records, result.summary.pairs, result.summary.skipped


PIECES = [*'ab1,,,\t\t\n\n\r" \0', "\r\n", '""', "é", "e\u0301", "\xa0", "北", "x" * 20]
FIELDS = st.lists(st.integers(1, 3), min_size=1, max_size=2)
PATTERNS = st.sampled_from([None, None, "(a)|b"])


@given(
    st.lists(st.sampled_from(PIECES), max_size=60).map("".join),
    st.sampled_from([("csv", ","), ("tsv", "\t"), ("tsv", ",,"), ("csv", " "), ("tsv", "\0")]),
    FIELDS,
    st.sampled_from([(), (), "1 != a", "2 < 5"]),
    PATTERNS,
    st.sampled_from([None, 4]),
    st.booleans(),
)
def test_the_fast_path_changes_nothing(sh, text, dialect, fields, where, pattern, split_size, skip_bad):
    sh.write("input", text)
    records = mf.Records(dialect[0], fields=fields, delimiter=dialect[1], header=False, where=where)
    slow = outcome(SlowField(pattern=pattern), records, None, skip_bad)
    assert outcome(mf.Field(pattern=pattern), records, split_size, skip_bad) == slow
    for chosen in (fields, ()):
        slow = outcome(SlowField(*chosen, pattern=pattern), mf.Lines(), None, skip_bad)
        assert outcome(mf.Field(*chosen, pattern=pattern), mf.Lines(), split_size, skip_bad) == slow


def counted(input, **options):
    """What both paths give."""
    found = outcome(mf.Field(), input, options.get("split_size"), options.get("skip_bad", True))
    assert found == outcome(SlowField(), input, None, options.get("skip_bad", True))
    return found


CELLS = ["", "-", "7", "007", "7.", ".5", "7.0", "-7", "-0", "0.1", "6.999", "1e1", "+7", "7x", "٧", "1.2.3", "-."]
CELLS += ["0.10000000000000001", "9007199254740993", "a", "ab", "é", "e\u0301", "a b", "a\xa0b", "北", "😀", "\uffee"]


@pytest.mark.parametrize("sign", ["=", "!=", "<", "<=", ">", ">="])
def test_conditions_on_both_paths(sh, sign):
    sh.write("input", "".join(f"{cell}\t{number}\n" for number, cell in enumerate(CELLS)))
    for value in ["7", "0", "0.1", "0.10000000000000001", "-7.0", "1e400", "1e-400", "''", "a b", "é", "\uffee"]:
        counted(mf.Records(fields=2, where=f"1 {sign} {value}"))


KEYS = [
    '"a"',
    '"a"',
    '"b"',
    '"b"',
    '"A"',
    '"a.b"',
    '"A.b"',
    r'"\u0061"',
    r'"a\u002eb"',
    '"é"',
    r'"\u00e9"',
    '""',
    '" a "',
]
SCALARS = ["0", "-0", "-1", "10", "1.50", "-0.0", "0.000001", "0.0000001", "0.0000000", "1e3", "2E-400", "9" * 30]
SCALARS += ["true", "false", "null", '""', '"北 x"', r'"\"\\\/\b\f\n\r\t"', r'"\u0000\u00E9\u5317\ud83d\ude00"']
SCALARS += [f'"{"x" * 130}"']
DAMAGE = [*'{}[]",:\\ \t\0\x1f0-.eEux', "", "", "NaN", r"\ud83d", r"\ude00", "1e" + "9" * 20, "9" * 5000, "[" * 40]


def random_json(rng, depth=0):
    def joined(items):
        return ",".join(f"{rng.choice(['', '', ' '])}{item}{rng.choice(['', '', '', ' '])}" for item in items)

    kind = rng.random() * (0.55 if depth == 0 else 1 + depth)
    items = (random_json(rng, depth + 1) for _ in range(rng.randrange(4)))
    if kind < 0.5 or (depth == 1 and kind < 0.9):
        return "{" + joined(rng.choice(KEYS) + rng.choice([":", ": ", "\t:"]) + item for item in items) + "}"
    return f"[{joined(items)}]" if kind < 0.54 or 0.9 < kind < 1 else rng.choice(SCALARS)


def damaged(rng, line, pieces):
    at = rng.randrange(len(line))
    return line[:at] + rng.choice(pieces) + line[at + rng.randrange(2) :]


@pytest.mark.parametrize(
    "fields, names",
    [(("a", "é", "a"), ()), (("a.b", "b.a.b", "a", 1), ()), (("a.b", "a.1"), ("a.b",)), (("a.b", "b.é"), ())],
)
def test_the_json_scan_agrees_with_the_parser(fields, names):
    rng = random.Random(1)
    lines = [random_json(rng) for _ in range(5000)]
    lines += [damaged(rng, line, DAMAGE) for line in lines] + ['{"a":' * 40 + "1" + "}" * 40]
    format, layout = JsonFields(Selection(fields), None), Layout(names)
    parser = format.parser(layout)
    for line in map(str.encode, filter(lambda line: line.strip(" \t"), lines)):
        try:
            expected = tuple("" if cell is ... else cell for cell in parser.cells(line))
        except ValueError as error:
            expected = str(error)
        ((_, found),) = format.splitter(layout).rows(bytearray(line), 0, None)
        assert (found, list(map(type, found))) == (expected, list(map(type, expected))), line


def test_plain_json_needs_no_parser():
    row = {"n": -1.5, "tags": [1, {"a": None}], "user": {"城市": '北 "京"', "ok": True}, "none": None}
    splitter = JsonSplitter([["n"], ["user", "城市"], ["user", "ok"], ["none"]], parser=None)
    assert splitter.rows(bytearray(json.dumps(row), "ascii"), 0, None) == [(0, ("-1.5", '北 "京"', "true", ""))]


@pytest.mark.parametrize("seed", range(4))
def test_json_lines_on_both_paths(sh, seed):
    rng = random.Random(seed)
    lines = [f'{{"a":{random_json(rng, 2)},"b":{random_json(rng, 2)}}}' for _ in range(300)]
    sh.write("input", "\n".join(damaged(rng, line, DAMAGE) if rng.random() < 0.1 else line for line in lines))
    options = [{"fields": "a"}, {"fields": "b,a"}, {"fields": "b", "where": "a != 0"}][seed % 3]
    assert counted(mf.Records("jsonl", **options), split_size=999)[0]


VISIT = r'10.0.0.1 - ann [01/Jan/2020:00:00:00 +0000] "GET /a\x20\"b HTTP/1.1" 200 17 "-" "Tab \\ 7"'


def test_a_damaged_access_log_on_both_paths(sh):
    rng = random.Random(1)
    sh.write("input", "\n".join(damaged(rng, VISIT, [*'"\\ []-1\t\n', ""]) for _ in range(500)))
    rows = dict(counted(mf.Records("access", fields="ip,path,size,agent"))[0])
    assert rows["10.0.0.1", '/a "b', "17", "Tab \\ 7"] > 100


@pytest.mark.parametrize("odd", [0.001, 0.02, 0.5])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_long_csv_is_cut_between_rows(sh, odd, quoting):
    rng = random.Random(1)
    awkward = ['"', "\n", ",", '",\n"', '"\n', "x,y\n" * 700, '"x","y"\n' * 400]
    rows = [
        [rng.choice(awkward) + "z" if rng.random() < odd else "a" for _ in "kv"] for _ in range(int(300 / odd**0.6))
    ]
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows)
    sh.write("input", text.getvalue())
    expected = sorted(Counter((k.strip(" "), v) for k, v in rows).items())
    records = mf.Records("csv", fields="1,2", delimiter=",", header=False)
    for split_size in (3000, 9000, 70_000, None):
        assert outcome(mf.Field(), records, split_size, False)[0] == expected


@given(
    st.lists(st.tuples(st.none() | st.sampled_from(CELLS), st.none() | st.integers(0, 9)), min_size=1, max_size=30),
    st.sampled_from(["string", "large_string", "binary", "dictionary"]),
    st.sampled_from(["text", "n", "n,text", "both.text", "both.n,text", "both", "list.1"]),
    st.sampled_from([(), "n < 5", "text != a", "text > 5"]),
    st.sampled_from([None, 1500]),
    st.booleans(),
)
def test_parquet_on_both_paths(sh, rows, kind, fields, where, split_size, skip_bad):
    import pyarrow as pa
    import pyarrow.parquet as pq

    text = pa.array([text for text, _ in rows], pa.string())
    columns = {
        "text": text.dictionary_encode() if kind == "dictionary" else text.cast(kind),
        "n": pa.array([n for _, n in rows], pa.int64()),
        "both": [{"text": text, "n": n} if n != 3 else None for text, n in rows],
        "list": pa.array([[text] * (n or 0) for text, n in rows], pa.list_(pa.string())),
    }
    pq.write_table(pa.table(columns), "input", row_group_size=11)
    counted(mf.Records("parquet", fields=fields, where=where), split_size=split_size, skip_bad=skip_bad)


@pytest.mark.parametrize("values", [[b"a", b"\xff"], [b"\xc3", b"\xa9"]])
def test_parquet_text_that_does_not_decode(sh, values):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({"text": pa.array(values).view(pa.string())}), "input")
    assert "cannot read input as Parquet" in counted(mf.Records("parquet", fields="text"))


def test_no_character_that_may_change_passes_for_normal():
    characters = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000 and code < 0x30000]
    joining = {parts[-1] for each in characters if len(parts := unicodedata.normalize("NFD", each)) > 1}
    odd = [each for each in characters if normal(each) != each or unicodedata.combining(each)]
    for number, character in enumerate([*odd, *joining, "\u2007", "\u202f"]):
        text = ("x" * (number % 200) + character + "y" * (number % 2 * 200)).encode()
        assert not needs_no_normalising(text), ascii(character)
    assert needs_no_normalising("“Café”, мир, 悟空，八戒。ひらがな 한글 😀".encode() * 9)
