"""mapfold mrjob"""

import os
import runpy
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout
from copy import deepcopy
from functools import partial
from importlib.util import find_spec
from typing import IO, Any

from ..compat.mrjob.api.runner import runners_made_by
from ..compat.mrjob.names import MODULES, modules_replaced, mrjob_modules
from ..compat.mrjob.runner import Runner
from ..errors import Error, UsageError
from ..job import Job
from ..storage.files import reading
from ..tasks.failures import failure
from .options import add_compiling, add_job_options, engine_of
from .reporting import run_and_report

EXAMPLES = """
  mapfold mrjob word_count.py books/
  mapfold mrjob word_count.py -r local --num-cores 4 -o counts/ 'logs/*.gz'
  mapfold mrjob word_count.py -r spark -D spark.master=yarn hdfs:///books -o hdfs:///counts
  mapfold mrjob word_count.py --help       # mrjob's options, and the script's own
  mapfold mrjob -m pytest tests/           # a project's tests"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("script", metavar="SCRIPT.py", help="a script that uses mrjob, which need not be installed")
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as `python -m` does")
    rest = parser.add_argument("arguments", nargs=REMAINDER, help="what `python SCRIPT.py` would be given")
    rest.required = False
    add_compiling(parser)
    add_job_options(parser)


def parse(parser: ArgumentParser, arguments: Sequence[str]) -> Namespace:
    """All that follows the script's name is the script's, even a `--`, which argparse would drop."""
    options = parser.parse_args(arguments)
    if arguments[-len(options.arguments) - 1] == "--" and arguments[-len(options.arguments) - 2] == options.script:
        options.arguments.insert(0, "--")
    return options


class _Host:
    """The options that came before the script's name are the defaults of each job that it runs."""

    def __init__(self, defaults: Namespace) -> None:
        self.defaults = defaults

    def parse(self, arguments: list[str]) -> Namespace:
        parser = ArgumentParser("mapfold mrjob SCRIPT.py", add_help=False)
        add_compiling(parser)
        add_job_options(parser)
        return parser.parse_args(arguments, deepcopy(self.defaults))

    def workers(self, options: Namespace) -> int:
        return engine_of(options).workers

    def run(self, job: Job, options: Namespace, stdout: IO[bytes]) -> Counter[Any]:
        return run_and_report(job, options, stdout).counters


def _find_script(name: str) -> Callable[..., object]:
    with reading(name), open(name, "rb"):
        path = os.path.abspath(name)
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))  # as `python SCRIPT.py` would
    return partial(runpy.run_path, path)


def _find_module(name: str) -> Callable[..., object]:
    sys.path.insert(0, os.getcwd())  # as `python -m` would
    package = name.partition(".")[0]  # to look inside it would import it, before there is an mrjob
    if not package or not find_spec(package):
        raise UsageError(f"there is no module called {name}, here or in the Python that runs mapfold")
    return partial(runpy.run_module, name, alter_sys=True)


def execute(options: Namespace, stdout: IO[bytes]) -> None:
    run = _find_module(options.script) if options.is_module else _find_script(options.script)
    with ExitStack() as stack:
        # A file of its own, since a script that wraps sys.stdout anew also closes it.
        printed = stack.enter_context(open(stdout.fileno(), "w", encoding="utf-8", closefd=False))
        stack.enter_context(redirect_stdout(printed))
        stack.enter_context(modules_replaced(mrjob_modules()))
        stack.enter_context(runners_made_by(partial(Runner, _Host(options))))
        sys.argv[:] = [options.script, *options.arguments]  # runpy puts the file's path first
        try:
            run(run_name="__main__")
        except (Error, BrokenPipeError, MemoryError):
            raise
        except Exception as error:
            if isinstance(error, ImportError) and (error.name or "").startswith(("mrjob", "mapfold.compat.mrjob")):
                missing = str(error).partition(" from ")[0]
                raise UsageError(f"{options.script}: {missing}; mapfold has mrjob's {', '.join(MODULES)}") from None
            raise failure(f"{options.script} failed", error) from None
