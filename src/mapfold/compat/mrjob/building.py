"""Turn an MRJob into a Job, refusing first whatever cannot be run."""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

from ...configuration import REDUCES, Configuration, as_property, under_every_name
from ...errors import UsageError
from ...job import Job
from ...kernels import hash_partition
from ...storage.urls import without_credentials
from ..environment import job_variables
from ..job_files import JobFile, distinct, job_file, side_files
from ..ordering import COMPARATOR, PARTITIONER, order_of, partitioner_of
from ..outputs import COMPRESS, text_output
from ..properties import Properties, flag, hadoop_class, number
from .api.job import MRJob
from .api.step import ROLES
from .api.util import expand_path
from .arguments import task_arguments
from .inputs import FileInput, LineInput
from .script import Script
from .tasks import LOOPS, RawMapper, Rekey, StepMapper, StepReducer, Task, overrides
from .wire import Order, TextPartitioner

# A script may ask for a cluster's number of reducers, which mrjob's local runners ignore. Each makes an MRJob.
_MOST_LOCAL_REDUCERS = 64
_KEY_FIELDS = "stream.num.map.output.key.fields"
_SEPARATORS = tuple(f"stream.{side}.{way}.field.separator" for side in ("map", "reduce") for way in ("input", "output"))


class Settings(NamedTuple):
    """What a job is built for."""

    runner: str
    config: Configuration
    jobconf: Mapping[str, str]  # the job's and the command line's, as they were written
    output: str | None
    encoding: str | None
    workers: int | None  # None on a cluster
    quiet: bool


def jobconf_of(*layers: Mapping[str, Any] | None) -> dict[str, str]:
    """Later layers win. As in mrjob, None unsets a property, and booleans are written as Java's."""
    merged = {name: value for layer in layers for name, value in under_every_name(layer or {}).items()}
    return {key: as_property(value) for key, value in merged.items() if value is not None}


def build(job: MRJob, settings: Settings) -> Job:
    steps = [step.description(place) for place, step in enumerate(job.steps())]
    _refuse_what_cannot_run(job, steps)
    builder = _Builder(job, settings)
    jobs = [builder.step(place, step) for place, step in enumerate(steps)]
    hadoop = builder.for_hadoop(steps[0]) if settings.runner in ("hadoop", "spark") else None
    is_raw = steps[0].get("input_manifest")
    if is_raw and settings.encoding:
        raise UsageError("--encoding does not apply to mapper_raw, which opens its files itself")
    return reduce(Job.then, jobs).replace(
        input=FileInput(hadoop) if is_raw else LineInput(hadoop, settings.encoding, settings.workers),
        output=text_output(builder.for_hadoop(steps[-1]) if hadoop is not None and settings.output else {}),
    )


def _refuse_what_cannot_run(job: MRJob, steps: list[dict[str, Any]]) -> None:
    name = type(job).__name__
    if not steps:
        raise UsageError(f"{name} has no steps: define a mapper, a reducer or steps()")
    if any(step.get("input_manifest") for step in steps[1:]):
        raise UsageError("only the first step can have a mapper_raw")
    if jars := job.libjars():
        raise UsageError(f"LIBJARS ({', '.join(jars)}) is not supported: mapfold runs no Java")
    if format := job.hadoop_input_format():
        hadoop_class("HADOOP_INPUT_FORMAT", format, ["TextInputFormat"])
    if format := job.hadoop_output_format():
        hadoop_class("HADOOP_OUTPUT_FORMAT", format, ["TextOutputFormat"])
    for role in ROLES:
        if overrides(job, f"run_{role}"):
            raise UsageError(f"{name} overrides run_{role}, which tasks do not call; override {role} or its hooks")


def _acts_without_input(job: MRJob, place: int, role: str) -> bool:
    step = job.steps()[place]
    has_hook = any(step[role + hook] for hook in ("_init", "_final", "_cmd", "_pre_filter"))
    return has_hook or overrides(job, *LOOPS)


class _Builder:
    def __init__(self, job: MRJob, settings: Settings) -> None:
        self.job, self.settings, options = job, settings, job.options
        importable = _ship(options.py_files, is_archive=False)
        self.files = [
            *_ship([*(options.upload_files or ()), *job.files(), *(options.upload_dirs or ()), *job.dirs()], False),
            *_ship([*(options.upload_archives or ()), *job.archives()], is_archive=True),
            *importable,
        ]
        if (path := job.mr_job_script()) and os.path.isfile(path):
            self._ship_argument(path)
        self.arguments = task_arguments(
            job.arg_parser, job._cl_args, job._passthru_arg_dests, job._file_arg_dests, self._ship_argument
        )
        self.files = distinct(self.files)
        self.script = Script(job, self.files, [file.name for file in importable])

    def _ship_argument(self, entry: str) -> str:
        """Ship a file that an argument names, and return its name for tasks. A name that is taken gets a prefix."""
        [file] = _ship([entry], is_archive=False)
        location = os.path.realpath(file.path)
        while any(other.name == file.name and os.path.realpath(other.path) != location for other in self.files):
            file = file._replace(name=f"{len(self.files)}-{file.name}")
        self.files.append(file)
        return file.name

    def jobconf(self, step: Mapping[str, Any]) -> dict[str, str]:
        config = self.settings.config
        given = {key: config[key] for key in config.given}
        return jobconf_of(given, self.settings.jobconf, step.get("jobconf"))

    def for_hadoop(self, step: Mapping[str, Any]) -> Properties:
        return {**self.settings.config, **self.jobconf(step)}

    def step(self, place: int, step: Mapping[str, Any]) -> Job:
        jobconf = self.jobconf(step)
        # With no reducer, mrjob's local runners still run the combiner on each task's output. One task can do it all.
        last = "reducer" if "reducer" in step else "combiner" if "combiner" in step else None
        partitions = number(jobconf, REDUCES, 1, least=1) if last == "reducer" else 1
        if self.settings.workers and not self.settings.output and self.settings.runner != "hadoop":
            partitions = min(partitions, _MOST_LOCAL_REDUCERS)
        order, partitioner = self._shuffle(place, jobconf, partitions) if last else (None, None)
        options = self.job.options
        inputs = ",".join(map(without_credentials, options.args))
        shared = job_variables(jobconf, inputs, self.settings.output, partitions if last else 0)
        # As in mrjob, what the job or its command line sets arrives whole. Configuration files keep their secrets.
        written = jobconf_of(self.settings.jobconf, step.get("jobconf"))
        own = {key.replace(".", "_"): value for key, value in written.items() if "=" not in key}
        own |= options.cmdenv or {}
        name = type(self.job).__name__ + (f" (step {place + 1})" if place else "")

        def task(role: str) -> Task:
            its_order = None if role == last else order
            runner, acts = self.settings.runner, _acts_without_input(self.job, place, role)
            return Task(
                self.script, name, place, role, step[role], self.arguments, shared, own, its_order, runner, acts
            )

        mapper = RawMapper if step.get("input_manifest") else StepMapper
        return Job(
            mapper(task("mapper")) if "mapper" in step else Rekey(order) if order else None,
            StepReducer(task(last)) if last else None,
            combiner=StepReducer(task("combiner")) if "combiner" in step and last == "reducer" else None,
            partitioner=partitioner,
            partitions=partitions,
            files=() if place else side_files(self.files),
            name=name,
        )

    def _shuffle(self, place: int, jobconf: Properties, partitions: int) -> tuple[Order | None, TextPartitioner | None]:
        """Only mrjob's hadoop runner obeys the properties that say what a key is and how keys sort."""
        named = {PARTITIONER: name} if (name := self.job.partitioner()) else {}
        properties = {**jobconf, **named}
        comparator, fields = order_of(properties), number(properties, _KEY_FIELDS, 1, least=1)
        # --partitions may yet change the last step's number, so a partitioner is chosen as if there were several.
        partitioner = partitioner_of(properties, max(partitions, 2), has_order=False)
        if self.settings.runner != "hadoop":
            unused = [key for key in (COMPARATOR, _KEY_FIELDS, *_SEPARATORS) if key in jobconf]
            if self.settings.runner != "spark" and flag(jobconf, COMPRESS):
                unused.append(COMPRESS)
            if unused and not self.settings.quiet:
                print(f"step {place + 1}: as in mrjob, only -r hadoop obeys {', '.join(unused)}", file=sys.stderr)
            comparator, fields, partitioner = None, 1, None
        elif other := [key for key in _SEPARATORS if jobconf.get(key, "\t") != "\t"]:
            raise UsageError(f"{other[0]} is not supported in an mrjob script; mapfold streaming has it")
        if self.job.sort_values():
            order = Order(0 if comparator is None else max(fields, 2), comparator)
            return order, TextPartitioner(partitioner or hash_partition, first_field=partitioner is None)
        if comparator or fields > 1:
            return Order(fields, comparator), TextPartitioner(partitioner or hash_partition, first_field=False)
        return None, partitioner and TextPartitioner(partitioner, first_field=False)


def _ship(entries: Iterable[str] | None, is_archive: bool) -> list[JobFile]:
    return [job_file(expand_path(entry) or "", is_archive) for entry in entries or ()]
