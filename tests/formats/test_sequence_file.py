"""The SequenceFile format. cluster/test_sequence_file_against_hadoop.py exchanges files with Hadoop itself."""

import gzip
import io
import struct
import tracemalloc
import zlib
from contextlib import suppress
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mapfold as mf
from mapfold import limits
from mapfold.formats.hadoop import sequence_layout
from mapfold.formats.hadoop.writables import read_vint, vint

CODECS = ["deflate", "gzip", "bzip2", "snappy", "lz4", "zstd"]
LAYOUTS = [(None, "deflate"), *((kind, codec) for kind in ("record", "block") for codec in CODECS)]
PAIRS = [(f"key {number}", number * 1000) for number in range(12)]
MARKER = bytes(range(16))
SYNC = b"\xff\xff\xff\xff" + MARKER


class Held(mf.Split):
    """A split of bytes in memory."""

    def open(self):
        return io.BytesIO(self.data)


def written(pairs, *arguments, **options):
    file = io.BytesIO()
    mf.SequenceFile(*arguments, **options).write(pairs, file)
    return file.getvalue()


def read(data, size=None):
    starts = range(0, len(data), size) if size and data else [0]
    splits = [Held("held", start, size and start + size, data) for start in starts]
    return [pair for split in splits for pair in mf.SequenceFile().read(split)]


def header(keys="Text", values="Text", codec=None, blocks=False):
    names = [f"org.apache.hadoop.io.{name}".encode() for name in (keys, values, f"compress.{codec}")]
    keys, values, codec_name = (bytes([len(name)]) + name for name in names)
    return b"SEQ\x06" + keys + values + bytes([bool(codec), blocks]) + codec_name * bool(codec) + bytes(4) + MARKER


def record(key, value):
    return struct.pack(">ii", len(key + value), len(key)) + key + value


def block(count, *buffers):
    return SYNC + vint(count) + b"".join(vint(len(data)) + data for data in map(zlib.compress, buffers))


@pytest.fixture(autouse=True)
def small_stretches(monkeypatch):
    monkeypatch.setattr(sequence_layout, "_SYNC_INTERVAL", 60)
    monkeypatch.setattr(sequence_layout, "_BLOCK_SIZE", 60)


def test_files_put_together_by_hand():
    assert read(header("IntWritable") + record(b"\0\0\1\0", b"\2hi") + SYNC + record(b"\xff" * 4, b"\0") + SYNC) == [
        (256, "hi"),
        (-1, ""),
    ]
    blocks = header("VIntWritable", "NullWritable", "DefaultCodec", True) + block(
        2, b"\2\1", b"\x87\x70\5", b"\0\0", b""
    )
    assert read(blocks) == [(-113, None), (5, None)]
    assert read(header()) == []


@pytest.mark.parametrize("number, data", [(127, "7f"), (128, "8f80"), (256, "8e0100"), (-112, "90"), (-113, "8770")])
def test_variable_length_numbers(number, data):
    assert vint(number).hex() == data
    assert read_vint(bytes.fromhex(data)) == (number, len(data) // 2)


sides = st.sampled_from(
    [st.text(), st.binary(), st.none(), st.booleans(), st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False)]
)


@given(
    st.tuples(sides, sides).flatmap(lambda two: st.lists(st.tuples(*two))),
    st.sampled_from(LAYOUTS),
    st.integers(7, 300),
)
def test_what_is_written_is_read_once_whatever_the_splits(pairs, layout, size):
    data = written(pairs, *layout)
    assert repr(read(data)) == repr(read(data, size)) == repr(pairs)


def test_a_job_writes_the_same_bytes_again_and_reads_them_on_workers(sh):
    job = mf.Job(reducer=mf.Sum(), partitions=2, output=mf.SequenceFile("block", "snappy", value_type="IntWritable"))
    job.run(mf.Items(PAIRS), "one", engine=mf.Inline())
    job.run(mf.Items(PAIRS[::-1]), "two", engine=mf.Local(2))
    assert (sh.folder / "one/part-r-00001").read_bytes() == (sh.folder / "two/part-r-00001").read_bytes()
    assert dict(mf.Job(input=mf.SequenceFile()).run("two", engine=mf.Local(2, split_size=50))) == dict(PAIRS)


def test_a_file_may_hold_files_that_start_as_it_does():
    pairs = [(b"", b"x" * 100)] * 3
    pairs += [(b"", written(pairs))]
    assert read(written(pairs), 20) == pairs


def test_a_compressed_file_a_pipe_and_a_map_file(sh):
    sh.write("in/a.seq.gz", gzip.compress(written(PAIRS[:6])))
    sh.write("in/map/data", written(PAIRS[6:]))
    sh.write("in/map/index", written([("key 6", 128)]))
    assert list(mf.Job(input=mf.SequenceFile()).run("in", engine=mf.Inline(split_size=30))) == PAIRS
    sh.write("job.py", "import mapfold as mf; job = mf.Job(input=mf.SequenceFile())")
    assert sh.lines("run", "job.py", "-", stdin=written([(1, 2.5)])) == ["1\t2.5"]


def test_a_text_that_is_not_utf8_is_a_bad_record(sh):
    sh.write("a", header() + record(b"\1a", b"\1\xff") + record(b"\1b", b"\0"))
    job = mf.Job(input=mf.SequenceFile())
    with pytest.raises(mf.InputError, match="a, record 1: it has a Text that is not UTF-8"):
        job.run("a")
    assert list(job.run("a", skip_bad=True)) == [("b", "")]


@pytest.mark.parametrize(
    "pairs, options, words",
    [
        ([("a", 1), ("b", 1.5)], {}, "1.5 does not fit in a LongWritable"),
        ([("a", 2**63)], {}, "does not fit in a LongWritable"),
        ([("a", 2**31)], {"value_type": "VIntWritable"}, "does not fit in a VIntWritable"),
        ([("a", 2**53 + 1)], {"value_type": "DoubleWritable"}, "does not fit in a DoubleWritable"),
        ([("a", 1e39)], {"value_type": "FloatWritable"}, "does not fit in a FloatWritable"),
        ([("a", 1), (None, 1)], {}, "the key None does not fit in a Text"),
        ([(("a", 1), 1)], {}, "cannot hold the tuple"),
    ],
)
def test_a_pair_that_does_not_fit_is_an_error(sh, pairs, options, words):
    with pytest.raises(mf.JobError, match=words):
        mf.Job(output=mf.SequenceFile(**options)).run(mf.Items(pairs), "out", engine=mf.Inline())
    assert not (sh.folder / "out").exists()


@pytest.mark.parametrize("options", [{"compression": "all"}, {"codec": "lzo"}, {"key_type": "MapWritable"}])
def test_unknown_settings_are_refused_by_name(options):
    with pytest.raises(mf.UsageError, match=next(iter(options.values()))):
        mf.SequenceFile(**options)


@pytest.mark.parametrize(
    "data, words",
    [
        (header("Text", "MapWritable"), r"Java class org\.apache\.hadoop\.io\.MapWritable"),
        (header(codec="LzoCodec"), "LzoCodec"),
        (b"SEQ\x04" + header()[4:], "version 4"),
        (b"plain text\n", "not a SequenceFile"),
        (b"", "not a SequenceFile"),
    ],
)
def test_what_cannot_be_read_is_refused_before_any_work(sh, data, words):
    sh.write("in/a", written(PAIRS))
    sh.write("in/b", data)
    seen = []
    with pytest.raises(mf.InputError, match=f"in/b.*{words}"):
        mf.Job(lambda key, value: seen.append(key), input=mf.SequenceFile()).run("in", engine=mf.Inline())
    assert seen == []


BLOCKS = header(codec="DefaultCodec", blocks=True)
HUGE = struct.pack(">i", 2**30 - 1)
DAMAGED = {
    "a record of a gigabyte": header() + HUGE + bytes(4),
    "a record over the limit": header() + b"\x7f\xff\xff\xff" + bytes(4),
    "a negative record": header() + struct.pack(">ii", -2, 0),
    "a key longer than its record": header() + struct.pack(">ii", 1, 2) + b"\0\0",
    "a wrong sync mark": header() + SYNC[:-1] + b"x",
    "a Text that is too short": header() + record(b"\5a", b"\0"),
    "a Text with more after it": header() + record(b"\1ab", b"\0"),
    "a Text with no bytes": header() + record(b"", b"\0"),
    "a short int": header("IntWritable") + record(b"\0", b"\0"),
    "a long VInt": header("VIntWritable") + record(vint(2**40), b"\0"),
    "a short BytesWritable": header("BytesWritable") + record(b"\0\0", b"\0"),
    "a NullWritable with bytes": header("NullWritable") + record(b"\0", b"\0"),
    "a class name of a gigabyte": b"SEQ\x06" + vint(2**30),
    "a negative class name": b"SEQ\x06" + vint(-1) + header()[4:],
    "endless metadata": header()[:-20] + b"\xff" * 4 + bytes(100),
    "blocks without a codec": header(blocks=True),
    "a record among blocks": BLOCKS + record(b"\0", b"\0"),
    "a block with nothing after its mark": BLOCKS + SYNC,
    "a block of countless records": BLOCKS + block(2**62, b"\1", b"\0", b"\1", b"\0"),
    "a block of a negative count": BLOCKS + block(-1, b"", b"", b"", b""),
    "a block with records left over": BLOCKS + block(1, b"\1\1", b"\0\0", b"\1\1", b"\0\0"),
    "a block with values left over": BLOCKS + block(1, b"\1", b"\0", b"\1", b"\0\0"),
    "a block with a negative size": BLOCKS + block(2, b"\xff\3", b"\0\0", b"\1\1", b"\0\0"),
    "a buffer of a gigabyte": BLOCKS + SYNC + b"\1" + vint(2**30),
    "a value that is not compressed": header(codec="DefaultCodec") + record(b"\0", b"\0"),
    "a Snappy chunk of a gigabyte": header(codec="SnappyCodec") + record(b"\0", HUGE + b"\0\0\0\5\xff\xff\xff\xff\3"),
    "an LZ4 block of a gigabyte": header(codec="Lz4Codec") + record(b"\0", HUGE + b"\0\0\0\2\x10a"),
    "an LZ4 chunk of a gigabyte": header(codec="Lz4Codec") + record(b"\0", HUGE + HUGE),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_is_an_error_that_allocates_little(name):
    tracemalloc.start()
    try:
        with pytest.raises(mf.InputError, match="held"):
            read(DAMAGED[name])
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


def test_damage_is_not_a_record_to_skip(sh):
    sh.write("a", DAMAGED["a short int"])
    with pytest.raises(mf.InputError, match="a is damaged near byte"):
        mf.Job(input=mf.SequenceFile()).run("a", skip_bad=True)


def test_unpacking_stops_at_the_limit_on_a_record(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1 << 20)
    with pytest.raises(mf.InputError, match="over the limit of 1 MiB"):
        read(BLOCKS + block(1, *[bytes(300_000)] * 4))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_of_mapfolds_that_is_cut_anywhere_is_an_error(layout):
    data = written(PAIRS[:6], *layout)
    for end in range(len(data)):
        with pytest.raises(mf.InputError, match=r"cut short|not a SequenceFile"):
            read(data[:end])


def test_a_file_of_hadoops_that_is_cut_anywhere_but_between_records_is_an_error():
    stretches = [header(), record(b"\1a", b"\1b"), SYNC, record(b"\1c", b"\0")]
    data, whole = b"".join(stretches), []
    for end in range(len(data) + 1):
        with suppress(mf.InputError):
            read(data[:end])
            whole.append(end)
    assert whole == list(accumulate(map(len, stretches)))


edits = st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 4), st.binary(max_size=4)), min_size=1, max_size=3)


@settings(max_examples=10 * settings.default.max_examples)
@given(st.sampled_from(LAYOUTS), edits, st.integers(20, 200))
def test_any_damage_gives_an_error_or_the_same_pairs_for_every_split_size(layout, edits, size):
    def outcome(size):
        try:
            return repr(read(bytes(data), size))
        except mf.InputError:
            return "refused"

    data = bytearray(written(PAIRS, *layout))
    for at, length, new in edits:
        data[at % len(data) : at % len(data) + length] = new
    assert outcome(size) == outcome(None)
