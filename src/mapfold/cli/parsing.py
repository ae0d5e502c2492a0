"""The parser of every command. Its errors are short, and say what to try."""

import argparse
from collections.abc import Iterable
from importlib import import_module
from typing import NoReturn

from ..display.text import harmless
from ..storage.urls import without_credentials
from ..version import __version__

# Each has a module of its name here, with EXAMPLES, add_arguments and execute, and maybe its own way to parse.
COMMANDS = {
    "words": "count words, characters or n-grams",
    "top": "rank the values of a column in a log or table",
    "phrases": "count given phrases",
    "index": "list the files in which each word occurs",
    "lookup": "find words in an index",
    "run": "run a job that you wrote",
    "streaming": "run a Hadoop Streaming job",
    "mrjob": "run an mrjob script",
    "completion": "print the script that completes mapfold's arguments in a shell",
}
_EXAMPLES = """
  mapfold words novel.txt -n 20
  mapfold run job.py input/ -o output/
  mapfold words --help"""
_UNKNOWN = "unrecognized arguments: "
# What other tools call some of the options.
_SYNONYMS = {
    "-n": ("--top", "--limit", "--head"),
    "--field": ("-f", "-k", "--column", "--columns", "--col"),
    "--delimiter": ("-d", "-F", "-t", "--sep", "--separator"),
    "--overwrite": ("--force",),
    "--workers": ("-j", "--jobs", "--threads", "--cores"),
    "--partitions": ("--reducers",),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str | None = None, description: str = "", examples: str = "") -> None:
        super().__init__(
            prog,
            description=description,
            epilog=examples and f"examples:{examples}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        """In place of argparse's dozen lines of usage, the likely remedy."""
        unknown = message.removeprefix(_UNKNOWN).split() if message.startswith(_UNKNOWN) else []
        meant = next(filter(None, (self._option_like(word.partition("=")[0]) for word in unknown)), None)
        guess = f"; did you mean {meant}?" if meant else ""
        problem = harmless(without_credentials(message))
        self.exit(2, f"{self.prog}: {problem}{guess}\nFor usage and examples: {self.prog} --help\n")

    def _option_like(self, word: str) -> str | None:
        options = {option.lstrip("-"): option for option in self._option_string_actions}
        for option, synonyms in _SYNONYMS.items():
            if word in synonyms and option in options.values():
                return option
        return options.get(closest(word.lstrip("-"), options) or "") if word.startswith("-") else None


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice of which a word may be the start, or a misspelling."""
    from difflib import get_close_matches

    choices = sorted(choices)
    longer = [choice for choice in choices if len(word) > 2 and choice.startswith(word)]
    return next(iter(get_close_matches(word, choices, 1, 0.7) or longer), None)


def parser_of(name: str) -> Parser:
    command, summary = import_module(f".{name}", __package__), COMMANDS[name]
    parser = Parser(f"mapfold {name}", f"{summary[0].upper()}{summary[1:]}.", command.EXAMPLES)
    command.add_arguments(parser)
    return parser


def overview(in_full: bool = False) -> Parser:
    """The parser of `mapfold` alone. Unless it is wanted in full, no command is loaded for it."""
    parser = Parser("mapfold", "MapReduce for Python, on every core.", _EXAMPLES)
    parser.add_argument("-V", "--version", action="version", version=f"mapfold {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", parser_class=argparse.ArgumentParser)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, add_help=False, parents=[parser_of(name)] if in_full else [])
    return parser
