"""Run a command as a person would, on a terminal."""

import os
import pty
import subprocess
import termios
from contextlib import suppress


def on_terminal(command, lines, columns, environment=None):
    """The exit status, and all that the command showed."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (lines, columns))
    environment = {**os.environ, "NO_COLOR": "1", **(environment or {})}
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal, env=environment
    ) as child:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the terminal has closed
            while data := os.read(screen, 1 << 16):
                shown += data
    os.close(screen)
    return child.returncode, shown.decode().replace("\r\n", "\n")
