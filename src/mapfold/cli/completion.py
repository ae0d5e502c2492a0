"""mapfold completion"""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import IO

from .parsing import overview

EXAMPLES = """
  eval "$(mapfold completion bash)"                                    # in ~/.bashrc
  eval "$(mapfold completion zsh)"                                     # in ~/.zshrc, after compinit
  mapfold completion fish > ~/.config/fish/completions/mapfold.fish    # once"""

# The metavars of the arguments that name files or folders.
_PATHS = ("INPUT", "OUT", "FILE", "DIR", "PATH", "INDEX", "JOB.py", "SCRIPT.py")
_COMMON_ENCODINGS = ("utf-8", "gbk", "gb18030", "big5", "shift_jis", "euc-kr", "cp1251", "cp1252", "utf-16")
# As shtab writes them, zsh completes only the first of several inputs, and fish takes -mapper for six short options.
_FIXES = {"zsh": (r'"\(\*\):', '"*:'), "fish": (r" -s (?=\w\w)", " -o ")}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def execute(options: Namespace, stdout: IO[bytes]) -> None:
    """The script stands alone, so pressing Tab starts no Python."""
    import shtab

    parser = overview(in_full=True)
    for action in (action for command in _commands(parser) for action in command._actions):
        if str(action.metavar).startswith(_PATHS) or action.dest == "arguments":
            vars(action)["complete"] = shtab.FILE
        elif action.dest == "encoding":
            action.choices = _COMMON_ENCODINGS
    script = shtab.complete(parser, options.shell)
    if options.shell in _FIXES:
        script = re.sub(*_FIXES[options.shell], script)
    stdout.write(f"{script}\n".encode())


def _commands(parser: ArgumentParser) -> Iterator[ArgumentParser]:
    for action in parser._actions:
        if isinstance(action.choices, dict):
            yield from action.choices.values()
