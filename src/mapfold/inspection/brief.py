"""Keys and values as short, harmless text."""

import reprlib
from itertools import islice
from typing import Any

from ..display.text import harmless

_CHARACTERS = 120


class _Repr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 4
        self.maxtuple = self.maxlist = self.maxset = self.maxfrozenset = self.maxdict = 12
        self.maxlong = self.maxother = _CHARACTERS
        self.fillvalue = "…"

    def repr_str(self, text: str, level: int) -> str:
        return repr(text[:_CHARACTERS])  # the caller cuts the end off; reprlib would cut out the middle

    repr_bytes = repr_str

    def repr_dict(self, mapping: dict[Any, Any], level: int) -> str:
        """In its own order, where reprlib would sort it."""
        first = islice(mapping.items(), self.maxdict if level > 0 else 0)
        items = [f"{self.repr1(key, level - 1)}: {self.repr1(value, level - 1)}" for key, value in first]
        return "{" + ", ".join(items + ["…"] * (len(items) < len(mapping))) + "}"


_REPR = _Repr()


def brief(value: object) -> str:
    try:
        text = harmless(_REPR.repr(value))
    except Exception:  # such as an int with too many digits to print; showing a value must not fail the job
        text = f"<{type(value).__name__}>"
    return text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"


def brief_key(key: object) -> str:
    """A plain word needs no quotes."""
    is_word = type(key) is str and len(key) <= _CHARACTERS and key.isidentifier() and key.isprintable()
    return str(key) if is_word and key not in ("None", "True", "False", "inf") else brief(key)


def brief_pair(pair: object) -> str:
    if isinstance(pair, (tuple, list)) and len(pair) == 2:
        return f"({brief_key(pair[0])}, {brief(pair[1])})"
    return brief(pair)
