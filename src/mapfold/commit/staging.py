"""The place, near the output, where finished files wait for the commit."""

import errno
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, NamedTuple

from ..errors import OutputError
from ..storage.compression import compressing
from ..storage.scratch import unique_path

if TYPE_CHECKING:
    from ..storage.stores.base import Store

CLAIM = "claim"  # a file that marks a store's staging folder as in use
_COPY_SIZE = 1 << 20
ATTEMPTS = 3


class Staged(NamedTuple):
    location: str  # a path, on the staging's store if it has one
    size: int


class Compressed(Staged):
    """Joined and compressed already, by a task."""


@contextmanager
def writing(output: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {output}: {error.strerror or error}") from None


def copy_pieces(paths: Iterable[str], file: IO[bytes]) -> None:
    for path in paths:
        with open(path, "rb") as piece:
            shutil.copyfileobj(piece, file, _COPY_SIZE)
        os.unlink(path)


class Staging(NamedTuple):
    """Any task on any machine may write here. Names are unique, and what the commit does not take is removed."""

    output: str  # as it is shown
    folder: str
    store: "Store | None" = None

    def is_visible(self) -> bool:
        """False on a machine that cannot reach the folder, or once a rival job has removed it."""
        if self.store is None:
            return os.path.isdir(self.folder)
        with writing(self.output):
            return self.store.info(f"{self.folder}/{CLAIM}") is not None

    def write(self, fill: Callable[[IO[bytes]], object], attempts: int = 1, name: str = "") -> Staged:
        """Stage the file that `fill` writes. With more `attempts`, it is called again if a name node fails."""
        path = os.path.join(self.folder, name) if name else unique_path(self.folder)
        with writing(self.output):
            try:
                with self.store.create(path) if self.store else open(path, "xb") as file:
                    fill(file)
                    if self.store is None:
                        file.flush()
                        os.fsync(file.fileno())
                    return Staged(path, file.tell())
            except OSError as error:
                if not self.store or error.errno != errno.ENOTCONN or attempts == 1:
                    raise
        return self.write(fill, attempts - 1, name)

    def join(self, pieces: Sequence[str | Staged], compression: str = "") -> Staged:
        """Join pieces into one staged file. Each is staged, or a temporary local file; local ones are removed."""
        staged = [piece for piece in pieces if isinstance(piece, Staged)]
        if staged and len(staged) == len(pieces) and (not compression or isinstance(staged[0], Compressed)):
            if len(staged) == 1:
                return staged[0]
            with writing(self.output):
                if self.store and self.store.join(staged, path := unique_path(self.folder)):
                    return Staged(path, sum(piece.size for piece in staged))

        def fill(file: IO[bytes]) -> None:
            if compression:
                with compressing(file, compression) as packed:
                    self._copy(pieces, packed)
            else:
                self._copy(pieces, file)

        joined = self.write(fill, ATTEMPTS)
        if self.store:
            for path in (piece for piece in pieces if isinstance(piece, str)):
                os.unlink(path)
        return Compressed(*joined) if compression else joined

    def _copy(self, pieces: Sequence[str | Staged], file: IO[bytes]) -> None:
        for piece in pieces:
            if self.store is None:
                copy_pieces([piece if isinstance(piece, str) else piece.location], file)
                continue
            with open(piece, "rb") if isinstance(piece, str) else self.store.open(piece.location) as source:
                shutil.copyfileobj(source, file, _COPY_SIZE)
