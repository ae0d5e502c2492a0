"""Keep the values of secret settings out of what is shown."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..errors import Error

_SECRET_KEY = (
    r"(?i)secret|\.account\.key\.|(pass(word|wd|phrase)?|token|credentials?|(access|api|private|encryption)[._-]?key)$"
)
_SHORTEST_SECRET = 4  # hiding a shorter text would garble the message, and so give it away


def is_secret(key: object) -> bool:
    return re.search(_SECRET_KEY, str(key)) is not None


def without_secrets(text: str, config: Mapping[str, Any]) -> str:
    for key, value in config.items():
        secret = str(value).strip()
        if len(secret) >= _SHORTEST_SECRET and secret not in ("true", "false") and is_secret(key):
            text = text.replace(secret, "***").replace(repr(secret)[1:-1], "***")
    return text


@contextmanager
def hiding_secrets(config: Mapping[str, Any]) -> Iterator[None]:
    try:
        yield
    except Error as error:
        if (message := without_secrets(str(error), config)) == str(error):
            raise
        error.args = (message,)
        raise error from None
