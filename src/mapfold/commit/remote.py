"""What the commits on HDFS and S3 have in common.

Neither has a lock that dies with its owner, so each job stages in a folder of its own. The first to commit removes the
others' folders: those of killed jobs are cleared, and a rival that still runs fails instead of mixing its files in.
"""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar

from ..storage.files import File, find_file
from ..storage.stores.base import PathInfo, Store, with_timeout
from ..storage.urls import is_url
from .place import HIDDEN, RECEIPT, Kind
from .staging import ATTEMPTS, CLAIM, Staging, writing

S = TypeVar("S", bound=Store)


def hidden_name(path: str) -> str:
    return f"{HIDDEN}{zlib.crc32(path.encode()):08x}"


class OnStore(Generic[S]):
    def __init__(self, store: S, path: str, staging_prefix: str) -> None:
        self.store, self.path, self._prefix = store, path, staging_prefix
        self.staging = Staging(store.root + path, self._prefix + os.urandom(8).hex(), store)
        self._receipt = os.path.join(os.path.dirname(path), hidden_name(path) + RECEIPT)
        self._is_prepared = False

    @contextmanager
    def claimed(self) -> Iterator[None]:
        with writing(self.staging.output):
            entry = self.store.info(self.path)
            if entry is None:
                self._recover()
            elif entry.path != self.path:
                raise OSError(f"{entry.path} can be read, but an output's name is tidied; choose another output")
        try:
            yield
        finally:
            if self._is_prepared:
                with suppress(OSError):  # the next commit here clears it
                    with_timeout(lambda: self.store.info(self.path))  # the store may have gone
                    self._release()

    def _recover(self) -> None:
        """Undo half a commit."""

    def _release(self) -> None:
        self.store.remove(self.staging.folder)

    def prepare(self) -> None:
        self._is_prepared = True
        self.staging.write(lambda _: None, ATTEMPTS, CLAIM)

    def _stagings(self) -> list[str]:
        """The staging folders of all jobs for this output."""
        entries = self.store.children(os.path.dirname(self._prefix))
        return [each.path for each in entries if re.fullmatch(re.escape(self._prefix) + "[0-9a-f]{16}", each.path)]

    def _check_claim(self) -> None:
        if not self.staging.is_visible():
            raise OSError("another job has written it meanwhile")

    def _shut_out_rivals(self) -> None:
        self._check_claim()
        for folder in set(self._stagings()) - {self.staging.folder}:
            with suppress(OSError):  # it may be another user's
                self.store.remove(folder)
        self._check_claim()

    def _files(self) -> list[PathInfo]:
        entry = self.store.info(self.path)
        if entry is None or not entry.is_folder:
            return [entry] if entry else []
        return self._files_in_folder()

    def _files_in_folder(self) -> list[PathInfo]:
        return self.store.files(self.path)

    def kind(self) -> Kind | None:
        entry = self.store.info(self.path)
        return None if entry is None else "folder" if entry.is_folder else "file"

    def contents(self) -> Iterator[tuple[str, bool]]:
        return ((os.path.relpath(entry.path, self.path), True) for entry in self._files())

    def versions(self) -> Iterable[object]:
        return map(tuple, self._files())

    def read_receipt(self) -> bytes | None:
        with suppress(FileNotFoundError), self.store.open(self._receipt) as file:
            return file.read()
        return None

    def write_receipt(self, receipt: bytes) -> None:
        with self.store.create(self._receipt) as file:
            file.write(receipt)

    def is_inside(self, folder: str) -> bool:
        return is_url(folder) and self.path.startswith(os.path.join(self.store.path_of(folder), ""))

    def identity_test(self) -> Callable[[File | str], bool]:
        held = set(map(self.store.identity, self._files()))

        def holds(file: File | str) -> bool:
            found = (find_file(file) if is_url(file) else None) if isinstance(file, str) else file
            if not found or not found.store:
                return False
            entry = PathInfo(found.store.path_of(found.location), found.size, found.version)
            return found.store.identity(entry) in held

        return holds

    def contains(self, location: str) -> bool:
        return f"{self.store.path_of(location)}/".startswith(f"{self.path.rstrip('/')}/")
