"""A new output is open to the same people as the one that it replaces."""

import os
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress

_ACLS = ("system.posix_acl_access", "system.posix_acl_default")


def counterparts(new: Mapping[str, int], old: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """Each new path, deepest first, and the old one whose permissions it takes. Both map paths to their `st_mode`.

    A file or folder with a new name follows the most private old one.
    """

    def openness(name: str) -> tuple[bool, int]:
        is_marker = os.path.basename(name).startswith(("_", "."))
        return is_marker, (old[name] & 0o077).bit_count()

    most_private = {stat.S_IFMT(old[name]): name for name in sorted(old, key=openness, reverse=True)}
    for name in sorted(new, reverse=True):
        kind = stat.S_IFMT(new[name])
        if stat.S_IFMT(old.get(name, 0)) == kind:
            yield name, name
        elif kind in most_private:
            yield name, most_private[kind]


def for_another_group(mode: int) -> int:
    """The mode for a file whose group cannot be kept: the new group may do only what everybody may."""
    return mode & (~0o070 | mode << 3)


def copy_local(model: str, path: str) -> None:
    status = os.stat(model)
    for owner, group in (-1, status.st_gid), (status.st_uid, -1):
        with suppress(OSError):  # only root may give a file away, and others only to a group that they are in
            os.chown(path, owner, group)
    if sys.platform == "linux":
        for name in _ACLS:
            with suppress(OSError):  # there may be none
                os.removexattr(path, name)
            with suppress(OSError):
                os.setxattr(path, name, os.getxattr(model, name))
    mode = stat.S_IMODE(status.st_mode)
    os.chmod(path, mode if os.stat(path).st_gid == status.st_gid else for_another_group(mode))
