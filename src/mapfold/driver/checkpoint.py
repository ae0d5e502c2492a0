"""Keep each finished step in a folder, and take it from there while nothing that led to it has changed."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..commit.output import Output
from ..commit.receipt import Origin
from ..commit.staging import Staging
from ..components import Split
from ..errors import OutputError
from ..formats.output.pairs_as_rows import batches
from ..formats.stored import Stored
from ..planning.plan import Plan
from ..planning.steps import Step
from ..result import Items, Result
from ..sending.fingerprints import fingerprint
from ..shuffle.pieces import Piece
from ..storage.files import METADATA, exists, find_file, list_files, reading
from ..tasks.cut_task import spooled
from ..tasks.load_task import LoadTask
from ..version import __version__
from .listing import Listing
from .parts import whole
from .sources import Source, without_earlier_output
from .stages import Stages

_KIND, _VERSION = "mapfold-checkpoint", 1
Prepare = Callable[[Sequence[Split], Staging | None], None]


class Checkpoint:
    def __init__(self, folder: str, steps: Sequence[Step], sources: Sequence[Source], claims: ExitStack) -> None:
        self.steps, self.sources = steps, sources
        self.folders = [os.path.join(folder, f"step-{number}") for number, _ in enumerate(steps, 1)]
        self.outputs = [Output(path, True, Origin(sources=sources)) for path in self.folders]
        self.fingerprints: list[str] = []
        for output in self.outputs:
            claims.enter_context(output.claimed())

    def begin(self, listing: Listing, plan: Plan, split_size: int | None) -> Listing:
        """Gives the listing without the checkpoint's own files."""
        for folder, output in zip(self.folders, self.outputs, strict=True):
            if exists(folder) and next(list_files(folder), None) and _metadata(folder).get("kind") != _KIND:
                raise OutputError(f"{output.shown} is not a checkpoint's; choose another folder for the checkpoint")
            listing = without_earlier_output(listing, output, plan.files.values())
        settings = __version__, sys.version, sorted(plan.config.items(), key=str), plan.skip_bad, split_size, plan.input
        inputs = hashlib.sha256()
        for fact in _input_facts(listing, self.sources, plan):
            inputs.update(ascii(fact).encode())
        latest = fingerprint((settings, inputs.digest()))
        self.fingerprints = [latest := fingerprint((latest, tuple(step))) for step in self.steps]
        return listing

    def resume(self, stages: Stages, prepare: Prepare) -> tuple[int, list[Piece]]:
        """How many steps need not run, and the pieces of the last of them."""
        for index, folder in reversed(list(enumerate(self.folders))):
            # Listed first: a file that another run then replaces cannot be opened.
            splits = [Split(path, file=file) for path, file in list_files(folder)] if exists(folder) else []
            found = _metadata(folder) if splits else {}
            is_current = (found.get("version"), found.get("fingerprint")) == (_VERSION, self.fingerprints[index])
            if is_current and len(splits) == len(found["partitions"]) + 1:
                vars(stages.summary).update(Stored().read(splits[0]), resumed=index + 1)  # type: ignore[arg-type]
                prepare(splits[1:], None)
                tasks = list(map(LoadTask, splits[1:], found["partitions"]))
                outcomes = stages.run(stages.name("resume", index), tasks, sum(task.size for task in tasks))
                return index + 1, [piece for outcome in outcomes for piece in outcome.pieces]
        return 0, []

    def save(self, index: int, pieces: Sequence[Piece], stages: Stages, prepare: Prepare) -> None:
        """The first part holds the summary so far, and each of the others a piece."""
        output, runner = self.outputs[index], stages.runner
        prepare((), output.staging)
        tasks = [task._replace(format=Stored()) for piece in pieces for task in whole([piece]).write_tasks(False)]
        outcomes = stages.run(stages.name("save", index), tasks, sum(task.size for task in tasks))
        parts = runner.files_of({f"part-{at:08}": each.pieces for at, each in enumerate(outcomes, 1)}, "")
        summary = spooled(runner.context.folder, lambda file: Stored().write(vars(stages.summary).items(), file))
        partitions = [piece.partition for piece in pieces]
        metadata = dict(kind=_KIND, version=_VERSION, fingerprint=self.fingerprints[index], partitions=partitions)
        output.commit({f"part-{0:08}": [summary.location], **parts}, json.dumps(metadata).encode() + b"\n")


def _metadata(folder: str) -> dict[str, Any]:
    with reading(folder):
        if (file := find_file(os.path.join(folder, METADATA))) is None:
            return {}
        with file.open() as opened:
            text = opened.read()
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError):
        return {}


def _input_facts(listing: Listing, sources: Sequence[Source], plan: Plan) -> Iterator[Any]:
    for split in listing:
        source, file = sources[split.number], split.file
        if split.is_stored and isinstance(source, (Items, Result)):
            yield from map(fingerprint, batches(source.pairs if isinstance(source, Items) else source, len, 8192))
        elif file is None or file.is_pipe:
            yield os.urandom(16)  # there is no telling whether it is the same
        else:
            with reading(split.path):
                changed = file.version if file.store else os.stat(file.location).st_ctime_ns
            yield split[:3], split.data is None or fingerprint(split.data), file.location, file.size, file.modified
            yield file.identity[1], changed
    for name, path in plan.files.items():
        for each in [Path(path), *sorted(Path(path).rglob("*"))]:
            if each.is_file():
                with reading(path), each.open("rb") as opened:
                    yield name, each.relative_to(path), hashlib.file_digest(opened, "sha256").digest()
