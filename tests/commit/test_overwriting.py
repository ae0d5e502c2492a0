"""What `--overwrite` may replace, and what the new output keeps of the old."""

import os
import stat
import struct
import subprocess
import sys

import pytest

import mapfold as mf
from mapfold.jobs import words


def run(job, source, to):
    return list(job.run(source, to, overwrite=True, engine=mf.Inline()))


def snapshot(sh):
    return {path: path.is_file() and path.read_bytes() for path in sh.folder.rglob("*")}


@pytest.mark.parametrize("source", ["lake", "lake/**", "lak?"])
@pytest.mark.parametrize("output", ["lake/raw", "lake/raw.txt"])
@pytest.mark.parametrize("writer", ["another job", "another input", "an editor", "a person"])
def test_an_input_inside_a_folder_is_not_taken_for_earlier_output(sh, source, output, writer):
    sh.write("lake/a", "a\n")
    if writer != "a person":
        sources = [source, sh.write("b", "b\n")] if writer == "another input" else source
        run(mf.Job() if writer == "another job" else words(), sources, output)
    if writer in ("an editor", "a person"):
        sh.write(output if output.endswith(".txt") else f"{output}/part-r-00000", "the only copy\n")
    before = snapshot(sh)
    with pytest.raises(mf.OutputError, match="holds the input lake/raw"):
        run(words(), source, output)
    assert snapshot(sh) == before


def test_an_edited_script_is_the_same_job_and_another_script_is_not(sh):
    script = "import mapfold as mf\njob = mf.Job(lambda _, line: [(line, {})], mf.Sum())"
    sh.write("in/a", "a\n")
    for source, value in ("in", 1), ("./in/", 2):
        sh.lines("run", sh.write("job.py", script.format(value)), source, "-o", "in/out.tsv", "--overwrite")
        assert sh.read("in/out.tsv") == f"a\t{value}\n"
    assert "this same job" in sh.fails(
        "run", sh.write("other.py", script.format(3)), "in", "-o", "in/out.tsv", "--overwrite"
    )


def test_a_streaming_job_is_known_by_its_commands(sh):
    sh.write("in/a", "a\n")
    command = [
        "streaming",
        "-Dmapreduce.input.fileinputformat.input.dir.recursive=true",
        "-input",
        "in",
        "-output",
        "in/out",
    ]
    for _ in range(2):
        sh.lines(*command, "--overwrite", "-mapper", "cat")
    assert sh.read("in/out/part-00000") == "a\t\n"
    assert "this same job" in sh.fails(*command, "--overwrite", "-mapper", "sort")


def test_a_job_may_start_on_an_empty_folder(sh):
    os.mkdir("in")
    assert run(words(), "in", "in/out") == []
    sh.write("in/a", "a\n")
    assert run(words(), "in", "in/out") == [("a", 1)]


def test_an_output_outside_the_input_needs_no_receipt(sh):
    sh.write("in/a", "a\n")
    run(words(), "in", "in.txt")
    assert sorted(os.listdir()) == ["in", "in.txt"]


@pytest.mark.parametrize("name", ["part-r-00007.csv", "part-m-00007.jsonl.gz", "k=1/part-r-00000.parquet"])
def test_parts_with_a_suffix_are_replaced(sh, name):
    sh.write(f"out/{name}", "old")
    run(words(), sh.write("a", "a"), "out")
    assert sorted(os.listdir("out")) == ["_SUCCESS", "part-r-00000"]


def access(path):
    status = os.stat(path)
    return stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid


def test_mode_owner_and_group_are_kept_and_a_new_part_is_as_private_as_any(sh):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), max([os.getegid(), *os.getgroups()]))
    run(words().replace(partitions=2), sh.write("a", "a"), "out")
    modes = {"out": 0o2750, "out/part-r-00000": 0o664, "out/part-r-00001": 0o600, sh.write("one.txt", ""): 0o640}
    for path, mode in modes.items():
        os.chown(path, *owner)
        os.chmod(path, mode)
    for output in "out", "one.txt":
        run(words().replace(partitions=3), "a", output)
    modes["out/part-r-00002"] = 0o600
    assert {path: access(path) for path in modes} == {path: (mode, *owner) for path, mode in modes.items()}


@pytest.mark.skipif(sys.platform != "linux", reason="POSIX ACLs are Linux's")
def test_an_acl_is_kept(sh):
    # The owner and user 1234 may read and write. The mode is then 0660, though the group may do neither.
    entries = [(0x01, 6, -1), (0x02, 6, 1234), (0x04, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.setxattr(sh.write("out.txt", ""), "system.posix_acl_access", acl)
    run(words(), sh.write("a", "a"), "out.txt")
    assert os.getxattr("out.txt", "system.posix_acl_access") == acl


def test_folders_deeper_than_pythons_stack(sh):
    deep = "d/" * 1100
    try:
        run(words(), sh.write("a", "a"), f"out/{deep}")
        assert sh.read(f"out/{deep}part-r-00000") == "a\t1\n"
        run(words(), "a", "out")
        assert (sorted(os.listdir()), sorted(os.listdir("out"))) == (["a", "out"], ["_SUCCESS", "part-r-00000"])
    finally:
        subprocess.run(["rm", "-rf", *os.listdir()], check=True)  # pytest's own clearing up would recurse
