"""Compressed files, chosen by suffix. Each library is imported on use, to keep start-up short."""

import io
import os
import sys
from typing import IO, Any

SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_READ_SIZE = 1 << 17


def split_suffix(path: str) -> tuple[str, str]:
    """A path's own suffix and its compression suffix, in lower case: ('.csv', '.gz'), ('.txt', '')."""
    stem, suffix = os.path.splitext(path.lower())
    return (os.path.splitext(stem)[1], suffix) if suffix in SUFFIXES else (suffix, "")


def zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _decompressor(suffix: str) -> Any:
    if suffix == ".gz":
        from isal import igzip_lib

        return igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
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
                while not (data := data.lstrip(b"\0")):  # members may be padded with zeros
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


def compressing(file: IO[bytes], suffix: str) -> IO[bytes]:
    """A writer whose bytes depend on nothing but the data. Closing it leaves `file` open."""
    writer: Any
    if suffix == ".gz":
        import gzip

        writer = gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0)
    else:
        writer = zstd().ZstdFile(file, "wb")
    return writer  # type: ignore[no-any-return]
