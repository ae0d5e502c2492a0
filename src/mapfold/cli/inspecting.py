"""mapfold run --check and --trace"""

import os
import sys
from argparse import Namespace
from contextlib import ExitStack
from typing import Any

from ..driver.hooks import Hooks
from ..engines.base import Engine
from ..inspection.checking import checked
from ..inspection.tracing import ROWS, Tracer
from ..job import Job
from ..result import Result


def run_inspected(
    flags: Namespace, job: Job, sources: list[str], to: Any, *, engine: Engine, hooks: Hooks, **options: Any
) -> Result:
    """`job.run`, with what the flags ask for told on stderr, ahead of the results."""

    def tell(text: str) -> None:
        options["progress"].close()
        try:
            print(text, file=sys.stderr, flush=True)
        except BrokenPipeError:  # a pager has seen enough, but the job's output is still wanted
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), sys.stderr.fileno())

    with ExitStack() as stack:
        if flags.check:
            replaying = stack.enter_context(checked(job, sources, to, engine, options))
            hooks = hooks._replace(on_listing=replaying.on_listing)
            if not flags.quiet:
                tell("check passed: on this input, the answer does not depend on how it is split or combined")
        if flags.trace or flags.trace_rows:
            tracer: Tracer = Tracer(flags.trace_rows or ROWS, lambda: tell(f"{tracer.text()}\n"))
            hooks = hooks._replace(tracing=tracer)
        return job.run(sources, to, engine=engine, hooks=hooks, **options)
