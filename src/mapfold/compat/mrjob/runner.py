"""Run an MRJob on one of the engines."""

import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any, Protocol

from ...configuration import REDUCES, load, names_of, using
from ...errors import JobError, UsageError
from ...job import Job
from ...storage.scratch import Scratch, writing_temporary
from .api.job import MRJob
from .api.runner import MRJobRunner, chunks_of
from .api.step import StepFailedException
from .arguments import OWN
from .building import Settings, build, jobconf_of
from .inputs import as_source
from .tasks import CounterName

_ENGINES = {None: "local", "local": "local", "inline": "inline", "spark": "spark", "hadoop": "spark"}


class Host(Protocol):
    """The command line, which knows the options of every job, and how to show a run to a person."""

    def parse(self, arguments: list[str]) -> Namespace: ...

    def workers(self, options: Namespace) -> int: ...

    def run(self, job: Job, options: Namespace, stdout: IO[bytes]) -> Counter[Any]: ...


class Runner(MRJobRunner):
    def __init__(self, host: Host, job: MRJob) -> None:
        if job.options.runner not in _ENGINES:
            raise UsageError(f"mapfold has no {job.options.runner} runner; -r is local, inline, spark or hadoop")
        self.job, self.host = job, host
        self.alias = job.options.runner or "inline"
        self.options = self.host.parse(_translated(job.options) + (getattr(job.options, OWN, None) or []))
        self.options.output = job.options.output_dir or self.options.output
        self.scratch: Scratch | None = None
        self.output: str | None = self.options.output
        self._counters: Counter[Any] | None = None  # until the job has run
        jobconf = jobconf_of(job.jobconf(), dict(self.options.config), job.options.jobconf)
        self.config = load(jobconf, self.options.conf)
        # Each step sets its own number of reducers.
        self.options.config = [(key, value) for key, value in jobconf.items() if key not in names_of(REDUCES)]
        workers = None if self.options.engine == "spark" else self.host.workers(self.options)
        quiet = self.options.quiet
        settings = Settings(self.alias, self.config, jobconf, self.output, self.options.encoding, workers, quiet)
        with using(self.config):
            self.built = build(job, settings)
        if job.options.conf_paths is None and not quiet and (path := _mrjob_conf()):
            print(f"{path} is not read; give its settings as -D, --cmdenv or --files", file=sys.stderr)

    def run(self) -> None:
        self.options.quiet = not self.options.verbose
        self.run_as_command(None)

    def run_as_command(self, stdout: IO[bytes] | None) -> None:
        if self._counters is not None:
            raise UsageError("this runner has already run its job")
        if self.output:
            self._run(self.job.stdout)
            if stdout:
                stdout.writelines(self.cat_output())
                stdout.flush()
        elif stdout:
            self._run(stdout)
        else:
            # The rows come through this process, since the tasks of a cluster could not reach its temporary folder.
            self.output = os.path.join(self._folder(), "output")
            with writing_temporary(self.output):
                os.mkdir(self.output)
                with open(os.path.join(self.output, "part-00000"), "wb") as part:
                    self._run(part)

    def _run(self, stdout: IO[bytes]) -> None:
        paths = self.job.options.args or ["-"]
        if "-" in paths and (self.job._stdin or sys.stdin is not sys.__stdin__):
            copy = os.path.join(self._folder(), "STDIN")
            with writing_temporary(copy), open(copy, "wb") as file:
                file.writelines(self.job.stdin)
            paths = [f"file://{copy}" if path == "-" else path for path in paths]
        self.options.inputs = [as_source(paths)]
        if self.options.output:  # in mrjob it is a folder, whatever it is called
            self.options.output = os.path.join(self.options.output, "")
        sys.stdout.flush()
        try:
            self._counters = self.host.run(self.built, self.options, stdout)
        except JobError as error:
            raise StepFailedException(str(error)) from None

    def _folder(self) -> str:
        self.scratch = self.scratch or Scratch(self.options.tmp)
        return self.scratch.path

    def get_output_dir(self) -> str | None:
        return self.output

    def cat_output(self) -> Iterator[bytes]:
        if self._counters is None or self.output is None:
            raise UsageError("run the job before reading its output")
        with using(self.config):
            return chunks_of([self.options.output or f"file://{self.output}"])

    def counters(self) -> list[dict[str, dict[str, int]]]:
        """For each step, its counters by group and name."""
        if self._counters is None:
            return []
        steps: list[dict[str, dict[str, int]]] = [{} for _ in self.built.steps]
        for name, count in self._counters.items():
            if isinstance(name, CounterName):
                steps[name.step].setdefault(name.group, {})[name.name] = count
        return steps

    def cleanup(self, mode: object = None) -> None:
        if self.scratch:
            self.scratch.close()


def _translated(options: Namespace) -> list[str]:
    """mrjob's options as mapfold's."""
    engine = _ENGINES[options.runner]
    given = {
        f"--engine={engine}": options.runner,
        f"--workers={options.num_cores}": options.num_cores and engine == "local",
        f"--tmp={options.local_tmp_dir}": options.local_tmp_dir,
        f"-Dspark.master={options.spark_master}": options.spark_master,
        "-q": options.quiet,
        "-v": options.verbose,
    }
    return [word for word, is_given in given.items() if is_given]


def _mrjob_conf() -> str | None:
    places = (os.environ.get("MRJOB_CONF", ""), os.path.expanduser("~/.mrjob.conf"), "/etc/mrjob.conf")
    return next(filter(os.path.isfile, places), None)
