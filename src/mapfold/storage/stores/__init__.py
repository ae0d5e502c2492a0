"""File systems that are reached by URL. Nothing here is imported for a job on local paths."""

from ...configuration import current
from ...errors import UsageError
from ..urls import Url
from .base import Store
from .hdfs import Hdfs
from .s3 import S3

_STORES: dict[str, type[Store]] = {"hdfs": Hdfs, "s3": S3, "s3a": S3}
_SPARK = "spark.hadoop."  # as in Spark, `spark.hadoop.KEY` overrides Hadoop's KEY


def store_of(url: Url) -> Store:
    if url.scheme not in _STORES:
        raise UsageError(
            f"cannot use {url.scheme}:// URLs; a URL starts with hdfs://, viewfs://, s3://, s3a:// or file://"
        )
    config = current()
    config.check_whole()
    for_spark = {key.removeprefix(_SPARK): config[key] for key in config if str(key).startswith(_SPARK)}
    return _STORES[url.scheme](url, {**config, **for_spark})
