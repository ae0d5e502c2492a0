"""The files and archives that go with a job, and the working folder in which a command finds them."""

import codecs
import os
import shutil
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ...errors import InputError, JobError, UsageError
from ...scratch import unique_path
from ...urls import is_url, without_credentials

_ZIPS = (".zip", ".jar")
_TARS = (".tar", ".tar.gz", ".tgz")


class Shipped(NamedTuple):
    path: str  # on the machine that starts the job
    name: str  # in a command's working folder
    is_archive: bool = False


def shipped(entry: str, is_archive: bool) -> Shipped:
    """An entry is a local path or a URL, and then maybe `#name`."""
    path, _, name = (entry, "", "") if os.path.exists(entry) else entry.partition("#")
    shown = without_credentials(path)
    if not is_url(path) and not os.path.exists(path):  # the job looks for a URL when it fetches it
        raise InputError(f"the {'archive' if is_archive else 'file'} to ship, {shown}, does not exist")
    if is_archive and not path.lower().endswith(_ZIPS + _TARS):
        raise UsageError(f"cannot unpack {shown}: an archive's name ends in {', '.join(_ZIPS + _TARS)}")
    name = os.path.normpath(name or os.path.basename(os.path.abspath(shown)))
    if not is_inside(name):
        raise UsageError(f"cannot ship {shown} as {name}, which is not inside the working folder")
    return Shipped(path, name, is_archive)


def is_inside(name: str) -> bool:
    return os.path.normpath(name).split("/")[0] not in ("", ".", "..")


def is_same(path: str, other: str) -> bool:
    return path == other if is_url(path) or is_url(other) else os.path.samefile(path, other)


def distinct(files: Iterable[Shipped]) -> list[Shipped]:
    by_name: dict[str, Shipped] = {}
    for file in files:
        if not is_same(by_name.setdefault(file.name, file).path, file.path):
            raise UsageError(f"two shipped files are called {file.name}; rename one, as in 'PATH#other'")
    for name in by_name:
        if outer := next((other for other in by_name if name.startswith(f"{other}/")), None):
            raise UsageError(f"cannot ship a file as {name}, because {outer} is shipped too")
    return list(by_name.values())


def side_files(files: Iterable[Shipped]) -> list[str]:
    """For Job's `files`, which names each by its place in the list."""
    return [f"{file.path}#{place}" for place, file in enumerate(files)]


def fill_folder(
    folder: str, files: Iterable[Shipped], found: Mapping[str, os.PathLike[str]], program: str, scratch: str
) -> None:
    """`found` is a component's `files`. Archives are unpacked into `scratch`, once for all who share it."""
    for place, file in enumerate(files):
        source, target = os.path.abspath(found[str(place)]), os.path.join(folder, file.name)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if file.is_archive:
            os.symlink(_unpacked(source, without_credentials(file.path), f"{scratch}/archive-{place}"), target)
        elif not (os.path.isfile(source) and _mend(source, target, file.name == os.path.normpath(program))):
            os.symlink(source, target)


def _mend(source: str, target: str, is_program: bool) -> bool:
    """Copy a program that would not run as it is: it has no execute bit, or is a script that was saved on Windows."""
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


def _unpacked(archive: str, shown: str, folder: str) -> str:
    if not os.path.isdir(folder):
        partial = unique_path(os.path.dirname(folder))
        os.mkdir(partial)
        if problem := (_unzip if shown.lower().endswith(_ZIPS) else _untar)(archive, partial):
            raise JobError(f"cannot unpack {shown}: {problem}")
        try:
            os.rename(partial, folder)
        except OSError:  # another task was quicker
            shutil.rmtree(partial, ignore_errors=True)
    return folder


def _unzip(archive: str, folder: str) -> str:
    import zipfile

    try:
        with zipfile.ZipFile(archive) as opened:
            for member in opened.infolist():
                os.chmod(opened.extract(member, folder), 0o700)  # on YARN, too, every file can be run
    except Exception as error:  # each of its codecs has an error class of its own
        return str(error)
    return ""


def _untar(archive: str, folder: str) -> str:
    import tarfile

    def runnable(member: tarfile.TarInfo, path: str) -> tarfile.TarInfo:
        # This filter keeps members inside the folder, but unlike "data" allows the links of a virtual environment.
        member = tarfile.tar_filter(member, path)
        if not member.issym():
            member = tarfile.data_filter(member, path)
        return member.replace(mode=0o700, deep=False)

    try:
        with tarfile.open(archive) as opened:
            opened.extractall(folder, filter=runnable)
    except Exception as error:
        return str(error)
    return ""
