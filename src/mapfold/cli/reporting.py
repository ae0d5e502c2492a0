"""Run a job for a person: progress while it runs, then its rows and a summary."""

import codecs
import io
import os
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import IO, Any, cast

from ..components import is_built_in
from ..display.question import Question
from ..display.text import harmless, plural
from ..driver.hooks import Hooks
from ..driver.summary import StageFigures
from ..formats.output.base import StockOutput
from ..job import Job
from ..planning.steps import BulkMapper
from ..result import Result, Summary
from ..storage.urls import without_credentials
from .hints import after_running
from .options import config_of, engine_of

_SUMMARY_LINES = 2
_SECONDS_BETWEEN_LINES = 30  # of progress, when stderr is not a terminal
_LOOK_LIKE_ONE_FILE = (".json", ".xls")


class _Progress:
    def __init__(self, options: Namespace) -> None:
        self.started = time.monotonic()
        self.due = float("inf") if options.quiet else self.started + _SECONDS_BETWEEN_LINES
        self.line = None
        if sys.stderr.isatty() and not options.quiet:
            from ..display.progress import ProgressLine

            self.line = ProgressLine(sys.stderr)

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if self.line:
            self.line(stage, done, total)
        elif (now := time.monotonic()) >= self.due:
            self.due = now + _SECONDS_BETWEEN_LINES
            amount = f"{min(done * 100 // total, 100)}%" if total else plural(done, "byte")
            print(f"{stage}: {amount} after {now - self.started:,.0f} s", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self.line:
            self.line.close()


class _Terminal(io.RawIOBase):
    """Shows a job's text with its control codes made harmless, after clearing the line of progress."""

    def __init__(self, file: IO[bytes], progress: _Progress) -> None:
        self.file, self.progress = file, progress
        self.decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def write(self, data: Any) -> int:
        self.progress.close()
        rows = self.decoder.decode(data).split("\n")
        self.file.write("\n".join("\t".join(map(harmless, row.split("\t"))) for row in rows).encode())
        return len(data)


def run_and_report(
    job: Job,
    options: Namespace,
    stdout: IO[bytes],
    found: Callable[[Summary], list[str]] = lambda summary: [f"{plural(summary.pairs, 'pair')} mapped"],
    total: Callable[[Result], int] | None = None,
    run: Callable[..., Result] = Job.run,
) -> Summary:
    """Run a job as the options say, and print its summary.

    `found` gives the job's own phrases for the summary. With `total`, a terminal gets a table, and each row's share is
    of that total.
    """
    job = job.replace(partitions=options.partitions)
    if (options.output or "").lower().endswith(".html"):
        from .captions import captioned

        job = captioned(job, options)
    config = config_of(options)
    engine = engine_of(options)
    stages: list[StageFigures] = []
    profile = None
    if getattr(options, "profile", False):
        from ..inspection.profiling import Profile

        profile = Profile()
    hooks = Hooks(
        on_plan=(lambda plan: print(plan, engine, sep="\n", file=sys.stderr)) if options.verbose else None,
        on_stage=stages.append if options.verbose and not options.quiet else None,
        profile=profile,
    )

    def show_figures() -> None:
        for line in [*map(_in_words, stages), *(profile.lines() if profile else ())]:
            print(harmless(line), file=sys.stderr)

    to_terminal = options.output is None and stdout.isatty()
    as_table = to_terminal and total is not None
    with ExitStack() as at_end, closing(_Progress(options)) as progress:
        at_end.callback(show_figures)  # even if the job fails
        screen = cast(IO[bytes], _Terminal(stdout, progress)) if to_terminal else stdout
        result = run(
            job,
            options.inputs,
            None if as_table else screen if options.output is None else options.output,
            engine=engine,
            config=config,
            overwrite=options.overwrite,
            skip_bad=options.skip_bad,
            keep=as_table,
            compile=getattr(options, "compile", None),
            progress=progress,
            hooks=hooks,
        )
    with result:
        if as_table and total:
            output = cast(StockOutput, job.output)
            whole = None if output.question.group else total(result)
            show_table(stdout, output.columns or (), map(_cells, result), len(result), whole, output.question)
        stdout.flush()
    surprises = list(_surprises(job, result.summary, options))  # first, for it takes a counter out of the summary
    for line in [*_summary(result.summary, found, progress, options), *surprises]:
        print(harmless(line), file=sys.stderr)
    return result.summary


def _in_words(stage: StageFigures) -> str:
    tasks = f"{plural(stage.tasks, 'task')} on {plural(len(stage.workers), 'worker')}, slowest {stage.slowest:.3f} s"
    shuffle = f", {plural(stage.shuffled, 'byte')} shuffled, {plural(stage.spills, 'spill')}" if stage.shuffled else ""
    return f"{stage.name}: {stage.seconds:.3f} s, {tasks}{shuffle}"


def _cells(pair: tuple[Any, Any]) -> list[Any]:
    return [cell for side in pair for cell in (side if isinstance(side, tuple) else (side,))]


def show_table(
    stdout: IO[bytes],
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    count: int,
    total: int | None,
    question: Question | None = None,
) -> None:
    from ..display.table import render

    size = os.get_terminal_size(stdout.fileno())
    table = render(
        [name.lstrip("*") for name in columns],
        rows,
        row_count=count,
        total=total,
        columns=size.columns or 80,
        lines=(size.lines or 24) - _SUMMARY_LINES,
        colour=not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb",
        question=question,
    )
    stdout.write(table.encode())


def distinct_keys(summary: Summary, suffix: str = "") -> list[str]:
    """For the summary, if the run had to count them."""
    return [] if summary.keys is None else [f"{summary.keys:,} distinct{suffix}"]


def _summary(
    summary: Summary, found: Callable[[Summary], list[str]], progress: _Progress, options: Namespace
) -> list[str]:
    lines = []
    if summary.skipped:  # even when quiet: the result leaves something out
        lines += [f"skipped {example}" for example in summary.skipped_examples]
        lines.append(f"skipped {plural(summary.skipped, 'bad record')} in all")
    if options.quiet:
        return lines
    if options.verbose:
        lines += [
            f"step {number}: {taken / records:.1%} of records ran compiled; {records - taken:,} were interpreted"
            for number, (taken, records) in enumerate(summary.compiled, 1)
            if taken
        ]
    lines += summary.notes
    lines += [f"counter {name}: {count:,}" for name, count in sorted(summary.counters.items(), key=str)]
    facts = [f"{plural(summary.records, 'record')} read", *found(summary)]
    if summary.resumed:
        facts.append(f"{plural(summary.resumed, 'step')} taken from the checkpoint")
    if summary.retries:
        facts.append(f"{plural(summary.retries, 'task')} retried")
    if options.output is not None:
        facts.append(f"{plural(summary.rows, 'row')} written to {without_credentials(options.output)}")
    return [*lines, f"{', '.join(facts)} in {time.monotonic() - progress.started:.2f} s"]


def _surprises(job: Job, summary: Summary, options: Namespace) -> Iterator[str]:
    """Hints about outcomes that are allowed, but are more often a mistake."""
    if options.quiet:
        return
    yield from after_running(options, summary)
    mapper = job.steps[0].mapper
    if summary.records and not summary.pairs and not is_built_in(mapper) and not isinstance(mapper, BulkMapper):
        yield "the mapper gave no pairs; it gives one with `yield key, value`"
    if (options.output or "").lower().endswith(_LOOK_LIKE_ONE_FILE):
        yield "the output is a folder of text; for one file, end its name in .csv, .xlsx, .jsonl or .html"
