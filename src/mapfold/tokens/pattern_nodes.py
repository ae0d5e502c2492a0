"""Patterns of the `regex` library, for the machine.

The two libraries agree on how the usual patterns are built, but not on what a letter or a space is. So each class is
replaced by a character that stands in for it, `re` reads what is left, and `regex` says what each class holds.
"""

import functools
import re

import regex

from .regex_nodes import STAND_IN, Translated, translated

_PIECE = re.compile(
    r"""(?sx)
    (?P<structure> \(\?(?:[:=!]|<[=!]|P<\w+>) | \((?![?*]) | [)|^$*+?] | \{[0-9]+(?:,[0-9]*)?\} | \\[bAZ] )
    | (?P<class> \. | \[\^?+\]?+(?:\\.|[^][\\])*+\] | \\(?:[pP]\{[^}]*\}|[wWdDsStnr]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}) )
    | \\(?P<escaped> [^\w] )
    | (?P<literal> [^\\\[({] )
    """
)
_WITHOUT_CASE = "(?i)"


@functools.lru_cache(64)
def for_machine(pattern: str) -> Translated | None:
    """For a valid pattern. None if it is unusual, as with a set inside a set, or any flag but a leading (?i)."""
    flag = _WITHOUT_CASE if pattern.startswith(_WITHOUT_CASE) else ""
    pieces = list(_PIECE.finditer(pattern, len(flag)))
    if sum(len(piece[0]) for piece in pieces) < len(pattern) - len(flag):
        return None
    classes: dict[str, str] = {}

    def for_re(piece: re.Match[str]) -> str:
        if piece["structure"]:
            return piece[0]
        character = piece["escaped"] or piece["literal"]
        if character and ord(character) < STAND_IN and not (flag and (character.isalpha() or not character.isascii())):
            return re.escape(character)
        return classes.setdefault(piece[0], chr(STAND_IN + len(classes)))

    try:
        outline = re.compile("".join(map(for_re, pieces)))
    except (re.error, RecursionError, OverflowError, ValueError):
        return None
    return translated(
        outline, tuple(regex.compile(flag + each).fullmatch for each in classes), regex.compile(r"\w").fullmatch
    )
