"""A job's class on its way to the workers, and the surroundings in which a task runs it."""

import copy
import os
import pickle
import runpy
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout
from functools import partial
from types import ModuleType
from typing import Any, NoReturn

from ...errors import JobError
from ...storage.scratch import writing_temporary
from ..job_files import JobFile, fill_folder, made_once, task_folder
from .api.job import MRJob
from .api.runner import runners_made_by
from .names import modules_replaced, mrjob_modules


class Reloaded(BaseException):
    """A worker has run the script again, as far as the point at which it would start its job."""

    def __init__(self, job: MRJob) -> None:
        self.job_class = type(job)
        self.names = vars(sys.modules["__main__"]).copy()


def _stop_reloading(job: MRJob) -> NoReturn:
    raise Reloaded(job)


class Script:
    """Everything that the tasks of one run share.

    The class is pickled apart from the Job, and unpickled inside a task: only there can its modules import `mrjob`
    and the files that were shipped with it.
    """

    def __init__(self, job: MRJob, files: list[JobFile], importable: list[str]) -> None:
        job_class = type(job)
        self.job: MRJob | None = copy.copy(job)  # for the planner, which only reads its methods
        self.job._mapfold_counters = Counter()
        self.files, self.importable = files, importable
        self.path, self.folder = job_class.mr_job_script(), os.getcwd()
        # PickleProtocol finds a script's own classes by their names in __main__.
        classes = {name: value for name, value in vars(sys.modules["__main__"]).items() if isinstance(value, type)}
        main = {name: value for name, value in classes.items() if value.__module__ == "__main__"}
        self.loaded: tuple[type[MRJob], Mapping[str, Any]] | None = job_class, main
        self.pickled = b""
        self.is_in_script_process = True

    def __deepcopy__(self, memo: object) -> "Script":
        return self

    def __getstate__(self) -> dict[str, Any]:
        from ...sending.pickling import ship

        state = {**vars(self), "job": None, "loaded": None, "is_in_script_process": False}
        try:
            return state | {"pickled": self.pickled or ship(self.loaded)[0]}
        except Exception:  # it uses a connection, say, or an open file
            return state

    @contextmanager
    def running(
        self, scratch: str, found: Mapping[str, os.PathLike[str]], variables: Mapping[str, str]
    ) -> Iterator[type[MRJob]]:
        """A working folder that holds the job's files, its environment, and its modules."""
        with ExitStack() as stack:
            folder = stack.enter_context(task_folder(scratch))
            with writing_temporary(folder):
                copies = {name: _shared_copy(path, f"{scratch}/shipped-{name}") for name, path in found.items()}
                fill_folder(folder, self.files, copies, "", scratch)
            stack.enter_context(chdir(folder))
            stack.enter_context(_environment({"PWD": folder, **variables}))
            stack.callback(sys.path.__setitem__, slice(None), sys.path[:])
            sys.path += [os.path.join(folder, name) for name in ("", *self.importable)]
            stack.enter_context(redirect_stdout(sys.stderr))
            stack.enter_context(modules_replaced(mrjob_modules()))
            job_class, names = self.loaded = self.loaded or (
                pickle.loads(self.pickled) if self.pickled else self._reload()
            )
            if not self.is_in_script_process:
                main = ModuleType("__main__")
                vars(main).update(names)
                stack.enter_context(modules_replaced({"__main__": main}))
            yield job_class

    def _reload(self) -> tuple[type[MRJob], Mapping[str, Any]]:
        """What `mrjob -r local` does for every task. It repeats the script's side effects, so it is the last resort."""
        path = self.path or ""
        is_same_machine = os.path.exists(path) and os.path.isdir(self.folder)
        try:
            with chdir(self.folder if is_same_machine else "."), runners_made_by(_stop_reloading):
                runpy.run_path(path if is_same_machine else os.path.basename(path), run_name="__main__")
        except Reloaded as reached:
            return reached.job_class, reached.names
        raise JobError(f"the job's class cannot be pickled, and {path} does not start the job when it is run again")


def _shared_copy(original: os.PathLike[str], path: str) -> str:
    """As in mrjob, tasks share a copy of each file, so one that opens a database, say, cannot change the original."""
    return made_once(path, partial(shutil.copytree if os.path.isdir(original) else shutil.copy, original))


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
