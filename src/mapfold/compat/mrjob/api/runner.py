"""mrjob.runner"""

import glob
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import IO, Any, Self

from ....errors import UsageError
from ....storage.files import list_files, reading
from ....storage.urls import is_url, without_credentials
from .util import to_lines

_CHUNK_SIZE = 1 << 16


def chunks_of(sources: Iterable[str]) -> Iterator[bytes]:
    """The files' content, decompressed, with an empty chunk between files. They are listed at once."""
    return _chunks([found for source in sources for found in list_files(source)])


def _chunks(files: list[tuple[str, Any]]) -> Iterator[bytes]:
    for place, (path, file) in enumerate(files):
        if place:
            yield b""
        with reading(path), closing(file.open()) as opened:
            yield from iter(partial(opened.read, _CHUNK_SIZE), b"")


def _local(path: str) -> str:
    if is_url(path := path.removeprefix("file://")):
        raise UsageError(f"runner.fs takes only local paths, not {without_credentials(path)}; use runner.cat_output()")
    return path


class LocalFilesystem:
    """A runner's `fs`. A pattern is a glob, and a folder stands for all the files under it."""

    join = staticmethod(os.path.join)

    def ls(self, pattern: str) -> Iterator[str]:
        scheme = "file://" * pattern.startswith("file://")
        for path in sorted(glob.glob(_local(pattern))):
            walk = os.walk(path, followlinks=True)
            inside = sorted(os.path.join(folder, name) for folder, _, names in walk for name in names)
            yield from (scheme + each for each in (inside if os.path.isdir(path) else [path]))

    def cat(self, pattern: str) -> Iterator[bytes]:
        return chunks_of(os.path.abspath(_local(path)) for path in self.ls(pattern))

    def du(self, pattern: str) -> int:
        return sum(map(os.path.getsize, self.ls(_local(pattern))))

    def exists(self, pattern: str) -> bool:
        return bool(glob.glob(_local(pattern)))

    def mkdir(self, path: str) -> None:
        os.makedirs(_local(path), exist_ok=True)

    def put(self, source: str, path: str) -> None:
        shutil.copyfile(source, _local(path))

    def rm(self, pattern: str) -> None:
        for path in glob.glob(_local(pattern)):
            (shutil.rmtree if os.path.isdir(path) and not os.path.islink(path) else os.unlink)(path)


class MRJobRunner:
    """What `make_runner` gives."""

    fs = LocalFilesystem()

    def run_as_command(self, stdout: IO[bytes] | None) -> None:
        """Run the job, and write its rows to `stdout` if that is given."""
        raise NotImplementedError

    def cat_output(self) -> Iterator[bytes]:
        """The output in chunks of any size, with an empty one between files."""
        raise NotImplementedError

    def stream_output(self) -> Iterator[bytes]:
        """The output in lines, as before mrjob 0.6."""
        return to_lines(self.cat_output())

    def cleanup(self, mode: object = None) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.cleanup()


_makers: list[Callable[[Any], MRJobRunner]] = []  # not a context variable: a script may start its jobs from threads


@contextmanager
def runners_made_by(make: Callable[[Any], MRJobRunner]) -> Iterator[None]:
    """Whoever runs a script says what happens when it starts a job."""
    _makers.append(make)
    try:
        yield
    finally:
        _makers.pop()


def runner_for(job: object) -> MRJobRunner:
    if not _makers:
        raise UsageError("a job can be started only by the script that `mapfold mrjob` runs, not by its tasks")
    return _makers[-1](job)
