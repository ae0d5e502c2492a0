"""The options that say what a built-in's records are."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from ..formats.records import FORMATS, Records
from ..formats.tables.selection import parse_fields
from ..formats.tables.settings import QUOTES
from .hints import before_running
from .options import text


def _delimiter(argument: str) -> str:
    """A tab is hard to type."""
    return "\t" if argument in ("\\t", "tab") else text(argument)


def add_records(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("records").add_argument
    add("--format", choices=FORMATS, help="default: by suffix for .csv, .jsonl and .parquet; else lines, or tsv")
    add("--field", type=text, action="append", metavar="N|NAME[,...]", help="columns, by name or counted from 1")
    add(
        "--delimiter",
        type=_delimiter,
        metavar="D",
        help="between columns; blanks splits as awk does (default: a tab, or what a CSV file uses)",
    )
    add("--header", action=BooleanOptionalAction, help="whether the first row is the header (default: look for one)")
    add("--skip-rows", type=int, metavar="N", help="pass over N lines at the top of each file, and no others")
    add("--quotes", choices=QUOTES, help="how a quote is written in a quoted cell (default: as the file shows)")
    add(
        "--where",
        type=text,
        action="append",
        default=[],
        metavar="'FIELD OP VALUE'",
        help="keep only such rows; OP is = != < <= > >= or, for a regex, ~ or !~; may be repeated",
    )


def records_of(options: Namespace) -> Records:
    records = Records(
        options.format,
        fields=[field for listed in options.field or () for field in parse_fields(listed)],
        delimiter=options.delimiter,
        header=options.header,
        skip_rows=options.skip_rows,
        quotes=options.quotes,
        where=options.where,
        encoding=options.encoding,
        errors=options.encoding_errors or "strict",
    )
    before_running(options, records)
    return records
