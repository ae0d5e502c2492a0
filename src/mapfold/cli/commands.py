"""Choose the command, and turn its end into an exit status."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import IO, TYPE_CHECKING, NoReturn

from ..display.text import harmless
from ..errors import Error, InputError, UsageError
from ..sending.classes import SCRIPT_MODULE
from ..storage.urls import without_credentials
from ..support.arguments import parse
from ..support.garbage import collection_paused
from .parsing import COMMANDS, Parser, overview, parser_of

if TYPE_CHECKING:
    from ..job import Job

Execute = Callable[[argparse.Namespace, IO[bytes]], None]


def run_command(arguments: Sequence[str] | None = None) -> NoReturn:
    """The `mapfold` command."""
    is_whole_process = arguments is None
    arguments = sys.argv[1:] if arguments is None else arguments
    _prepare_streams()
    if not arguments or arguments[0] not in COMMANDS:
        _without_command(arguments)
    if arguments[0] not in ("run", "mrjob"):
        _run_named(arguments, is_whole_process)
    from ..engines.local.fork_server import starting_early

    with starting_early(is_job_loaded=False):
        _run_named(arguments, is_whole_process)


def _run_named(arguments: Sequence[str], is_whole_process: bool) -> NoReturn:
    name, *rest = arguments
    with collection_paused():
        command, parser = import_module(f".{name}", __package__), parser_of(name)
        gc.freeze()  # spares the collector a walk over every module, during the job and at exit
    options = getattr(command, "parse", parse)(parser, rest)
    options.command_line = arguments
    is_built_in = name in ("words", "top", "phrases", "index") and options.engine != "spark"
    if is_built_in:
        _do_without_numpy()
    status = _status(options, command.execute)
    if is_built_in and is_whole_process:
        _exit_at_once(status)
    sys.exit(status)


def _exit_at_once(status: int) -> NoReturn:
    """Skip Python's shutdown, which is a tenth of a small job's time. That is safe, as no user's code has run."""
    atexit._run_exitfuncs()
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError):
            stream.flush()
    os._exit(status)


def main(job: "Job", arguments: Sequence[str] | None = None) -> NoReturn:
    """Give a script the arguments and the exit status of `mapfold run`."""
    from . import run

    if sys._getframe(1).f_globals.get("__name__") == SCRIPT_MODULE:
        raise run.Loaded(job)
    _prepare_streams()
    parser = Parser(description=f"Run {job.name or 'this job'}.")
    run.add_run_options(parser)
    given = parse(parser, sys.argv[1:] if arguments is None else arguments)
    sys.exit(_status(given, partial(run.run_job, job)))


def _without_command(arguments: Sequence[str]) -> NoReturn:
    from .advice import on_command

    parser = overview()
    if not arguments:
        parser.exit(2, parser.format_help())
    if arguments[0] == "help":
        run_command([*arguments[1:2], "--help"])
    if arguments[0].startswith("-") and COMMANDS.keys().isdisjoint(arguments):
        parser.parse_args(arguments[:1])  # --help or --version
    parser.error(on_command(arguments))


def _do_without_numpy() -> None:
    """No built-in job needs it, but pyarrow imports it if it can, which takes longer than a small job does."""
    sys.modules.setdefault("numpy", None)  # type: ignore[arg-type]


def _prepare_streams() -> None:
    """Results are UTF-8 in any locale, so messages are too."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # It was closed. /dev/null takes its place, opened so that reading input or writing results fails.
            os.dup2(os.open(os.devnull, os.O_RDONLY if name == "stdout" else os.O_WRONLY), number)
            setattr(sys, name, open(number, "w" if number else "r", closefd=False))  # noqa: SIM115
            os.set_inheritable(number, True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _status(options: argparse.Namespace, execute: Execute) -> int:
    if getattr(options, "output", None) == "-":
        options.output = None
    # Only results go to stdout: whatever else is printed, even by a C library or a child process, goes to stderr.
    sys.stdout.flush()
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        with open(results, "wb", closefd=False) as stdout:
            execute(options, stdout)
        return 0
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return 130
    except Error as error:
        from .advice import on_missing_path

        advice = on_missing_path(
            error.missing if isinstance(error, InputError) else None, getattr(options, "inputs", ())
        )
        return _fail(f"{error}{advice}", 2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        return _fail("out of memory; lower --memory or --workers", 1)
    except OSError as error:
        return _fail(f"cannot write the results: {error}", 1)
    finally:
        sys.stdout.flush()
        os.dup2(results, 1)
        os.close(results)


def _fail(message: str, status: int) -> int:
    print("mapfold:", "\n".join(map(harmless, without_credentials(message).split("\n"))), file=sys.stderr)
    return status
