"""The options that say what a built-in's records are."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from ..formats.records import FORMATS, Records
from .options import text


def _delimiter(argument: str) -> str:
    """A tab is hard to type."""
    return "\t" if argument in ("\\t", "tab") else text(argument)


def add_records(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("records").add_argument
    add("--format", choices=FORMATS, help="default: by suffix for .csv, .jsonl and .parquet; else lines, or tsv")
    add("--field", type=text, action="append", metavar="N|NAME[,...]", help="columns, by name or counted from 1")
    add("--delimiter", type=_delimiter, metavar="D", help="between columns (default: a tab, or what a CSV file uses)")
    add("--header", action=BooleanOptionalAction, help="default: a CSV has one, and so has a table read by name")
    add(
        "--where",
        type=text,
        action="append",
        default=[],
        metavar="'FIELD OP VALUE'",
        help="keep only such rows; OP is = != < <= > >= or ~ for a regex; may be repeated",
    )


def records_of(options: Namespace) -> Records:
    return Records(
        options.format,
        fields=",".join(options.field) if options.field else (),
        delimiter=options.delimiter,
        header=options.header,
        where=options.where,
        encoding=options.encoding,
    )
