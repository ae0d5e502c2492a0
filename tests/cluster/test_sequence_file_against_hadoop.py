"""Hadoop reads the SequenceFiles that mapfold writes, and mapfold those that Hadoop writes."""

import random
from itertools import product

import pytest
from rig.batch import run_batch

import mapfold as mf

CHANCE = random.Random(1)
EDGES = [
    0,
    1,
    -1,
    127,
    -112,
    -113,
    -128,
    128,
    255,
    256,
    -256,
    -257,
    32767,
    -32768,
    2**31 - 1,
    -(2**31),
    2**40,
    -(2**63),
]
VALUES = {
    "Text": ["", "a b", "é中😀", "x" * 127, "x" * 128, "y" * 300_000],
    "BytesWritable": [b"", b"\x00", b"\xff" * 20, CHANCE.randbytes(300_000)],
    "NullWritable": [None, None],
    "BooleanWritable": [True, False],
    "FloatWritable": [0.0, -1.5, 1024.25],
    "DoubleWritable": [0.0, -1.5, 0.1, 1234567.125],
    **{
        f"{name}Writable": [number for number in EDGES if -(2**bits) <= number < 2**bits]
        for name, bits in [("Byte", 7), ("Short", 15), ("Int", 31), ("Long", 63), ("VInt", 31), ("VLong", 63)]
    },
}
# ZStandardCodec is left out: it needs Hadoop's native library, which is not among its jars.
CODECS = {"deflate": "Default", "gzip": "Gzip", "bzip2": "BZip2", "snappy": "Snappy", "lz4": "Lz4"}
MANY = [(f"key {number} {'z' * (number % 500)}", number * number) for number in range(9000)]

# The types, the compression, the codec, and the pairs.
CASES = {
    **{
        name: (name, name, None, "deflate", list(zip(some, reversed(some), strict=True)))
        for name, some in VALUES.items()
    },
    "many": ("Text", "LongWritable", None, "deflate", MANY),
    "none": ("Text", "Text", "block", "deflate", []),
    **{f"block-{codec}": ("Text", "LongWritable", "block", codec, MANY) for codec in CODECS},
    **{f"record-{codec}": ("Text", "LongWritable", "record", codec, MANY[:800]) for codec in CODECS},
    **{
        f"{kind}-{codec}-large": (
            "NullWritable",
            "BytesWritable",
            kind,
            codec,
            [(None, v) for v in VALUES["BytesWritable"]],
        )
        for kind, codec in product(["record", "block"], CODECS)
    },
    **{f"record-{codec}-null": ("Text", "NullWritable", "record", codec, [("a", None)] * 2) for codec in CODECS},
}


def as_java_shows(value):
    if isinstance(value, bytes):
        return value.hex(" ")
    return "(null)" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def rows(pairs):
    return "".join(f"{as_java_shows(key)}\t{as_java_shows(value)}\n" for key, value in pairs)


@pytest.fixture(scope="module")
def exchanged(tmp_path_factory, hadoop_class_path):
    """A folder in which Hadoop has written each case as NAME.theirs, and dumped NAME.ours as NAME.dump."""
    folder = tmp_path_factory.mktemp("sequences")
    orders = []
    for name, (keys, values, kind, codec, pairs) in CASES.items():
        (folder / f"{name}.rows").write_text(rows(pairs), "utf-8")
        output = mf.SequenceFile(kind, codec, key_type=keys, value_type=values)
        mf.Job(output=output).run(mf.Items(pairs), folder / f"{name}.ours", engine=mf.Inline())
        compression = (kind or "none").upper(), f"{CODECS[codec]}Codec"
        orders.append(["write", f"{name}.rows", f"{name}.theirs", keys, values, *compression])
        orders.append(["dump", f"{name}.ours/part-m-00000", f"{name}.dump"])
    orders.append(["write", "Text.rows", "unknown", "Text", "MD5Hash", "NONE", "DefaultCodec"])
    statuses, log = run_batch(hadoop_class_path, folder, orders)
    assert [order for order, status in zip(orders, statuses, strict=True) if status] == [], log
    return folder


@pytest.mark.parametrize("name", CASES)
def test_hadoop_reads_what_mapfold_writes(exchanged, name):
    keys, values, _, _, pairs = CASES[name]
    assert (exchanged / f"{name}.dump").read_text("utf-8") == f"{keys}\t{values}\n{rows(pairs)}"


@pytest.mark.parametrize("name", CASES)
def test_mapfold_reads_what_hadoop_writes(exchanged, name):
    for split_size in (None, "10K"):
        result = mf.Job(input=mf.SequenceFile()).run(
            exchanged / f"{name}.theirs", engine=mf.Inline(split_size=split_size)
        )
        assert list(result) == CASES[name][-1]


def test_a_writable_that_is_not_known_is_refused_by_name(exchanged):
    with pytest.raises(mf.InputError, match=r"org\.apache\.hadoop\.io\.MD5Hash"):
        mf.Job(input=mf.SequenceFile()).run(exchanged / "unknown")
