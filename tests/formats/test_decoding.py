"""From bytes to text: encodings, their errors, BOMs, and files that are not text."""

import bz2
import encodings
import gzip
import io
import pkgutil
import random
import re
import tarfile
import zipfile
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf


class SlowWords(mf.Words):
    """A subclass never takes the fast path."""


def rows(job, path, split_size=None, **options):
    return list(job.run(path, engine=mf.Inline(split_size=split_size), **options))


def texts(format, path, split_size=None):
    return [text for _, text in rows(mf.Job(input=format), path, split_size)]


@pytest.mark.parametrize("label", ["gbk", "GB2312", "cp936", "chinese", "x-gbk", "csGB2312", "gb_2312-80", "gb18030"])
def test_gbk_is_read_as_browsers_read_it(sh, label):
    path = sh.write("a.txt", "𠮷亐,".encode("gb18030") + b"\x805\n")  # the second of these ends in the byte 80 too
    assert texts(mf.Lines(label), path) == ["𠮷亐,€5"]
    assert texts(mf.Csv(",", header=False, encoding=label), path) == [["𠮷亐", "€5"]]
    assert rows(mf.jobs.top(input=mf.Records(encoding=label)), path) == [("𠮷亐,€5", 1)]


@given(
    st.lists(st.sampled_from([b"a", b"0", b" ", b"\r", b"\n", b"\xff", b"\x81", b"\xe4\xb8", "\ufeff".encode()])),
    st.sampled_from(["utf-8", "big5"]),
    st.sampled_from(["replace", "ignore", "backslashreplace"]),
    st.sampled_from([None, 5]),
)
def test_errors_are_handled_as_python_does_for_each_line(sh, pieces, encoding, errors, split_size):
    data = b"a\n" + b"".join(pieces)
    lines = [line.decode(encoding, errors).lstrip("\ufeff") for line in data.splitlines()]
    assert texts(mf.Lines(encoding, errors=errors), sh.write("a", data), split_size) == lines
    tokens = Counter(" ".join(lines).split())
    for kind in (mf.Words, SlowWords):
        job = mf.jobs.words(kind("space", keep_case=True), input=mf.Records(encoding=encoding, errors=errors))
        result = job.run("a", engine=mf.Inline(split_size=split_size))
        assert (dict(result), result.summary.records) == (tokens, len(lines))


def test_every_text_format_takes_errors(sh):
    assert texts(mf.Csv(errors="replace"), sh.write("a", b"k\xff\n\xff\n")) == [{"k\ufffd": "\ufffd"}]
    assert texts(mf.JsonLines(errors="replace"), sh.write("a", b'"\xff"')) == ["\ufffd"]
    for kind in (mf.Paragraphs, mf.WholeFiles, mf.KeyValueLines):
        assert texts(kind(errors="replace"), sh.write("a", b"\t\xff"))[0].endswith("\ufffd")
    assert texts(mf.Lines("utf-16", errors="replace"), sh.write("a", b"a\0\0\xdc")) == ["a\ufffd"]
    job = mf.jobs.phrases(["a b"], input=mf.Records(errors="ignore"))
    assert rows(job, sh.write("a", b"x a\n\xffb y\n" * 9), 3) == [("a b", 9)]
    with pytest.raises(mf.UsageError, match="one of strict, replace"):
        mf.Lines(errors="surrogateescape")


@pytest.mark.parametrize("job", ["jobs.words()", "jobs.phrases(['学习'])", "jobs.top(1)", "Job(mf.Words(), mf.Sum())"])
def test_run_hands_the_encoding_to_the_jobs_format(sh, job):
    sh.write("job.py", f"import mapfold as mf\njob = mf.{job}\n")
    path = sh.write("a.txt", "学习".encode("gbk") + b"\xff\n")
    options = ["--encoding", "gbk", "--encoding-errors", "ignore", "--engine", "inline"]
    assert sh.lines("run", "job.py", path, *options) == ["学习\t1"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_any_codec_gives_text_or_a_message(sh):
    rng = random.Random(1)
    path = sh.write("a.csv", b"k,v\n\\u000a\\ud800,xn--a\n" + rng.randbytes(99) + b"\x1b$((((((((((")
    for name in [module.name for module in pkgutil.iter_modules(encodings.__path__)] + ["a\0", "\udcff"]:
        with suppress(mf.UsageError, mf.InputError):
            rows(mf.jobs.top(input=mf.Records(fields=1, encoding=name)), path, skip_bad=True)
    with pytest.raises(mf.UsageError, match="unknown encoding 'punycode'"):
        mf.Lines("punycode")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "gb18030"])
@pytest.mark.parametrize("split_size", [None, 3])
def test_boms_inside_joined_files(sh, encoding, split_size):
    for name in "ab":  # small files are read together
        sh.write(f"in/{name}", "\ufefftea\n\ufeff\ufefftea\r\ufeff\n\ufefftea\n".encode(encoding))
    assert texts(mf.Lines(), "in/a", split_size) == ["tea", "tea", "", "tea"]
    assert texts(mf.Paragraphs(), "in/a", split_size) == ["tea\ntea", "tea"]
    assert texts(mf.WholeFiles(), "in/a") == ["tea\ntea\r\ntea\n"]
    for job in (mf.jobs.top(), mf.jobs.words(mf.Words("space")), mf.jobs.words(SlowWords("space"))):
        assert rows(job, "in", split_size) == [("tea", 6)]
    assert rows(mf.jobs.phrases(["tea tea"]), "in", split_size) == [("tea tea", 2)]


@given(st.text("a \u3000\r\n", max_size=30), st.sampled_from([None, 1, 4]))
def test_paragraphs_with_any_line_ends(sh, text, split_size):
    lines = [line if line.strip() else "" for line in re.split("\r\n|\r|\n", text)]
    expected = [each.strip("\n") for each in "\n".join(lines).split("\n\n") if each.strip()]
    assert texts(mf.Paragraphs(), sh.write("a", text), split_size) == expected


def tar():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("北京.txt"))
    return file.getvalue()


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, "text")
    return file.getvalue()


@pytest.mark.parametrize(
    "name, data, kind",
    [
        ("a.tar.gz", gzip.compress(tar()), "a tar archive"),
        ("a.docx", zipped("word/document.xml"), "a Word file"),
        ("a.csv", zipped("xl/workbook.xml"), "an Excel file"),
        ("a.txt", zipped("a.txt"), "a zip archive"),
        ("a.txt", gzip.compress(b"tea"), "ends in .gz"),
        ("a.jsonl", bz2.compress(b"tea"), "ends in .bz2"),
        ("a.pdf", b"%PDF-1.4\n", "a PDF file"),
        ("a.jpg", b"\xff\xd8\xff\xe0\0\x10JFIF", "a JPEG image"),
        ("part-0", b"PAR1\x15\x04", "a Parquet file"),
        ("part-0", b"SEQ\x06\x19org.apache", "a SequenceFile"),
        ("a.bin", random.Random(1).randbytes(99) + bytes(4), "binary, not text"),
    ],
)
def test_a_binary_file_is_called_what_it_is(sh, name, data, kind):
    sh.write("in/0.txt", "tea\n")
    with pytest.raises(mf.InputError, match=f"in/{name}.*{kind}") as raised:
        rows(mf.jobs.words(), sh.write(f"in/{name}", data) and "in")
    assert "--encoding" not in str(raised.value)


def test_ones_own_job_is_told_too(sh):
    for format in (mf.Lines(), mf.Csv(), mf.WholeFiles()):
        with pytest.raises(mf.InputError, match=r"ends in \.gz"):
            texts(format, sh.write("a.txt", gzip.compress(b"tea", mtime=0)))


def test_utf16_with_no_bom_gets_advice(sh):
    with pytest.raises(mf.InputError, match="--encoding utf-16"):
        rows(mf.jobs.words(), sh.write("a.txt", "tea and rice\n".encode("utf-16-le")))
