"""What a commit needs of the file system that holds the output."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Literal, Protocol

from ..storage.files import File
from .staging import Staged, Staging

HIDDEN = ".mapfold-"
RECEIPT = ".receipt"
Kind = Literal["file", "folder", "other"]
# What makes each file of the output, by its path in the folder; the one file of an output that is no folder is "".
Makers = Mapping[str, Callable[[], Staged]]


class Place(Protocol):
    staging: Staging

    def claimed(self) -> AbstractContextManager[None]:
        """Puts right what a killed job left, and afterwards removes all that this one staged."""

    def prepare(self) -> None:
        """Make the staging folder."""

    def kind(self) -> Kind | None:
        """What is there now."""

    def contents(self) -> Iterable[tuple[str, bool]]:
        """All in the folder but folders: its path from there, and whether it is a regular file."""

    def holder(self) -> Callable[[File | str], bool]:
        """Tells, by identity, whether a file or path is the output or is in it."""

    def is_above(self, location: str) -> bool:
        """Whether a location leads to the output or into it."""

    def is_below(self, folder: str) -> bool:
        """Whether the output is somewhere in a folder."""

    def versions(self) -> Iterable[object]:
        """For each file, in order, something that changes when the file does."""

    def read_receipt(self) -> bytes | None: ...

    def write_receipt(self, receipt: bytes) -> None: ...

    def commit(self, makers: Makers, may_replace: Callable[[], object]) -> None:
        """`may_replace` raises unless what is there may go."""
