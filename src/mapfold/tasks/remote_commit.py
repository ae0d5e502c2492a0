"""The commit on HDFS, which renames, and on S3, which cannot.

Neither has a lock that dies with its owner, so each job stages in a folder of its own. The first to commit removes the
others' folders: those of killed jobs are cleared, and a rival that still runs fails instead of mixing its files in.
"""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar

from ..files import SUCCESS, File, find_file
from ..stores import store_of
from ..stores.base import Entry, Store, at_once
from ..stores.hdfs import Hdfs
from ..stores.s3 import S3
from ..urls import Url, is_url
from .place import HIDDEN, RECEIPT, Kind, Makers, Place
from .staging import CLAIM, Staging, writing

S = TypeVar("S", bound=Store)
_TEMPORARY = "_temporary"


def _hidden_name(path: str) -> str:
    return f"{HIDDEN}{zlib.crc32(path.encode()):08x}"


def remote_place(url: Url, is_file: bool) -> Place:
    store, parent = store_of(url), os.path.dirname(url.path)
    name = _hidden_name(url.path)
    if isinstance(store, S3):
        # Inside the output, since leave to write is often given for just that prefix.
        return _OnS3(store, url.path, os.path.join(parent if is_file else os.path.join(url.path, _TEMPORARY), name, ""))
    assert isinstance(store, Hdfs)
    return _OnHdfs(store, url.path, os.path.join(parent, f"{name}-"))


class _OnStore(Generic[S]):
    def __init__(self, store: S, path: str, staging_prefix: str) -> None:
        self.store, self.path, self._prefix = store, path, staging_prefix
        self.staging = Staging(store.root + path, self._prefix + os.urandom(8).hex(), store)
        self._receipt = os.path.join(os.path.dirname(path), _hidden_name(path) + RECEIPT)
        self._is_prepared = False

    @contextmanager
    def claimed(self) -> Iterator[None]:
        with writing(self.staging.output):
            if self.store.info(self.path) is None:
                self._recover()
        try:
            yield
        finally:
            if self._is_prepared:
                with suppress(OSError):  # the next commit here clears it
                    self.store.info(self.path)  # gives up in time, if the store has gone
                    self._release()

    def _recover(self) -> None:
        """Undo half a commit."""

    def _release(self) -> None:
        self.store.remove(self.staging.folder)

    def prepare(self) -> None:
        self._is_prepared = True
        with self.store.create(f"{self.staging.folder}/{CLAIM}"):
            pass

    def _stagings(self) -> list[str]:
        """Those of all jobs for this output."""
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

    def _files(self) -> list[Entry]:
        entry = self.store.info(self.path)
        if entry is None or not entry.is_folder:
            return [entry] if entry else []
        return [each for each in self.store.files(self.path) if not each.path.startswith(self._prefix)]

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

    def is_below(self, folder: str) -> bool:
        return is_url(folder) and self.path.startswith(os.path.join(self.store.path_of(folder), ""))

    def holder(self) -> Callable[[File | str], bool]:
        held = set(map(self.store.identity, self._files()))

        def holds(file: File | str) -> bool:
            found = (find_file(file) if is_url(file) else None) if isinstance(file, str) else file
            if not found or not found.store:
                return False
            return found.store.identity(Entry(found.store.path_of(found.location), found.size, found.version)) in held

        return holds

    def is_above(self, location: str) -> bool:
        return f"{self.store.path_of(location)}/".startswith(f"{self.path.rstrip('/')}/")


class _OnHdfs(_OnStore[Hdfs]):
    def prepare(self) -> None:
        self._missing: list[str] = []
        folder = os.path.dirname(self.path)
        while self.store.info(folder) is None:
            self._missing.append(folder)
            folder = os.path.dirname(folder)
        self._is_prepared = True
        if self._missing:
            self.store.make_folder(self._missing[0])
        self.store.make_folder(self.staging.folder, 0o700)
        super().prepare()

    def _recover(self) -> None:
        for folder in self._stagings():
            with suppress(OSError):  # it may be another user's
                self._restore(folder)

    def _restore(self, staging: str) -> None:
        """If a job stopped between moving the old output aside and moving the new one in, put the old one back."""
        if self.store.info(f"{staging}/old") and self.store.info(f"{staging}/new") and not self.store.info(self.path):
            self.store.rename(f"{staging}/old", self.path)

    def _release(self) -> None:
        self._restore(self.staging.folder)
        super()._release()
        for folder in self._missing:
            self.store.remove_if_empty(folder)

    def commit(self, makers: Makers, may_replace: Callable[[], object]) -> None:
        self._check_claim()
        new = f"{self.staging.folder}/new"
        paths = {name: f"{new}/{name}".rstrip("/") for name in makers}
        for folder in set(map(os.path.dirname, paths.values())):
            self.store.make_folder(folder)
        # Closing a file mostly waits for the data nodes' reports, so many are written at once.
        at_once(lambda name: self.store.rename(makers[name]().location, paths[name]), makers, threads=32)
        if kind := self.kind():
            may_replace()
            self.store.copy_mode(self.path, new)
        self._shut_out_rivals()
        if kind == "folder":
            self.store.rename(self.path, f"{self.staging.folder}/old")
        self.store.rename(new, self.path, overwrite=kind == "file")


class _OnS3(_OnStore[S3]):
    def kind(self) -> Kind | None:
        kind = super().kind()
        return None if kind == "folder" and not self._files() else kind  # only staged files are there

    def commit(self, makers: Makers, may_replace: Callable[[], object]) -> None:
        self._check_claim()
        paths = {name: f"{self.path.rstrip('/')}/{name}".rstrip("/") for name in makers}
        staged = dict(zip(paths.values(), at_once(lambda make: make(), makers.values()), strict=True))
        if self.kind():
            may_replace()
        self._shut_out_rivals()
        old = {entry.path for entry in self._files()}
        marker = paths.get(SUCCESS)
        if marker in old:
            self.store.remove_file(marker)
        try:
            at_once(lambda path: self.store.copy(staged[path].location, path), staged.keys() - {marker})
            at_once(self.store.remove_file, old - staged.keys())
            if marker:
                self.store.copy(staged[marker].location, marker)
        except BaseException:
            if not old:
                with suppress(OSError):
                    at_once(self.store.remove_file, sorted(staged, key=lambda path: path != marker))
            raise
