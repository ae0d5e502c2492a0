"""What to try after a command that was mistyped."""

import os
from collections.abc import Sequence
from pathlib import PurePath

from .parsing import COMMANDS, closest


def on_command(arguments: Sequence[str]) -> str:
    """For arguments that do not start with a command."""
    first = arguments[0]
    if first.endswith(".py"):
        return f"to run a job, write: mapfold run {first} INPUT..."
    if name := next((word for word in arguments if word in COMMANDS), None):
        return f"the command comes first: mapfold {name} ..."
    if name := closest(first, COMMANDS) or next((name for name in COMMANDS if first.startswith(name[:4])), None):
        return f"{first} is not a command; did you mean {name}?"
    return f"{first} is not a command; choose from {', '.join(COMMANDS)}"


def on_missing_path(path: str | None, inputs: Sequence[str]) -> str:
    """What to add to a message, if it is about a local path that does not exist."""
    if path is None or ":/" in path:
        return ""
    if meant := _path_like(path):
        return f"; did you mean {meant}?"
    advice = "; check its spelling" + ("" if os.path.isabs(path) else ", and the folder that you are in")
    # Hadoop's examples take the output as their last argument.
    is_last_of_several = len(inputs) > 1 and inputs[-1] == path
    return advice + (f". If it is meant as the output, write -o {path}" if is_last_of_several else "")


def _path_like(path: str) -> str | None:
    found = ""
    for name in PurePath(path).parts:
        if not os.path.exists(os.path.join(found, name)):
            try:
                meant = closest(name, os.listdir(found or "."))
            except OSError:
                return None
            if meant is None:
                return None
            name = meant
        found = os.path.join(found, name)
    return found
