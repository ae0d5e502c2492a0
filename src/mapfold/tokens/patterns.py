"""Regular expressions, on the `regex` library: unlike `re`, it knows scripts and marks."""

import functools
from typing import TYPE_CHECKING

from ..errors import UsageError

if TYPE_CHECKING:
    from regex import Pattern

    from ..kernels import Regex


@functools.cache
def compiled(pattern: str) -> "Pattern[str]":
    import regex

    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise UsageError(
            f"{pattern} is not a valid regular expression: {error}. To match a sign itself, put a backslash before it"
        ) from None


def machine_regex(pattern: str) -> "Regex | None":
    """What matches it straight on bytes, if anything can."""
    from .pattern_nodes import for_machine

    found = for_machine(pattern)
    return found.new_regex() if found else None
