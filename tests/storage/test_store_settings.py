"""What HDFS and S3 are asked for, as far as that can be told with no server."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import mapfold as mf
from mapfold.configuration import load, using
from mapfold.storage.stores import s3_upload
from mapfold.storage.urls import Url, resolve

MIB, GIB, TIB = 1 << 20, 1 << 30, 1 << 40
TABLE = {
    "fs.viewfs.mounttable.site.link./data": "hdfs://one/d/",
    "fs.viewfs.mounttable.site.link./data2/cold": "s3a://bucket",
    "fs.viewfs.mounttable.site.link./local": "file:///mnt",
    "fs.viewfs.mounttable.site.linkFallback": "hdfs://two/",
    "fs.defaultFS": "viewfs://site",
}


@given(st.lists(st.integers(5 * MIB, 100 * GIB), min_size=1, max_size=20))
@example([5 * TIB])
@example([200 * MIB] * 9999)
def test_a_copy_stays_within_the_limits_of_s3(sizes):
    ranges, copied = s3_upload.ranges_to_copy(sizes), [0] * len(sizes)
    assert len(ranges) <= 10_000
    for index, start, end in ranges:
        assert (start, 5 * MIB <= end - start <= 5 * GIB) == (copied[index], True)
        copied[index] = end
    assert copied == sizes


def test_a_stream_of_five_tebibytes_does_not_run_out_of_parts():
    sizes = list(map(s3_upload.part_size, range(10_000)))
    assert (sum(sizes) > 5 * TIB, max(sizes)) == (True, 5 * GIB)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("viewfs://site/data", Url("hdfs", "one", "/d")),
        ("viewfs:///data/*/x", Url("hdfs", "one", "/d/*/x")),
        ("/data2/cold/x", Url("s3a", "bucket", "/x")),
        ("viewfs:/database", Url("hdfs", "two", "/database")),
        ("/local/x", "/mnt/x"),
    ],
)
def test_a_mount_table_leads_to_another_file_system(text, place):
    with using(load(TABLE)):
        assert resolve(text) == place


@pytest.mark.parametrize(
    ("text", "message"),
    [("/", "mount point"), ("/data2", "mount point"), ("/d*/x", "mount point"), ("viewfs://other/x", "no link")],
)
def test_what_a_mount_table_cannot_place_is_refused(text, message):
    with using(load(TABLE)), pytest.raises(mf.Error, match=message):
        resolve(text)
