"""Choose the command, and turn its end into an exit status."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import IO, NoReturn

from ..display.text import harmless
from ..errors import Error, UsageError
from ..job import Job
from ..shipping import SCRIPT_MODULE
from ..urls import without_credentials
from ..version import __version__

# Each has a module of its name here, with EXAMPLES, add_arguments and execute, and maybe its own way to parse.
COMMANDS = {
    "words": "count words, characters or n-grams",
    "top": "rank the values of a column in a log or table",
    "phrases": "count given phrases",
    "index": "list the files in which each word occurs",
    "lookup": "find words in an index",
    "run": "run a job that you wrote",
    "streaming": "run a Hadoop Streaming job",
    "mrjob": "run an mrjob script",
}
Execute = Callable[[argparse.Namespace, IO[bytes]], None]


def run_command(arguments: Sequence[str] | None = None) -> NoReturn:
    """The `mapfold` command."""
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or [""]
    _write_utf8()
    if name not in COMMANDS:
        _overview().parse_args([name] if name else [])
        raise AssertionError("only a command's name parses")
    command = import_module(f".{name}", __package__)
    parser = _parser(f"mapfold {name}", f"{COMMANDS[name][0].upper()}{COMMANDS[name][1:]}.", command.EXAMPLES)
    command.add_arguments(parser)
    gc.freeze()  # spares the collector a walk over every module, during the job and at exit
    sys.exit(_status(getattr(command, "parse", _parse)(parser, rest), command.execute))


def main(job: Job, arguments: Sequence[str] | None = None) -> NoReturn:
    """Give a script the arguments and the exit status of `mapfold run`."""
    from . import options, run

    if sys._getframe(1).f_globals.get("__name__") == SCRIPT_MODULE:
        raise run.Loaded(job)
    _write_utf8()
    parser = _parser(None, f"Run {job.name or 'this job'}.", "")
    options.add_inputs(parser)
    options.add_job_options(parser)
    given = _parse(parser, sys.argv[1:] if arguments is None else arguments)
    sys.exit(_status(given, partial(run.run_job, job)))


def _parser(program: str | None, description: str, examples: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        program,
        description=description,
        epilog=examples and f"examples:{examples}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def _overview() -> argparse.ArgumentParser:
    examples = "\n  mapfold words novel.txt -n 20\n  mapfold run job.py input/ -o output/\n  mapfold words --help"
    parser = _parser("mapfold", "MapReduce for Python, on every core.", examples)
    parser.add_argument("--version", action="version", version=f"mapfold {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _write_utf8() -> None:
    """Results are UTF-8 in any locale, so messages are too."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _parse(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> argparse.Namespace:
    # argparse loses `--` when it lets options and inputs mix.
    return (parser.parse_args if "--" in arguments else parser.parse_intermixed_args)(arguments)


def _status(options: argparse.Namespace, execute: Execute) -> int:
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
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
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
