"""Send a job's side files, and the modules of the user's that it imports, to the executors as one archive."""

import hashlib
import importlib.util
import os
import sys
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType
from weakref import WeakKeyDictionary

from pyspark import SparkContext

from ...sending.classes import SCRIPT_MODULE
from ...sending.user_modules import imported_names, is_installed
from ...storage.files import reading
from ...storage.scratch import Scratch, writing_temporary
from .executor import MODULES, side_file

_NEVER_SENT = {"__main__", "__mp_main__", SCRIPT_MODULE, "mapfold", "pyspark", "py4j"}

# Spark serves an archive to every executor that ever joins, so the file has to last as long as the session.
_sent: WeakKeyDictionary[SparkContext, dict[str, Scratch]] = WeakKeyDictionary()


def send_bundle(spark: SparkContext, files: Mapping[str, str], code: Iterable[CodeType], tmp: str | None) -> str | None:
    """The name of the archive, which Spark unpacks on each executor; None if there is nothing to send."""
    members = dict(_user_modules(code))
    for place, path in enumerate(files.values()):
        members.update(_tree(path, side_file(place, path), with_folders=True))
    if not members:
        return None
    name = f"mapfold-{_fingerprint(members)}.tar.gz"
    sent = _sent.setdefault(spark, {})
    if name not in sent:
        scratch = Scratch(tmp)
        archive = os.path.join(scratch.path, name)
        with writing_temporary(archive), tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as tar:
            for member, path in members.items():
                with reading(path):
                    tar.add(path, member, recursive=False)
        spark.addArchive(Path(archive).as_uri())
        sent[name] = scratch
    return name


def _fingerprint(members: Mapping[str, str]) -> str:
    digest = hashlib.sha256()
    for member, path in sorted(members.items()):
        digest.update(os.fsencode(member) + b"\0")
        if not os.path.isdir(path):
            with reading(path), open(path, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:24]


def _tree(path: str, member: str, with_folders: bool = False) -> Iterator[tuple[str, str]]:
    """Each file at or under a path, by its name in the archive."""
    if with_folders or not os.path.isdir(path):
        yield member, path
    for folder, folders, names in os.walk(path, followlinks=True):
        for name in sorted([*names, *folders] if with_folders else names):
            child = os.path.join(folder, name)
            if os.path.isfile(child) or os.path.isdir(child):
                yield os.path.join(member, os.path.relpath(child, path)), child


def _user_modules(code: Iterable[CodeType]) -> Iterator[tuple[str, str]]:
    """Those that are loaded, and those that they or the job's functions import later."""
    waiting = {name.partition(".")[0] for name in list(sys.modules)}.union(*map(_imports, code))
    seen = _NEVER_SENT | sys.stdlib_module_names
    while waiting := waiting - seen:
        name = waiting.pop()
        seen.add(name)
        for member, path in _files_of(name):
            yield member, path
            if path.endswith(".py"):
                with suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
                    waiting |= _imports(compile(file.read(), path, "exec", dont_inherit=True))


def _files_of(name: str) -> Iterator[tuple[str, str]]:
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return
    if spec is None:
        return
    for path in spec.submodule_search_locations or ([spec.origin] if spec.origin and spec.has_location else []):
        path = os.path.abspath(path)
        if not os.path.exists(path) or is_installed(path):
            continue
        top = name + "".join(Path(path).suffixes if os.path.isfile(path) else ())
        for member, file in _tree(path, os.path.join(MODULES, top)):
            # A package's data goes with it. A folder with no __init__.py may hold anything, so only its code does.
            if "/." not in member and "/__pycache__/" not in member and (spec.origin or file.endswith(".py")):
                yield member, file


def _imports(code: CodeType) -> set[str]:
    return {name.partition(".")[0] for name in imported_names(code)}
