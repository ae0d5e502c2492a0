"""Which encoding a file has, and what to say when its bytes disagree."""

import codecs
import functools
import io
from contextlib import suppress
from typing import IO, Any

from ...errors import BadRecord, UsageError
from ...kernels import is_clean_utf8
from .binary import HEAD_SIZE, kind_with_zeros, known_kind

UTF8 = "utf-8"
SPOIL = "mapfold.spoil"  # a way to handle errors: it leaves a character that is not valid in UTF-8
GB18030 = "gb18030"
BOM = "\ufeff"
ERRORS = ("strict", "replace", "ignore", "backslashreplace")  # Python's others give no text that can be written
# Browsers read all that is called GBK or GB2312 as GB18030, which extends both (the WHATWG Encoding Standard).
_READ_AS = {"utf-8-sig": UTF8, "utf-16": "utf-16-le", "utf-32": "utf-32-le", "gbk": GB18030, "gb2312": GB18030}
_MORE_NAMES_OF_GBK = ("csgb2312", "gb_2312", "gb_2312-80", "x-gbk")
_NOT_FOR_FILES = ("idna", "punycode")
_READ_SIZE = 1 << 18
_REMEDY = "Name the right --encoding (gbk, big5, cp1252, ...), or leave out a binary file"


def codec_named(encoding: str | None) -> str:
    """Python's name for it."""
    name = "gbk" if (encoding or "").lower() in _MORE_NAMES_OF_GBK else encoding or UTF8
    try:
        "".encode(name)  # unlike `lookup`, this refuses codecs that are not for text
        name = codecs.lookup(name).name
    except (LookupError, ValueError):
        name = ""
    if not name or name in _NOT_FOR_FILES:
        raise UsageError(f"unknown encoding {encoding!r}; try gbk, big5, shift_jis, cp1252 or utf-16")
    return name


def canonical(encoding: str | None) -> str:
    """The codec that reads it."""
    name = codec_named(encoding)
    return _READ_AS.get(name, name)


def checked_errors(errors: str) -> str:
    if errors not in ERRORS:
        raise UsageError(f"errors must be one of {', '.join(ERRORS)}, not {errors!r}")
    return errors


@functools.cache
def has_plain_lines(encoding: str) -> bool:
    """Whether lines can be found among the bytes, and each be decoded on its own."""
    stateful = encoding.startswith(("iso2022", "utf-7", "hz", "raw-unicode-escape"))
    return not stateful and "\r\n".encode(encoding) == b"\r\n"


def _euro_or(errors: str, error: Any) -> Any:
    """Windows writes the euro sign as the byte 80 in GBK. Browsers read it so, but Python's codec does not."""
    return ("€", error.start + 1) if error.object[error.start] == 0x80 else codecs.lookup_error(errors)(error)


# A surrogate is written as bytes that are not UTF-8, so the line that holds it is a bad record like any other.
codecs.register_error(SPOIL, lambda error: ("\ud800", error.end))
for _errors in (*ERRORS, SPOIL):
    codecs.register_error(f"mapfold.euro.{_errors}", functools.partial(_euro_or, _errors))


def decode(data: bytes | bytearray, codec: str, errors: str) -> str:
    return data.decode(codec, f"mapfold.euro.{errors}" if codec == GB18030 else errors)


def to_utf8(data: bytearray, codec: str, errors: str) -> bytearray:
    """The same number of lines, each without a BOM at its start. It is `data` itself if that needs no change."""
    if codec == UTF8 and is_clean_utf8(data):
        return data
    with suppress(UnicodeError):
        if BOM not in (text := decode(data, codec, "strict")):
            return bytearray(text, UTF8)
    # Line by line, so that a broken character cannot take a line end with it.
    converted = bytearray()
    for line in data.splitlines(keepends=True):
        body = line.rstrip(b"\r\n")
        text = decode(body, codec, errors).lstrip(BOM)
        # A line that is left empty gets CRLF, which cannot join the line end before it.
        converted += text.encode(UTF8, "surrogatepass") + line[len(body) :] if text or not body else b"\r\n"
    return converted


def lenient(errors: str) -> str:
    """For a look at text whose faults are reported elsewhere."""
    return "replace" if errors == "strict" else errors


def undecodable(error: UnicodeDecodeError, encoding: str, key: object, head: bytes | bytearray = b"") -> BadRecord:
    """`head` is the start of the file, if that is at hand."""
    head = bytes(head[:HEAD_SIZE])
    if encoding != UTF8 and not has_plain_lines(encoding):
        return BadRecord(f"its bytes are not {encoding} text. {_REMEDY}", key)
    if kind := known_kind(head) or kind_with_zeros(head):
        return BadRecord(f"the file is {kind}", key)
    culprit = error.object[error.start : error.end].hex(" ")
    return BadRecord(f"the bytes {culprit} are not {encoding} text. {_REMEDY}", key)


class AsUtf8(io.RawIOBase):
    """A stream in an encoding that does not have plain lines, as UTF-8."""

    def __init__(self, head: bytes, rest: IO[bytes], encoding: str, errors: str) -> None:
        self.rest = rest
        self.decoder = codecs.getincrementaldecoder(encoding)(SPOIL if errors == "strict" else errors)
        self.ready = self._convert(head, final=False)

    def _convert(self, data: bytes, final: bool) -> bytes:
        try:
            return self.decoder.decode(data, final).encode(UTF8, "surrogatepass")
        except UnicodeError as error:  # such as an escape sequence that never ends
            raise OSError(f"{error}. Name the right --encoding") from None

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
