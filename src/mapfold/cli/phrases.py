"""mapfold phrases"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import IO, Any

from ..configuration import using
from ..display.text import plural
from ..errors import UsageError
from ..jobs.phrase_counts import Aliases, Phrases, phrases
from ..support.arguments import whole_number
from .options import add_groups, add_inputs, add_job_options, config_of, groups_of, text
from .record_options import add_records, records_of
from .reporting import run_and_report

EXAMPLES = """
  mapfold phrases 西游记.txt -e 悟空 -e 八戒 --encoding gbk
  mapfold phrases books/ -e 'Sherlock Holmes' -e Watson --by-file
  mapfold phrases 西游记.txt --alias 悟空=悟空,行者,大圣 --by-section '^第.+?回' -o chapters.html
  mapfold phrases books/ -i -w -e whale --context 30
  mapfold phrases 'news/*.gz' -f companies.txt --ignore-case -o mentions.csv
  mapfold phrases reviews.jsonl --field text --regex -e '\\bcolou?rs?\\b'"""


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add = parser.add_argument_group("phrases").add_argument
    # One list for these options keeps the order in which they were given.
    listed: dict[str, Any] = {"dest": "sources", "action": "append", "default": []}
    add("-e", type=_phrase, metavar="PHRASE", help="a phrase; write -e=-x for one that starts with -", **listed)
    add("-f", metavar="FILE", help="a UTF-8 file of phrases, one a line", **listed)
    add("--alias", type=_alias, metavar="NAME=A,B,...", help="several phrases that are counted as one", **listed)
    add("--regex", action="store_true", help="the phrases are regular expressions, matched within a record")
    add("-i", "--ignore-case", action="store_true", help="match upper and lower case alike")
    add("-w", "--whole-words", action="store_true", help="do not match inside a longer word")
    add("--context", type=whole_number(0), metavar="N", help="list each match, with N characters on each side")
    add_groups(parser)
    add_records(parser)
    add_job_options(parser)


def _phrase(argument: str) -> list[str]:
    return [text(argument)]


def _alias(argument: str) -> Aliases:
    name, _, listed = text(argument).partition("=")
    # Either comma divides, unless it follows a backslash or is in a repeat such as {1,3}.
    parts = re.split(r"(?<!\\)[,，](?!\d*\})", listed)
    row = [re.sub(r"\\([,，])", r"\1", part.strip()) for part in parts]
    if not name.strip() or not all(row):
        raise ArgumentTypeError(f"expected a name and its phrases, as in Holmes=Holmes,Sherlock, not {argument!r}")
    return Aliases({name.strip(): row})


def execute(options: Namespace, stdout: IO[bytes]) -> None:
    if not options.sources:
        raise UsageError("give the phrases to count with -e PHRASE or -f FILE")
    with using(config_of(options)):  # a list may be a URL
        mapper = Phrases(
            *options.sources, regex=options.regex, ignore_case=options.ignore_case, whole_words=options.whole_words
        )
    run_and_report(
        phrases(mapper, input=records_of(options), context=options.context, **groups_of(options)),
        options,
        stdout,
        found=lambda summary: [plural(len(mapper.phrases), "phrase")],
        total=lambda result: result.counters["matches"],
    )
