"""Have an HTML page say where its rows came from."""

import copy
import re
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from ..formats.output.base import StockOutput
from ..job import Job
from ..storage.urls import without_credentials
from .options import add_job_options

_INPUTS_NAMED = 3


def captioned(job: Job, options: Namespace) -> Job:
    if not isinstance(job.output, StockOutput):
        return job
    command = _shown_command(getattr(options, "command_line", []))
    names = [without_credentials(path).rstrip("/").rpartition("/")[2] for path in options.inputs]
    more = f" and {len(names) - _INPUTS_NAMED:,} more" if len(names) > _INPUTS_NAMED else ""
    inputs = ", ".join("standard input" if name == "-" else name for name in names[:_INPUTS_NAMED]) + more
    output = copy.copy(job.output)
    output.question = output.question._replace(inputs=inputs, command=command and f"mapfold {command}")
    return job.replace(output=output)


def _shown_command(arguments: Sequence[str]) -> str:
    """The command without the options that say how it ran, since settings may be secret."""
    hidden = ArgumentParser(add_help=False, allow_abbrev=False)
    add_job_options(hidden)
    hidden.add_argument("-cmdenv", "-jobconf", "-outputformat")  # Streaming's
    # This parser would take `-qi` for `-q` with a value, so it is given `-i`.
    arguments = [re.sub(r"^-[qv]+(?=.)", "-", word) for word in arguments if word != "-verbose"]
    given, words = hidden.parse_known_args(arguments)
    if words and given.encoding:
        words += ["--encoding", given.encoding]
    if given.skip_bad:
        words.append("--skip-bad")
    return " ".join(
        word if re.fullmatch(r"[\w=,./:-]+", word) else shlex.quote(word) for word in map(without_credentials, words)
    )
