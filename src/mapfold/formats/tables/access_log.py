"""Web access logs, in the common or combined format of Apache and nginx."""

import functools
import re
from collections.abc import Sequence
from typing import IO, Any

from ...components import Split, built_in
from ...errors import UsageError
from ...kernels import AccessLogSplitter, Splitter
from .selection import Selection, column_of
from .tabular import Layout, TextTable

NAMES = ("ip", "time", "method", "path", "status", "size", "referer", "agent", "vhost", "extra", "date", "hour")
_MONTHS = (b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec")
_ESCAPES = {b'"': b'"', b"\\": b"\\", b"b": b"\b", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}


def _unescape(raw: bytes) -> bytes:
    """Servers escape bytes, not characters. Any that are not UTF-8 stay escaped."""
    plain = re.sub(
        rb"\\(?:x([0-9a-fA-F]{2})|(.))",
        lambda escape: bytes([int(escape[1], 16)]) if escape[1] else _ESCAPES.get(escape[2], escape[0]),
        raw,
    )
    return plain.decode("utf-8", "backslashreplace").encode()


@functools.lru_cache(1 << 14)
def _hour_of(time: bytes) -> bytes:
    """From the usual 31/Jan/2024:23, or from the ISO form that nginx may write."""
    if (usual := re.match(rb"(\d\d)/(...)/(\d{4}):(\d\d)", time.lower())) and usual[2] in _MONTHS:
        return b"%s-%02d-%sT%s" % (usual[3], _MONTHS.index(usual[2]) + 1, usual[1], usual[4])
    iso = re.match(rb"(\d{4}-\d\d-\d\d)[T ](\d\d)", time)
    return b"T".join(iso.groups()) if iso else b""


def _places(selection: Selection) -> list[int]:
    return [column_of(field, NAMES, "an access log") for field in selection.needed]


@built_in
class AccessLog(TextTable):
    has_layout = False

    def __init__(self, selection: Selection, encoding: str | None) -> None:
        super().__init__(encoding)
        self.gives_all = any(place > NAMES.index("agent") for place in _places(selection))
        if self.gives_all and not selection.fields:
            selection = selection._replace(fields=NAMES[: NAMES.index("date")])
        self.selection = selection
        self.places = _places(selection)
        self.row_names = tuple(NAMES[at] for at in self.places[len(selection.conditions) :]) or NAMES
        for condition, place in zip(selection.conditions, self.places, strict=False):
            if condition.orders and NAMES[place] == "time":
                raise UsageError(
                    "an access log's times do not sort as text; use date or hour, as in 'date >= 2020-01-31'"
                )

    def _open_text(self, split: Split, file: Any) -> tuple[IO[bytes], bytearray, str, int]:
        if file.peek(1).startswith(b"\0"):  # a log that was emptied under its writer; the splitter passes over them
            self.refuses_binary = False
        return super()._open_text(split, file)

    def columns_in(self, layout: Layout) -> Sequence[int]:
        return self.places

    def splitter(self, layout: Layout) -> Splitter:
        return AccessLogSplitter(_unescape, _hour_of, self.gives_all)
