"""The files and archives that go with a job, and the working folder in which a command finds them."""

import codecs
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from ..driver.side_files import path_and_name
from ..errors import InputError, JobError, UsageError
from ..storage.scratch import unique_path, writing_temporary
from ..storage.urls import is_url, without_credentials

_ZIPS = (".zip", ".jar")
_TARS = (".tar", ".tar.gz", ".tgz")


class JobFile(NamedTuple):
    path: str  # on the machine that starts the job
    name: str  # in a command's working folder
    is_archive: bool = False


def job_file(entry: str, is_archive: bool) -> JobFile:
    """An entry is a local path or a URL, and then maybe `#name`."""
    path, name = path_and_name(entry, os.path.exists)
    shown = without_credentials(path)
    if not is_url(path) and not os.path.exists(path):  # the job looks for a URL when it fetches it
        raise InputError(f"the {'archive' if is_archive else 'file'} to ship, {shown}, does not exist")
    if is_archive and not path.lower().endswith(_ZIPS + _TARS):
        raise UsageError(f"cannot unpack {shown}: an archive's name ends in {', '.join(_ZIPS + _TARS)}")
    name = os.path.normpath(name or os.path.basename(os.path.abspath(shown)))
    if not is_inside(name):
        raise UsageError(f"cannot ship {shown} as {name}, which is not inside the working folder")
    return JobFile(path, name, is_archive)


def is_inside(name: str) -> bool:
    return os.path.normpath(name).split("/")[0] not in ("", ".", "..")


def is_same(path: str, other: str) -> bool:
    return path == other if is_url(path) or is_url(other) else os.path.samefile(path, other)


def distinct(files: Iterable[JobFile]) -> list[JobFile]:
    by_name: dict[str, JobFile] = {}
    for file in files:
        if not is_same(by_name.setdefault(file.name, file).path, file.path):
            raise UsageError(f"two shipped files are called {file.name}; rename one, as in 'PATH#other'")
    for name in by_name:
        if outer := next((other for other in by_name if name.startswith(f"{other}/")), None):
            raise UsageError(f"cannot ship a file as {name}, because {outer} is shipped too")
    return list(by_name.values())


def side_files(files: Iterable[JobFile]) -> list[str]:
    """For Job's `files`, which names each by its place in the list."""
    return [f"{file.path}#{place}" for place, file in enumerate(files)]


@contextmanager
def task_folder(scratch: str) -> Iterator[str]:
    """An empty folder for one run of a command or script."""
    folder = unique_path(scratch)
    with writing_temporary(folder):
        os.mkdir(folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def made_once(path: str, make: Callable[[str], object]) -> str:
    """A file or folder that tasks share. `make` is given another path, so that no task sees it half made."""
    if not os.path.exists(path):
        make(draft := unique_path(os.path.dirname(path)))
        try:
            os.rename(draft, path)
        except OSError:  # another task was quicker with this folder
            shutil.rmtree(draft, ignore_errors=True)
    return path


def fill_folder(
    folder: str, files: Iterable[JobFile], found: Mapping[str, str | os.PathLike[str]], program: str, scratch: str
) -> None:
    """`found` is a component's `files`. Archives are unpacked into `scratch`, once for all who share it."""
    for place, file in enumerate(files):
        source, target = os.path.abspath(found[str(place)]), os.path.join(folder, file.name)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if file.is_archive:
            unpack = partial(_unpack, source, without_credentials(file.path))
            os.symlink(made_once(f"{scratch}/archive-{place}", unpack), target)
        elif not (
            os.path.isfile(source) and _copy_if_not_runnable(source, target, file.name == os.path.normpath(program))
        ):
            os.symlink(source, target)


def _copy_if_not_runnable(source: str, target: str, is_program: bool) -> bool:
    """Make a runnable copy of a program that has no execute bit or was saved on Windows. Returns whether it did."""
    with open(source, "rb") as file:
        first = file.readline(512)
        is_script = first.removeprefix(codecs.BOM_UTF8).startswith(b"#!")
        is_from_windows = is_script and (first.endswith(b"\r\n") or not first.startswith(b"#!"))
        if not is_from_windows and (os.access(source, os.X_OK) or not (is_script or is_program)):
            return False
        file.seek(3 if is_script and not first.startswith(b"#!") else 0)
        with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o700), "wb") as copy:
            if is_from_windows:
                copy.writelines(line[:-2] + b"\n" if line.endswith(b"\r\n") else line for line in file)
            else:
                shutil.copyfileobj(file, copy)
    return True


def _unpack(archive: str, shown: str, folder: str) -> None:
    os.mkdir(folder)
    try:
        (_unzip if shown.lower().endswith(_ZIPS) else _untar)(archive, folder)
    except Exception as error:  # each codec has an error class of its own
        raise JobError(f"cannot unpack {shown}: {error}") from None


def _unzip(archive: str, folder: str) -> None:
    import zipfile

    with zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            os.chmod(opened.extract(member, folder), 0o700)  # on YARN, too, every file can be run


def _untar(archive: str, folder: str) -> None:
    if sys.version_info >= (3, 14):
        import tarfile
    else:  # 3.14's, for there are no filters before 3.11.4, and Debian 12 has 3.11.2
        from backports.zstd import tarfile

    def runnable(member: tarfile.TarInfo, path: str) -> tarfile.TarInfo:
        # This filter keeps members inside the folder, but unlike "data" allows the links of a virtual environment.
        member = tarfile.tar_filter(member, path)
        if not member.issym():
            member = tarfile.data_filter(member, path)
        return member.replace(mode=0o700, deep=False)

    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter=runnable)
