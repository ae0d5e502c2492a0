"""Zips and compressed files."""

import gzip
import io
import os
import random
import struct
import zipfile
import zlib

import cramjam
import lz4.block
import lz4.frame
import pytest

import mapfold as mf
from mapfold.storage import compression
from mapfold.storage.compression import READ_SIZE, zstd

TEXT = b"".join(b"%d tea\n" % n for n in range(40_000))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def run(job, source, to=None, **options):
    return list(job.run(source, to, engine=mf.Inline(split_size="50K"), **options))


def texts(source):
    return run(mf.Job(input=mf.WholeFiles()), source)


def unpacked(data, suffix):
    return b"".join(compression.decompressed_pieces(io.BytesIO(data), suffix))


def test_a_zip_is_a_folder(sh):
    members = {"b/": "", "b/2.txt": "two", "./a.txt": "one", "c\\3.txt.gz": gzip.compress(b"three"), "../e": ""}
    litter = {"__MACOSX/b/._2.txt": "\0", "__MACOSX/x": "\0", "b/.DS_Store": "\0", "_SUCCESS": "", "_metadata": ""}
    sh.write("in/A.ZIP", zipped(members | litter))
    expected = [("../e", ""), ("a.txt", "one"), ("b/2.txt", "two"), ("c/3.txt.gz", "three")]
    expected = [(f"in/A.ZIP/{name}", text) for name, text in expected]
    assert texts("in") == texts("in/A.ZIP") == texts("in/*") == expected
    assert texts("in/A.ZIP/b") == texts("in/*.ZIP/*/*.txt") == texts("in/A.ZIP/b/2.txt") == [expected[2]]
    assert texts("in/A.ZIP/**/*.txt") == expected[1:3]
    with pytest.raises(mf.InputError, match=r"in/A\.ZIP/x does not exist"):
        texts("in/A.ZIP/x")


def test_each_member_has_its_own_format(sh):
    run(mf.Job(output=mf.Parquet(columns=["k", "n"])), mf.Items([("tea", 1)]), "a.parquet")
    members = {"a.csv": "k,n\ntea,1\n", "a.jsonl": '{"k":"tea"}', "a.parquet": (sh.folder / "a.parquet").read_bytes()}
    assert sh.lines("top", sh.write("a.zip", zipped(members)), "--field", "k") == ["tea\t3"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_is_read_whole_or_refused(sh, method):
    assert run(mf.jobs.words(n=1), sh.write("a.zip", zipped({"a": TEXT, "b": ""}, method))) == [("tea", 40_000)]
    whole = zipped({"a": "tea\n" * 9}, method)
    for place in range(len(whole)):
        sh.write("a.zip", whole[:place] + bytes([whole[place] ^ 0x14]) + whole[place + 1 :])
        try:
            assert [text for _, text in texts("a.zip")] == ["tea\n" * 9]
        except mf.InputError as error:
            assert "cannot read a.zip" in str(error)
    with pytest.raises(mf.InputError, match="cut short"):
        texts(sh.write("a.zip", whole[:-30]))


def test_names_in_a_zip(sh):
    data = zipped({"XXXX.txt": "gbk", "YYYYYY.txt": "unmarked", "水.txt": "marked"})
    sh.write("a.zip", data.replace(b"XXXX", "悟空".encode("gbk")).replace(b"YYYYYY", "悟空".encode()))
    assert dict(texts("a.zip")) == {
        "a.zip/\\xce\\xf2\\xbf\\xd5.txt": "gbk",
        "a.zip/悟空.txt": "unmarked",
        "a.zip/水.txt": "marked",
    }
    with pytest.raises(mf.InputError, match="two members of that name"):
        texts(sh.write("a.zip", zipped({"a": "", "./a": ""})))


@pytest.mark.parametrize(("place", "value", "message"), [(8, 1, "encrypted"), (10, 9, "packed with Deflate64")])
def test_a_member_that_cannot_be_unpacked(sh, place, value, message):
    data = bytearray(zipped({"secret.txt": "tea"}))
    data[data.index(b"PK\1\2") + place] = value
    assert f"a.zip/secret.txt: it is {message}" in sh.fails("words", sh.write("a.zip", data), "--skip-bad")


def test_a_zips_directory_is_read_once(sh, monkeypatch):
    sh.write("a.zip", zipped({f"{n}.txt": "tea\n" for n in range(500)}))
    readings, real = [], zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda file: readings.append(file) or real(file))
    assert (run(mf.jobs.words(), "a.zip"), len(readings)) == ([("tea", 500)], 1)


@pytest.mark.parametrize("output", ["in/a.zip", "in/a.zip/a.txt", "in", "link.txt"])
def test_the_output_never_replaces_a_zip(sh, output):
    data = zipped({"a.txt": "tea"})
    os.link(sh.write("in/a.zip", data), "link.txt")
    with pytest.raises(mf.OutputError):
        run(mf.jobs.words(), "in/a.zip", output, overwrite=True)
    assert (sh.folder / "in/a.zip").read_bytes() == (sh.folder / "link.txt").read_bytes() == data


def test_a_format_of_ones_own_chooses_whether_zips_are_opened(sh):
    class Start(mf.InputFormat):
        def read(self, split):
            with split.open() as file:
                yield split.path, file.read(2)

    class Inside(Start):
        opens_zips = True

    sh.write("a.zip", zipped({"a": "tea"}))
    assert run(mf.Job(input=Start()), "a.zip") == [("a.zip", b"PK")]
    assert run(mf.Job(input=Inside()), "a.zip") == [("a.zip/a", b"te")]


def long_zstd(data):
    packer = zstd().ZstdCompressor(options={zstd().CompressionParameter.window_log: 31}, level=None)
    return packer.compress(data) + packer.flush()


def legacy_lz4(data):
    block = lz4.block.compress(data, store_size=False)
    return b"\x02\x21\x4c\x18" + len(block).to_bytes(4, "little") + block


def ours(suffix):
    def pack(data):
        packer = compression.compressor(suffix)
        return packer.compress(data) + packer.flush()

    return pack


def gzip_with_a_long_header(data):
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x06\0BC\x02\0\0\0" + b"name.txt\0" + b"comment\0"
    return header + struct.pack("<H", zlib.crc32(header) & 0xFFFF) + gzip.compress(data)[10:]


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        (".zst", long_zstd),
        (".lz4", lz4.frame.compress),
        (".lz4", lambda data: b"\x50\x2a\x4d\x18\1\0\0\0!" + lz4.frame.compress(data, content_checksum=True)),
        (".lz4", legacy_lz4),
        (".lz4", ours(".lz4")),
        (".snappy", ours(".snappy")),
        (".snappy", lambda data: bytes(cramjam.snappy.compress(data))),
        (".sz", lambda data: bytes(cramjam.snappy.compress(data))),
        (".bgz", gzip_with_a_long_header),
    ],
)
def test_codecs(sh, suffix, pack):
    data = pack(TEXT) + pack(b"rice\n")
    assert texts(sh.write(f"a{suffix}", data)) == [(f"a{suffix}", f"{TEXT.decode()}rice\n")]
    with pytest.raises(mf.InputError, match="cut short"):
        texts(sh.write(f"a{suffix}", data[:-2]))


def test_a_gzip_header_or_trailer_may_straddle_a_read():
    noise = random.Random(0).randbytes(2 * READ_SIZE)
    for size in (edge + step for edge in (READ_SIZE, 2 * READ_SIZE) for step in range(-110, 0)):
        data = gzip.compress(noise[:size], 0) + gzip_with_a_long_header(b"tea")
        assert unpacked(data, ".gz") == noise[:size] + b"tea"


@pytest.mark.parametrize("suffix", [".gz", ".deflate", ".bz2", ".zst"])
def test_damage_to_what_we_compress_is_noticed(suffix):
    plain = random.Random(0).randbytes(200)
    data = bytearray(ours(suffix)(plain))
    assert unpacked(data, suffix) == plain
    data[len(data) // 2] ^= 1
    with pytest.raises(OSError, match=r"damaged|cut short"):
        unpacked(data, suffix)
