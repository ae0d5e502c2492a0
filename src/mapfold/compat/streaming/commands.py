"""A command as a mapper, a combiner or a reducer."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from ...components import Component, RecordStream, Split
from ...display.text import harmless
from ...errors import JobError, PairError, UsageError
from ...formats.output.base import Text
from ...kernels import Sink, TextWriter, count_lines, drain_lines
from ...planning.steps import BulkMapper, BulkReducer, SplitFeed
from ...storage.scratch import writing_temporary
from ..environment import task_variables, variables
from ..inputs import TextInput
from ..job_files import JobFile, fill_folder, is_inside, task_folder
from ..process import Log, Process, run_command


def words_of(command: str) -> list[str]:
    """As Hadoop cuts a command: there is no shell and no escape, and a quote also ends a word."""
    if "\0" in command or not re.fullmatch(r"""(?:'[^']*'|"[^"]*"|[^'"])*+""", command):
        raise UsageError(f"the command {command} has a quote that is not closed")
    words = ["".join(parts) for parts in re.findall(r"""'([^']*)'|"([^"]*)"|([^'" ]+)""", command)]
    words = [word for word in words if word]
    if not words:
        raise UsageError("a command cannot be empty")
    return words


class LineProtocol(NamedTuple):
    """How pairs become a command's lines, and its lines pairs."""

    sends_keys: bool
    sends_values: bool
    separator_in: bytes
    separator_out: bytes
    key_fields: int  # 0 if a whole line is a key with no value


class SharedSettings(NamedTuple):
    """What all the commands of a job share."""

    files: list[JobFile]
    job_variables: Mapping[str, str]
    reporter_prefix: bytes
    shows_status: bool
    must_succeed: bool
    timeout: float
    launch_folder: str


@contextmanager
def _explaining_work_folder(work: str, title: str, log: Log, launch_folder: str, scratch: str) -> Iterator[None]:
    """A script may expect to run where the job was started. Say so if it misses a file there, or leaves one."""
    shipped = set(os.listdir(work))
    try:
        yield
    except JobError as error:
        for name in _files_missed(os.fsdecode(log.tail).replace(f"{work}/", "")):
            top = name.partition("/")[0]
            if top not in shipped and os.path.isfile(os.path.join(launch_folder, name)):
                advice = f"Each task runs in a folder of its own. To put {name} there, add -files {shlex.quote(top)}"
                raise JobError(f"{error}\n{advice}") from None
        raise
    if left := sorted(set(os.listdir(work)) - shipped - {"__pycache__"}):
        with suppress(FileExistsError), open(os.path.join(scratch, "said-once"), "x"):
            note = f"{title} left {left[0]} in its working folder, which is removed; only its stdout is kept"
            print(harmless(note), file=sys.stderr)


def _files_missed(stderr: str) -> Iterator[str]:
    """The relative paths that may be meant by a complaint that something is not there."""
    for module in re.findall(r"No module named '([\w.]+)'", stderr):
        yield from (module.replace(".", "/") + end for end in (".py", "/__init__.py"))
    for line in re.findall(r"(?im)^.*(?:no such file|(?:can.?t|cannot) open).*", stderr):
        words = [*re.findall(r"'([^'\0]+)'", line), *re.findall(r"[\w./-]+", line)]
        yield from map(os.path.normpath, filter(is_inside, words))


class Command(NamedTuple):
    role: str
    text: str
    words: list[str]
    protocol: LineProtocol
    variables: Mapping[str, str]
    shared: SharedSettings

    @contextmanager
    def running(self, part: Component, task: Split | int | str, sink: Sink) -> Iterator[Process]:
        """The command's output goes to `sink`. When the block ends, so must the command."""
        shared, protocol = self.shared, self.protocol
        place = f" on {task.path}" if isinstance(task, Split) else f" on partition {task}"
        title = f"the {self.role} `{self.text}`{place}"

        def take_lines(lines: bytearray) -> None:
            try:
                drain_lines(sink, lines, protocol.separator_out, protocol.key_fields)
            except PairError as error:
                raise JobError(f"{title} failed: {error}") from None

        with task_folder(part.scratch) as folder:
            work, temporary, side_output = (os.path.join(folder, name) for name in ("work", "tmp", "output"))
            with writing_temporary(folder):
                for path in (work, temporary, side_output):
                    os.mkdir(path)
                fill_folder(work, shared.files, part.files, self.words[0], part.scratch)
            own = {"PWD": work, "TMPDIR": temporary, **variables({"mapreduce.task.output.dir": side_output})}
            environment = {**os.environ, **task_variables(shared.job_variables, task), **own, **self.variables}
            program, *arguments = self.words
            if os.path.isfile(in_folder := os.path.join(work, program)):
                program = in_folder
            log = Log(shared.reporter_prefix, shared.shows_status)
            with (
                _explaining_work_folder(work, title, log, shared.launch_folder, part.scratch),
                run_command(
                    [program, *arguments],
                    title,
                    take_lines,
                    log,
                    must_succeed=shared.must_succeed,
                    timeout=shared.timeout,
                    folder=work,
                    environment=environment,
                ) as process,
            ):
                yield process
            for (group, name), count in log.counters.items():
                part.counters[f"{group}/{name}"] += count
            if written := os.listdir(side_output):
                raise JobError(
                    f"{title} wrote {written[0]} in mapreduce_task_output_dir; only its stdout can be output"
                )

    def writer(self, feed: Callable[[bytes], None]) -> TextWriter:
        return Text(self.protocol.separator_in.decode(), escape=False).writer(feed)


class CommandMapper(BulkMapper):
    def __init__(self, command: Command) -> None:
        self.command = command

    def map_split(self, feed: SplitFeed, sink: Sink) -> None:
        format = feed.format
        with self.command.running(self, self.split, sink) as process:
            writer = self.command.writer(process.feed)

            def send(records: RecordStream) -> None:
                feed.map(self._chosen(records), writer)
                writer.close()

            if self.command.protocol.sends_keys or not isinstance(format, TextInput):
                return send(format.read(self.split))
            for block in format.blocks(self.split):
                if (lines := format.as_lines(block)) is None:
                    send(format.records(block))
                else:
                    feed.add_records(count_lines(lines))
                    process.feed(lines)

    def _chosen(self, records: RecordStream) -> RecordStream:
        sends_keys, sends_values, *_ = self.command.protocol
        if sends_keys and sends_values:
            return records
        side = 0 if sends_keys else 1
        return ((record[side], None) if isinstance(record, tuple) else record for record in records)


class CommandReducer(BulkReducer):
    """A reducer or a combiner. With no input it is not started, since Hadoop would discard its output."""

    def __init__(self, command: Command) -> None:
        self.command = command

    def reduce_all(self, copy: Callable[[Sink, bool], None], sink: Sink) -> None:
        task = self.split if self.partition is None else self.partition
        with ExitStack() as stack:
            process: Process | None = None

            def feed(lines: bytes) -> None:
                nonlocal process
                process = process or stack.enter_context(self.command.running(self, task, sink))
                process.feed(lines)

            writer = self.command.writer(feed)
            copy(writer, self.command.protocol.sends_values)
            writer.close()
