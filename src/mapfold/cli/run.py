"""mapfold run"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import IO

from ..errors import InputError, UsageError
from ..job import Job
from ..result import Result
from ..sending.classes import SCRIPT_MODULE
from ..storage.files import reading
from ..support.arguments import positive
from ..tasks.failures import failure
from .options import add_compiling, add_inputs, add_job_options
from .reporting import run_and_report

EXAMPLES = """
  mapfold run word_count.py books/
  mapfold run jobs.py:by_hour 'logs/*.gz' -o out/ --partitions 4 -D minimum=3
  mapfold run job.py sample.txt --trace
  mapfold run job.py sample.txt --check
  mapfold run job.py sample.txt --engine inline"""


class Loaded(BaseException):
    """A job's file called `mf.main` with no `if __name__` guard. It ends there, as it would if run as a script."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "job", metavar="JOB.py[:name]", help="a Python file or module, and the name of its Job unless that is job"
    )
    add_run_options(parser)


def add_run_options(parser: ArgumentParser) -> None:
    """Those that `mf.main` takes as well."""
    add_inputs(parser)
    add_compiling(parser)
    add = parser.add_argument_group("looking inside").add_argument
    add("--trace", action="store_true", help="show what each stage did, on stderr")
    add("--trace-rows", type=positive, metavar="N", help="trace, with up to N rows for each stage (default: 30)")
    add("--check", action="store_true", help="first test that other splits and combining give the same answer")
    add("--profile", action="store_true", help="show the hottest functions, heaviest keys and slowest tasks")
    add = parser.add_argument_group("long jobs").add_argument
    add("--checkpoint", metavar="DIR", help="keep each finished step there, and do not run it again while it is right")
    add_job_options(parser)


def execute(options: Namespace, stdout: IO[bytes]) -> None:
    may_be_job = options.job.endswith(".py") or ".py:" in options.job or _is_module(options.job.partition(":")[0])
    if not may_be_job and any(path.endswith(".py") for path in options.inputs):
        raise UsageError("the job's file comes first: mapfold run JOB.py INPUT...")
    run_job(load_job(options.job), options, stdout)


def run_job(job: Job, options: Namespace, stdout: IO[bytes]) -> None:
    if options.encoding or options.encoding_errors:
        job = job.replace(input=job.input.with_encoding(options.encoding, options.encoding_errors))
    run: Callable[..., Result] = Job.run
    if options.trace or options.trace_rows or options.check:
        if options.profile or options.checkpoint:
            raise UsageError("--trace and --check run the job their own way; leave out --profile and --checkpoint")
        from .inspecting import run_inspected

        run = partial(run_inspected, options)
    elif options.checkpoint is not None:
        run = partial(Job.run, checkpoint=options.checkpoint)
    run_and_report(job, options, stdout, run=run)


def _is_module(name: str) -> bool:
    is_dotted = "." in name and not name.endswith(".py") and all(map(str.isidentifier, name.split(".")))
    return is_dotted and not os.path.exists(name)


def _located(name: str) -> tuple[str, str | None]:
    """The file and the package of a job, given as a path or a module's name. Also sets sys.path for its imports."""
    if _is_module(name):
        from importlib.util import find_spec

        sys.path.insert(0, os.getcwd())  # as `python -m` would
        try:
            spec = find_spec(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise failure(f"{name} failed as it was loaded", error) from None
            spec = None
        except Exception as error:
            raise failure(f"{name} failed as it was loaded", error) from None
        return (spec.origin, spec.parent or None) if spec and spec.origin else (name, None)
    root = folder = os.path.dirname(os.path.realpath(name))
    while os.path.exists(os.path.join(root, "__init__.py")) and os.path.basename(root).isidentifier():
        root = os.path.dirname(root)
    sys.path[:0] = dict.fromkeys([folder, root])  # the first as `python JOB.py` would, for the modules beside it
    return name, None if root == folder else os.path.relpath(folder, root).replace(os.sep, ".")


def load_job(argument: str) -> Job:
    path, _, name = (
        (argument, "", "job") if os.path.exists(argument) or ":" not in argument else argument.rpartition(":")
    )
    path, package = _located(path)
    with reading(path), open(path, "rb") as file:
        source = file.read()
    module = sys.modules[SCRIPT_MODULE] = ModuleType(SCRIPT_MODULE)
    module.__file__ = os.path.abspath(path)
    module.__package__ = package
    try:
        exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))
    except Loaded as end:
        vars(module).setdefault("job", end.args[0])
    except (Exception, SystemExit) as error:
        raise failure(f"{path} failed as it was loaded", error) from None
    job = getattr(module, name, None)
    if isinstance(job, Job):
        return job
    others = [f"{path}:{other}" for other, value in vars(module).items() if isinstance(value, Job)]
    remedy = f"name one of {', '.join(others)}" if others else f"define one, as in `{name} = mf.Job(mapper, reducer)`"
    raise InputError(f"{path} has no Job called {name}; {remedy}")
