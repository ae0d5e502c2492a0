"""Any bytes at all give a result or an mf.Error: never a crash, a hang or another exception."""

import bz2
import codecs
import gzip
import lzma
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import engines, texts

import mapfold as mf
from mapfold.storage.compression import zstd

COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstd().compress}
BOMS = [codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_LE, b"\x841\x953"]
junk = st.lists(st.one_of(st.sampled_from(BOMS), st.binary(max_size=9), texts.map(str.encode)), max_size=5).map(
    b"".join
)
thorough = settings(max_examples=3 * settings.default.max_examples)


def outcome(job, name, data, engine, **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        try:
            return repr(list(job.run(folder, engine=engine, **options))).replace(folder, "")
        except mf.InputError:
            return "refused"


@thorough
@given(
    junk,
    engines,
    st.sampled_from([mf.Lines, mf.Paragraphs, mf.WholeFiles, mf.KeyValueLines, mf.Records]),
    st.sampled_from([None, "gbk", "shift_jis", "utf-16", "iso2022_jp", "utf-7", "cp500"]),
    st.booleans(),
)
def test_text_readers_agree_with_themselves_however_the_file_is_cut(data, engine, format, encoding, skip_bad):
    job = (
        mf.jobs.words(input=format(encoding=encoding))
        if format is mf.Records
        else mf.Job(input=format(encoding=encoding))
    )
    assert outcome(job, "a", data, engine, skip_bad=skip_bad) == outcome(job, "a", data, mf.Inline(), skip_bad=skip_bad)


@thorough
@given(st.sampled_from(list(COMPRESSORS)), st.data(), engines)
def test_an_archive_that_is_cut_short_is_refused(suffix, data, engine):
    first, second = COMPRESSORS[suffix](b"a\n" * 50), COMPRESSORS[suffix](b"b\n" * 50)
    size = data.draw(st.integers(0, len(first + second) - 1).filter(lambda size: size != len(first)))
    assert outcome(mf.Job(), f"a{suffix}", (first + second)[:size], engine) == "refused"


@thorough
@given(st.sampled_from([".gz", ".bz2", ".xz"]), st.data())
def test_a_damaged_archive_is_refused_or_read_whole(suffix, data):
    whole = COMPRESSORS[suffix](b"a b\n" * 50) * 2
    damaged = bytearray(whole)
    damaged[data.draw(st.integers(0, len(whole) - 1))] ^= data.draw(st.integers(1, 255))
    read = lambda content: outcome(mf.Job(), f"a{suffix}", content, mf.Inline())  # noqa: E731
    assert read(damaged) in ("refused", read(whole))


@thorough
@given(junk, st.sampled_from(["part-r-00000", "_mapfold.json"]), st.integers(0, 200))
def test_a_damaged_index(data, name, place):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a").write_text("one two three")
        mf.jobs.index().run(Path(folder, "a"), Path(folder, "index"), keep=False)
        file = Path(folder, "index", name)
        file.write_bytes(file.read_bytes()[:place] + data + file.read_bytes()[place + len(data) :])
        with suppress(mf.InputError):
            assert [entry.word for entry in mf.jobs.lookup(Path(folder, "index"), ["two"])] == ["two"]
