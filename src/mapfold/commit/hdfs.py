"""The commit on HDFS: the output is built in the staging folder, and renamed."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress

from ..storage.stores.base import in_threads
from ..storage.stores.hdfs import Hdfs
from .permissions import counterparts, for_another_group
from .place import Makers
from .remote import OnStore, hidden_name


class OnHdfs(OnStore[Hdfs]):
    def __init__(self, store: Hdfs, path: str) -> None:
        super().__init__(store, path, os.path.join(os.path.dirname(path), f"{hidden_name(path)}-"))
        self._missing: list[str] = []  # the folders above the output that this job made

    def prepare(self) -> None:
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

    def commit(self, makers: Makers, check_replaceable: Callable[[], object]) -> None:
        self._check_claim()
        new = f"{self.staging.folder}/new"
        paths = {name: f"{new}/{name}".rstrip("/") for name in makers}
        for folder in set(map(os.path.dirname, paths.values())):
            self.store.make_folder(folder)
        # Closing a file mostly waits for the data nodes' reports, so many are written at once.
        in_threads(lambda name: self.store.rename(makers[name]().location, paths[name]), makers, threads=32)
        if kind := self.kind():
            check_replaceable()
            pairs = counterparts(self._modes(new), self._modes(self.path))
            in_threads(lambda pair: self._copy_access(self.path + pair[1], new + pair[0]), pairs)
        self._shut_out_rivals()
        if kind == "folder":
            self.store.rename(self.path, f"{self.staging.folder}/old")
        self.store.rename(new, self.path, overwrite=kind == "file")

    def _modes(self, top: str) -> dict[str, int]:
        entry = self.store.info(top)
        found = list(self.store.walk(entry)) if entry else []
        return {
            each.path.removeprefix(top): access.mode | (stat.S_IFDIR if each.is_folder else stat.S_IFREG)
            for each, access in zip(found, in_threads(lambda each: self.store.access(each.path), found), strict=True)
        }

    def _copy_access(self, model: str, path: str) -> None:
        mode, owner, group = self.store.access(model)
        with suppress(OSError):  # the name node may have ACLs turned off
            self.store.copy_acl(model, path)
        try:
            self.store.set_owner(path, group=group)
        except OSError:  # the user is not in that group
            mode = mode if self.store.access(path).group == group else for_another_group(mode)
        self.store.set_mode(path, mode)
        with suppress(OSError):  # only a superuser may give a file away
            self.store.set_owner(path, owner)
