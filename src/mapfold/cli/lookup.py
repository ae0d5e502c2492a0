"""mapfold lookup"""

from argparse import ArgumentParser, Namespace
from typing import IO

from ..jobs import lookup
from ..jobs.indexing import COLUMNS
from .options import add_settings, config_of, text
from .reporting import show_table

EXAMPLES = """
  mapfold index books/ -o books.index
  mapfold lookup books.index whale 悟空"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("index", metavar="INDEX", help="a folder written by mapfold index")
    parser.add_argument(
        "words", nargs="+", type=text, metavar="WORD", help="normalised as the index's words were; 'whale*' is a prefix"
    )
    add_settings(parser.add_argument)


def execute(options: Namespace, stdout: IO[bytes]) -> None:
    rows = [
        [entry.word, entry.total, *(f"{path}:{count}" for path, count in entry.files.items())]
        for entry in lookup(options.index, options.words, config=config_of(options))
    ]
    if stdout.isatty():
        show_table(stdout, COLUMNS, rows, len(rows), None)
    else:
        stdout.write("".join("\t".join(map(str, row)) + "\n" for row in rows).encode())
