"""Temporary folders that are private, and that do not outlive their job even if it is killed.

A folder's owner holds a lock on a file inside it. The system drops the lock when the owner dies, however it dies, so
a folder that can be locked has been left behind.
"""

import fcntl
import os
import shutil
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..errors import OutputError

_LOCK = "lock"
_PREFIX = "mapfold-"
_NAME_BYTES = 12


def try_lock(folder: str) -> int | None:
    """Lock a folder of this user's. Returns the lock's descriptor, or None if it is taken or the folder is gone."""
    try:
        status = os.lstat(folder)
        if status.st_uid != os.geteuid() or os.path.islink(folder):
            raise PermissionError(f"{folder} is not a folder of this user's")
        lock = os.open(os.path.join(folder, _LOCK), os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    except FileNotFoundError:
        return None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Whoever held it before may have removed the folder meanwhile.
        if os.path.samestat(os.fstat(lock), os.stat(os.path.join(folder, _LOCK))):
            return lock
    except (BlockingIOError, FileNotFoundError):
        pass
    os.close(lock)
    return None


def empty_locked(folder: str) -> None:
    """Remove all but the lock from a folder that this process has locked."""
    for name in set(os.listdir(folder)) - {_LOCK}:
        shutil.rmtree(os.path.join(folder, name), ignore_errors=True)


def remove_locked(folder: str, lock: int) -> None:
    """The lock file goes last, so that the folder is never both unclaimed and in use."""
    with suppress(OSError):
        empty_locked(folder)
        os.unlink(os.path.join(folder, _LOCK))
        os.rmdir(folder)
    os.close(lock)


def sweep(parent: str, prefix: str, digits: int, remove: Callable[[str, int], None] = remove_locked) -> None:
    """Remove the folders that killed jobs left in `parent`: those named `prefix` and then `digits` hex digits."""
    with suppress(OSError):
        for name in os.listdir(parent):
            if name.startswith(prefix) and len(name) == len(prefix) + digits and _is_hex(name[len(prefix) :]):
                folder = os.path.join(parent, name)
                with suppress(OSError):
                    if (lock := try_lock(folder)) is not None:
                        remove(folder, lock)


def _is_hex(text: str) -> bool:
    return not text.strip("0123456789abcdef")


def unique_path(folder: str, prefix: str = "") -> str:
    return os.path.join(folder, prefix + os.urandom(_NAME_BYTES).hex())


@contextmanager
def writing_temporary(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        root = os.path.dirname(path.rpartition(_PREFIX)[0] + _PREFIX) or path
        raise OutputError(
            f"cannot write temporary files in {root}: {error.strerror or error}. "
            "Make room there, or choose another folder with --tmp"
        ) from None


def _finalize(owner: object, action: Callable[..., object], *arguments: object) -> Callable[[], object]:
    """Run `action` when `owner` is collected or the process ends, but not in a child that the user forked."""
    pid = os.getpid()
    return weakref.finalize(owner, lambda: os.getpid() == pid and action(*arguments))


class _ProcessFolder:
    """This process's folder in one temporary directory. Its jobs share it, so that they need only one descriptor."""

    def __init__(self, root: str) -> None:
        lock = None
        while lock is None:  # another job's sweep may take the new folder before it is locked
            self.path = unique_path(root, _PREFIX)
            with writing_temporary(self.path):
                os.makedirs(self.path, 0o700)
                lock = try_lock(self.path)
        _finalize(self, remove_locked, self.path, lock)


_process_folders: weakref.WeakValueDictionary[tuple[int, str], _ProcessFolder] = weakref.WeakValueDictionary()


class Scratch:
    """One job's temporary folder. It is removed when it is closed or collected."""

    def __init__(self, root: str | None) -> None:
        root = os.path.abspath(root or os.environ.get("TMPDIR") or "/tmp")
        sweep(root, _PREFIX, 2 * _NAME_BYTES)
        parent = _process_folders.get((os.getpid(), root))
        if parent is None or not os.path.isdir(parent.path):
            parent = _process_folders[os.getpid(), root] = _ProcessFolder(root)
        self._parent: _ProcessFolder | None = parent
        self.path = unique_path(parent.path)
        self._remove = _finalize(self, shutil.rmtree, self.path, True)
        with writing_temporary(self.path):
            os.mkdir(self.path, 0o700)

    @property
    def closed(self) -> bool:
        return self._parent is None

    def close(self) -> None:
        self._remove()
        self._parent = None
