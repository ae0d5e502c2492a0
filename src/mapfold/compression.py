"""Compressed files, chosen by suffix. Each library is imported on use, to keep start-up short."""

import io
import sys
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
SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".deflate", ".snappy", ".lz4")
_FRAMED = (".snappy", ".lz4")
_READ_SIZE = 1 << 17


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


def _decompressor(suffix: str) -> Any:
    if suffix in (".gz", ".deflate"):
        from isal import igzip_lib

        return igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP if suffix == ".gz" else igzip_lib.DECOMP_ZLIB)
    if suffix in _FRAMED:
        from .framing import FramedDecompressor

        return FramedDecompressor(suffix)
    if suffix == ".bz2":
        import bz2

        return bz2.BZ2Decompressor()
    if suffix == ".xz":
        import lzma

        return lzma.LZMADecompressor()
    return zstd().ZstdDecompressor()


class Decompressed(io.RawIOBase):
    """Reads every member of a file. `bz2.open` and `lzma.open` would end quietly at a damaged later member."""

    def __init__(self, file: IO[bytes], suffix: str) -> None:
        self.file, self.suffix = file, suffix
        self.member = _decompressor(suffix)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.file.fileno()

    def readinto(self, buffer: Any) -> int:
        while True:
            data = b""
            if self.member.eof:
                data = self.member.unused_data
                padding = b"" if self.suffix in _FRAMED else b"\0"
                while not (data := data.lstrip(padding)):
                    if not (data := self.file.read(_READ_SIZE)):
                        return 0
                self.member = _decompressor(self.suffix)
            elif self.member.needs_input and not (data := self.file.read(_READ_SIZE)):
                raise OSError(f"the {self.suffix} data is cut short; fetch or compress the file again")
            try:
                plain = self.member.decompress(data, len(buffer))
            except Exception as error:  # each library has an error class of its own
                raise OSError(f"it is damaged, or is not {self.suffix} data ({error}); check the file") from None
            if plain:
                buffer[: len(plain)] = plain
                return len(plain)

    def close(self) -> None:
        self.file.close()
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
    return zstd().ZstdCompressor()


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
