"""Numbers as they are written in a table's cells."""

import re

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,9})?"


def is_number(text: str) -> bool:
    return bool(re.fullmatch(_NUMBER, text))
