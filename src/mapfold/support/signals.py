"""Let a job clean up when it is told to stop."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _Terminated(KeyboardInterrupt):
    """Unwinds the job as Ctrl-C would."""


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """SIGTERM and SIGHUP still end the process, but only after the body has cleaned up. Other handlers are kept."""
    ours = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]

    def unwind(received: int, _: object) -> None:
        for number in ours:
            signal.signal(number, signal.SIG_IGN)
        raise _Terminated(received)

    try:
        for number in ours:
            signal.signal(number, unwind)
    except ValueError:  # only the main thread may handle signals
        ours = []
    try:
        yield
    except _Terminated as stop:
        sys.exit(128 + stop.args[0])
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)
