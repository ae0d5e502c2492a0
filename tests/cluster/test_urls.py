"""Input and output by URL, on the rig's HDFS and S3."""

import gzip
import io
import pickle
import random
import socket
import sys
import zipfile

import pytest
from rig.hadoop import write_site
from rig.s3 import ACCESS_KEY, BUCKET, SECRET_KEY
from rig.servers import HOST, free_port

import mapfold as mf
from mapfold.commit.output import Output
from mapfold.jobs import index, lookup, words
from mapfold.storage.files import list_files
from mapfold.storage.stores import base

COUNTS = {"part-r-00000": b"a\t2\nb\t1\n", "_SUCCESS": b""}
ANONYMOUS = {"fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"}
count = mf.Job(lambda _, line: [(word, 1) for word in line.split()], mf.Sum())
broken = mf.Job(lambda _, line: 1 / 0)


def run(job, source, to=None, **options):
    return job.run(source, to, engine=mf.Inline(), **options)


def paths(source):
    return [path for path, _ in list_files(source)]


def text(lines):
    rng = random.Random(1)
    return "".join(f"w{rng.randrange(5000)} 悟空 w{rng.randrange(50)}\r\n" for _ in range(lines)).encode()


def test_ranges_of_a_file_give_the_local_answer(sh, remote):
    data = b"\xef\xbb\xbf" + text(400_000)
    sh.lines("words", sh.write("in.txt", data), "-o", "out", "--partitions", 3)
    # Two blocks, not more: hdfs-native fails to add a third until the name node has heard of the first.
    source = remote.write("in.txt", data, block_size=5 << 20)
    sh.lines("words", source, "-o", remote / "out", "--partitions", 3, "--split-size", "700K")
    assert remote.files("out") == {path.name: path.read_bytes() for path in (sh.folder / "out").iterdir()}
    assert len(remote.files()) == 5


def test_offsets_survive_splitting(sh, remote):
    data = text(300)
    engine = mf.Inline(split_size=1000)
    assert list(mf.Job().run(remote.write("in", data), engine=engine)) == list(run(mf.Job(), sh.write("in", data)))


@pytest.mark.parametrize(
    "source", ["in", "in/", "in/*", "in/*.txt", "*/a/?.txt", "in/**/*.txt", "in/**", "in/[ab]*", "in/x[1]#?%41 悟.txt"]
)
def test_folders_and_globs_are_listed_as_local_ones_are(sh, remote, source):
    names = ["a.txt", "a/z.txt", "a/b/c.txt", "a-b", "_notes", "x[1]#?%41 悟.txt"]
    for name in [*names, ".hidden", ".git/x.txt", "_SUCCESS", "a/_logs/x"]:
        sh.write(f"in/{name}", "")
        remote.write(f"in/{name}", "")
    assert paths(remote / source) == [remote / path for path in paths(source)]


@pytest.mark.parametrize(("source", "problem"), [("absent", "does not exist"), ("*.csv", "matches no file")])
def test_missing_input_is_named(remote, source, problem):
    remote.write("a.txt", "a")
    with pytest.raises(mf.InputError) as raised:
        run(count, remote / source, remote / "deep/out")
    assert str(raised.value) == f"the input {remote / source} {problem}"
    assert list(remote.files()) == ["a.txt"]


def test_compressed_and_empty_input_and_one_file_of_output(remote):
    remote.write("in/1.GZ", gzip.compress(b"a b\n") + gzip.compress(b"a\n"))
    remote.write("in/2", "")
    for overwrite in (False, True):
        run(count, remote / "in", remote / "out.tsv.gz", overwrite=overwrite)
        assert gzip.decompress(remote.read("out.tsv.gz")) == COUNTS["part-r-00000"]
    assert len(remote.files()) == 3


def test_parquet_goes_both_ways(remote):
    run(count, remote.write("in", "a b a"), remote / "out.parquet")
    records = run(mf.Job(input=mf.Parquet()), remote / "out.parquet")
    assert [list(record.values()) for _, record in records] == [["a", 2], ["b", 1]]


def test_a_file_that_changes_fails_the_job(remote):
    [(_, file)] = list_files(remote.write("in", "old"))
    remote.write("in", "newer")
    with pytest.raises(OSError, match="changed while the job ran"):
        file.open()


def test_lookup(sh, remote):
    remote.write("in/a.txt", text(3000))
    run(index().replace(partitions=2), remote / "in", remote / "index")
    assert sh.lines("lookup", remote / "index", "悟空", "zz") == [f"悟空\t3000\t{remote / 'in/a.txt'}:3000", "zz\t0"]
    with pytest.raises(mf.InputError, match="is not an index"):
        lookup(remote / "in", "a")


def test_side_files(remote):
    class Show(mf.Mapper):
        def map(self, key, value):
            yield self.files["one"].read_text(), (self.files["side"] / "b/2.gz").read_text()

    remote.write("side/b/2.gz", "as it is")
    job = mf.Job(Show(), files=[remote.write("side/1", "first") + "#one", remote / "side"])
    assert list(job.run(mf.Items([(0, 0)]))) == [("first", "as it is")]


def test_word_lists(sh, remote):
    source, listed = sh.write("in", "a b a"), remote.write("list.txt", "\ufeffa\r\n")
    assert sh.lines("words", source, "--stopwords", listed) == ["b\t1"]
    assert sh.lines("phrases", source, "-f", listed) == ["a\t2"]
    assert "which the job needs" in sh.fails("phrases", source, "-f", listed, "-o", listed, "--overwrite")
    assert f"cannot read {remote / 'gone'}: No such file" in sh.fails("phrases", source, "-f", remote / "gone")


def test_word_lists_are_read_with_the_settings_of_the_command(sh, s3, on_s3, monkeypatch):
    source, listed = sh.write("in", "a b a"), on_s3.write("list.txt", "a")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    settings = [f"-D{key}={value}" for key, value in s3.settings.items()]
    assert sh.lines("words", source, "--stopwords", listed, *settings) == ["b\t1"]
    assert sh.lines("phrases", source, "-f", listed, *settings) == ["a\t2"]


def test_overwriting(remote):
    source, out = remote.write("in", "a b a"), remote / "out#1?[x]"
    run(count.replace(partitions=3), source, out)
    before = remote.files()
    with pytest.raises(mf.OutputError, match=r"already exists.*--overwrite"):
        run(count, source, out)
    with pytest.raises(mf.JobError):
        run(broken, source, out, overwrite=True)
    assert remote.files() == before
    run(count, source, out, overwrite=True)
    assert remote.files("out#1?[x]") == COUNTS
    assert len(remote.files()) == 3


def test_named_partitions_are_folders(remote):
    run(mf.Job(None, mf.Sum(), partitioner=lambda key, _: f"k={key}"), mf.Items([("a", 1), ("b", 2)]), remote / "out")
    assert remote.files("out") == {"k=a/part-r-00000": b"a\t1\n", "k=b/part-r-00000": b"b\t2\n", "_SUCCESS": b""}


def test_what_is_not_old_output_is_never_replaced(remote):
    source, part = remote.write("in", "a"), remote.write("out/part-r-00000", "a")
    remote.write("mixed/sub/notes", "mine")
    before = remote.files()
    for job, input, to, message in [
        (count, source, "mixed", "holds sub/notes"),
        (count, source, "in", "holds the input"),
        (count, part, "in", "is a folder"),
        (count, remote / "out", "x/../out/", "holds the input"),
        (count, remote / "o*/part*", "out", "holds the input"),
        (mf.Job(files=[part]), source, "out", "which the job needs"),
    ]:
        with pytest.raises(mf.OutputError, match=message):
            run(job, input, remote / to, overwrite=True)
    assert remote.files() == before


def test_input_is_known_under_another_name(hdfs, on_hdfs, on_s3):
    for remote, root in [(on_hdfs, f"hdfs://{hdfs.address}"), (on_s3, "s3a://")]:
        with pytest.raises(mf.OutputError, match="holds the input"):
            run(count, remote.write("a.txt", "a"), f"{root}{remote.path}/a.txt", overwrite=True)


def test_output_inside_the_input_is_not_read_again(remote):
    remote.write("in", "a b a")
    for _ in range(2):
        run(count, remote.url, remote / "out", overwrite=True)
        assert remote.files("out") == COUNTS


def test_a_failed_job_leaves_nothing(sh, remote):
    with pytest.raises(mf.JobError):
        run(broken, sh.write("in", "a"), remote / "deep/out")
    assert remote.files() == {}


def test_a_terminated_job_leaves_nothing(sh, remote):
    sh.script(
        "job.py",
        """
        import os, signal, time, mapfold as mf
        def stop(key, value, caller=os.getpid()):
            os.kill(caller, signal.SIGTERM)
            time.sleep(100)
        job = mf.Job(stop)
        """,
    )
    sh.fails("run", "job.py", sh.write("in", "a"), "-o", remote / "out", status=143)
    assert remote.files() == {}


@pytest.mark.parametrize("size", [3, 6 << 20])
def test_only_the_chosen_staged_files_are_committed(remote, size):
    output = Output(remote / "out", False)
    with output.claimed():
        output.check([], [])
        staging = pickle.loads(pickle.dumps(output.staging))
        assert staging.is_visible()
        a, b, c, _ = (staging.write(lambda file, byte=byte: file.write(bytes([byte]) * size)) for byte in b"abcd")
        output.commit({"part-r-00000": [b, a], "part-r-00001": [c]}, None)
    assert not staging.is_visible()
    assert remote.files() == {
        "out/part-r-00000": b"b" * size + b"a" * size,
        "out/part-r-00001": b"c" * size,
        "out/_SUCCESS": b"",
    }


def test_of_two_jobs_the_first_to_commit_wins(sh, remote):
    slow = Output(remote / "out", True)
    with slow.claimed():
        slow.check([], [])
        piece = slow.staging.write(lambda file: file.write(b"slow"))
        run(count, sh.write("in", "a b a"), remote / "out")
        assert len(remote.files()) == 2  # as if the slow job had been killed
        with pytest.raises(mf.OutputError, match="another job"):
            slow.commit({"part-r-00000": [piece]}, None)
    assert remote.files("out") == COUNTS


def test_hdfs_gets_its_old_output_back_after_a_kill_between_the_renames(sh, on_hdfs):
    run(count, sh.write("in", "a b a"), on_hdfs / "out")
    script = f"""
        import os, mapfold as mf
        from mapfold.storage.stores.hdfs import Hdfs
        rename = Hdfs.rename
        Hdfs.rename = lambda self, path, to, **_: os._exit(0) if to.endswith("/out") else rename(self, path, to)
        mf.Job().run("in", "{on_hdfs / "out"}", engine=mf.Inline(tmp="."), overwrite=True)
    """
    sh.python(script)
    assert on_hdfs.files("out") == {}
    with pytest.raises(mf.OutputError, match="already exists"):
        run(count, "in", on_hdfs / "out")
    assert on_hdfs.files("out") == COUNTS


def test_hadoop_reads_the_output(sh, hdfs, on_hdfs):
    run(count, sh.write("in", "a b a"), on_hdfs / "out")
    assert hdfs.dfs("-cat", on_hdfs / "out/part-*") == "a\t2\nb\t1\n"


def test_a_bare_path_is_local_unless_the_default_file_system_is_given(sh, hdfs, on_hdfs, monkeypatch):
    on_hdfs.write("in/a", "a b a")
    assert "does not exist" in sh.fails("words", f"{on_hdfs.path}/in")
    assert sh.lines("words", f"hdfs://{on_hdfs.path}/in") == ["a\t2", "b\t1"]
    monkeypatch.delenv("HADOOP_CONF_DIR")
    conf = write_site(sh.folder / "cluster.xml", hdfs.sites["core"] | hdfs.sites["hdfs"])
    sh.lines("words", f"{on_hdfs.path}/in", "-o", f"{on_hdfs.path}/out", "--conf", conf)
    assert on_hdfs.files("out") == COUNTS
    config, home = {"fs.default.name": hdfs.address}, on_hdfs.path.strip("/")
    run(count, f"{on_hdfs.path}/in", home, config=config)
    assert dict(run(index(), f"{home}/p*", config=config))["a"] == (1, f"{home}/part-r-00000:1")


def test_s3_settings_and_credentials_in_a_url_stay_secret(sh, s3, on_s3, monkeypatch):
    source = on_s3.write("in", "a")
    for name in s3.env.keys() - {"AWS_ENDPOINT_URL"}:
        monkeypatch.delenv(name)
    with_secret = source.replace("//", f"//{ACCESS_KEY}:{SECRET_KEY}@")
    done = sh.run("index", with_secret, "-o", with_secret + ".txt", "-v")
    assert on_s3.read("in.txt") == f"a\t1\t{source}:1\n".encode()
    assert SECRET_KEY not in done.stderr.decode() + sh.fails("words", with_secret + "x")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{free_port()}")
    by_bucket = {key.replace("s3a.", f"s3a.bucket.{BUCKET}."): value for key, value in s3.settings.items()}
    for config in (s3.settings, {"fs.s3a.secret.key": "another's", **by_bucket}):
        assert list(words().run(source, config=config)) == [("a", 1)]


def failures(sh, url, config=None):
    """The messages for reading a URL and for writing it."""
    for source, to in [(url, io.BytesIO()), (sh.write("in", "a"), url)]:
        with pytest.raises(mf.Error) as raised:
            run(count, source, to, config=config)
        assert url in str(raised.value)
        assert "\n" not in str(raised.value)
        yield str(raised.value)


def test_a_closed_port(sh):
    address = f"{HOST}:{free_port()}"
    assert all("refused" in message for message in failures(sh, f"hdfs://{address}/x"))
    assert all(
        address in message
        for message in failures(sh, "s3://bucket/x", {"fs.s3a.endpoint": f"http://{address}", **ANONYMOUS})
    )


def test_a_name_node_that_never_answers(sh, monkeypatch):
    monkeypatch.setattr(base, "_SECONDS_TO_ANSWER", 0.5)
    with socket.create_server((HOST, 0)) as silent:
        assert all("no answer" in message for message in failures(sh, f"hdfs://{HOST}:{silent.getsockname()[1]}/x"))


def test_a_missing_bucket(sh, on_s3):
    for url in ("s3://absent/x", "s3://absent/"):
        assert all("the bucket absent does not exist" in message for message in failures(sh, url))


def test_permission_denied_on_hdfs(sh, hdfs, on_hdfs):
    source = on_hdfs.write("private", "a")
    hdfs.client().set_permission(f"{on_hdfs.path}/private", 0o600)
    for arguments in [(source,), (sh.write("in", "a"), "-o", on_hdfs / "out")]:
        message = sh.fails("words", *arguments, env={"HADOOP_USER_NAME": "guest"})
        assert f"{arguments[-1]}: Permission denied" in message
        assert message.count("\n") == 1
    assert list(on_hdfs.files()) == ["private"]


def test_permission_denied_on_s3(sh, on_s3):
    assert all("Permission denied" in message for message in failures(sh, on_s3.write("in", "a"), ANONYMOUS))


@pytest.mark.parametrize(("scheme", "module"), [("hdfs", "hdfs_native"), ("s3", "s3fs")])
def test_a_missing_extra_gives_its_install_command(sh, monkeypatch, scheme, module):
    monkeypatch.setitem(sys.modules, module, None)
    assert all(
        f'pip install ".[{scheme}]"' in message for message in failures(sh, f"{scheme}://{HOST}:{free_port()}/x")
    )


def test_streaming(sh, hdfs, on_hdfs, on_s3):
    on_hdfs.write("in/1", "b\t1\na\t2\n")
    flags = ("-input", f"{on_hdfs.path}/in/{{1,2}}", "-output", on_s3 / "out.txt", "-mapper", "cat", "-reducer", "cat")
    sh.lines("streaming", "-fs", hdfs.url, *flags)
    assert on_s3.files() == {"out.txt/part-00000": b"a\t2\nb\t1\n", "out.txt/_SUCCESS": b""}


def test_a_name_service_passes_over_a_name_node_that_is_down(hdfs, on_hdfs):
    config = {
        "dfs.ha.namenodes.pair": "down,up",
        "dfs.namenode.rpc-address.pair.down": f"{HOST}:{free_port()}",
        "dfs.namenode.rpc-address.pair.up": hdfs.address,
    }
    on_hdfs.write("in", "a b a")
    run(count, f"hdfs://pair{on_hdfs.path}/in", f"hdfs://pair{on_hdfs.path}/out", config=config)
    assert on_hdfs.files("out") == COUNTS


def test_names_are_utf8_in_any_locale(sh, remote):
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    sh.lines("index", remote.write("悟空", "a"), "-o", remote / "八戒.txt", env=ascii_locale)
    assert remote.read("八戒.txt").decode() == f"a\t1\t{remote / '悟空'}:1\n"


def test_a_zip_is_a_folder(remote):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("one.txt", "a b\n" * 9), archive.writestr("in/two.txt.gz", gzip.compress(b"a\n"))
    source = remote.write("lake/a.zip", file.getvalue())
    remote.write("lake/_metadata", b"marker\n"), remote.write("lake/_spark_metadata/0", b"marker\n")
    for folder in source, remote / "lake", remote / "lake/**/*":
        assert dict(run(count, folder)) == {"a": 10, "b": 9}
    assert dict(run(count, f"{source}/in")) == {"a": 1}
    with pytest.raises(mf.OutputError):
        run(count, source, source, overwrite=True)
