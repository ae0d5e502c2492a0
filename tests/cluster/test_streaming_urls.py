"""Streaming's own rules for paths, and its formats, on HDFS and S3."""

import io
import zipfile

import mapfold as mf


def test_globs_hidden_names_and_shipped_files(sh, remote):
    for name in ("in/a/1", "in/b/2", "in/b/_hidden", "in/c/3"):
        remote.write(name, f"{name}\n")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("mark.sed", "s/^/>/\n")
    script = remote.write("map.sh", '#!/bin/sh\r\nsed -f lib/mark.sed\r\necho "$mapreduce_map_input_file"\r\n')
    shipping = ("-files", script, "-archives", remote.write("lib.zip", archive.getvalue()) + "#lib")
    sh.lines("streaming", *shipping, "-input", remote / "in/{a,b}", "-output", remote / "out", "-mapper", "map.sh")
    rows = [">in/a/1", ">in/b/2", remote / "in/a/1", remote / "in/b/2"]
    assert remote.files("out") == {"_SUCCESS": b"", "part-00000": "".join(f"{row}\t\n" for row in rows).encode()}
    assert "which is not a file" in sh.fails("streaming", "-input", remote / "in", "-output", "-", "-mapper", "cat")


def test_sequence_files_are_written_and_split(remote):
    pairs = [(f"key {number}", number) for number in range(30_000)]
    mf.Job(output=mf.SequenceFile()).run(mf.Items(pairs), remote / "out", engine=mf.Inline())
    assert list(mf.Job(input=mf.SequenceFile()).run(remote / "out", engine=mf.Inline(split_size="70K"))) == pairs


def test_a_missing_bucket_is_not_an_alternative_that_matches_nothing(sh, on_s3):
    pattern = f"{{{on_s3.write('in', 'a')},s3://no-such-bucket/in}}"
    assert "the bucket no-such-bucket does not exist" in sh.fails("streaming", "-input", pattern, "-output", "-")
