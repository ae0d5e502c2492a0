"""The options that several commands share, each defined once, and what they stand for."""

import os
from argparse import (
    SUPPRESS,
    Action,
    ArgumentError,
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
)
from collections.abc import Callable
from typing import Any

from ..configuration import REDUCES, Configuration, load, names_of, using
from ..engines.base import Engine
from ..engines.inline import Inline
from ..engines.local.engine import Local
from ..errors import UsageError
from ..formats.text.encoding import ERRORS
from ..jobs.word_counts import Words
from ..support.arguments import positive
from ..tokens.lists import Files
from ..tokens.stop_languages import LANGUAGES
from ..tokens.tokenizer import KINDS


def text(argument: str) -> str:
    """In an ASCII locale, Python leaves an argument's other bytes undecoded."""
    try:
        return argument.encode("utf-8", "surrogateescape").decode()
    except UnicodeError:
        raise ArgumentTypeError(f"{os.fsencode(argument)!r} is not UTF-8") from None


def _how_many(argument: str) -> int | None:
    if argument.lower() != "all" and not argument.isdecimal():
        raise ArgumentTypeError(f"expected a whole number or 'all', not {argument!r}")
    return int(argument) if argument.isdecimal() else None


def setting(argument: str) -> tuple[str, str]:
    key, equals, value = text(argument).partition("=")
    if not key or not equals:
        raise ArgumentTypeError("expected KEY=VALUE")
    return key, value


class OnePattern(Action):
    """A second pattern looks as if it adds to the first, so it must not silently replace it."""

    def __call__(self, parser: ArgumentParser, options: Namespace, value: Any, option: str | None = None) -> None:
        if getattr(options, self.dest) not in (None, value):
            raise ArgumentError(self, "give one pattern; 'A|B' matches either")
        setattr(options, self.dest, value)


def add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a file, folder, glob or URL, or - for standard input"
    )
    parser.add_argument(
        "--encoding-errors", choices=ERRORS, help="what to do with bytes that do not decode (default: strict)"
    )


def add_job_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("every job").add_argument
    add("-o", "--output", metavar="OUT", help="a folder, or one .txt .tsv .csv .jsonl .parquet .xlsx or .html file")
    add("--overwrite", action="store_true", help="replace OUT, once the new output is complete")
    add("--encoding", metavar="E", help="of input with no BOM, such as gbk, big5 or cp1252 (default: utf-8)")
    add("--skip-bad", action="store_true", help="leave out bad records and count them, instead of stopping")
    add("--partitions", type=positive, metavar="N", help="the number of part files in OUT")
    add("--workers", type=positive, metavar="N", help="worker processes (default: one for each core)")
    add("--memory", metavar="SIZE", help="budget for all workers together, such as 512M (default: a quarter of all)")
    add("--tmp", metavar="DIR", help="where to keep temporary files (default: $TMPDIR or /tmp)")
    add("--split-size", metavar="SIZE", help="input for each map task, such as 64M (default: to suit the input)")
    add(
        "--engine",
        choices=("local", "inline", "spark"),
        default="local",
        help="inline runs in this process, for debugging; spark runs where -D spark.master says",
    )
    add_settings(add)
    add("-q", "--quiet", action="store_true", help="show no progress or summary")
    add("-v", "--verbose", action="store_true", help="explain the job's steps, and time its stages")


def add_compiling(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--compile",
        action=BooleanOptionalAction,
        help="insist that every mapper is compiled, or forbid it (default: where it pays)",
    )


def add_settings(add: Callable[..., object]) -> None:
    add(
        "-D",
        dest="config",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="set a key of Hadoop's, of Spark's or of self.config",
    )
    add("--conf", action="append", default=[], metavar="FILE.xml", help="read keys from a Hadoop configuration file")


def config_of(options: Namespace) -> Configuration:
    # A key may have an old and a new name. Setting both makes the later -D win, whichever name it used.
    settings = {name: value for key, value in options.config for name in names_of(key)}
    if partitions := getattr(options, "partitions", None):  # the flag beats -D
        settings |= dict.fromkeys(names_of(REDUCES), str(partitions))
    return load(settings, options.conf)


def engine_of(options: Namespace) -> Engine:
    if options.engine == "spark":
        if options.workers:
            raise UsageError("--workers does not apply to Spark; pass -D spark.cores.max or spark.executor.instances")
        from ..engines.spark import Spark

        return Spark(memory=options.memory, tmp=options.tmp, split_size=options.split_size)
    if options.engine == "inline":
        return Inline(options.memory, options.tmp, options.split_size)
    return Local(options.workers, options.memory, options.tmp, options.split_size)


def add_tokens(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("tokens").add_argument
    add("--tokens", choices=KINDS, default="words", help="words (the default), what lies between spaces, or characters")
    add("--pattern", type=text, action=OnePattern, metavar="REGEX", help="a token is a match, or its group 1")
    add("--keep-case", action="store_true", help="do not turn tokens to lower case")
    files: dict[str, Any] = {"action": "append", "default": [], "metavar": "FILE"}
    add("--stopwords", help="words to leave out, one a line; may be repeated", **files)
    add("--dictionary", help="words that are tokens wherever they occur, one a line; may be repeated", **files)
    add("--min-length", type=positive, default=1, metavar="N", help="leave out tokens of fewer characters")
    add(
        "--stop-language",
        action="append",
        default=[],
        metavar="L[,...]",
        help=f"leave out function words: {','.join(LANGUAGES)}",
    )


def words_of(options: Namespace, ngram: int = 1, once: bool = False) -> Words:
    with using(config_of(options)):  # a list may be a URL
        return Words(
            options.tokens,
            pattern=options.pattern,
            keep_case=options.keep_case,
            stopwords=Files(options.stopwords),
            dictionary=Files(options.dictionary),
            ngram=ngram,
            once=once,
            min_length=options.min_length,
            stop_language=[code for listed in options.stop_language for code in listed.split(",")],
        )


def add_ranking(parser: ArgumentParser, rows: str) -> None:
    add = parser.add_argument_group("ranking").add_argument
    add(
        "-n",
        type=_how_many,
        default=SUPPRESS,
        metavar="N|all",
        help=f"keep the first N rows of each group (default: {rows})",
    )
    add("--min-count", type=positive, default=1, metavar="N", help="leave out items that occur fewer times")
    add("--sort", choices=("count", "item"), default="count", help="highest count first (the default), or by item")


def ranking_of(options: Namespace) -> dict[str, Any]:
    rows = {"n": options.n} if hasattr(options, "n") else {}
    return {**rows, "min_count": options.min_count, "sort": options.sort, **groups_of(options)}


def add_groups(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("groups").add_mutually_exclusive_group().add_argument
    add(
        "--by", type=text, metavar="FIELD", help="count for each value of a field, or with 'FIELD ~ REGEX' of its match"
    )
    add("--by-file", action="store_true", help="count for each file")
    add("--by-section", type=text, metavar="REGEX", help="count for each section, which starts at a line that matches")


def groups_of(options: Namespace) -> dict[str, Any]:
    return {"by": options.by, "by_file": options.by_file, "by_section": options.by_section}
