"""HDFS, through hdfs-native: no JVM is needed."""

import copy
import errno
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any

from ..urls import Url
from .base import Entry, Store
from .reader import Fetch

_CLIENT_KEYS = ("dfs.", "fs.permissions.", "hadoop.rpc.", "hadoop.security.")
_DEFAULT_PORT = 8020
_WRITE_SIZE = 1 << 20
_FEW_RETRIES = {
    "dfs.client.failover.max.attempts": "5",
    "dfs.client.failover.sleep.base.millis": "100",
    "dfs.client.failover.sleep.max.millis": "500",
}
_answered: set[Store] = set()


class Hdfs(Store):
    extra = "hdfs"

    def _choose_settings(self, url: Url, config: Mapping[str, Any]) -> dict[str, str]:
        return {key: str(value).strip() for key, value in config.items() if str(key).startswith(_CLIENT_KEYS)}

    def _address(self) -> str:
        """As to Hadoop, a name without a port is a name service if one is configured, and otherwise a host."""
        settings = dict(self._settings)
        if re.search(r":\d+$", self.authority) or f"dfs.ha.namenodes.{self.authority}" in settings:
            return self.authority
        return settings.get(f"dfs.namenode.rpc-address.{self.authority}", f"{self.authority}:{_DEFAULT_PORT}")

    def _connect(self, settings: Mapping[str, str]) -> Any:
        from hdfs_native.fsspec import HdfsFileSystem

        class Literal(HdfsFileSystem):  # type: ignore[misc,unused-ignore]
            @classmethod
            def _strip_protocol(cls, path: str) -> str:
                return path  # it would be parsed as a URL, and cut at a ? or #

        return Literal(self._address(), None, skip_instance_cache=True, **settings)

    def _cause(self, error: Exception) -> OSError:
        text = (getattr(error, "strerror", None) or str(error)).partition("\n")[0]  # Java's stack trace follows
        if quoted := re.match(r'\w*RPCError\("[\w.]+", "(.*?)(?:\\n|"\)$)', text):
            text = quoted[1].replace('\\"', '"')
        if isinstance(error, FileNotFoundError):
            return OSError(errno.ENOENT, f"No such file or folder: {text}")
        if isinstance(error, TimeoutError) or re.search(r"os error|failed to lookup address", text):
            advice = "" if self._address() == self.authority else "; for a name service, set HADOOP_CONF_DIR or --conf"
            return OSError(f"cannot reach HDFS at {self._address()}: {text}{advice}")
        return OSError(text)

    def info(self, path: str) -> Entry | None:
        """The client retries for minutes, to ride out a failover. That suits only a name node that has answered."""
        if self in _answered:
            return super().info(path)
        impatient = copy.copy(self)
        impatient._settings = tuple((dict(self._settings) | _FEW_RETRIES).items())
        entry = Store.info(impatient, path)
        _answered.add(self)
        return entry

    def _info(self, path: str) -> Entry:
        return _entry(self._fs.info(path))

    def _children(self, folder: str) -> Iterable[Entry]:
        return map(_entry, self._fs.ls(folder, detail=True))

    def _open(self, path: str) -> tuple[Entry, Fetch]:
        reader = self._fs.open(path, "rb")
        # The name node's length leaves out the last block of a file that is still being written.
        return self._info(path)._replace(size=len(reader)), reader.read_range

    def files(self, folder: str, is_wanted: Callable[[str], bool] = bool) -> list[Entry]:
        wanted = (entry for entry in self.children(folder) if is_wanted(entry.path.rpartition("/")[2]))
        return [file for each in wanted for file in (self.files(each.path, is_wanted) if each.is_folder else [each])]

    def identity(self, entry: Entry) -> object:
        return self.extra, entry.path, entry.version  # a name node has many names

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        """The folder must exist, so that a task that outlives its job leaves nothing."""
        with self._calling():
            from hdfs_native import WriteOptions

            writer = self._fs.client.create(path, WriteOptions(create_parent=False, overwrite=True))
            try:
                file = io.BufferedWriter(_Counting(writer), _WRITE_SIZE)
                yield file
                file.close()
            except BaseException:
                with suppress(Exception):
                    writer.close()
                raise
            writer.close()

    def make_folder(self, path: str, mode: int = 0o755) -> None:
        with self._calling():
            self._fs.mkdir(path, permission=mode)

    def rename(self, path: str, to: str, overwrite: bool = False) -> None:
        with self._calling():
            self._fs.mv(path, to, overwrite=overwrite)

    def copy_mode(self, path: str, to: str) -> None:
        with self._calling():
            self._fs.client.set_permission(to, self._fs.info(path)["permission"])

    def remove(self, folder: str) -> None:
        with self._calling():
            self._fs.rm(folder, recursive=True)

    def remove_if_empty(self, folder: str) -> None:
        with suppress(OSError), self._calling():
            self._fs.rmdir(folder)


class _Counting(io.RawIOBase):
    """The client's writer cannot tell its position."""

    def __init__(self, writer: Any) -> None:
        self.writer, self.size = writer, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.size

    def write(self, data: Any) -> int:
        self.size += (count := int(self.writer.write(bytes(data))))
        return count


def _entry(info: Mapping[str, Any]) -> Entry:
    return Entry(info["name"], info["size"], str(info["modification_time"]), info["type"] == "directory")
