"""One run of a command. A single loop serves all three of its pipes, so none can fill up while another is awaited."""

import errno
import fcntl
import os
import re
import select
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, cast

from .. import limits
from ..errors import JobError
from ..formats.text.blocks import end_of_last_line

_SHELL = "/bin/sh"
_PIPE_SIZE = 1 << 20  # with less, the command and its feeder would take turns far more often
_READ_SIZE = 1 << 18
_POLL_MILLISECONDS = 250
_LONGEST_LOG_LINE = 1 << 16
_SHOWN_ON_FAILURE = 1 << 12
_SECONDS_BEFORE_SHOWING = 1
_MOST_COUNTERS = 1000


class Log:
    """A command's stderr. `reporter:` lines set counters and the status; other lines go to this process's stderr.

    They are unshown back for a moment, so that those which explain a failure are seen once, in its message.
    """

    def __init__(self, prefix: bytes = b"reporter:", shows_status: bool = False) -> None:
        self.prefix, self.shows_status = prefix, shows_status
        self.counters: Counter[tuple[str, str]] = Counter()  # by group and name
        self.status = b""
        self.partial = b""  # a line that has not ended
        self.tail = b""  # the last lines, for the message of a failure
        self.unshown = b""
        self.due = 0.0

    def take(self, data: bytes) -> None:
        """Empty data is the end."""
        *lines, self.partial = (self.partial + data).replace(b"\r\n", b"\n").split(b"\n")
        if self.partial and (not data or len(self.partial) > _LONGEST_LOG_LINE):
            lines, self.partial = [*lines, self.partial], b""
        if text := b"".join(line + b"\n" for line in lines if not self._take_report(line)):
            self.due = self.due if self.unshown else time.monotonic() + _SECONDS_BEFORE_SHOWING
            self.unshown += text
            self.tail = (self.tail + text)[-_SHOWN_ON_FAILURE:]

    def _take_report(self, line: bytes) -> bool:
        """Whether the line set a counter or the status, and so is not to be shown."""
        if not line.startswith(self.prefix):
            return False
        kind, _, rest = line[len(self.prefix) :].partition(b":")
        if kind == b"status":
            self.status = rest.strip()
            return not self.shows_status
        match = re.fullmatch(rb"([^,]*),([^,]*),([-+]?\d{1,19})", rest.strip()) if kind == b"counter" else None
        if match:
            self.counters[_text(match[1]), _text(match[2])] += int(match[3])
            if len(self.counters) > _MOST_COUNTERS:
                raise JobError(f"a command has over {_MOST_COUNTERS:,} counters, which is the limit")
        return bool(match)

    def show(self, at_once: bool = False) -> None:
        if self.unshown and (at_once or len(self.unshown) > _SHOWN_ON_FAILURE or time.monotonic() > self.due):
            sys.stderr.write(_text(self.unshown))
            sys.stderr.flush()
            self.unshown = b""

    def failure_details(self) -> str:
        status = f"\nIts last status was: {_text(self.status)}" if self.status else ""
        lines = _text(self.tail + self.partial[-_SHOWN_ON_FAILURE:]).expandtabs().rstrip()
        return status + (f"\nIts stderr ends:\n{lines}" if lines else "")


def _text(data: bytes) -> str:
    return data.decode("utf-8", "backslashreplace")


@contextmanager
def run_command(
    words: Sequence[str],
    title: str,
    take_lines: Callable[[bytearray], object],
    log: Log,
    *,
    must_succeed: bool = True,
    timeout: float = 0,
    folder: str | None = None,
    environment: Mapping[str, str] | None = None,
) -> Iterator["Process"]:
    """The block feeds the command, which ends with it.

    `take_lines` is given the output in blocks of whole lines. `title` starts a message about the command.
    """
    with _start(words, title, folder, environment) as child:
        try:
            process = Process(child, title, take_lines, log, must_succeed, timeout)
            yield process
            process.finish()
        finally:
            child.kill()


def _start(
    words: Sequence[str], title: str, folder: str | None, environment: Mapping[str, str] | None
) -> "subprocess.Popen[bytes]":
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(words, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=environment)
    except OSError as error:
        if error.errno == errno.ENOEXEC:  # like a shell, Java takes a file with no #! line for a shell script
            return _start([_SHELL, "-c", 'exec "$@"', _SHELL, *words], title, folder, environment)
        is_script = error.errno == errno.ENOENT and "/" in words[0] and os.path.isfile(words[0])
        reason = "its #! line names a program that is not there" if is_script else error.strerror
        raise JobError(f"{title} could not be started: {reason}") from None


class Process:
    def __init__(
        self,
        child: "subprocess.Popen[bytes]",
        title: str,
        take_lines: Callable[[bytearray], object],
        log: Log,
        must_succeed: bool,
        timeout: float,
    ) -> None:
        self.child, self.title, self.take_lines, self.log = child, title, take_lines, log
        self.must_succeed, self.timeout = must_succeed, timeout
        self.stdin, self.stdout, self.stderr = cast(list[IO[bytes]], [child.stdin, child.stdout, child.stderr])
        self.output = bytearray()
        self.pipes = {pipe.fileno(): pipe for pipe in (self.stdin, self.stdout, self.stderr)}
        self.poller = select.poll()
        for descriptor, pipe in self.pipes.items():
            self.poller.register(descriptor, select.POLLOUT if pipe is self.stdin else select.POLLIN)
        os.set_blocking(self.stdin.fileno(), False)
        for pipe in (self.stdin, self.stdout):
            with suppress(AttributeError, OSError):  # only Linux can, and only up to each user's quota
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)

    def feed(self, data: bytes | bytearray) -> None:
        """As in a shell, a command may stop reading, as `head` does. It is then judged by its exit status."""
        left = memoryview(data)
        while left and not self.stdin.closed:
            try:
                left = left[self._serve(left) :]
            except _StoppedReading:
                self.finish()

    def finish(self) -> None:
        if not self.stdin.closed:
            self._close(self.stdin)
        while self.pipes:
            self._serve(memoryview(b""))
        try:
            status = self.child.wait(self.timeout or None)
        except subprocess.TimeoutExpired:
            raise self._timed_out() from None
        if status and self.must_succeed:
            how = f"by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"with exit status {status}"
            raise JobError(
                f"{self.title} {'was killed' if status < 0 else 'failed'} {how}.{self.log.failure_details()}"
            )
        self.log.show(at_once=True)

    def _serve(self, data: memoryview) -> int:
        """Wait until some pipes are ready, and serve them. Returns how much of the data was written."""
        since = time.monotonic()
        while not (ready := self.poller.poll(_POLL_MILLISECONDS)):
            self.log.show()
            if self.timeout and time.monotonic() - since > self.timeout:
                raise self._timed_out()
        written = 0
        for descriptor, _ in ready:
            pipe = self.pipes[descriptor]
            if pipe is self.stdin:
                written = _write(descriptor, data)
                continue
            more = os.read(descriptor, _READ_SIZE)
            if not more:
                self._close(pipe)
            (self._take_output if pipe is self.stdout else self.log.take)(more)
        self.log.show()
        return written

    def _take_output(self, more: bytes) -> None:
        may_end_a_line = not more or b"\n" in more or b"\r" in more  # which keeps the work on a long line linear
        self.output += more
        end = (end_of_last_line(self.output) if more else len(self.output)) if may_end_a_line else 0
        if end:
            lines, self.output = self.output, self.output[end:]
            del lines[end:]
            self.take_lines(lines)
        elif len(self.output) > limits.RECORD_BYTES:
            raise JobError(f"{self.title} wrote a line over the limit of {limits.RECORD_BYTES >> 20:,} MiB")

    def _close(self, pipe: IO[bytes]) -> None:
        self.poller.unregister(pipe)
        del self.pipes[pipe.fileno()]
        pipe.close()

    def _timed_out(self) -> JobError:
        return JobError(
            f"{self.title} neither read nor wrote for {self.timeout:g} s (mapreduce.task.timeout)."
            + self.log.failure_details()
        )


class _StoppedReading(Exception):
    """Unlike a BrokenPipeError, this cannot have come from writing the log."""


def _write(descriptor: int, data: memoryview) -> int:
    try:
        return os.write(descriptor, data)
    except BlockingIOError:
        return 0
    except BrokenPipeError:
        raise _StoppedReading from None
