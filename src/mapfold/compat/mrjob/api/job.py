"""mrjob.job"""

import codecs
import io
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import IO, Any, NoReturn, Self

from ....errors import UsageError
from ....storage.urls import is_url
from ....support.arguments import parse
from ..arguments import add_mrjob_arguments, add_own_arguments
from .old_job import OldNames
from .protocol import JSONProtocol, Pair, RawValueProtocol
from .runner import MRJobRunner, runner_for
from .step import HOOKS, ROLES, SparkStep
from .step import MRStep as MRStep
from .util import expand_path, log_to_null, log_to_stream, to_lines

_KEY, _VALUE = itemgetter(0), itemgetter(1)


def _undefined(self: object, *arguments: object) -> NoReturn:
    raise NotImplementedError


def _raise_usage_error(message: str) -> NoReturn:
    raise UsageError(message)


class MRJob(OldNames):
    """A subclass defines `mapper`, `combiner`, `reducer` and their hooks, or `steps`."""

    INPUT_PROTOCOL: type = RawValueProtocol
    INTERNAL_PROTOCOL: type = JSONProtocol
    OUTPUT_PROTOCOL: type = JSONProtocol
    FILES: Sequence[str] = []
    DIRS: Sequence[str] = []
    ARCHIVES: Sequence[str] = []
    LIBJARS: Sequence[str] = []
    JOBCONF: Mapping[str, Any] = {}
    SORT_VALUES: bool | None = None
    PARTITIONER: str | None = None
    HADOOP_INPUT_FORMAT: str | None = None
    HADOOP_OUTPUT_FORMAT: str | None = None

    mapper = mapper_init = mapper_final = mapper_cmd = mapper_pre_filter = mapper_raw = _undefined
    combiner = combiner_init = combiner_final = combiner_cmd = combiner_pre_filter = _undefined
    reducer = reducer_init = reducer_final = reducer_cmd = reducer_pre_filter = spark = _undefined

    # A task sets this, before the job's own __init__ can count anything.
    _mapfold_counters: Counter[tuple[str, str]] | None = None

    def __init__(self, args: Sequence[str] | None = None) -> None:
        self._passthru_arg_dests: set[str] = set()
        self._file_arg_dests: set[str] = set()
        self._stdin: IO[bytes] | None = None
        self._stdout: IO[bytes] | None = None
        self._stderr: IO[bytes] | None = None
        self.arg_parser = ArgumentParser(usage="%(prog)s [options] [INPUT ...]", add_help=False)
        self.configure_args()
        # The hooks of mrjob before 0.6 are called only if the job has neither of those that replaced them.
        is_old = type(self).configure_args is MRJob.configure_args and type(self).load_args is MRJob.load_args
        if is_old:
            self.configure_options()
        add_own_arguments(self.arg_parser)
        if args is not None:  # a program that gave the arguments can catch this
            self.arg_parser.error = _raise_usage_error  # type: ignore[method-assign]
        self._cl_args = sys.argv[1:] if args is None else args
        self.load_args(self._cl_args)
        if is_old:
            self.load_options(self._cl_args)

    # Arguments

    def configure_args(self) -> None:
        add_mrjob_arguments(self.arg_parser)

    def load_args(self, args: Sequence[str]) -> None:
        self.options = parse(self.arg_parser, args)
        if self.options.help:
            self.arg_parser.print_help()
            sys.exit(0)

    def add_passthru_arg(self, *args: Any, **kwargs: Any) -> None:
        self._passthru_arg_dests.add(self.arg_parser.add_argument(*args, **kwargs).dest)

    def add_file_arg(self, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("type") not in (None, str) or kwargs.get("action") not in (None, "store", "append"):
            raise ArgumentTypeError("a file argument is a string, and its action is store or append")
        self._file_arg_dests.add(self.arg_parser.add_argument(*args, **kwargs).dest)

    def pass_arg_through(self, opt_str: str) -> None:
        dests = [each.dest for each in self.arg_parser._actions if opt_str in (each.dest, *each.option_strings)]
        if not dests:
            raise ValueError(f"the job has no argument {opt_str}")
        self._passthru_arg_dests.add(dests[0])

    def is_task(self) -> bool:
        return any(getattr(self.options, f"run_{role}") for role in ROLES)

    # What the job is

    def steps(self) -> list[Any]:
        defined = {name: method for name in (*HOOKS, "spark") if _is_defined(method := getattr(self, name))}
        if "spark" in defined:
            return [SparkStep()]
        parts = {name: part() if name.endswith(("_cmd", "_filter")) else part for name, part in defined.items()}
        return [MRStep(**parts)] if parts else []

    def input_protocol(self) -> Any:
        return self.INPUT_PROTOCOL()

    def internal_protocol(self) -> Any:
        return self.INTERNAL_PROTOCOL()

    def output_protocol(self) -> Any:
        return self.OUTPUT_PROTOCOL()

    def pick_protocols(self, step_num: int, step_type: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
        """A task's `read` and `write`. The first Python task has the input protocol, and the last the output's."""
        scripts = [
            (number, role)
            for number, step in enumerate(self.steps())
            for role in ("mapper", "reducer")
            if step.description(number).get(role, {}).get("type") == "script"
        ]
        task = step_num, "mapper" if step_type == "combiner" else step_type
        if task not in scripts:
            if step_type != "combiner":
                raise ValueError(f"step {step_num} has no {step_type} in Python")
            return RawValueProtocol().read, RawValueProtocol().write
        writer = self.output_protocol() if task == scripts[-1] else self.internal_protocol()
        if step_type == "combiner":
            return writer.read, writer.write
        return (self.input_protocol() if task == scripts[0] else self.internal_protocol()).read, writer.write

    def jobconf(self) -> Mapping[str, Any]:
        return dict(self.JOBCONF)

    def sort_values(self) -> bool | None:
        return self.SORT_VALUES

    def partitioner(self) -> str | None:
        return self.PARTITIONER

    def hadoop_input_format(self) -> str | None:
        return self.HADOOP_INPUT_FORMAT

    def hadoop_output_format(self) -> str | None:
        return self.HADOOP_OUTPUT_FORMAT

    def files(self) -> list[str]:
        return self._beside_script("FILES")

    def dirs(self) -> list[str]:
        return self._beside_script("DIRS")

    def archives(self) -> list[str]:
        return self._beside_script("ARCHIVES")

    def libjars(self) -> list[str]:
        return self._beside_script("LIBJARS")

    @classmethod
    def mr_job_script(cls) -> str | None:
        return getattr(sys.modules.get(cls.__module__), "__file__", None)

    def _beside_script(self, attribute: str) -> list[str]:
        paths = getattr(self, attribute) or []
        if isinstance(paths, str):
            raise UsageError(f"{attribute} must be a list, as in {attribute} = [{paths!r}]")
        folder = os.path.dirname(self.mr_job_script() or "")
        return [path if is_url(path) else os.path.join(folder, expand_path(path) or "") for path in paths]

    # Inside a task

    def increment_counter(self, group: object, counter: object, amount: int = 1) -> None:
        if not isinstance(amount, int):
            raise TypeError(f"a counter's amount is an int, not {amount!r}")
        name = str(group).replace(",", ";"), str(counter).replace(",", ";")
        if self._mapfold_counters is None:
            self._report(f"counter:{name[0]},{name[1]},{amount:d}")
        else:
            self._mapfold_counters[name] += amount

    def set_status(self, msg: object) -> None:
        if self._mapfold_counters is None:
            self._report(f"status:{msg}")

    def _report(self, text: str) -> None:
        self.stderr.write(f"reporter:{text}\n".encode())
        self.stderr.flush()

    def map_pairs(self, pairs: Iterable[Pair], step_num: int = 0) -> Iterator[Pair]:
        step = self.steps()[step_num]
        yield from hook_pairs(step["mapper_init"])
        mapper = step["mapper_raw"] or step["mapper"]
        for key, value in [self.options.args] if step["mapper_raw"] else pairs:
            yield from mapper(key, value) or ()
        yield from hook_pairs(step["mapper_final"])

    def combine_pairs(self, pairs: Iterable[Pair], step_num: int = 0) -> Iterator[Pair]:
        return _reduce(self.steps()[step_num], "combiner", pairs)

    def reduce_pairs(self, pairs: Iterable[Pair], step_num: int = 0) -> Iterator[Pair]:
        return _reduce(self.steps()[step_num], "reducer", pairs)

    def run_mapper(self, step_num: int = 0) -> None:
        self._filter(step_num, "mapper", self.map_pairs)

    def run_combiner(self, step_num: int = 0) -> None:
        self._filter(step_num, "combiner", self.combine_pairs)

    def run_reducer(self, step_num: int = 0) -> None:
        self._filter(step_num, "reducer", self.reduce_pairs)

    def _filter(self, step_num: int, role: str, task: Callable[..., Iterable[Pair]]) -> None:
        read, write = self.pick_protocols(step_num, role)
        for key, value in task((read(line.rstrip(b"\r\n")) for line in self._read_input()), step_num=step_num):
            self.stdout.write(write(key, value) + b"\n")

    def _read_input(self) -> Iterator[bytes]:
        from ..inputs import lines_of

        for path in self.options.args or ["-"]:
            yield from self.stdin if path == "-" else lines_of(path)

    # Running it

    @property
    def stdin(self) -> IO[bytes]:
        return self._stdin or sys.stdin.buffer

    @property
    def stdout(self) -> IO[bytes]:
        return self._stdout or sys.stdout.buffer

    @property
    def stderr(self) -> IO[bytes]:
        return self._stderr or sys.stderr.buffer

    def sandbox(
        self, stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None, stderr: IO[bytes] | None = None
    ) -> Self:
        self._stdin, self._stdout, self._stderr = (given or io.BytesIO() for given in (stdin, stdout, stderr))
        return self

    @classmethod
    def run(cls) -> None:
        cls().execute()

    def execute(self) -> None:
        for role in ROLES:
            if getattr(self.options, f"run_{role}"):
                getattr(self, f"run_{role}")(self.options.step_num)
                return
        self.run_job()

    def run_job(self) -> None:
        options = self.options
        self.set_up_logging(quiet=options.quiet, verbose=options.verbose, stream=codecs.getwriter("utf-8")(self.stderr))
        with self.make_runner() as runner:
            wants_rows = not options.output_dir if options.cat_output is None else options.cat_output
            runner.run_as_command(self.stdout if wants_rows else None)

    @classmethod
    def set_up_logging(cls, quiet: bool = False, verbose: bool = False, stream: Any = None) -> None:
        if quiet:
            log_to_null("__main__")
        else:
            log_to_stream("__main__", stream, debug=verbose)

    def make_runner(self) -> MRJobRunner:
        return runner_for(self)

    def parse_output(self, chunks: Iterable[bytes]) -> Iterator[Pair]:
        """As in mrjob, the protocol is given each line with its end."""
        return map(self.output_protocol().read, to_lines(chunks))


def _is_defined(method: object) -> bool:
    return getattr(method, "__func__", method) is not _undefined


def hook_pairs(hook: Callable[[], Iterable[Pair] | None] | None) -> Iterable[Pair]:
    return (hook and hook()) or ()


def _reduce(step: MRStep, role: str, pairs: Iterable[Pair]) -> Iterator[Pair]:
    """Neighbours whose keys are equal once they are decoded are one group."""
    reducer = step[role]
    yield from hook_pairs(step[f"{role}_init"])
    for key, group in groupby(pairs, _KEY):
        yield from reducer(key, map(_VALUE, group)) or ()
    yield from hook_pairs(step[f"{role}_final"])
