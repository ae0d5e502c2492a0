"""A job's side files, as local paths."""

import os
import shutil
from collections.abc import Callable

from ..errors import InputError, UsageError
from ..storage.files import File, exists, list_files, reading
from ..storage.scratch import Scratch, unique_path, writing_temporary
from ..storage.urls import is_url, parse, without_credentials


def path_and_name(entry: str, exists: Callable[[str], bool]) -> tuple[str, str]:
    """As in Hadoop, `PATH#NAME` gives a file another name. The name is empty if there is none."""
    path, mark, name = entry.rpartition("#")
    return (path, name) if mark and not exists(entry) else (entry, "")


class SideFiles:
    """Those on HDFS or S3 are copied to a temporary folder, once for the whole job."""

    def __init__(self, tmp: str | None) -> None:
        self.paths: dict[str, str] = {}  # by name
        self.remote: list[File] = []
        self._sources: dict[str, str] = {}
        self._tmp = tmp
        self._scratch: Scratch | None = None

    def add(self, entry: str) -> None:
        """Its name is the last part of its path, unless it is given another."""
        path, name = path_and_name(entry, _exists)
        shown = without_credentials(path)
        if not _exists(path):
            raise InputError(f"the side file {shown} does not exist")
        where = parse(path) if is_url(path) else path
        source = os.path.realpath(where) if isinstance(where, str) else str(where)
        name = name or os.path.basename(os.path.abspath(where if isinstance(where, str) else where.path))
        if self._sources.setdefault(name, source) != source:
            raise UsageError(f"two side files are called {name}; give one another name, as in '{shown}#other'")
        if name not in self.paths:
            self.paths[name] = source if isinstance(where, str) else self._fetch(path, os.path.basename(where.path))

    def _fetch(self, url: str, name: str) -> str:
        self._scratch = self._scratch or Scratch(self._tmp)
        top = os.path.join(unique_path(self._scratch.path), name)
        files = list(list_files(url))
        with writing_temporary(top):
            os.makedirs(os.path.dirname(top) if files and not files[0][1].in_folder else top)
        for path, file in files:
            # Names that start with a dot are not listed, so none leads out of the folder.
            copy = top + file.location.removeprefix(file.in_folder) if file.in_folder else top
            with reading(path), file._replace(compression="").open() as source:
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                with open(copy, "xb") as target:
                    shutil.copyfileobj(source, target, 1 << 20)
            self.remote.append(file)
        return top

    def close(self) -> None:
        if self._scratch:
            self._scratch.close()


def _exists(path: str) -> bool:
    """A path with no scheme is local, whatever the default file system."""
    with reading(without_credentials(path)):
        return exists(path) if is_url(path) else os.path.exists(path)
