"""One run of a job, from its sources to its committed output."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import IO, TypeAlias, cast

from .components import InputFormat, Split
from .engines.base import Engine, Runner
from .errors import InputError, PairError, UsageError
from .execution.parts import parts_of, whole
from .execution.stages import Progress, Stages
from .formats.output import StockOutput, is_plain_text
from .garbage import collection_paused
from .plan import Plan, is_stock
from .result import Items, Result
from .scratch import Scratch
from .shipping import Classes, noting_classes
from .shuffle.pieces import Shelf, splits_of, store_pairs
from .signals import unwinding_on_termination
from .tasks.attempt import Attempt, Context
from .tasks.commit import Output
from .tasks.failures import blaming
from .tasks.map_task import Input
from .tasks.receipt import Origin
from .tasks.sinks import Target
from .tasks.staging import copy_pieces
from .urls import without_credentials

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathLike | Items | Result


def run_plan(
    plan: Plan,
    sources: Sequence[Source],
    to: PathLike | IO[bytes] | None,
    engine: Engine,
    overwrite: bool,
    keep: bool,
    progress: Progress | None,
) -> Result:
    output = (
        Output(os.fspath(to), overwrite, Origin(plan.steps, sources)) if isinstance(to, (str, os.PathLike)) else None
    )
    if output and output.suffix:
        plan = plan._replace(output=plan.output.for_suffix(output.suffix))
    with unwinding_on_termination(), ExitStack() as on_failure, ExitStack() as at_end:
        scratch = on_failure.enter_context(closing(Scratch(engine.tmp)))
        if output:
            at_end.enter_context(output.claimed())
        context = Context(plan, scratch.path, engine.task_budget, engine.workers)
        classes = at_end.enter_context(noting_classes())
        # Files are listed, and the output checked, before an engine is started for nothing.
        with collection_paused():
            listed = [_listed(source, context) for source in sources]
            inputs = [input for each in listed for input in each]
            earlier = set()
            if output:
                files = [(split.path, split.file) for split, _ in inputs if split.file]
                earlier = output.check(files, [*plan.files.values(), *_own_paths(inputs)])
        runner = at_end.enter_context(closing(engine.start(context, classes)))
        staging = output.staging if output else None
        runner.prepare(inputs, staging, lambda: progress("waiting for executors", 0, None) if progress else None)
        inputs = [
            input
            for source, each in zip(sources, listed, strict=True)
            for input in (*each, *_stored(source, engine, runner, classes))
            if not earlier or input.split.file not in earlier
        ]
        stages = Stages(engine, runner, progress)

        in_parts = output is not None and not output.suffix
        direct = to is not None and not keep and _tasks_can_write(plan, in_parts)
        pieces = stages.run_steps(inputs, Target.TEXT if direct else Target.PAIRS)
        shelf = on_failure.enter_context(closing(runner.keep(pieces))) if keep else Shelf()
        if to is not None:
            parts = parts_of(plan.steps[-1], pieces, plan.output) if in_parts else [whole(pieces)]
            written = {part.name: part.pieces for part in parts} if direct else stages.write(parts)
            paths = runner.files_of(written, output.compression if output else "")
            runner.close()
            if output:
                output.commit(paths, _metadata(plan, len(parts)))
            elif not isinstance(to, (str, os.PathLike)):
                copy_pieces(cast(list[str], paths[""]), to)  # nothing is staged without an output
        if keep:
            on_failure.pop_all()
        columns = plan.output.columns if isinstance(plan.output, StockOutput) else None
        return Result(pieces if keep else None, shelf, scratch, classes, stages.summary, columns)


def _tasks_can_write(plan: Plan, in_parts: bool) -> bool:
    """Whether the last tasks can write the output as they go. Ranked parts must wait for a count of the rows."""
    last = plan.steps[-1]
    return is_plain_text(plan.output) and not (in_parts and last.ranked and last.partitions > 1)


def _listed(source: Source, context: Context) -> list[Input]:
    if isinstance(source, (Result, Items)):
        return []
    if not isinstance(source, (str, os.PathLike)):
        raise UsageError(
            f"a source is a path, a Result or mf.Items(pairs), not a {type(source).__name__}; "
            "wrap data that is in memory in mf.Items"
        )
    format: InputFormat = Attempt(context, lambda _: None).fresh(context.plan.input)
    with blaming("the input format", format, f" on {without_credentials(os.fspath(source))}"):
        splits = list(format.splits(os.fspath(source)))
        if not is_stock(format) and not all(isinstance(split, Split) for split in splits):
            raise PairError("splits() must give mf.Split(path, start, end, data) objects")
    return [Input(split, False) for split in splits]


def _stored(source: Source, engine: Engine, runner: Runner, classes: Classes) -> list[Input]:
    splits = []
    if isinstance(source, Result):
        pieces, shelf, needed = source.stored()
        classes.update(needed)
        splits = splits_of(runner.reachable(pieces, shelf), "an earlier result")
    elif isinstance(source, Items):
        splits = _store(source, engine, runner)
    return [Input(split, True) for split in splits]


def _store(items: Items, engine: Engine, runner: Runner) -> list[Split]:
    """Several pieces, so that a few pairs that each take long are still shared among the workers."""
    pairs, folder = items.pairs, runner.context.folder
    size = min(len(pairs) // (4 * runner.workers), (engine.split_size or sys.maxsize) // 16) or 1
    try:
        pieces = [store_pairs(pairs[at : at + size], folder) for at in range(0, len(pairs), size)]
    except PairError as error:
        raise InputError(f"in mf.Items: {error}") from None
    return splits_of(pieces, "mf.Items")


def _own_paths(inputs: Sequence[Input]) -> set[str]:
    """The paths of splits that a format of the user's made without listing files."""
    return {split.path for split, is_stored in inputs if not split.file and not is_stored}


def _metadata(plan: Plan, parts: int) -> bytes | None:
    metadata = plan.output.metadata()
    if metadata is None:
        return None
    import json

    return json.dumps({**metadata, "parts": parts}, ensure_ascii=False, indent=1).encode() + b"\n"
