"""mapfold index"""

from argparse import ArgumentParser, Namespace
from typing import IO

from ..display.text import plural
from ..jobs import index
from .options import add_inputs, add_job_options, add_tokens, words_of
from .record_options import add_records, records_of
from .reporting import run_and_report

EXAMPLES = """
  mapfold index books/ -o books.index
  mapfold index notes/ --stopwords stop.txt --keep-case -o notes.index
  mapfold lookup books.index whale 悟空"""


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add_tokens(parser)
    add_records(parser)
    add_job_options(parser)


def execute(options: Namespace, stdout: IO[bytes]) -> None:
    job = index(words_of(options), input=records_of(options))
    run_and_report(
        job, options, stdout, lambda summary: [plural(summary.keys or 0, "distinct word")], total=lambda _: 0
    )
