"""The options that say what a built-in's records are."""

from argparse import ArgumentParser, Namespace

from ..formats.records import FORMATS, Records


def add_records(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("records").add_argument
    add("--format", choices=FORMATS, help="what a record is (default: lines)")


def records_of(options: Namespace) -> Records:
    return Records(options.format, encoding=options.encoding)
