"""mapfold words"""

from argparse import ArgumentParser, Namespace
from typing import IO

from ..display.text import plural
from ..jobs import words
from ..support.arguments import positive
from .options import add_groups, add_inputs, add_job_options, add_ranking, add_tokens, ranking_of, words_of
from .record_options import add_records, records_of
from .reporting import distinct_keys, run_and_report

EXAMPLES = """
  mapfold words novel.txt -n 20
  mapfold words 西游记.txt --encoding gbk --dictionary names.txt -o report.html
  mapfold words books/ --by-file --stop-language en -n 5
  mapfold words corpus/ --ngram 2 --stopwords stop.txt -o pairs.csv
  mapfold words reviews.jsonl --field text --once"""


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument("--ngram", type=positive, default=1, metavar="N", help="count runs of N tokens")
    parser.add_argument("--once", action="store_true", help="count an item once in each record (document frequency)")
    add_tokens(parser)
    add_records(parser)
    add_groups(parser)
    add_ranking(parser, "all")
    add_job_options(parser)


def execute(options: Namespace, stdout: IO[bytes]) -> None:
    job = words(words_of(options, options.ngram, options.once), input=records_of(options), **ranking_of(options))
    noun = "token" if options.ngram == 1 else "n-gram"
    run_and_report(
        job,
        options,
        stdout,
        found=lambda summary: [plural(summary.pairs, noun), *distinct_keys(summary)],
        total=lambda result: result.summary.pairs,
    )
