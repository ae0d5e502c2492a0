"""Compressed files, chosen by suffix. Each library is imported on use, to keep start-up short."""

import io
import sys
from collections.abc import Iterator
from typing import IO, Any, cast

# The suffix of each codec in org.apache.hadoop.io.compress.
HADOOP_CODECS = {
    "DefaultCodec": ".deflate",
    "DeflateCodec": ".deflate",
    "GzipCodec": ".gz",
    "BZip2Codec": ".bz2",
    "SnappyCodec": ".snappy",
    "Lz4Codec": ".lz4",
    "ZStandardCodec": ".zst",
}
_ALIASES = {".bgz": ".gz", ".sz": ".snappy"}  # read, but never written
SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".deflate", ".snappy", ".lz4", *_ALIASES)
_FRAMED = (".snappy", ".lz4")
_LZ4_FRAME = b"\x04\x22\x4d\x18"
_SKIPPABLE_FRAME = b"\x2a\x4d\x18"  # after one byte that varies
READ_SIZE = 1 << 17
_LARGEST_PIECE = 1 << 18


def split_suffix(path: str) -> tuple[str, str]:
    """A path's own suffix and its compression suffix, in lower case: ('.csv', '.gz'), ('.txt', '')."""
    stem, _, last = path.rpartition("/")[2].lstrip(".").lower().rpartition(".")
    suffix = f".{last}" if stem else ""
    if suffix not in SUFFIXES:
        return suffix, ""
    return stem[stem.rfind(".") :] if "." in stem else "", suffix


def zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _decompressor(codec: str) -> Any:
    """For one member of a file, which may be several joined. `codec` is a suffix, or "deflate" for a zip's data."""
    if codec in (".gz", ".deflate", "deflate"):
        from isal import igzip_lib as isal

        wrappers = {".gz": isal.DECOMP_GZIP, ".deflate": isal.DECOMP_ZLIB, "deflate": isal.DECOMP_DEFLATE}
        return isal.IgzipDecompressor(wrappers[codec])
    if codec == ".lz4":
        import lz4.frame

        return lz4.frame.LZ4FrameDecompressor()
    if codec == ".bz2":
        import bz2

        return bz2.BZ2Decompressor()
    if codec == ".xz":
        import lzma

        return lzma.LZMADecompressor()
    window = zstd().DecompressionParameter.window_log_max  # by default, too small for `zstd --long=31`
    return zstd().ZstdDecompressor(options={window: window.bounds()[1]})


def _members(data: bytes, file: IO[bytes], codec: str) -> Iterator[bytes]:
    """Reads every member. `bz2.open` and `lzma.open` would end quietly at a damaged later one."""
    size = 1 << 12  # it grows, since most of a SequenceFile's records are tiny
    while data:
        if len(data) < READ_SIZE:
            data += file.read(READ_SIZE)  # ISA-L needs a gzip header in one piece
        member = _decompressor(codec)
        while not member.eof:
            try:
                plain = member.decompress(data, size)
            except OSError as error:  # bz2's way to report damage
                raise ValueError(error) from None
            yield plain
            size = min(4 * size, _LARGEST_PIECE)
            data = b""
            if not plain and not member.eof and member.needs_input and not (data := file.read(READ_SIZE)):
                raise EOFError
        data = member.unused_data or b""
        while not (data := data.lstrip(b"\0")) and (data := file.read(READ_SIZE)):
            pass  # zeros are padding


def _decompress(file: IO[bytes], codec: str) -> Iterator[bytes]:
    """Snappy and LZ4 each have several framings under one suffix, which their first bytes tell apart."""
    head = file.read(4)
    if not head:
        raise EOFError
    if codec not in _FRAMED or (codec == ".lz4" and (head == _LZ4_FRAME or head[1:] == _SKIPPABLE_FRAME)):
        return _members(head, file, codec)
    from . import framing

    if codec == ".snappy" and head == framing.SNAPPY_STREAM[:4]:
        return framing.snappy_chunks(head, file)
    if codec == ".lz4" and head == framing.LEGACY_LZ4:
        return framing.legacy_lz4_chunks(head, file)
    return framing.hadoop_chunks(head, file, codec)


def decompressed_pieces(file: IO[bytes], suffix: str) -> Iterator[bytes]:
    """Whatever is wrong with the data raises an OSError."""
    try:
        yield from _decompress(file, _ALIASES.get(suffix, suffix))
    except EOFError:
        raise OSError(f"the {suffix} data is cut short; fetch or compress the file again") from None
    except (OSError, MemoryError, ImportError):
        raise
    except Exception as error:  # each library has an error class of its own
        raise OSError(f"it is damaged, or is not {suffix} data ({error}); check the file") from None


class PieceReader(io.RawIOBase):
    """Pieces of bytes as a file. Closing it closes the `source` that they come from."""

    def __init__(self, pieces: Iterator[bytes], source: IO[bytes]) -> None:
        self.pieces, self.source = pieces, source
        self.ready = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        ready = self.ready or memoryview(next(filter(None, self.pieces), b""))
        count = min(len(buffer), len(ready))
        buffer[:count], self.ready = ready[:count], ready[count:]
        return count

    def close(self) -> None:
        self.source.close()
        super().close()


def compressor(suffix: str) -> Any:
    """An object with `compress` and `flush`, whose bytes depend on nothing but the data."""
    if suffix in (".gz", ".deflate"):
        import zlib

        return zlib.compressobj(3, wbits=zlib.MAX_WBITS + 16 * (suffix == ".gz"))
    if suffix in _FRAMED:
        from .framing import FramedCompressor

        return FramedCompressor(suffix)
    if suffix == ".bz2":
        import bz2

        return bz2.BZ2Compressor()
    return zstd().ZstdCompressor(options={zstd().CompressionParameter.checksum_flag: 1})


class _Compressing(io.RawIOBase):
    def __init__(self, file: IO[bytes], suffix: str) -> None:
        self.file, self.compressor = file, compressor(suffix)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.file.write(self.compressor.compress(data))
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self.file.write(self.compressor.flush())


def compressing(file: IO[bytes], suffix: str) -> IO[bytes]:
    """Closing the writer leaves `file` open."""
    return cast(IO[bytes], _Compressing(file, suffix))
