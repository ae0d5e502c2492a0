"""mapfold phrases"""

from argparse import ArgumentParser, Namespace
from typing import IO, Any

from ..configuration import using
from ..display.text import plural
from ..errors import UsageError
from ..jobs.phrase_counts import Phrases, phrases
from .options import add_inputs, add_job_options, config_of, text
from .record_options import add_records, records_of
from .reporting import run_and_report

EXAMPLES = """
  mapfold phrases 西游记.txt -e 悟空 -e 八戒 --encoding gbk
  mapfold phrases books/ -e 'Sherlock Holmes' -e Watson --by-file
  mapfold phrases 'news/*.gz' -f companies.txt --ignore-case -o mentions.csv
  mapfold phrases reviews.jsonl --field text --regex -e '\\bcolou?rs?\\b'"""


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add = parser.add_argument_group("phrases").add_argument
    # One list for both options keeps the order in which they were given.
    listed: dict[str, Any] = {"dest": "sources", "action": "append", "default": []}
    add("-e", type=_phrase, metavar="PHRASE", help="a phrase; write -e=-x for one that starts with -", **listed)
    add("-f", metavar="FILE", help="a UTF-8 file of phrases, one a line", **listed)
    add("--regex", action="store_true", help="the phrases are regular expressions, matched within a record")
    add("-i", "--ignore-case", action="store_true", help="match upper and lower case alike")
    add("--by-file", action="store_true", help="give a row for each phrase and file")
    add_records(parser)
    add_job_options(parser)


def _phrase(argument: str) -> list[str]:
    return [text(argument)]


def execute(options: Namespace, stdout: IO[bytes]) -> None:
    if not options.sources:
        raise UsageError("give the phrases to count with -e PHRASE or -f FILE")
    with using(config_of(options)):  # a list may be a URL
        mapper = Phrases(*options.sources, regex=options.regex, ignore_case=options.ignore_case)
    run_and_report(
        phrases(mapper, input=records_of(options), by_file=options.by_file),
        options,
        stdout,
        found=lambda summary: [plural(len(mapper.phrases), "phrase")],
        total=lambda result: result.counters["matches"],
    )
