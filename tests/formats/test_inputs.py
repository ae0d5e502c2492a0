"""Finding input files, and reading them while they change."""

import glob
import gzip
import os
import random
import subprocess

import pytest

import mapfold as mf
from mapfold.storage import files


def paths(source):
    return [path for path, _ in files.list_files(source)]


def write(name, format, word, count):
    pairs = [(f"{word}{n}", random.Random(n).randbytes(20).hex()) for n in range(count)]
    mf.Job(output=format).run(mf.Items(pairs), f"{name}.parts", engine=mf.Inline())
    (part,) = glob.glob(f"{name}.parts/part*")
    os.rename(part, name)


def changing(change, format=None):
    """A job that makes a change as it maps its first record."""
    changes = [change]

    def mapper(key, value):
        if changes:
            changes.pop()()
        yield "records", 1

    return mf.Job(mapper, mf.Sum(), input=format or mf.Lines())


@pytest.mark.parametrize("more", [0, 500])
@pytest.mark.parametrize(
    ("reader", "writer"),
    [
        (mf.Lines(), mf.Text()),
        (mf.Csv(), mf.Csv()),
        (mf.JsonLines(), mf.JsonLines()),
        (mf.Parquet(), mf.Parquet()),
        (mf.SequenceFile(), mf.SequenceFile()),
    ],
)
def test_a_file_that_cp_overwrites_is_an_error(sh, reader, writer, more):
    write("a", writer, "old", 3000), write("b", writer, "new", 3000 + more)
    job = changing(lambda: subprocess.run(["cp", "b", "a"], check=True), reader)
    with pytest.raises(mf.InputError, match=r"cannot read a: .* rewritten"):
        job.run(["a", "a"], engine=mf.Inline(split_size="20K"))


@pytest.mark.parametrize("split_size", ["100K", "64M"])
@pytest.mark.parametrize("fingerprinted", [0, 256])
def test_a_file_rewritten_under_its_reader_is_an_error(sh, monkeypatch, split_size, fingerprinted):
    monkeypatch.setattr(files, "_FINGERPRINTED_AT_ONCE", fingerprinted)
    sh.write("a", ("x" * 99 + "\n") * 6000)
    with pytest.raises(mf.InputError, match="rewritten"):
        changing(lambda: sh.write("a", ("y" * 76 + "\n") * 9000)).run("a", engine=mf.Inline(split_size=split_size))


def test_a_format_of_ones_own_is_guarded_too(sh):
    class Own(mf.InputFormat):
        def read(self, split):
            with split.open() as file:
                yield from enumerate(file)

    sh.write("a", "old\n" * 9000)
    with pytest.raises(mf.Error, match="rewritten"):
        changing(lambda: sh.write("a", "newer\n" * 9000), Own()).run("a", engine=mf.Inline())


def test_small_files_that_are_read_together_are_guarded(sh):
    class Late(mf.Inline):
        def start(self, *arguments):
            sh.write("in/b", "new\n")
            return super().start(*arguments)

    sh.write("in/a", "old\n"), os.utime(sh.write("in/b", "old\n"), (1, 1))
    with pytest.raises(mf.InputError, match=r"in/b: .* rewritten"):
        mf.jobs.words().run("in", engine=Late())


@pytest.mark.parametrize("split_size", ["100K", "64M"])
@pytest.mark.parametrize(("name", "pack"), [("a", bytes), ("a.gz", gzip.compress)])
def test_a_log_may_grow(sh, split_size, name, pack):
    def append():
        os.chmod(name, 0o600)
        with open(name, "ab") as log:
            log.write(pack(b"more\n"))

    sh.write(name, pack(b"".join(random.Random(n).randbytes(50).hex().encode() + b"\n" for n in range(9000))))
    assert dict(changing(append).run(name, engine=mf.Inline(split_size=split_size)))["records"] in (9000, 9001)


@pytest.mark.parametrize(
    "source", ["top", "top/**", "top/*", "top/**/*", "top/**/*.txt", "top/**/**/*.txt", "top/**/*/", "t*/**/*.txt"]
)
def test_links_never_give_a_folder_twice(sh, source):
    sh.write("top/a/x.txt", ""), sh.write("top/b/y.txt", ""), sh.write("outside/z.txt", ""), sh.write("above.txt", "")
    links = {"a/up": "..", "a/far": "../..", "a/here": ".", "a/b": "../b", "b/a": "../a", "c": "a", "d": "../outside"}
    for link, target in links.items():
        os.symlink(target, f"top/{link}")
    assert sorted(map(os.path.basename, paths(source))) == ["x.txt", "y.txt", "z.txt"]


@pytest.mark.parametrize(
    "pattern",
    ["*", "**", "**/*.txt", "a/**", "*/*.txt", "a/**/c/*", "./?/[x-y].txt", "**/.*", "*/", "a//*", "*/../*.txt"],
)
@pytest.mark.parametrize("is_absolute", [False, True])
def test_globs_match_as_pythons_do(sh, pattern, is_absolute):
    for name in "w.txt", "a/x.txt", "a/.h.txt", "a/b/y.txt", "a/b/c/z.txt", "a/c/z.log", ".d/x.txt":
        sh.write(name, "")
    pattern = f"{sh.folder}/{pattern}" if is_absolute else pattern
    assert set(paths(pattern)) == {path for match in glob.glob(pattern, recursive=True) for path in paths(match)}


def test_a_very_deep_folder(sh):
    folders = ["d/" * depth for depth in range(1, 1101)]
    for folder in folders:
        os.mkdir(folder)
    name = sh.write(f"{folders[-1]}a.txt", "")
    try:
        assert paths("d") == paths("d/**/*.txt") == [name]
    finally:  # pytest's own clearing up is recursive
        os.unlink(name), os.removedirs(folders[-1])


@pytest.mark.parametrize("source", ["lake", "lake/*", "lake/**/*", "lake/*/*"])
def test_a_lakes_markers_are_not_data(sh, source):
    for name in "_metadata", "_common_metadata", "_committed_1", "_started_1", "_spark_metadata/0", "_temporary/0":
        sh.write(f"lake/{name}", ""), sh.write(f"lake/day=1/{name}", "")
    data = [sh.write("lake/_started_on=2/part-0", ""), sh.write("lake/day=1/part-0", "")]
    assert paths(source) == data
    assert paths("lake/_metadata") == ["lake/_metadata"]
