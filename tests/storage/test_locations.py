"""What a path or URL stands for, as far as that can be told with no server."""

import io
import pickle
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf
from mapfold.commit.output import Output
from mapfold.configuration import load, using
from mapfold.jobs import words
from mapfold.storage.stores import reader, store_of
from mapfold.storage.urls import Url, resolve, without_credentials


@pytest.mark.parametrize(
    ("text", "default", "place"),
    [
        ("a:b/c", None, "a:b/c"),
        ("/data", "file:///", "/data"),
        ("file:/data/a%20b", "hdfs://nn", "/data/a b"),
        ("FILE://localhost/data", None, "/data"),
        ("/data//x/../y/", "hdfs://nn/", Url("hdfs", "nn", "/data/y")),
        ("data", "nn:9000", Url("hdfs", "nn:9000", "/user/someone/data")),
        ("hdfs:///data", "hdfs://nn", Url("hdfs", "nn", "/data")),
        ("hdfs://nn:9000/a@b#c?%20", None, Url("hdfs", "nn:9000", "/a@b#c?%20")),
        ("s3a://key:se/cret@bucket", None, Url("s3a", "bucket", "/", "key:se/cret")),
        ("s3://bucket/12:00@home", None, Url("s3", "bucket", "/12:00@home")),
    ],
)
def test_places(monkeypatch, text, default, place):
    monkeypatch.setenv("HADOOP_USER_NAME", "someone")
    with using(load({"fs.defaultFS": default} if default else {})):
        assert resolve(text) == place


@pytest.mark.parametrize("secret", ["hunter2", "hunter2/+hunter2", "hunter2@hunter2", "hunter2%2F"])
def test_credentials_are_never_shown(secret):
    url = f"s3://key:{secret}@bucket/a"
    assert without_credentials(f"on {url},{url}") == "on s3://bucket/a,s3://bucket/a"
    assert "hunter2" not in f"{resolve(url)} {resolve(url)!r} {store_of(resolve(url))!r} {Output(url, False).staging}"


@pytest.mark.parametrize(
    ("url", "message"),
    [("nonesuch://me:hunter2@x/a", "cannot use nonesuch://"), ("file://x/a", "names a host"), ("s3:///a", "no host")],
)
def test_unusable_urls(sh, url, message):
    for source, to in [(url, None), (sh.write("in", "a"), url)]:
        with pytest.raises(mf.Error, match=message) as raised:
            mf.Job().run(source, to, engine=mf.Inline())
        assert "hunter2" not in str(raised.value)


def test_a_failing_input_format_does_not_show_credentials():
    class Broken(mf.InputFormat):
        def splits(self, source):
            raise ValueError(source)

    with pytest.raises(mf.JobError, match="failed on s3://bucket/a") as raised:
        mf.Job(input=Broken()).run("s3://key:hunter2@bucket/a", engine=mf.Inline())
    assert "hunter2" not in str(raised.value)


def test_file_urls(sh):
    class Paths(mf.Mapper):
        def map(self, key, value):
            yield self.split.path, self.files["side"].read_text()

    root = f"file://{sh.folder}"
    sh.write("in/a.txt", "a")
    job = mf.Job(Paths(), files=[f"{root}/{sh.write('side', 'x')}"])
    job.run(f"{root}/in/*.txt", f"{root}/out.txt", engine=mf.Inline())
    assert sh.read("out.txt") == f"{root}/in/a.txt\tx\n"
    with pytest.raises(mf.OutputError, match="holds the input"):
        job.run("in/a.txt", f"{root}/in/a.txt", overwrite=True)


def test_a_word_list_may_be_a_url(sh):
    stop = f"file://{sh.folder}/{sh.write('stop.txt', 'a')}"
    job = words(mf.Words(stopwords=stop))
    assert list(job.run(sh.write("in", "a b"), engine=mf.Inline())) == [("b", 1)]
    with pytest.raises(mf.OutputError, match="which the job needs"):
        job.run("in", "stop.txt", overwrite=True)
    with pytest.raises(mf.InputError, match=r"cannot read file:.*gone: No such file"):
        mf.Words(stopwords=f"{stop}.gone")


def test_a_word_list_with_no_scheme_is_local(sh):
    with using(load({"fs.defaultFS": "nonesuch://elsewhere"})):
        assert mf.Phrases(sh.write("list", "a b")).phrases == ("a b",)


def test_a_mount_point_is_refused_before_any_work(sh, monkeypatch):
    sh.write("out/_SUCCESS", "")
    monkeypatch.setattr("os.path.ismount", lambda path: path == str(sh.folder / "out"))
    with pytest.raises(mf.OutputError, match=r"mount point.*a folder inside it"):
        mf.Job(lambda *_: 1 / 0).run(sh.write("in", "a"), "out", overwrite=True, engine=mf.Inline())


def test_a_local_job_loads_nothing_for_urls(sh):
    done = sh.run("-Ximporttime", "-m", "mapfold", "words", sh.write("in", "a"), "-o", "out", program=[sys.executable])
    assert b"mapfold.storage.urls" in done.stderr
    assert [name for name in (b"fsspec", b"mapfold.storage.stores", b"xml.etree") if name in done.stderr] == []


def test_only_the_chosen_staged_files_are_committed(sh):
    output = Output("out", False)
    with output.claimed():
        output.check([], [])
        staging = pickle.loads(pickle.dumps(output.staging))
        a, b, c, _ = (staging.write(lambda file, text=text: file.write(text.encode())) for text in "abcd")
        output.commit({"part-r-00000": [b, sh.write("piece", "-"), a], "part-r-00001": [c]}, None)
    with pytest.raises(mf.OutputError):
        staging.write(lambda file: file.write(b"too late"))
    files = {str(path.relative_to(sh.folder)): path.read_text() for path in sh.folder.glob("*/*")}
    assert files == {"out/part-r-00000": "b-a", "out/part-r-00001": "c", "out/_SUCCESS": ""}


DATA = bytes(range(251)) * 2000
offsets = st.integers(0, len(DATA) + 10)


@given(st.lists(st.tuples(st.none() | offsets, offsets, offsets), max_size=6))
def test_ranges_read_as_a_file_does(steps):
    remote, plain = reader.RemoteFile(lambda start, size: DATA[start : start + size], len(DATA)), io.BytesIO(DATA)
    for start, goal, size in steps:
        if start is not None:
            assert remote.seek(start) == plain.seek(start)
        remote.will_read_to(goal)
        assert remote.read(size) == plain.read(size)


def test_an_empty_stream_is_one_split(sh):
    assert sh.lines("phrases", "-", "-e", "a", "--by-file") == ["a\t-\t0"]
