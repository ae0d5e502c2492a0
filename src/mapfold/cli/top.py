"""mapfold top"""

from argparse import ArgumentParser, Namespace
from typing import IO

from ..jobs import top
from .options import OnePattern, add_groups, add_inputs, add_job_options, add_ranking, groups_of, ranking_of, text
from .record_options import add_records, records_of
from .reporting import distinct_keys, run_and_report

EXAMPLES = r"""
  mapfold top search.log --field 3 -n 3
  mapfold top search.log --field 1 --pattern '^(\d\d)' --where '4 <= 10' --sort item
  mapfold top orders.csv --field country,product -o report.html
  mapfold top access.log* --format access --field path --where 'status = 404'
  mapfold top access.log --format access --field ip --sum size
  mapfold top access.log --format access --field path --by hour -n 3
  mapfold top events.jsonl.gz --field user.name"""


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument(
        "--pattern",
        type=text,
        action=OnePattern,
        metavar="REGEX",
        help="count the first match, or its group 1, in the first field or line",
    )
    add_records(parser)
    add_groups(parser)
    add = parser.add_argument_group("measures, in place of the count").add_mutually_exclusive_group().add_argument
    add("--sum", type=text, metavar="FIELD", help="the exact total of a field's numbers")
    add("--mean", type=text, metavar="FIELD", help="their mean")
    add("--distinct", type=text, metavar="FIELD", help="the number of different values in a field")
    add_ranking(parser, "10, or all with --sort item")
    add_job_options(parser)


def execute(options: Namespace, stdout: IO[bytes]) -> None:
    records = records_of(options)
    # With no --field, a table's whole rows are counted. Their width varies, so the terminal gets no table.
    has_columns = options.field or all(records.format_of(path) == "lines" for path in options.inputs)
    measures = {name: getattr(options, name) for name in ("sum", "mean", "distinct")}
    is_counted = all(field is None for field in measures.values())
    is_combined = options.distinct is not None or any(groups_of(options).values())
    run_and_report(
        top(input=records, pattern=options.pattern, **measures, **ranking_of(options)),
        options,
        stdout,
        found=lambda summary: [
            f"{summary.pairs:,} matched",
            f"{summary.skipped:,} skipped",
            *distinct_keys(summary, " combinations" * is_combined),
        ],
        total=(lambda result: result.summary.pairs if is_counted else 0) if has_columns else None,
    )
