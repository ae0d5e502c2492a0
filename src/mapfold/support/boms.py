"""The byte order marks that name a file's encoding."""

import codecs

# The longer marks come first: UTF-32's begins with UTF-16's.
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"\x84\x31\x95\x33": "gb18030",
}


def from_bom(head: bytes, otherwise: str) -> tuple[str, int]:
    """The encoding of a file that starts with `head`, and the length of its BOM."""
    if not head[:1].isascii() or head[:1] == b"\0":
        for bom, encoding in _BOMS.items():
            if head.startswith(bom):
                return encoding, len(bom)
    return otherwise, 0
