"""The members of a zip. Its directory is read once, and each member can then be opened without it."""

import io
import stat
import struct
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import IO, NamedTuple

from .compression import READ_SIZE, PieceReader, decompressed_pieces

_STORED, _LZMA = 0, 14
_CODECS = {_STORED: "", 8: "deflate", 12: ".bz2", _LZMA: ".xz", 93: ".zst", 95: ".xz"}
_ENCRYPTED, _HAS_END_MARK, _UTF8_NAME = 1, 2, 1 << 11  # a member's flags
_HEADER = struct.Struct("<4s22xHH")  # a signature, and the lengths of the name and extra field that follow
_ADVICE = "fetch or make the zip again"


class Member(NamedTuple):
    offset: int
    packed_size: int
    size: int
    method: int
    flags: int
    crc: int
    zip_size: int

    def check_readable(self) -> None:
        if self.flags & _ENCRYPTED:
            raise OSError("it is encrypted; unpack the zip with its password, and read the folder")
        if self.method not in _CODECS:
            method = "Deflate64" if self.method == 9 else f"method {self.method}"
            raise OSError(f"it is packed with {method}, which mapfold cannot undo; unpack the zip, and read the folder")

    def open(self, archive: IO[bytes]) -> IO[bytes]:
        """Closing the member closes `archive`."""
        return io.BufferedReader(PieceReader(self._checked(archive), archive))

    def _checked(self, archive: IO[bytes]) -> Iterator[bytes]:
        pieces = self._packed(archive)
        if self.method == _LZMA:
            # Without its first four bytes, and with a size after the next five, this is an .lzma file.
            first, length = next(pieces, b""), -1 if self.flags & _HAS_END_MARK else self.size
            pieces = chain([first[4:9] + length.to_bytes(8, "little", signed=True) + first[9:]], pieces)
        if self.method != _STORED and self.packed_size:
            pieces = decompressed_pieces(io.BufferedReader(PieceReader(pieces, archive)), _CODECS[self.method])
        size = crc = 0
        for piece in pieces:
            size, crc = size + len(piece), zlib.crc32(piece, crc)
            if size >= self.size and (size, crc) != (self.size, self.crc):
                break
            yield piece
        if (size, crc) != (self.size, self.crc):
            raise OSError(f"it is damaged, for its checksum is wrong; {_ADVICE}")

    def _packed(self, archive: IO[bytes]) -> Iterator[bytes]:
        archive.seek(self.offset)
        if hasattr(archive, "will_read_to"):  # it is remote; the last term is room for a usual header
            archive.will_read_to(self.offset + self.packed_size + 1024)
        signature, *lengths = _HEADER.unpack(archive.read(_HEADER.size).ljust(_HEADER.size))
        if signature != b"PK\3\4":
            raise OSError(f"it is damaged, for its header is missing; {_ADVICE}")
        archive.read(sum(lengths))
        left = self.packed_size
        while piece := archive.read(min(left, READ_SIZE)):
            left -= len(piece)
            yield piece


def members(archive: IO[bytes], zip_size: int) -> list[tuple[list[str], Member]]:
    """The files in name order, each with the names that make up its path."""
    import zipfile

    try:
        entries = zipfile.ZipFile(archive).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error) as error:
        raise OSError(f"it is cut short or damaged, or is not a zip ({error}); {_ADVICE}") from None
    if sum(entry.compress_size for entry in entries) > zip_size or any(
        not 0 <= entry.header_offset < zip_size for entry in entries
    ):
        raise OSError(f"it is damaged, or is one part of a split zip: its members do not fit in it; {_ADVICE}")
    found = []
    for entry in entries:
        path = _as_path(entry.orig_filename.encode("utf-8" if entry.flag_bits & _UTF8_NAME else "cp437"))
        if (entry.file_size or not path.endswith("/")) and not stat.S_ISLNK(entry.external_attr >> 16):
            sizes = entry.compress_size, entry.file_size
            member = Member(entry.header_offset, *sizes, entry.compress_type, entry.flag_bits, entry.CRC, zip_size)
            found.append(([name for name in path.split("/") if name not in ("", ".")] or ["-"], member))
    return sorted(found)


def _as_path(name: bytes) -> str:
    """As for a file on disk, bytes that are not UTF-8 are written as escapes. Some Windows tools write \\ for /."""
    try:
        return name.decode().replace("\\", "/")
    except UnicodeDecodeError:  # in GBK or Shift JIS, the byte of a backslash may be half a character
        return name.decode("utf-8", "backslashreplace")
