"""File systems that are reached by URL. Nothing here is imported for a job on local paths."""

from ..configuration import current
from ..errors import UsageError
from ..urls import Url
from .base import Store
from .hdfs import Hdfs
from .s3 import S3

_STORES: dict[str, type[Store]] = {"hdfs": Hdfs, "s3": S3, "s3a": S3}


def store_of(url: Url) -> Store:
    if url.scheme not in _STORES:
        raise UsageError(f"cannot use {url.scheme}:// URLs; a URL starts with hdfs://, s3://, s3a:// or file://")
    return _STORES[url.scheme](url, current())
