"""Compressed and re-encoded copies of other inputs."""

import gzip
import shutil
import sys
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def write_gzip(path: Path, scale: float, text: Path) -> None:
    """One member, at the default level of the gzip command."""
    with text.open("rb") as source, gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as file:
        shutil.copyfileobj(source, file)


def write_zstd(path: Path, scale: float, text: Path) -> None:
    """One frame, at the default level of the zstd command."""
    with text.open("rb") as source, zstd.open(path, "wb", level=3) as file:
        shutil.copyfileobj(source, file)


def write_gbk(path: Path, scale: float, text: Path) -> None:
    with text.open(encoding="utf-8") as source, path.open("w", encoding="gbk") as file:
        shutil.copyfileobj(source, file)
