"""The commit on S3, which cannot rename.

The staged files are first copied into uploads, which nobody sees. Then, under a lease, `_SUCCESS` and the old parts are
removed, the uploads are completed, and `_SUCCESS` is written. So old and new parts are never there together. Each write
and removal is conditional, and each new object bears the job's name, so that no job undoes another's work.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress

from ..storage.files import SUCCESS
from ..storage.stores.base import PathInfo, in_threads
from ..storage.stores.s3 import LEASE, S3, if_version
from ..storage.stores.s3_lease import Lease
from ..storage.stores.s3_upload import Upload
from .place import Kind, Makers
from .remote import OnStore, hidden_name


class OnS3(OnStore[S3]):
    def __init__(self, store: S3, path: str, is_file: bool) -> None:
        # Stage inside the output, since a policy often allows writing only under that prefix.
        home = os.path.dirname(path) if is_file else os.path.join(path, os.path.dirname(LEASE))
        super().__init__(store, path, os.path.join(home, hidden_name(path), ""))
        self._is_file, self._writer = is_file, os.path.basename(self.staging.folder)
        self._marker, self._lease_path = os.path.join(path, SUCCESS), os.path.join(path, LEASE)

    def _objects(self) -> list[PathInfo]:
        found = self.store.objects(self.path)
        return [each for each in found if not each.path.startswith(self._prefix) and each.path != self._lease_path]

    def _files_in_folder(self) -> list[PathInfo]:
        return [each for each in self._objects() if not each.is_folder]

    def kind(self) -> Kind | None:
        kind = super().kind()
        return None if kind == "folder" and not self._files_in_folder() else kind  # only staged files are there

    def commit(self, makers: Makers, check_replaceable: Callable[[], object]) -> None:
        self._check_claim()
        paths = {os.path.join(self.path, name) if name else self.path: make for name, make in makers.items()}
        uploads = {path: self.store.upload(path, self._writer) for path in paths}
        try:
            try:
                in_threads(lambda path: self.store.copy([paths[path]()], uploads[path]), paths)
            except OSError:
                self._check_claim()  # the likely cause, if the staged files have gone
                raise
            if self._is_file:
                if old := self.store.info(self.path):
                    check_replaceable()
                self._shut_out_rivals()
                self._complete(self.path, uploads[self.path], old.version if old else None)
            else:
                with Lease(self.store, self._lease_path, self._writer) as lease:
                    # In a thread, which Ctrl-C waits for: stopping now would leave neither the old output nor the new.
                    in_threads(lambda _: self._swap(uploads, check_replaceable, lease), [None])
        finally:
            in_threads(Upload.abandon, uploads.values())

    def _swap(self, uploads: Mapping[str, Upload], check_replaceable: Callable[[], object], lease: Lease) -> None:
        def remove(old: PathInfo) -> None:
            lease.check()
            self.store.remove_file(old.path, old.version)

        def add(path: str) -> None:
            lease.check()
            self._complete(path, uploads[path], None)

        old, parts = self._objects(), uploads.keys() - {self._marker}
        if any(not each.is_folder for each in old):
            check_replaceable()
        self._shut_out_rivals()
        in_threads(remove, [each for each in old if each.path == self._marker])
        lease.is_unfinished = True
        in_threads(remove, [each for each in old if each.path != self._marker])
        try:
            in_threads(add, parts)
            if {each.path for each in self._objects()} != parts:
                raise OSError("another job has written it meanwhile")
            add(self._marker)
        except OSError:
            with suppress(OSError):
                # If the old parts have gone and all the new ones have come, they are better than nothing.
                is_all_there = bool(old) and all(in_threads(self._own_version, parts))
                if not is_all_there and not self._own_version(self._marker):
                    in_threads(self._take_back, parts)
                    lease.is_unfinished = bool(self._objects())
            raise
        lease.is_unfinished = False

    def _complete(self, path: str, upload: Upload, old_version: str | None) -> None:
        try:
            upload.complete(**if_version(old_version))
        except OSError:
            if not self._own_version(path):  # or else a first attempt succeeded, and its answer was lost
                raise

    def _own_version(self, path: str) -> str | None:
        """None unless this job wrote what is there."""
        found = self.store.writer_and_version(path)
        return found[1] if found and found[0] == self._writer else None

    def _take_back(self, path: str) -> None:
        if version := self._own_version(path):
            self.store.remove_file(path, version)
