"""The command line: arguments, progress and printing. It holds no job logic."""

from .commands import main, run_command

__all__ = ["main", "run_command"]
