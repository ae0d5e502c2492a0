"""What HDFS and S3 have in common. Paths are absolute within a store, and every failure is an OSError."""

import copy
import errno
import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, Any, NamedTuple, TypeVar

from ...errors import Error
from ..urls import Url, without_credentials
from .reader import Fetch, RemoteFile

T = TypeVar("T")
R = TypeVar("R")
_SECONDS_TO_ANSWER = 20


class PathInfo(NamedTuple):
    path: str
    size: int
    version: str  # changes when the content does
    is_folder: bool = False


class Store:
    """One name service or bucket. It pickles with its settings, so a task can use it on any machine."""

    extra: str

    def __init__(self, url: Url, config: Mapping[str, Any]) -> None:
        self.root, self.authority = str(url._replace(path="")), url.authority
        self._settings = tuple(sorted(self._choose_settings(url, config).items()))
        self._spelling = {url.path: url.as_written} if url.as_written else {}
        self._has_answered = False

    def __repr__(self) -> str:
        return self.root  # the settings may hold secrets

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Store) and (self.root, self._settings) == (other.root, other._settings)

    def __hash__(self) -> int:
        return hash(self.root)

    def _choose_settings(self, url: Url, config: Mapping[str, Any]) -> dict[str, str]:
        raise NotImplementedError

    def _few_retries(self, settings: Mapping[str, str]) -> dict[str, str]:
        """Settings with few enough retries that the client reports its own error before `with_timeout` gives up."""
        raise NotImplementedError

    def _connect(self, settings: Mapping[str, str]) -> Any:
        raise NotImplementedError

    def _info(self, path: str) -> PathInfo:
        raise NotImplementedError

    def _children(self, folder: str) -> Iterable[PathInfo]:
        raise NotImplementedError

    def _open(self, path: str) -> tuple[PathInfo, Fetch]:
        raise NotImplementedError

    def _as_os_error(self, error: Exception) -> OSError:
        """The error in words for the user."""
        raise NotImplementedError

    def files(self, folder: str, is_wanted: Callable[[str], bool] = bool) -> list[PathInfo]:
        """The files below a folder, in name order. A file or folder whose name is not wanted is skipped."""
        raise NotImplementedError

    def create(self, path: str) -> AbstractContextManager[IO[bytes]]:
        raise NotImplementedError

    def remove(self, folder: str) -> None:
        raise NotImplementedError

    def identity(self, entry: PathInfo) -> object:
        """Equal for one file, whichever URL led to it."""
        raise NotImplementedError

    def join(self, pieces: Sequence[tuple[str, int]], to: str) -> bool:
        """Join files, given with their sizes, on the server. False if it cannot."""
        return False

    @staticmethod
    def path_of(url: str) -> str:
        return "/" + url.partition("://")[2].partition("/")[2]

    def _environment(self) -> object:
        """The environment variables that a connection depends on. If they change, another is made."""
        return os.environ.get("HADOOP_USER_NAME")

    @property
    def _client(self) -> Any:
        return _connection(self, os.getpid(), self._environment())

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise OSError(
                f'the {self.extra} extra is needed ({error}); in mapfold\'s folder, run: pip install ".[{self.extra}]"'
            ) from None
        except (Error, MemoryError):
            raise
        except Exception as error:  # the libraries have many error classes of their own
            cause = self._as_os_error(error)
            raise OSError(cause.errno or 0, without_credentials(cause.strerror or str(cause))) from None

    def spellings(self, path: str) -> list[str]:
        """The paths to try: as it was written, if S3 may take that for another key, and then normalised."""
        return [self._spelling[path], path] if path in self._spelling else [path]

    def info(self, path: str) -> PathInfo | None:
        """None if nothing is there.

        Every job asks this first, so it is what gives up on a store that is silent. Once the store has answered, the
        client retries for as long as it is configured to, since a fail-over can take minutes.
        """
        if not self._has_answered:
            impatient, settings = copy.copy(self), dict(self._settings)
            impatient._settings = tuple((settings | self._few_retries(settings)).items())
            with self._translating_errors():
                _ = impatient._client  # importing the libraries is not the store's delay
            entry = with_timeout(lambda: impatient._find(path))
            self._has_answered = True
            return entry
        return self._find(path)

    def _find(self, path: str) -> PathInfo | None:
        *as_written, tidy = self.spellings(path)
        for spelling in as_written:
            with suppress(FileNotFoundError, PermissionError):
                return self._info(spelling)
        with suppress(FileNotFoundError):
            return self._info(tidy)
        return None

    def children(self, folder: str) -> list[PathInfo]:
        try:
            return sorted(self._children(folder))
        except FileNotFoundError:
            return []

    def open(self, path: str, version: str | None = None) -> IO[bytes]:
        with self._translating_errors():
            entry, fetch = self._open(path)
        if version not in (None, entry.version):
            raise OSError("it was changed while the job ran; run the job again, on a copy if need be")
        return RemoteFile(self._translating_errors()(fetch), entry.size)


@functools.lru_cache(maxsize=16)
def _connection(store: Store, pid: int, environment: object) -> Any:
    """`pid` and `environment` are only part of the cache's key: a connection does not survive a fork."""
    return store._connect(dict(store._settings))


def with_timeout(call: Callable[[], T]) -> T:
    """Call in a thread, and give up if it is slow: a client would wait for minutes.

    The thread is a daemon, so that it does not hold up the exit.
    """
    answer: Future[T] = Future()

    def ask() -> None:
        try:
            answer.set_result(call())
        except BaseException as error:
            answer.set_exception(error)

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(_SECONDS_TO_ANSWER)
    if not answer.done():
        raise OSError(errno.ETIMEDOUT, f"no answer in {_SECONDS_TO_ANSWER} seconds")
    return answer.result()


def in_threads(action: Callable[[T], R], items: Iterable[T], threads: int = 8) -> list[R]:
    """A parallel `map`. On a failure it starts no more calls, waits for those that are running, and raises."""
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(action, items))
    finally:
        pool.shutdown(cancel_futures=True)
