"""The map task: read some splits, map each record, and hand the pairs to a sink."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..components import InputFormat, Mapper, RecordStream, Split
from ..errors import BadRecord, InputError, PairError
from ..files import File
from ..formats.columnar import Columnar
from ..formats.small_files import joined, small_file
from ..formats.textual import BLOCK_SIZE, TextFormat
from ..garbage import collection_paused
from ..kernels import Sink, Tally, count_filled_lines, count_lines, map_records
from ..plan import BulkMapper, Function, Recipe, Step, is_stock
from ..shuffle.pieces import StoredPairs
from .attempt import Attempt, BadRecords
from .failures import blaming, failure, is_fatal, summarize, title
from .sinks import Target, open_sink

EXAMPLES = 5
_MOST_JOINED = 256
SKIP_ADVICE = "To leave out such records and count them, pass --skip-bad (skip_bad=True in Python)."


class Input(NamedTuple):
    split: Split
    is_stored: bool  # pairs from Items, a Result or the step before, which no format of the job's reads

    def format(self, job_format: InputFormat) -> InputFormat:
        return StoredPairs() if self.is_stored else job_format.for_file(self.split)


class MapTask(NamedTuple):
    step: int
    inputs: list[Input]
    target: Target

    @property
    def size(self) -> int:
        return sum(input.split.size for input in self.inputs)

    @collection_paused()
    def __reduce__(self) -> Any:
        """As plain tuples, which pickle many times faster than named ones. A task may have thousands of inputs."""
        inputs = [(split[:4], split.file and split.file[:], split[5:], stored) for split, stored in self.inputs]
        return _unpickled, (self.step, inputs, self.target)

    def __str__(self) -> str:
        more = len({input.split.path for input in self.inputs}) - 1
        return f"the map task for {self.inputs[0].split.path}" + (f" and {more} more" if more else "")

    def run(self, attempt: Attempt) -> None:
        step = attempt.plan.steps[self.step]
        budget = attempt.context.budget
        tally_budget = budget // 3 if step.counting_mapper else 0
        with open_sink(attempt, step, self.target, budget - tally_budget) as sink:
            counting = _Counting(attempt, sink, tally_budget)
            for place in counting.places_left(step, self.inputs):
                _SplitMapper(attempt, step, self.inputs[place], place, sink).run(counting)
            counting.use(None)


@collection_paused()
def _unpickled(step: int, inputs: list[Any], target: Target) -> MapTask:
    named: Any = tuple.__new__
    splits = (named(Split, (*head, file and named(File, file), *tail)) for head, file, tail, _ in inputs)
    return MapTask(step, [named(Input, (split, input[3])) for split, input in zip(splits, inputs, strict=True)], target)


class _Counting:
    """The fast path. Splits share a tally for as long as their recipe is the same."""

    def __init__(self, attempt: Attempt, sink: Sink, budget: int) -> None:
        self.attempt, self.sink, self.budget = attempt, sink, budget
        self.recipe: Recipe | None = None
        self.tally: Tally | None = None

    def use(self, recipe: Recipe | None) -> Tally | None:
        if recipe != self.recipe:
            if self.tally:
                self.tally.flush()
                self.attempt.outcome.pairs += self.tally.saved
            self.recipe, self.tally = recipe, recipe and recipe[0](self.sink, self.budget, *recipe[1])
        return self.tally

    def places_left(self, step: Step, inputs: Sequence[Input]) -> Iterator[int]:
        """Count small files many at a time. Gives the places of all other inputs, each in its turn."""
        mapper, job_format = step.counting_mapper, self.attempt.plan.input
        if not mapper or not mapper.counts_any_line or not is_stock(job_format) or self.attempt.context.watcher:
            yield from range(len(inputs))
            return
        place = 0
        while place < len(inputs):
            format, files, size = inputs[place].format(job_format), [], 0
            for input in inputs[place : place + _MOST_JOINED]:
                if size >= BLOCK_SIZE or input.format(job_format) is not format:
                    break
                if (file := small_file(input.split, format)) is None:
                    break
                files.append(file)
                size += file.size
            tally = self.use(mapper.recipe(format)) if len(files) > 1 else None
            if tally and (block := joined(files)) is not None and tally.can_take(block):
                self.attempt.outcome.records += count_lines(block)
                self.attempt.advance(size)
                tally.scan(block)
            else:
                yield from range(place, place + max(len(files), 1))
            place += max(len(files), 1)


class _SplitMapper:
    def __init__(self, attempt: Attempt, step: Step, input: Input, place: int, sink: Sink) -> None:
        self.attempt, self.step, self.split, self.place, self.sink = attempt, step, input.split, place, sink
        self.format = attempt.fresh(input.format(attempt.plan.input))
        self.format.advance = attempt.advance  # type: ignore[method-assign, assignment]
        self.format.note = attempt.outcome.facts.add  # type: ignore[method-assign, assignment]
        self.mapper = attempt.fresh(step.mapper)
        self.function: Function | None = self.mapper.map if isinstance(self.mapper, Mapper) else self.mapper
        if isinstance(self.mapper, Mapper) and self.mapper.runs_user_code:
            self.mapper.scratch = attempt.context.folder
        self.skip_bad = attempt.plan.skip_bad
        self.bad = attempt.outcome.bad.setdefault(self.split.path, BadRecords()) if self.skip_bad else BadRecords()

    def run(self, counting: _Counting) -> None:
        counter = None if self.attempt.watcher.split(self.split) else self.step.counting_mapper
        self.function = self.attempt.watcher.mapper(self.function)
        tally = counting.use(counter.recipe(self.format) if counter else None)
        self._hook("setup")
        with blaming("the input format", self.format, f" on {self.split.path}"):
            if counter and tally and isinstance(self.format, TextFormat):
                tally.label = self.split.path if counter.counts_by_path else None
                self._scan(self.format, tally)
                if counter.counts_by_path:
                    tally.flush()
            elif tally and isinstance(self.format, Columnar):
                for taken, left in self.format.scan(self.split, tally):
                    self.attempt.outcome.records += taken
                    self.bad.good += taken
                    self._map(left, self.sink, self.function)
            elif isinstance(self.mapper, BulkMapper):
                taken_whole = self.mapper.map_split(self.format, self._map, self.sink)
                self.attempt.outcome.records += taken_whole
                self.bad.good += taken_whole
            else:
                self._map(self.format.read(self.split), self.sink, self.function)
        self._hook("cleanup")

    def _hook(self, name: str) -> None:
        if isinstance(self.mapper, Mapper):
            self.mapper.split = self.split
            with blaming("the mapper", self.mapper, f" in {name}, on {self.split.path}"):
                self.sink.drain(self.attempt.watcher.hook(name, getattr(self.mapper, name)()))

    def _map(self, records: RecordStream, sink: Sink, function: Function | None = None) -> None:
        bad_before = self.bad.count
        count, blank = map_records(records, function, sink, self.skip_bad, self._on_bad)
        self.attempt.outcome.records += count
        self.bad.good += count - blank - (self.bad.count - bad_before)

    def _scan(self, format: TextFormat, tally: Tally) -> None:
        """Whatever the tally cannot take goes the ordinary way, so errors and answers are the same on both paths."""
        for block in format.blocks(self.split):
            text = block.as_utf8()
            if text is None or not tally.can_take(text):
                self._map(format.records(block), self.sink, self.function)
                continue
            lines, filled = count_lines(text), count_filled_lines(text) if self.skip_bad else 0
            left = tally.scan(text)
            self.attempt.outcome.records += lines - len(left) - tally.continued
            self.bad.good += filled - len(left) - tally.continued
            if left:
                wanted = set(left)
                records = (record for index, record in enumerate(format.records(block)) if index in wanted)
                self._map(records, self.sink, self.function)

    def _on_bad(self, error: BaseException, key: Any, index: int) -> None:
        self.attempt.watcher.bad_record(error, key)
        if is_fatal(error):
            raise error
        if self.skip_bad and isinstance(error, Exception):
            self.bad.count += 1
            if len(self.bad.examples) < EXAMPLES:
                self.bad.examples.append((self.place, key, index, summarize(error)))
            return
        where = self.format.locate(self.split, key, index)
        if isinstance(error, BadRecord) or (isinstance(error, PairError) and self.step.mapper and self.step.is_stock):
            raise InputError(f"{where}: {error}.\n{SKIP_ADVICE}") from None
        advice = "" if self.skip_bad else f"\n{SKIP_ADVICE}"
        raise failure(f"{title('the mapper', self.step.mapper)} failed on {where}", error, advice) from error
