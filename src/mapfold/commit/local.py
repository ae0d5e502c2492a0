"""The commit on a local or mounted disk.

The output is built in a hidden folder beside its place, flushed to disk, and then renamed. That folder's name comes
from the output's, and its owner locks it, so two jobs cannot write one output.
"""

import os
import stat
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..errors import OutputError
from ..storage.files import File
from ..storage.scratch import empty_locked, remove_locked, sweep, try_lock
from ..storage.unchanged import identity
from .permissions import copy_local, counterparts
from .place import HIDDEN, RECEIPT, Kind, Makers
from .staging import Staging, writing


class OnDisk:
    def __init__(self, path: str, shown: str) -> None:
        self.path, self.shown = os.path.realpath(path), shown
        self._parent, name = os.path.split(self.path)
        self._staging = os.path.join(self._parent, f"{HIDDEN}{zlib.crc32(os.fsencode(name)):08x}")
        self._new = os.path.join(self._staging, "new", name)
        self._old = os.path.join(self._staging, "old", name)
        self.staging = Staging(shown, os.path.join(self._staging, "files"))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        missing = []
        folder = self._parent
        while not os.path.lexists(folder):
            missing.append(folder)
            folder = os.path.dirname(folder)
        lock = None
        try:
            with writing(self.shown):
                sweep(self._parent, HIDDEN, 8, _release)
                lock = self._lock(missing)
                _restore(self._staging)
                empty_locked(self._staging)
            yield
        finally:
            if lock is not None:
                _release(self._staging, lock)
            for folder in missing:
                with suppress(OSError):  # it is not empty if the output was committed
                    os.rmdir(folder)

    def _lock(self, missing: list[str]) -> int:
        for folder in reversed(missing):  # one by one, since `makedirs` recurses
            os.makedirs(folder, exist_ok=True)
        for _ in range(10):  # a job that writes a neighbouring output may be sweeping the folder just now
            os.makedirs(self._staging, 0o700, exist_ok=True)
            if (lock := try_lock(self._staging)) is not None:
                return lock
            time.sleep(0.02)
        raise OutputError(f"another job is writing {self.shown}; wait for it, or choose another output")

    def prepare(self) -> None:
        if os.path.ismount(self.path):  # the rename would fail, but only once the work is done
            raise OSError("it is a mount point, which cannot be replaced; name a folder inside it")
        os.mkdir(self.staging.folder)

    def kind(self) -> Kind | None:
        if not os.path.lexists(self.path):
            return None
        return "file" if os.path.isfile(self.path) else "folder" if os.path.isdir(self.path) else "other"

    def contents(self) -> Iterator[tuple[str, bool]]:
        found = _tree(self.path).items()
        return ((name, stat.S_ISREG(each.st_mode)) for name, each in found if not stat.S_ISDIR(each.st_mode))

    def versions(self) -> Iterator[object]:
        found = _tree(self.path).items()
        return ((name, each.st_size, each.st_mtime_ns) for name, each in found if not stat.S_ISDIR(each.st_mode))

    def read_receipt(self) -> bytes | None:
        with suppress(FileNotFoundError), open(self._staging + RECEIPT, "rb") as file:
            return file.read()
        return None

    def write_receipt(self, receipt: bytes) -> None:
        os.rename(self.staging.write(lambda file: file.write(receipt)).location, self._staging + RECEIPT)

    def identity_test(self) -> Callable[[File | str], bool]:
        held = set(map(identity, _tree(self.path).values()))

        def holds(file: File | str) -> bool:
            with suppress(OSError):
                return (identity(os.stat(file)) if isinstance(file, str) else file.identity) in held
            return False

        return holds

    def contains(self, location: str) -> bool:
        return f"{os.path.realpath(location)}/".startswith(f"{self.path}/")

    def is_inside(self, folder: str) -> bool:
        return self.path.startswith(os.path.join(os.path.realpath(folder), ""))

    def commit(self, makers: Makers, check_replaceable: Callable[[], object]) -> None:
        os.mkdir(os.path.dirname(self._new))
        for name, make in makers.items():
            path = _inside(self._new, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if os.path.lexists(path):
                raise OSError(f"its file system takes {name} for another part, whose name differs in case or accents")
            os.rename(make().location, path)
        new = {name: status.st_mode for name, status in _tree(self._new).items()}
        for name in new:
            if stat.S_ISDIR(new[name]):
                _flush_folder(_inside(self._new, name))
        if kind := self.kind():
            check_replaceable()
            old = {name: status.st_mode for name, status in _tree(self.path).items()}
            for name, model in counterparts(new, old):
                copy_local(_inside(self.path, model), _inside(self._new, name))
            if kind == "folder":
                os.mkdir(os.path.dirname(self._old))
                os.rename(self.path, self._old)
        os.rename(self._new, self.path)
        _flush_folder(self._parent)


def _flush_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _inside(top: str, name: str) -> str:
    return os.path.join(top, name) if name else top


def _tree(top: str) -> dict[str, os.stat_result]:
    """`top`, as "", and all below it, in name order. Python's own walks recurse, and so fail in a deep folder."""
    found, waiting = {}, [""]
    while waiting:
        name = waiting.pop()
        found[name] = os.lstat(path := _inside(top, name))
        if stat.S_ISDIR(found[name].st_mode):
            waiting += [os.path.join(name, child) for child in sorted(os.listdir(path), reverse=True)]
    return found


def _remove(top: str) -> None:
    for name, status in reversed(_tree(top).items()):
        (os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink)(_inside(top, name))


def _restore(staging: str) -> None:
    """If a job stopped between moving the old output aside and moving the new one in, put the old one back."""
    with suppress(FileNotFoundError):
        for name in os.listdir(os.path.join(staging, "old")):
            place = os.path.join(os.path.dirname(staging), name)
            if os.path.lexists(os.path.join(staging, "new", name)) and not os.path.lexists(place):
                os.rename(os.path.join(staging, "old", name), place)


def _release(staging: str, lock: int) -> None:
    try:
        _restore(staging)
    except OSError:
        os.close(lock)  # the folder stays, since it holds the only copy of the old output
        raise
    with suppress(OSError):
        _remove(os.path.join(staging, "old"))
    remove_locked(staging, lock)
