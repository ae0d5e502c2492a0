"""HDFS, through hdfs-native: no JVM is needed."""

import errno
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple, TypeVar

from ..urls import Url
from . import hdfs_settings
from .base import PathInfo, Store
from .reader import Fetch

T = TypeVar("T")
_WRITE_SIZE = 1 << 20
_ATTEMPTS = 3
_BROKEN = r"os error|failed to lookup address|RPC listener disconnected|early eof|end of file"


class Access(NamedTuple):
    mode: int
    owner: str
    group: str


class Hdfs(Store):
    extra = "hdfs"

    def _choose_settings(self, url: Url, config: Mapping[str, Any]) -> dict[str, str]:
        return hdfs_settings.choose(config)

    def _address(self) -> str:
        return hdfs_settings.address(self.authority, dict(self._settings))

    def _connect(self, settings: Mapping[str, str]) -> Any:
        from hdfs_native import Client

        # mapfold has read the site files. The client must not, since it knows less of their syntax.
        return Client(f"hdfs://{self._address()}", dict(settings), config_dir=os.devnull)

    def _few_retries(self, settings: Mapping[str, str]) -> dict[str, str]:
        return hdfs_settings.few_retries(self._address(), settings)

    def _as_os_error(self, error: Exception) -> OSError:
        text = (getattr(error, "strerror", None) or str(error)).partition("\n")[0]  # Java's stack trace follows
        if quoted := re.match(r'\w*RPCError\("[\w.]+", "(.*?)(?:\\n|"\)$)', text):
            text = quoted[1].replace('\\"', '"')
        if isinstance(error, FileNotFoundError):
            return OSError(errno.ENOENT, f"No such file or folder: {text}")
        if refusal := re.match(r'GSSAPIError\(.*"(.+)"\)$', text):
            return OSError(errno.EACCES, f"Kerberos refused ({refusal[1]}); get a ticket with kinit")
        if isinstance(error, TimeoutError) or re.search(_BROKEN, text):
            advice = "" if self._address() in self.authority else "; for a name service, set HADOOP_CONF_DIR or --conf"
            return OSError(errno.ENOTCONN, f"cannot reach HDFS at {self._address()}: {text}{advice}")
        return OSError(text)

    def _change(self, change: Callable[[Any], T], is_done: Callable[[], T | None] = lambda: None) -> T:
        """Make a change, and retry it if a name node fails before it answers, which the client does not do.

        `is_done` returns something other than None if the change took effect after all.
        """
        for _ in range(_ATTEMPTS - 1):
            try:
                with self._translating_errors():
                    return change(self._client)
            except OSError as error:
                if error.errno != errno.ENOTCONN:
                    raise
                self._find("/")  # waits for a name node, and raises if none comes
                if (done := is_done()) is not None:
                    return done
        with self._translating_errors():
            return change(self._client)

    def _info(self, path: str) -> PathInfo:
        with self._translating_errors():
            return _entry(self._client.get_file_info(path))

    def _children(self, folder: str) -> Iterable[PathInfo]:
        with self._translating_errors():
            return list(map(_entry, self._client.list_status(folder)))

    def _open(self, path: str) -> tuple[PathInfo, Fetch]:
        reader = self._client.read(path)
        # The name node's length leaves out the last block of a file that is still being written.
        return _entry(self._client.get_file_info(path))._replace(size=len(reader)), reader.read_range

    def walk(self, top: PathInfo, is_wanted: Callable[[str], bool] = bool) -> Iterator[PathInfo]:
        """`top`, and the files and folders below it, in name order."""
        waiting = [top]
        while waiting:
            yield (entry := waiting.pop())
            if entry.is_folder:
                waiting += [each for each in self.children(entry.path)[::-1] if is_wanted(os.path.basename(each.path))]

    def files(self, folder: str, is_wanted: Callable[[str], bool] = bool) -> list[PathInfo]:
        return [each for each in self.walk(PathInfo(folder, 0, "", True), is_wanted) if not each.is_folder]

    def identity(self, entry: PathInfo) -> object:
        return self.extra, entry.path, entry.version  # not the host, since one name node goes by many names

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        """The folder must exist, so that a task that outlives its job leaves nothing."""
        from hdfs_native import WriteOptions

        settings = dict(self._settings)
        with self._translating_errors():
            options = WriteOptions(
                block_size=hdfs_settings.number(settings, "dfs.blocksize"),
                replication=hdfs_settings.number(settings, "dfs.replication"),
                permission=hdfs_settings.allowed_mode(settings) & 0o666,
                overwrite=True,
                create_parent=False,
            )
        writer = self._change(lambda client: client.create(path, options))
        with self._translating_errors():
            raw = _CountingWriter(writer)
            try:
                file = io.BufferedWriter(raw, _WRITE_SIZE)
                yield file
                file.close()
                writer.close()
            finally:
                raw.close()
                # The writer closes itself when it is collected. After a failure, that would block for minutes.
                writer.close = lambda: None

    def make_folder(self, path: str, mode: int | None = None) -> None:
        mode = mode or hdfs_settings.allowed_mode(dict(self._settings))
        self._change(lambda client: client.mkdirs(path, mode, True))

    def rename(self, path: str, to: str, overwrite: bool = False) -> None:
        moved = self._info(path)._replace(path=to)
        self._change(
            lambda client: client.rename(path, to, overwrite),
            lambda: (not self._find(path) and self._find(to) == moved) or None,
        )

    def access(self, path: str) -> Access:
        with self._translating_errors():
            status = self._client.get_file_info(path)
        return Access(status.permission & 0o1777, status.owner, status.group)

    def set_mode(self, path: str, mode: int) -> None:
        self._change(lambda client: client.set_permission(path, mode))

    def set_owner(self, path: str, owner: str | None = None, group: str | None = None) -> None:
        self._change(lambda client: client.set_owner(path, owner, group))

    def copy_acl(self, model: str, path: str) -> None:
        self._change(lambda client: client.remove_acl(path))
        if entries := self._change(lambda client: client.get_acl_status(model).entries):
            self._change(lambda client: client.modify_acl_entries(path, entries))

    def remove(self, folder: str) -> None:
        self._change(lambda client: client.delete(folder, True))

    def remove_if_empty(self, folder: str) -> None:
        with suppress(OSError):
            self._change(lambda client: client.delete(folder, False))


class _CountingWriter(io.RawIOBase):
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


def _entry(status: Any) -> PathInfo:
    return PathInfo(status.path, status.length, str(status.modification_time), status.isdir)
