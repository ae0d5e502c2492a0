"""Have an HTML page say where its rows came from."""

import copy
import re
import shlex
from argparse import ArgumentParser, Namespace

from ..formats.output.base import StockOutput
from ..job import Job
from ..storage.urls import without_credentials
from .options import add_job_options

_INPUTS_NAMED = 3


def captioned(job: Job, options: Namespace) -> Job:
    """The command is shown without the options of every job, which hold settings that may be secret."""
    if not isinstance(job.output, StockOutput):
        return job
    common = ArgumentParser(add_help=False, allow_abbrev=False)
    add_job_options(common)
    given, words = common.parse_known_args(getattr(options, "command_line", []))
    words += ["--encoding", given.encoding] * bool(words and given.encoding) + ["--skip-bad"] * given.skip_bad
    command = " ".join(
        word if re.fullmatch(r"[\w=,./:-]+", word) else shlex.quote(word) for word in map(without_credentials, words)
    )
    names = [without_credentials(path).rstrip("/").rpartition("/")[2] for path in options.inputs]
    more = f" and {len(names) - _INPUTS_NAMED:,} more" if len(names) > _INPUTS_NAMED else ""
    inputs = ", ".join("standard input" if name == "-" else name for name in names[:_INPUTS_NAMED]) + more
    output = copy.copy(job.output)
    output.question = output.question._replace(inputs=inputs, command=command and f"mapfold {command}")
    return job.replace(output=output)
