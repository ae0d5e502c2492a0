"""Access logs and JSON Lines, as servers and programs really write them."""

import gzip
import json
import pickle

import pytest

import mapfold as mf


class SlowField(mf.Field):
    """A subclass never takes the fast path."""


def run(job, source, to=None, split_size=None):
    return dict(job.run(source, to, engine=mf.Inline(split_size=split_size)))


def top(source, format=None, split_size=None, **options):
    input = mf.Records(format, **options)
    fast, slow = (
        run(mf.Job(kind(), mf.Sum(), input=input), source, None, split_size) for kind in (mf.Field, SlowField)
    )
    assert fast == slow
    return fast


REQUEST = '[01/Jan/2024:00:00:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "my  agent"'
CELLS = ("01/Jan/2024:00:00:00 +0000", "GET", "/a", "200", "5", "-", "my  agent")


@pytest.mark.parametrize("gap", [" ", "   ", "\t"])
@pytest.mark.parametrize(
    ("start", "ip", "vhost"),
    [
        ("192.0.2.1 - -", "192.0.2.1", ""),
        ("192.0.2.1 ident ann", "192.0.2.1", ""),
        ("client.test - ann lee", "client.test", ""),
        ("site.test:80 192.0.2.1 - -", "192.0.2.1", "site.test:80"),
        ("site.test client.test - ann lee", "client.test", "site.test"),
        ("203.0.113.9 2001:db8::1 - -", "2001:db8::1", "203.0.113.9"),
        ("192.0.2.1 site.test - -", "192.0.2.1", "site.test"),
        ("site.test - - -", "-", "site.test"),
        ("192.0.2.1, 198.51.100.7, unknown - -", "192.0.2.1", ""),
        ("192.0.2.1,198.51.100.7 - -", "192.0.2.1", ""),
        ('"192.0.2.1, 198.51.100.7" - ann', "192.0.2.1", ""),
        ("site.test 192.0.2.1, 198.51.100.7 - -", "192.0.2.1", "site.test"),
        ("\0" * 900 + "192.0.2.1 - -", "192.0.2.1", ""),
    ],
    ids=lambda value: value[-40:].strip("\0"),
)
def test_what_comes_before_the_time(sh, gap, start, ip, vhost):
    sh.write("log", f"{start} ".replace(" ", gap) + REQUEST)
    assert top("log", "access", fields=range(1, 11)) == {(ip, *CELLS, vhost, ""): 1}
    assert top("log", "access") == {(ip, *CELLS): 1}


def test_what_comes_after_the_time(sh):
    wide = '::1 - - [01/Jan/2024:00:00:00 +0000]  "GET  /a  HTTP/1.1"\t200  5  "-"  "my  agent"  "a, b" rt=0.1 \n\0\0'
    assert top(sh.write("log", wide), "access", fields=range(2, 11)) == {(*CELLS, "", '"a, b" rt=0.1'): 1}
    common = sh.write("log", '::1 - - [01/Jan/2024:00:00:00 +0000] "GET /a HTTP/1.1" 200 5 1234\n')
    assert top(common, "access", fields="size,extra") == {("5", "1234"): 1}


@pytest.mark.parametrize(
    "start", ["Jan 1 00:00:00 box nginx: ::1 - -", "web | ::1 - -", "::1, ::2 ::3 - -", "::1 - - [01/Ja\0\0::2 - -"]
)
def test_a_start_that_is_in_doubt_is_refused(sh, start):
    with pytest.raises(mf.InputError, match=r"line 1: .*log format"):
        top(sh.write("log", f"{start} {REQUEST}"), "access", fields="ip")


@pytest.mark.parametrize("split_size", [None, "20K"])
@pytest.mark.parametrize(("name", "pack"), [("a.jsonl", bytes), ("a.json.gz", gzip.compress)])
def test_a_key_may_first_appear_late(sh, name, pack, split_size):
    sh.write(f"in/{name}", pack(b'{"m":"y","user":null}\n' * 4000 + b'{"m":"x","Level":"bad","user":{"id":7}}\n'))
    sh.write("in/b.jsonl", '{"m":"z"}\n')
    assert top("in", fields="level,user.id", split_size=split_size) == {("", ""): 4001, ("bad", "7"): 1}
    assert top("in", fields="m", where="level = bad", split_size=split_size) == {"x": 1}
    for options in {"fields": "m,user.nmae"}, {"fields": "m", "where": "user.nmae = ann"}:
        with pytest.raises(mf.InputError, match=f"{name} has no column 'user.nmae'.*'m', 'user'"):
            top("in", split_size=split_size, **options)


@pytest.mark.parametrize("command", [["top"], ["words"], ["phrases", "-e", "a b"]])
def test_a_field_that_no_record_of_a_stream_has(sh, command):
    options = ["-", "--format", "jsonl", "--field", "txt", "--skip-bad"]
    assert "no column 'txt'" in sh.fails(*command, *options, stdin=b'{"text": "a"}\n')


def test_an_empty_file_lacks_no_field(sh):
    assert top(sh.write("a.jsonl", "\n"), fields="a") == {}


@pytest.mark.parametrize(
    "text", ["0.0000001", "1e-05", "1E+3", "-0", "-0.0", "1.50", "1e" + "9" * 20, "9" * 5000, "-Infinity"], ids=len
)
def test_a_number_keeps_its_spelling(sh, text):
    sh.write("a.jsonl", f'{{"v": {text}, "list": [ {text} ]}}')
    assert top("a.jsonl", fields="v,list.1,list") == {(text, text, f"[{text}]"): 1}


@pytest.mark.parametrize(
    ("escaped", "text"),
    [
        (r"a\ud83d", "a\ufffd"),
        (r"\uDE00\ud83d\n", "\ufffd\ufffd\n"),
        (r"\ud83d\ud83d\uDE00", "\ufffd😀"),
        (r"\\ud83d\ude00", "\\ud83d\ufffd"),
    ],
)
def test_half_a_surrogate_pair(sh, escaped, text):
    sh.write("a.jsonl", f'{{"v": "{escaped}", "list": ["{escaped}"]}}')
    assert top("a.jsonl", fields="v,list.1") == {(text, text): 1}
    assert run(mf.Job(input=mf.JsonLines()), "a.jsonl") == {0: {"v": text, "list": [text]}}


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_text_inside_lists_and_objects(sh, name):
    import pyarrow as pa
    import pyarrow.parquet as pq

    row = {"chat": [{"role": "a\nb", "n": 7, "ok": True}, {"role": "c", "n": 8, "ok": None}], "like": '["d\\ne"]'}
    sh.write("a.jsonl", json.dumps(row)), pq.write_table(pa.Table.from_pylist([row]), "a.parquet")
    input = mf.Records(fields="chat,like")
    assert run(mf.jobs.words(input=input), name) == dict.fromkeys(["a", "b", "c", "d", "ne"], 1)
    assert list(run(mf.jobs.index(input=input), name)) == ["a", "b", "c", "d", "ne"]
    assert run(mf.jobs.words(mf.Words(ngram=2), input=mf.Records(fields="chat")), name) == {"a b": 1}
    own = mf.Job(lambda _, cells: [(mf.Tokenizer()(cells[0])[0], 1)], input=input)
    assert run(own, name) == {"role": 1}
    assert run(mf.jobs.phrases(["role", "a\nb", "c"], input=input), name) == {"role": 0, "a\nb": 1, "c": 1}


@pytest.mark.parametrize("output", ["out.txt", "out.csv", "out.jsonl", "out.parquet"])
@pytest.mark.parametrize("reducer", [None, mf.Reducer()])
def test_to_a_mapper_a_list_is_its_json_text(sh, output, reducer):
    job = mf.Job(lambda _, cells: [(cells[0], cells[0])], reducer, input=mf.Records(fields="v"))
    from_list = run(job, sh.write("a.jsonl", '{"v": [1, 2]}'), f"list-{output}")
    from_text = run(job, sh.write("a.jsonl", '{"v": "[1,2]"}'), f"text-{output}")
    assert from_list == from_text == {"[1,2]": "[1,2]"} and b"Nested" not in pickle.dumps(from_list)
    assert (sh.folder / f"list-{output}").read_bytes() == (sh.folder / f"text-{output}").read_bytes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": 1}, {"a": 2}]', "one JSON array"),
        ('[\n{"a": 1},\n{"a": 2}\n]', "one JSON array"),
        ('{\r\n  "a": 1\r\n}', "spread over many lines"),
        ('{"a": 1,\n "b": 2}', "spread over many lines"),
        ("[\n  [1],\n  [2]\n]", "spread over many lines"),
    ],
)
def test_one_document_is_not_json_lines(sh, text, message):
    with pytest.raises(mf.InputError, match=f"a.json is .*{message}.*jq -c"):
        top(sh.write("a.json", text), fields="a")


def test_the_python_format_explains_a_document_too(sh):
    with pytest.raises(mf.InputError, match=r"line 1: .*spread over many lines"):
        run(mf.Job(input=mf.JsonLines()), sh.write("a.json", '{\n  "a": 1\n}'))
