"""Web access logs, in the common or combined format of Apache and nginx."""

import re
from collections.abc import Sequence
from typing import IO, Any, NamedTuple

from ...components import Split, built_in
from ...errors import UsageError
from ...kernels import AccessLogSplitter, Splitter
from .selection import Selection, column_of
from .tabular import Layout, MakesSplitter, TextTable

NAMES = ("ip", "time", "method", "path", "status", "size", "referer", "agent", "vhost", "extra")
_ESCAPES = {b'"': b'"', b"\\": b"\\", b"b": b"\b", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}


def _unescape(raw: bytes) -> bytes:
    """Servers escape bytes, not characters. Any that are not UTF-8 stay escaped."""
    plain = re.sub(
        rb"\\(?:x([0-9a-fA-F]{2})|(.))",
        lambda escape: bytes([int(escape[1], 16)]) if escape[1] else _ESCAPES.get(escape[2], escape[0]),
        raw,
    )
    return plain.decode("utf-8", "backslashreplace").encode()


class _Splitting(NamedTuple):
    gives_all: bool

    def __call__(self) -> Splitter:
        return AccessLogSplitter(_unescape, self.gives_all)


@built_in
class AccessLog(TextTable):
    has_layout = False

    def __init__(self, selection: Selection, encoding: str | None) -> None:
        super().__init__(encoding)
        self.gives_all = any(
            column_of(field, NAMES, "an access log") > NAMES.index("agent") for field in selection.needed
        )
        if self.gives_all and not selection.fields:
            selection = selection._replace(fields=NAMES)
        self.selection = selection
        self.places = [column_of(field, NAMES, "an access log") for field in selection.needed]
        for condition, place in zip(selection.conditions, self.places, strict=False):
            if condition.orders and NAMES[place] == "time":
                raise UsageError("an access log's times do not sort as text; match them, as in 'time ~ ^01/Jan/2020'")

    def _open_text(self, split: Split, file: Any) -> tuple[IO[bytes], bytearray, str, int]:
        if file.peek(1).startswith(b"\0"):  # a log that was emptied under its writer; the splitter passes over them
            self.refuses_binary = False
        return super()._open_text(split, file)

    def columns_in(self, layout: Layout) -> Sequence[int]:
        return self.places

    def splitter(self, layout: Layout) -> MakesSplitter:
        return _Splitting(self.gives_all)
