"""mrjob's command line."""

from argparse import SUPPRESS, Action, ArgumentParser
from collections.abc import Callable, Collection, Sequence
from typing import Any

from ...errors import UsageError
from ...support.arguments import parse, positive

# mapfold's own options, which a script takes too unless it has one of the same name.
_OWN_SWITCHES = ("--overwrite", "--skip-bad")
_OWN_OPTIONS = ("--conf", "--encoding", "--engine", "--memory", "--partitions", "--split-size", "--tmp", "--workers")
OWN = "mapfold_arguments"  # where they are kept among a job's options
# These tell mrjob how to reach Hadoop, or what to do with files that mapfold does not make.
_NEEDLESS_OPTIONS = (
    *("--cleanup", "--cleanup-on-failure", "--hadoop-bin", "--hadoop-log-dirs", "--hadoop-streaming-jar"),
    *("--hadoop-tmp-dir", "--hadoop-version", "--label", "--owner", "--spark-submit-bin", "--spark-tmp-dir"),
)
_NEEDLESS_SWITCHES = ("bootstrap-mrjob", "check-input-paths", "emulate-map-input-file", "read-logs")
_SAME_PYTHON = "tasks run in the Python that runs mapfold"
_REFUSED = {
    "--conf-path -c": "mrjob.conf is not read; give its settings as -D, --cmdenv or --files",
    "--libjars": "mapfold runs no Java",
    "--hadoop-args": "give properties as -D",
    "--spark-args": "give Spark's settings as -D spark.NAME=VALUE",
    "--spark-deploy-mode": "the job is driven from this process",
    "--setup": "use --cmdenv, --files or --py-files",
    "--python-bin": _SAME_PYTHON,
    "--task-python-bin": _SAME_PYTHON,
    "--sh-bin": "a pre_filter runs in /bin/sh",
    "--sort-bin": "mapfold does its own sorting",
    "--step-output-dir": "the output of earlier steps is not kept",
}


class _Setting(Action):
    def __call__(self, parser: ArgumentParser, options: Any, value: Any, flag: str | None = None) -> None:
        key, equals, text = value.partition("=")
        if not key or not equals:
            parser.error(f"{flag} takes KEY=VALUE")
        setattr(options, self.dest, {**(getattr(options, self.dest) or {}), key: text})


class _Refuse(Action):
    def __call__(self, parser: ArgumentParser, options: Any, value: Any, flag: str | None = None) -> None:
        raise UsageError(f"mrjob's {flag} is not supported: {self.const}")


class _AsWords(Action):
    """Adds the option to a list as command-line words, to be parsed again elsewhere. `const` changes each value."""

    def __call__(self, parser: ArgumentParser, options: Any, value: Any, flag: str | None = None) -> None:
        values = [] if value is None else [value] if isinstance(value, str) else value
        values = list(map(self.const, values)) if self.const else values
        words = values
        if flag:
            words = [f"{flag}={values[0]}"] if len(values) == 1 else [flag, *values]
        setattr(options, self.dest, [*(getattr(options, self.dest) or []), *words])


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def add_mrjob_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("args", nargs="*", metavar="INPUT", help="a file, folder or glob (default: standard input)")
    add = parser.add_argument_group("mrjob's options").add_argument
    add("-h", "--help", action="store_true", help="show this help")
    add("-r", "--runner", help="local (the default), inline, or spark or hadoop, which both run on Spark")
    add("-o", "--output-dir", metavar="DIR", help="write part files here, and not to stdout")
    add("--cat-output", action="store_true", default=None, help="write to stdout even with -o")
    add("--no-cat-output", "--no-output", dest="cat_output", action="store_false", help="write nothing to stdout")
    add("--num-cores", type=positive, metavar="N", help="worker processes (default: one for each core)")
    add("-D", "--jobconf", action=_Setting, metavar="KEY=VALUE", help="set a property")
    add("--cmdenv", action=_Setting, metavar="KEY=VALUE", help="set an environment variable in tasks")
    for flag, dest, what in [
        ("--files", "upload_files", "files to put in"),
        ("--archives", "upload_archives", "archives to unpack in"),
        ("--dirs", "upload_dirs", "folders to put in"),
        ("--py-files", "py_files", "zip files to import from, and to put in"),
    ]:
        add(flag, dest=dest, type=_items, action="extend", metavar="PATH,...", help=f"{what} a task's working folder")
    add("--local-tmp-dir", metavar="DIR", help="where to keep temporary files")
    add("--spark-master", metavar="URL", help="the same as -D spark.master=URL")
    add("--no-conf", dest="conf_paths", action="store_const", const=[], help="do not mention an mrjob.conf")
    add("-q", "--quiet", action="store_true", default=None, help="show no progress or summary")
    add("-v", "--verbose", action="store_true", default=None, help="explain the job's steps, and time its stages")
    for role in ("mapper", "combiner", "reducer"):
        add(f"--{role}", dest=f"run_{role}", action="store_true", help=f"run only the {role}, from stdin to stdout")
    add("--step-num", type=int, default=0, metavar="N", help="of that mapper, combiner or reducer, counting from 0")
    for flag in _NEEDLESS_OPTIONS:
        add(flag, help=SUPPRESS)
    for name in _NEEDLESS_SWITCHES:
        add(f"--{name}", f"--no-{name}", action="store_true", help=SUPPRESS)
    for flags, reason in _REFUSED.items():
        add(*flags.split(), action=_Refuse, const=reason, help=SUPPRESS)


def add_own_arguments(parser: ArgumentParser) -> None:
    taken = {flag for action in parser._actions for flag in action.option_strings}
    for flag in (*_OWN_SWITCHES, *_OWN_OPTIONS):
        if flag not in taken:
            parser.add_argument(
                flag, dest=OWN, action=_AsWords, nargs=0 if flag in _OWN_SWITCHES else None, help=SUPPRESS
            )


def task_arguments(
    parser: ArgumentParser,
    arguments: Sequence[str],
    passed: Collection[str],
    files: Collection[str],
    ship: Callable[[str], str],
) -> list[str]:
    """Those of the arguments that tasks are given. `ship(path)` gives the name by which a task will know a file."""
    copy = ArgumentParser(add_help=False)
    for action in parser._actions:
        dest = "kept" if action.dest in passed or action.dest in files else "dropped"
        settings: dict[str, Any] = {
            "dest": dest,
            "nargs": action.nargs,
            "const": ship if action.dest in files else None,
        }
        copy.add_argument(*action.option_strings, action=_AsWords, **settings)
    return getattr(parse(copy, arguments), "kept", None) or []
