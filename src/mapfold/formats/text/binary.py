"""What a file that is not text is, for a message."""

HEAD_SIZE = 512
_CONTROL_BYTES = bytes([*range(9), *range(14, 27)])
_OFFICE = "Save it as text or CSV"
_LEAVE_OUT = "Leave it out"
_COMPRESSED = {
    b"\x1f\x8b\x08": ".gz",
    **{b"BZh%d1AY&SY" % level: ".bz2" for level in range(1, 10)},
    b"\xfd7zXZ\0": ".xz",
    b"\x28\xb5\x2f\xfd": ".zst",
    b"\x04\x22\x4d\x18": ".lz4",
    b"\xff\x06\0\0sNaPpY": ".snappy",
}
_ZIP = b"PK\x03\x04"
_KINDS = {
    **{
        start: f"{suffix} data. Give it a name that ends in {suffix}, or unpack it"
        for start, suffix in _COMPRESSED.items()
    },
    _ZIP: "a zip archive. Give it a name that ends in .zip, or unpack it",
    b"7z\xbc\xaf\x27\x1c": "a 7-Zip archive. Unpack it",
    b"Rar!\x1a\x07": "a RAR archive. Unpack it",
    b"%PDF-": "a PDF file. Take out its text, as pdftotext does",
    b"\xd0\xcf\x11\xe0": f"a Word, Excel or other Office file. {_OFFICE}",
    b"PAR1\x15": "a Parquet file. Pass --format parquet, or use mf.Parquet()",
    b"SEQ\x06": "a SequenceFile. Read it with mf.SequenceFile()",
    b"Obj\x01": "an Avro file. Convert it to Parquet or JSON Lines",
    b"ARROW1\0": "an Arrow or Feather file. Convert it to Parquet",
    b"SQLite format 3\0": "an SQLite database. Export a table as CSV",
    b"\x89PNG\r\n": f"a PNG image. {_LEAVE_OUT}",
    b"\xff\xd8\xff": f"a JPEG image. {_LEAVE_OUT}",
    **dict.fromkeys([b"GIF87a", b"GIF89a"], f"a GIF image. {_LEAVE_OUT}"),
    **dict.fromkeys([b"II*\0", b"MM\0*"], f"a TIFF image. {_LEAVE_OUT}"),
    b"\x7fELF": f"a compiled program. {_LEAVE_OUT}",
}
SIGNATURES = tuple(_KINDS)
# These are zip archives, which the name of an early member gives away.
_DOCUMENTS = {
    b"word/": "a Word file",
    b"xl/": "an Excel file",
    b"[Content_Types].xml": "a Word, Excel or other Office file",
    b"mimetypeapplication/epub": "an EPUB book",
    b"mimetypeapplication/vnd.oasis": "an OpenDocument file",
}


def known_kind(head: bytes) -> str | None:
    """What a file that starts so is, and what to do about it."""
    kind = _kind_by_signature(head)
    return kind and f"binary: {kind}"


def _kind_by_signature(head: bytes) -> str | None:
    if head[257:265] in (b"ustar\x0000", b"ustar  \0"):
        return "a tar archive. Unpack it"
    if not head.startswith(SIGNATURES):
        return None
    if head.startswith(_ZIP) and (document := next((kind for name, kind in _DOCUMENTS.items() if name in head), None)):
        return f"{document}. {_OFFICE}"
    return next(kind for start, kind in _KINDS.items() if head.startswith(start))


def kind_with_zeros(head: bytes) -> str | None:
    """For a file that has been found not to be text in its encoding."""
    if 0 not in head:
        return None
    # Each character of UTF-16 or UTF-32 has its zeros in the same places.
    zeros = [head[at::4].count(0) for at in range(4)]
    if 10 * min(zeros) < max(zeros):
        return "binary, or text with no BOM. For that, pass --encoding utf-16, utf-16-be or utf-32"
    return f"binary, not text. {_LEAVE_OUT}"


def is_mostly_codes(head: bytes) -> bool:
    """Zeros and other control codes decode as UTF-8, but no text starts with this many of them."""
    return 0 in head and 4 * (len(head) - len(head.translate(None, _CONTROL_BYTES))) >= max(len(head), 8)
