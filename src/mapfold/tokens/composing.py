"""Composing accents (NFC), within the limit on marks in a row.

The libraries know different versions of Unicode. What composes, and what case a letter has, is always Python's answer.
"""

from collections.abc import Iterator
from itertools import takewhile
from unicodedata import category, normalize

from .. import limits
from ..errors import BadRecord
from ..kernels import is_inert, may_have_too_many_marks

TOO_MANY_MARKS = f"more combining marks in a row than the limit of {limits.MARKS:,}"
_SLICE = 1 << 16


def composed(text: str) -> str:
    if len(text) <= limits.MARKS:
        return normalize("NFC", text)
    check_marks(text)
    return in_nfc(text)


def check_marks(text: str) -> None:
    if len(text) > limits.MARKS and has_too_many_marks(text):
        raise BadRecord(f"it has {TOO_MANY_MARKS}")


def has_too_many_marks(text: str | bytes | bytearray) -> bool:
    if not isinstance(text, str):
        return may_have_too_many_marks(text) and has_too_many_marks(text.decode(errors="replace"))
    # Too long a run covers one of these places.
    for at in range(0, 0 if text.isascii() else len(text), limits.MARKS):
        if _is_mark(text[at]):
            sides = text[max(at - limits.MARKS, 0) : at][::-1], text[at : at + limits.MARKS + 1]
            if sum(len(list(takewhile(_is_mark, side))) for side in sides) > limits.MARKS:
                return True
    return False


def _is_mark(character: str) -> bool:
    return category(character)[0] == "M"


def in_nfc(text: str) -> str:
    """For a text that is within the limit. A long one goes in slices, to save memory and let signals through."""
    if len(text) <= _SLICE or text.isascii():
        return normalize("NFC", text)
    return "".join(normalize("NFC", part) for part in _slices(text))


def _slices(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = next((at for at in range(start + _SLICE, len(text)) if is_inert(text[at])), len(text))
        yield text[start:end]
        start = end
