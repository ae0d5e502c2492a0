"""mrjob.util"""

import io
import logging
import os
import shlex
from collections.abc import Iterable, Iterator
from shutil import which as which
from typing import Any, TypeVar

T = TypeVar("T")
shlex_split = shlex.split


def bash_wrap(cmd_str: str) -> str:
    return cmd_line(["bash", "-c", cmd_str])


def cmd_line(args: Iterable[object]) -> str:
    return shlex.join(map(str, args))


def expand_path(path: str | None) -> str | None:
    return path and os.path.expanduser(os.path.expandvars(path))


def file_ext(filename: str) -> str:
    """All of a name's suffixes, such as `.tar.gz`."""
    return "".join(filename.lstrip(".").partition(".")[1:])


def log_to_null(name: str | None = None) -> None:
    logging.getLogger(name).addHandler(logging.NullHandler())


def log_to_stream(
    name: str | None = None,
    stream: Any = None,
    format: str | None = None,
    level: int | None = None,
    debug: bool = False,
) -> None:
    handler = logging.StreamHandler(stream)
    handler.setFormatter(logging.Formatter(format))
    handler.setLevel((logging.DEBUG if debug else logging.INFO) if level is None else level)
    logging.getLogger(name).setLevel(logging.DEBUG)
    logging.getLogger(name).addHandler(handler)


def random_identifier() -> str:
    return os.urandom(8).hex()


def unique(items: Iterable[T]) -> Iterator[T]:
    return iter(dict.fromkeys(items))


def to_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Lines with their ends. An empty chunk is the end of a file, and so of any line that is open."""
    begun = bytearray()
    for chunk in chunks:
        for line in io.BytesIO(chunk) if chunk else [b""]:
            begun += line
            if begun and line[-1:] in (b"\n", b""):
                yield bytes(begun)
                begun.clear()
    if begun:
        yield bytes(begun)
