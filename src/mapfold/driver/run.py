"""One run of a job, from its sources to its committed output."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from typing import IO, TYPE_CHECKING, NamedTuple, cast

from ..commit.staging import Staging, copy_pieces
from ..components import Split, is_built_in
from ..configuration import as_configuration
from ..engines.base import Engine
from ..errors import UsageError
from ..formats.output.base import StockOutput, is_plain_text
from ..planning.plan import Plan
from ..planning.planner import plan_steps, writing_only
from ..planning.steps import Step
from ..result import Items, Result
from ..sending.classes import noting_classes
from ..shuffle.pieces import Piece, PieceStore, format_of
from ..storage.compression import HADOOP_CODECS
from ..storage.scratch import Scratch
from ..support.signals import unwinding_on_termination
from ..tasks.attempt import Context, Writes
from ..tasks.watching import Watcher
from .hooks import Hooks
from .listing import Listing
from .parts import parts_of, whole
from .sources import PathLike, Source, listed, with_pairs_stored, without_earlier_output
from .stages import Progress, Stages

_COMPRESS = "mapreduce.output.fileoutputformat.compress"
if TYPE_CHECKING:
    from ..commit.output import Output

_FORMATS_EXPLAINED = 1000  # as many of the first files are asked for theirs


class JobRun(NamedTuple):
    """What `Job.run` was asked for. The plan has no steps yet, because they are planned to suit the input."""

    steps: Sequence[Step]
    plan: Plan
    sources: Sequence[Source]
    to: PathLike | IO[bytes] | None
    engine: Engine
    overwrite: bool
    keep: bool
    compile: bool | None
    progress: Progress | None
    hooks: Hooks
    checkpoint: PathLike | None

    def to_result(self) -> Result:
        to, engine, tracing, output = self.to, self.engine, self.hooks.tracing, None
        plan = self.plan
        if isinstance(to, (str, os.PathLike)):
            from ..commit.output import Output
            from ..commit.receipt import Origin

            output = Output(os.fspath(to), self.overwrite, Origin(self.steps, self.sources))
            plan = plan._replace(output=plan.output.for_suffix(output.suffix)) if output.suffix else plan
            output.compression = output.compression if output.suffix else _compression_of_parts(plan)
        with unwinding_on_termination(), ExitStack() as on_failure, ExitStack() as at_end:
            if not all(step.is_built_in for step in self.steps):
                at_end.enter_context(engine.expecting_users_code())
            scratch = on_failure.enter_context(closing(Scratch(engine.tmp)))
            if output:
                at_end.enter_context(output.claimed())
            classes = at_end.enter_context(noting_classes())
            # Files are listed, and the output checked, before an engine is started for nothing.
            watching = tracing or self.hooks.profile
            watcher = watching.watcher if watching else Watcher
            context = Context(plan, scratch.path, engine.task_budget, engine.workers, watcher, {}, engine.split_size)
            listing = self._listing(context, output)
            checkpoint = None
            if self.checkpoint is not None:
                from .checkpoint import Checkpoint

                checkpoint = Checkpoint(os.fspath(self.checkpoint), self.steps, self.sources, at_end)
                listing = checkpoint.begin(listing, plan, engine.split_size)
            plan = self._planned(plan, listing)
            with ExitStack() as running:
                if tracing:
                    running.callback(tracing.end, plan)
                runner = running.enter_context(closing(engine.start(context._replace(plan=plan), classes)))
                waiting = partial(self.progress or _no_progress, "waiting for executors", 0, None)

                def prepare(splits: Iterable[Split], staging: Staging | None) -> None:
                    runner.prepare(splits, staging, waiting)

                prepare(listing, output.staging if output else None)
                if any(isinstance(source, (Items, Result)) for source in self.sources):
                    listing = listing.changed(partial(with_pairs_stored, self.sources, engine, runner, classes))
                stages = Stages(engine, runner, self.progress or _no_progress, self.hooks)
                in_parts = output is not None and not output.suffix
                is_direct = to is not None and not (self.keep or checkpoint) and _tasks_can_write(plan, in_parts)
                resumed: tuple[int, list[Piece]] = checkpoint.resume(stages, prepare) if checkpoint else (0, [])
                save = partial(checkpoint.save, stages=stages, prepare=prepare) if checkpoint else None
                pieces = stages.run_steps(listing, Writes.OUTPUT if is_direct else Writes.PAIRS, resumed, save)
                if checkpoint:
                    prepare((), output.staging if output else None)
                piece_store = on_failure.enter_context(closing(runner.keep(pieces))) if self.keep else PieceStore()
                if to is not None:
                    parts = parts_of(plan.steps[-1], pieces, plan.output) if in_parts else [whole(pieces)]
                    written = {part.name: part.pieces for part in parts} if is_direct else stages.write(parts)
                    if output and in_parts:
                        written = {name + output.compression: pieces for name, pieces in written.items()}
                    paths = runner.files_of(written, output.compression if output else "")
            if output:
                output.commit(paths, _metadata(plan, len(parts)))
            elif to is not None:
                copy_pieces(cast(list[str], paths[""]), cast(IO[bytes], to))  # nothing is staged without an output
            if self.keep:
                on_failure.pop_all()
            columns = plan.output.columns if isinstance(plan.output, StockOutput) else None
            return Result(pieces if self.keep else None, piece_store, scratch, classes, stages.summary, columns)

    def _listing(self, context: Context, output: "Output | None") -> Listing:
        # The splits of the user's own format may hold what cannot be pickled.
        listing = Listing(listed(self.sources, context), context.folder if is_built_in(self.plan.input) else None)
        if output:
            listing = without_earlier_output(listing, output, self.plan.files.values())
        return self.hooks.on_listing(listing) if self.hooks.on_listing else listing

    def _planned(self, plan: Plan, listing: Listing) -> Plan:
        on_plan, is_traced = self.hooks.on_plan, self.hooks.tracing is not None
        size = None if self.hooks.plans_for_large_input else listing.work()
        steps = plan_steps(self.steps, plan.config, self.compile, size, is_traced, wants_reasons=bool(on_plan))
        if not (self.keep or self.checkpoint or is_traced):
            steps = writing_only(steps, plan.output)
        if on_plan:
            from ..planning.explain import explain

            formats = (format_of(split, plan.input) for split in islice(listing, _FORMATS_EXPLAINED))
            on_plan(explain(steps, plan.input, plan.output, formats))
        return plan._replace(steps=steps)


def _no_progress(stage: str, done: int, total: int | None) -> None:
    pass


def _tasks_can_write(plan: Plan, in_parts: bool) -> bool:
    """Whether the last tasks can write the output as they go. Ranked parts must wait for a count of the rows."""
    last = plan.steps[-1].step
    return is_plain_text(plan.output) and not (in_parts and last.ranked and last.partitions > 1)


def _compression_of_parts(plan: Plan) -> str:
    """The suffix that Hadoop's keys ask for. A site's default, which may not suit the job's readers, is not taken."""
    config, is_text = plan.config, {".txt", ".csv", ".jsonl"}.intersection(getattr(plan.output, "suffixes", ()))
    is_asked = _COMPRESS in as_configuration(config).given and str(config[_COMPRESS]).strip().lower() == "true"
    # The formats of Streaming and mrjob, which have a `suffix`, compress their own parts.
    if not (is_asked and is_text) or plan.output.metadata() or hasattr(plan.output, "suffix"):
        return ""
    codec = str(config.get(f"{_COMPRESS}.codec", "DefaultCodec")).strip().rpartition(".")[2]
    if codec not in HADOOP_CODECS:
        raise UsageError(f"{_COMPRESS}.codec must be one of {', '.join(HADOOP_CODECS)}, not {codec!r}")
    return HADOOP_CODECS[codec]


def _metadata(plan: Plan, parts: int) -> bytes | None:
    metadata = plan.output.metadata()
    if metadata is None:
        return None
    import json

    return json.dumps({**metadata, "parts": parts}, ensure_ascii=False, indent=1).encode() + b"\n"
