"""An MRJob's mappers, combiners and reducers as the engine's. Each task makes its own instance of the job."""

import os
import pickle
import reprlib
import shlex
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice, starmap
from typing import IO, Any, NamedTuple, cast

from ...components import Reducer, Split, built_in
from ...formats.output.base import Text
from ...kernels import Sink
from ...planning.steps import Adapter, BulkMapper, Compilable, Function, SplitFeed
from ...storage.files import File, reading
from ...storage.scratch import writing_temporary
from ...tasks.failures import blaming
from ..environment import task_variables, variables
from ..process import Log, run_command
from .api.job import MRJob, hook_pairs
from .api.protocol import Pair
from .script import Script
from .wire import Group, Order, decoded, encoder, is_plain_json, line_of, pair_decoder, pair_of, with_protocols

LOOPS = ("map_pairs", "combine_pairs", "reduce_pairs")
_LINES_IN_A_WRITE = 64
_BATCH_BYTES = 1 << 18
_LARGEST_BATCH = 4096  # values


def overrides(job: MRJob, *methods: str) -> bool:
    return any(getattr(type(job), name) is not getattr(MRJob, name) for name in methods)


class CounterName(NamedTuple):
    step: int
    group: str
    name: str

    def __str__(self) -> str:
        return f"{self.group}/{self.name} (step {self.step + 1})"


class Task(NamedTuple):
    """One role in one step."""

    script: Script
    name: str
    number: int
    role: str
    described: Mapping[str, str]  # its part of the step's description
    arguments: list[str]
    job_variables: Mapping[str, str]
    own_variables: Mapping[str, str]
    order: Order | None  # of its output, if that is shuffled in an order of the job's own
    runner: str
    acts_without_input: bool

    @contextmanager
    def running(self, part: Any, place: Split | int | str, *more_arguments: str) -> Iterator[MRJob]:
        facts = task_variables(self.job_variables, place)
        if isinstance(place, Split) and self.runner in ("inline", "local") and not (place.file and place.file.store):
            path = place.path.removeprefix("file://")
            facts |= variables({"mapreduce.map.input.file": f"file://{path}"})  # even if the path is relative
        counters: Counter[tuple[str, str]] = Counter()
        with self.script.running(part.scratch, part.files, {**facts, **self.own_variables}) as job_class:
            job = job_class.__new__(job_class)
            job._mapfold_counters = counters
            with blaming(f"the {self.role}", part, " as its job was made"):
                type(job).__init__(
                    job, [f"--step-num={self.number}", f"--{self.role}", *self.arguments, *more_arguments]
                )
            yield job
        part.counters.update({CounterName(self.number, *name): count for name, count in counters.items()})

    def encoder(self, job: MRJob) -> Callable[[Iterable[Pair]], Iterator[Pair]]:
        encode, order = encoder(job.pick_protocols(self.number, self.role)[1]), self.order
        return encode if order is None else lambda pairs: order.rekeyed(encode(pairs))

    def reader(self, job: MRJob) -> Callable[[bytes], Pair]:
        return job.pick_protocols(self.number, self.role)[0]

    @property
    def has_command(self) -> bool:
        return "command" in self.described or "pre_filter" in self.described

    def is_plain(self, job: MRJob) -> bool:
        """Whether its method is simply called for each record or key, and it shuffles plain JSON."""
        if self.has_command or self.order or overrides(job, *LOOPS):
            return False
        read, write = job.pick_protocols(self.number, self.role)
        return is_plain_json(write if self.role == "mapper" else read)

    def compilable(self, job: MRJob, function: Function) -> Compilable:
        step = job.steps()[self.number]
        hooks = filter(None, (step[f"{self.role}_init"], step[f"{self.role}_final"]))
        return Compilable(function, job._mapfold_counters, tuple(hooks))

    def on_pairs(self, job: MRJob, pairs: Iterable[Pair]) -> Iterator[Pair]:
        method = {"mapper": job.map_pairs, "combiner": job.combine_pairs, "reducer": job.reduce_pairs}[self.role]
        return self.encoder(job)(method(pairs, step_num=self.number))

    def on_lines(self, job: MRJob, lines: Iterable[bytes], scratch: str) -> Iterator[Pair]:
        if command := self.described.get("command"):
            output = self._piped_through(job, command, shlex.split(command), lines, scratch)
            pairs = (pair_of(line.removesuffix(b"\n")) for line in output)
            return self.order.rekeyed(pairs) if self.order else pairs
        if command := self.described.get("pre_filter"):
            # Its status does not count, for grep's is 1 when nothing matches; unless it could not even be run.
            words = ["/bin/sh", "-c", f"(\n{command}\n); status=$?; [ $status -lt 126 ] || exit $status"]
            lines = self._piped_through(job, command, words, lines, scratch)
        read = self.reader(job)
        return self.on_pairs(job, (read(line.rstrip(b"\r\n")) for line in lines))

    def _piped_through(
        self, job: MRJob, text: str, words: list[str], lines: Iterable[bytes], scratch: str
    ) -> Iterator[bytes]:
        title, log, lines = f"the command `{text}` of step {self.number + 1}", Log(), iter(lines)
        with _spool(scratch) as output:
            with writing_temporary(scratch):
                with run_command(words, title, output.write, log) as process:
                    while batch := b"".join(islice(lines, _LINES_IN_A_WRITE)):
                        process.feed(batch)
                output.seek(0)
            for (group, name), count in log.counters.items():
                job.increment_counter(group, name, count)
            yield from output


def _spool(scratch: str) -> IO[bytes]:
    with writing_temporary(scratch):
        return tempfile.TemporaryFile(dir=scratch)


class StepMapper(BulkMapper):
    def __init__(self, task: Task) -> None:
        self.task, self.__name__ = task, task.name

    def compilable(self) -> Compilable | None:
        return self._compilable_for(job) if (job := self.task.script.job) else None

    def _compilable_for(self, job: MRJob) -> Compilable | None:
        task = self.task
        if not task.is_plain(job) or not (step := job.steps()[task.number])["mapper"] or step["mapper_raw"]:
            return None
        function = with_protocols(step["mapper"], task.reader(job), is_first=not task.number)
        return function and task.compilable(job, function)

    def map_split(self, feed: SplitFeed, sink: Sink) -> None:
        task = self.task
        with self._blaming(), task.running(self, self.split) as job:
            if task.has_command or overrides(job, "map_pairs"):
                return self._map_all(job, partial(feed.map, feed.format.read(self.split)), sink)
            step, read, encode = job.steps()[task.number], task.reader(job), task.encoder(job)
            mapper, decode = step["mapper"], pair_decoder(read)

            def map_line(offset: int, line: bytes) -> Iterator[Pair]:
                return encode(mapper(*read(line.rstrip(b"\r\n"))) or ())

            def map_pair(key: Any, value: Any) -> Iterator[Pair]:
                return encode(mapper(*decode(key, value)) or ())

            with self._blaming(" in mapper_init,"):
                sink.drain(encode(hook_pairs(step["mapper_init"])))
            feed.map_all(map_pair if task.number else map_line, self._compilable_for(job))
            with self._blaming(" in mapper_final,"):
                sink.drain(encode(hook_pairs(step["mapper_final"])))

    def _blaming(self, where: str = "") -> Any:
        return blaming("the mapper", self, f"{where} on {self.split.path}")

    def _map_all(self, job: MRJob, copy: Callable[..., None], sink: Sink) -> None:
        """For a mapper that pulls its input, rather than being called for each line."""

        def as_line(key: Any, value: Any) -> list[Pair]:
            return [(line_of(key, value) if self.task.number else value.removesuffix(b"\n"), None)]

        with _spool(self.scratch) as lines:
            with writing_temporary(self.scratch):
                writer = Text(escape=False).writer(lines.write)
                copy(writer, as_line)
                writer.close()
                lines.seek(0)
            sink.drain(self.task.on_lines(job, lines, self.scratch))


class RawMapper(StepMapper):
    def map_split(self, feed: SplitFeed, sink: Sink) -> None:
        split, file = self.split, cast(File, self.split.file)
        is_local = file.store is None and not split.is_copy
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            # mrjob's inline runner, its default, gives a file as it is. The others decompress it.
            if self.task.runner == "inline" or file.compression not in (".gz", ".bz2"):
                file = file._replace(compression="")
            path = file.location
            if file.compression or not is_local:
                path = os.path.join(folder, "STDIN" if split.name == "-" else split.name.removesuffix(file.compression))
                with reading(split.path), file.open() as source, open(path, "wb") as target:
                    shutil.copyfileobj(source, target)
            shown = os.path.abspath(file.location) if is_local else split.path
            with self._blaming(), self.task.running(self, split, "--", path, shown) as job:
                feed.map(feed.format.read(split), sink, lambda *_: self.task.on_pairs(job, ()))


class StepReducer(Adapter, Reducer):
    """A reducer or a combiner.

    mrjob's `reduce_pairs` takes all its input as one iterator, and groups it again by decoded key. So `reduce` only
    stores the input in a temporary file, in batches of about equal bytes, and the job's code runs in `cleanup`.
    """

    def __init__(self, task: Task) -> None:
        self.task, self.__name__ = task, task.name

    def compilable(self) -> Compilable | None:
        task, job = self.task, self.task.script.job
        return task.compilable(job, job.steps()[task.number][task.role]) if job and task.is_plain(job) else None

    def setup(self) -> None:
        self.file = _spool(self.scratch)
        self.batch: list[Group] = []
        self.group: Group | None = None  # the last to be read back, for a message
        self.room = self.batch_size = 16

    def reduce(self, key: Any, values: Iterator[Any]) -> None:
        values = iter(values)
        while some := list(islice(values, self.room)):
            self.batch.append((key, some))
            self.room -= len(some)
            if self.room:
                return
            self._store()

    def _store(self) -> None:
        with writing_temporary(self.scratch):
            size = self.file.write(pickle.dumps(self.batch))
        self.room = self.batch_size = min(
            1 + self.batch_size * _BATCH_BYTES // size, 2 * self.batch_size, _LARGEST_BATCH
        )
        self.batch = []

    def _groups(self) -> Iterator[Group]:
        self._store()
        with writing_temporary(self.scratch):
            end = self.file.tell()
            self.file.seek(0)
        while self.file.tell() < end:
            for group in pickle.load(self.file):
                self.group = group
                yield group

    def cleanup(self) -> Iterator[Pair]:
        task = self.task
        if not (self.batch or self.file.tell() or task.acts_without_input):
            return self.file.close()  # most of a thousand partitions may be empty, and a job is slow to make
        with self.file, task.running(self, self.split if self.partition is None else self.partition) as job:
            try:
                if task.has_command:
                    pairs = ((key, value) for key, values in self._groups() for value in values)
                    yield from task.on_lines(job, (line + b"\n" for line in starmap(line_of, pairs)), self.scratch)
                else:
                    yield from task.on_pairs(job, decoded(self._groups(), task.reader(job)))
            except (Exception, SystemExit):
                with blaming(f"the {task.role}", self, self._place()):
                    raise

    def _place(self) -> str:
        """Reading runs one pair ahead, so the key that was last read may be the one after the culprit."""
        if self.group is None or self.task.has_command:
            return ""
        key = line_of(self.group[0], self.group[1][0]).partition(b"\t")[0].decode("utf-8", "replace")
        return f" at or just before the key {reprlib.repr(key)}"


@built_in
class Rekey:
    """The mapper of a step that has none, if its reducer wants an order of the job's own."""

    def __init__(self, order: Order) -> None:
        self.order = order

    def __call__(self, key: Any, value: Any) -> Iterator[Pair]:
        return self.order.rekeyed([(key, value)])
