"""What a task is told about itself and its job: Hadoop's properties, as environment variables."""

import os
import re
import time
from collections.abc import Mapping

from ..components import Split
from ..configuration import REDUCES, as_configuration, names_of, using
from ..storage.urls import is_url, resolve, without_credentials
from .properties import Properties, number

_OLD_NAMES = {
    "mapreduce.job.id": "mapred.job.id",
    "mapreduce.job.user.name": "user.name",
    "mapreduce.map.input.file": "map.input.file",
    "mapreduce.map.input.start": "map.input.start",
    "mapreduce.map.input.length": "map.input.length",
    "mapreduce.task.id": "mapred.tip.id",
    "mapreduce.task.attempt.id": "mapred.task.id",
    "mapreduce.task.ismap": "mapred.task.is.map",
    "mapreduce.task.partition": "mapred.task.partition",
    "mapreduce.task.output.dir": "mapred.work.output.dir",
}
# A file system's secrets: no script needs them, and many log their variables.
_SECRET = r"(?i)(?:spark\.hadoop\.)?fs\..*(?:secret|password|token|key)"
_LONGEST_VALUE = 20_000  # in characters: Linux refuses to start a program with a variable of over 128 KiB


def variables(properties: Properties, limit: int = _LONGEST_VALUE) -> dict[str, str]:
    """Each property under its current and its old name, with `_` for all but letters and digits."""
    return {
        re.sub("[^A-Za-z0-9]", "_", name): without_credentials(str(value))[:limit]
        for key, value in properties.items()
        if not re.match(_SECRET, key)
        for name in (*names_of(key), _OLD_NAMES.get(key, key))
    }


def job_variables(properties: Properties, inputs: str, output: str | None, reduces: int) -> dict[str, str]:
    """Those that all tasks share. Call this once for a job, since it makes up the job's id."""
    limit = number(properties, "stream.jobconf.truncate.limit", -1, least=-1)
    with using(as_configuration(properties)):
        folder = _uri(str(resolve(output))) if output else ""
    facts = {
        "mapreduce.job.id": f"job_{time.time_ns() // 10**6}_0001",
        "mapreduce.input.fileinputformat.inputdir": inputs,
        "mapreduce.output.fileoutputformat.outputdir": folder,
        REDUCES: reduces,
    }
    return variables({**properties, **facts}, _LONGEST_VALUE if limit < 0 else min(limit, _LONGEST_VALUE))


def task_variables(job: Mapping[str, str], task: Split | int | str) -> dict[str, str]:
    """The job's and a task's own. `task` is the split of a mapper or combiner, or a reducer's partition."""
    is_map = isinstance(task, Split)
    index = task.number if isinstance(task, Split) else task
    name = f"{job['mapreduce_job_id'].removeprefix('job_')}_{'m' if is_map else 'r'}_{index:06}"
    facts: dict[str, object] = {
        "mapreduce.task.id": f"task_{name}",
        "mapreduce.task.attempt.id": f"attempt_{name}_0",
        "mapreduce.task.ismap": str(is_map).lower(),
        "mapreduce.task.partition": index,
    }
    if isinstance(task, Split):
        facts["mapreduce.map.input.file"] = _uri(task.file.location) if task.file and not task.is_copy else task.path
        facts["mapreduce.map.input.start"], facts["mapreduce.map.input.length"] = task.start, task.size
    return {**job, **variables(facts)}


def _uri(path: str) -> str:
    """A path as Hadoop shows it."""
    return path if is_url(path) else f"file:{os.path.abspath(path)}"
