"""Which encoding a file has, and what to say when its bytes disagree."""

import codecs
import functools
import io
from typing import IO, Any

from ..errors import BadRecord, InputError, UsageError

UTF8 = "utf-8"
# The longer marks come first: UTF-32's begins with UTF-16's.
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: UTF8,
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"\x84\x31\x95\x33": "gb18030",
}
_WITHOUT_BOM = {"utf-8-sig": UTF8, "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
_CONTROL_BYTES = bytes([*range(9), *range(14, 27)])
HEAD_SIZE = 512
_READ_SIZE = 1 << 18
_REMEDY = "Name the right --encoding (gbk, big5, cp1252, ...), or leave out a binary file"


def canonical(encoding: str | None) -> str:
    try:
        "".encode(encoding or UTF8)  # unlike `lookup`, this refuses codecs that are not for text
    except LookupError:
        raise UsageError(
            f"unknown encoding {encoding!r}; try gbk, gb18030, big5, shift_jis, cp1252 or utf-16"
        ) from None
    name = codecs.lookup(encoding or UTF8).name
    return _WITHOUT_BOM.get(name, name)


def from_bom(head: bytes, otherwise: str) -> tuple[str, int]:
    """The encoding of a file that starts with `head`, and the length of its BOM."""
    if not head[:1].isascii() or head[:1] == b"\0":
        for bom, encoding in _BOMS.items():
            if head.startswith(bom):
                return encoding, len(bom)
    return otherwise, 0


@functools.cache
def has_plain_lines(encoding: str) -> bool:
    """Whether lines can be found among the bytes, and each be decoded on its own."""
    stateful = encoding.startswith(("iso2022", "utf-7", "hz"))
    return not stateful and "\r\n".encode(encoding) == b"\r\n"


def check_text(head: bytes, path: str) -> None:
    """Zeros and other control codes decode as UTF-8, but no text starts with this many of them."""
    if 0 in head and 4 * (len(head) - len(head.translate(None, _CONTROL_BYTES))) >= max(len(head), 8):
        raise InputError(
            f"{path} is binary, not text. Leave it out or unpack it; for UTF-16 with no BOM, pass --encoding utf-16"
        )


def undecodable(error: UnicodeDecodeError, encoding: str, key: object) -> BadRecord:
    if encoding != UTF8 and not has_plain_lines(encoding):
        return BadRecord(f"its bytes are not {encoding} text. {_REMEDY}", key)
    culprit = error.object[error.start : error.end].hex(" ")
    return BadRecord(f"the bytes {culprit} are not {encoding} text. {_REMEDY}", key)


# A surrogate is written as bytes that are not UTF-8, so the line that holds it is a bad record like any other.
codecs.register_error("mapfold.spoil", lambda error: ("\ud800", error.end))


class AsUtf8(io.RawIOBase):
    """A stream in an encoding that does not have plain lines, as UTF-8."""

    def __init__(self, head: bytes, rest: IO[bytes], encoding: str) -> None:
        self.rest = rest
        self.decoder = codecs.getincrementaldecoder(encoding)("mapfold.spoil")
        self.ready = self._convert(head, final=False)

    def _convert(self, data: bytes, final: bool) -> bytes:
        return self.decoder.decode(data, final).encode(UTF8, "surrogatepass")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self.ready:
            data = self.rest.read(_READ_SIZE)
            self.ready = self._convert(data, final=not data)
            if not data:
                break
        count = min(len(buffer), len(self.ready))
        buffer[:count], self.ready = self.ready[:count], self.ready[count:]
        return count
