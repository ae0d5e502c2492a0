"""mrjob.py2"""

from urllib.parse import urlparse as urlparse

PY2 = False
string_types = (str,)
integer_types = (int,)


def to_unicode(text: str | bytes) -> str:
    """Bytes are UTF-8 if they can be, and otherwise Latin-1."""
    if isinstance(text, str):
        return text
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")
