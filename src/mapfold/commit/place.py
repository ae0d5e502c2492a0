"""What a commit needs of the file system that holds the output."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Literal, Protocol

from ..storage.files import File
from .staging import Staged, Staging

HIDDEN = ".mapfold-"
RECEIPT = ".receipt"
Kind = Literal["file", "folder", "other"]
# For each file of the output, by its path in the folder, a function that stages it. A single file's path is "".
Makers = Mapping[str, Callable[[], Staged]]


class Place(Protocol):
    staging: Staging

    def claimed(self) -> AbstractContextManager[None]:
        """On entry, undo a killed job's half commit. On exit, remove all that this job staged."""

    def prepare(self) -> None:
        """Make the staging folder."""

    def kind(self) -> Kind | None:
        """What is there now."""

    def contents(self) -> Iterable[tuple[str, bool]]:
        """(relative path, whether it is a regular file) for all below the output, except folders."""

    def identity_test(self) -> Callable[[File | str], bool]:
        """A test of whether a file is the output or is in it. It goes by identity, so a link does not fool it."""

    def contains(self, location: str) -> bool:
        """Whether a path or URL leads to the output or into it."""

    def is_inside(self, folder: str) -> bool:
        """Whether the output is somewhere in a folder."""

    def versions(self) -> Iterable[object]:
        """For each file, in order, something that changes when the file does."""

    def read_receipt(self) -> bytes | None: ...

    def write_receipt(self, receipt: bytes) -> None: ...

    def commit(self, makers: Makers, check_replaceable: Callable[[], object]) -> None:
        """Put the files in place. `check_replaceable` raises if what is there now must not be replaced."""
