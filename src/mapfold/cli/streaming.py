"""mapfold streaming"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from functools import partial
from typing import IO

from ..compat.ordering import PARTITIONER
from ..compat.paths import join_paths
from ..compat.streaming.jobs import Streaming
from ..configuration import DEFAULT_FS, REDUCES
from ..errors import UsageError
from ..storage.compression import split_suffix
from ..support.arguments import whole_number
from .options import add_job_options, config_of, setting, text
from .reporting import run_and_report

EXAMPLES = """
  mapfold streaming -files map.py,reduce.py -input books/ -output counts -mapper map.py -reducer reduce.py
  mapfold streaming -input 'logs/*.gz' -output - -mapper 'cut -f3' -reducer 'uniq -c'
  mapfold streaming -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1 \\
      -partitioner KeyFieldBasedPartitioner -numReduceTasks 4 -input in -output out -mapper cat -reducer cat"""

_NO_JAVA = "mapfold runs no Java code"
_REFUSED = {
    "-libjars": _NO_JAVA,
    "-inputreader": f"a record reader is a Java class, and {_NO_JAVA}",
    "-tokenCacheFile": "set HADOOP_TOKEN_FILE_LOCATION instead",
    "-background": "end the command line with & instead",
    "-mapdebug": "a failed command's stderr is shown instead",
    "-reducedebug": "a failed command's stderr is shown instead",
}


def _variable(argument: str) -> tuple[str, str]:
    """Unlike a property, it is passed on as the bytes that it came in."""
    name, equals, value = argument.partition("=")
    if not name or not equals:
        raise ArgumentTypeError("expected NAME=VALUE")
    return name, value


def _list(argument: str) -> list[str]:
    return [entry for entry in argument.split(",") if entry]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("Hadoop Streaming").add_argument
    add(
        "-input", action="extend", nargs="+", required=True, metavar="PATH", help="files, folders, globs or comma lists"
    )
    add("-output", dest="folder", metavar="DIR", help="the folder to write, or - for standard output")
    add("-mapper", metavar="CMD", help="a command, run without a shell (default: the identity)")
    add("-combiner", metavar="CMD", help="a command that may be run on any sorted part of a mapper's output")
    add("-reducer", metavar="CMD", help="a command, aggregate, or NONE for a map-only job (default: the identity)")
    add(
        "-numReduceTasks",
        dest="partitions",
        type=whole_number(0),
        metavar="N",
        help="0 for a map-only job (default: 1)",
    )
    add(
        "-inputformat", metavar="CLASS", help="Text, KeyValueText, NLine, SequenceFile or SequenceFileAsTextInputFormat"
    )
    add("-outputformat", metavar="CLASS", help="TextOutputFormat or SequenceFileOutputFormat")
    add("-partitioner", metavar="CLASS", help="HashPartitioner or KeyFieldBasedPartitioner")
    add("-io", metavar="FORMAT", help="text or keyonlytext, for all that commands read and write")
    add("-lazyOutput", action="store_true", help="write no empty part files")
    add(
        "-cmdenv", type=_variable, action="append", default=[], metavar="NAME=VALUE", help="set a variable for commands"
    )
    add_list = partial(add, type=_list, action="extend", default=[], metavar="PATH[#NAME],...")
    add_list("-files", "-cacheFile", help="put these in each command's working folder")
    add("-file", dest="files", action="extend", nargs="+", metavar="PATH", help="the same, as separate words")
    add_list("-archives", "-cacheArchive", help="the same, but unpacked")
    add("-conf", "-additionalconfspec", action="append", default=[], metavar="FILE", help="the same as --conf")
    add(
        "-jobconf",
        dest="config",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="the same as -D",
    )
    add("-fs", "-dfs", type=text, metavar="URL", help="the file system of paths that have no scheme")
    add("-jt", metavar="local", help="only local is accepted; for a cluster, pass --engine spark")
    add("-verbose", "-debug", action="store_true", help="the same as -v, which also shows reporter:status lines")
    add("-help", "-info", action="help", help="the same as --help")
    add_job_options(parser)


def parse(parser: ArgumentParser, arguments: Sequence[str]) -> Namespace:
    for name in filter(_REFUSED.__contains__, arguments):
        parser.exit(2, f"mapfold: {name} is not supported: {_REFUSED[name]}\n")
    options = parser.parse_args(arguments)
    if (options.folder is None) == (options.output is None):
        parser.error("give either -output or -o")
    return options


def execute(options: Namespace, stdout: IO[bytes]) -> None:
    if options.jt not in (None, "local"):
        raise UsageError(f"-jt {options.jt} is not supported: to run on a cluster, pass --engine spark")
    options.config = _settings(options)
    if options.folder not in (None, "-"):
        # Whatever its suffix, Hadoop's output is a folder.
        options.output = f"{options.folder}/" if any(split_suffix(options.folder)) else options.folder
    streaming = Streaming(
        config_of(options),
        join_paths(options.input),
        options.output,
        options.mapper,
        options.combiner,
        options.reducer,
        options.inputformat,
        options.outputformat,
        options.files,
        options.archives,
        options.cmdenv,
        options.lazyOutput,
        options.encoding,
        shows_status=options.verbose,
        runs_here=options.engine != "spark",
    )
    job = streaming.job()
    options.inputs, options.partitions = [streaming.source], max(streaming.reduces, 1)
    run_and_report(job, options, stdout)


def _settings(options: Namespace) -> list[tuple[str, str]]:
    """Some flags are names for properties. As in Hadoop, -D beats -fs, and the others beat -D."""
    first = [(DEFAULT_FS, options.fs)] if options.fs else []
    last = {REDUCES: options.partitions, PARTITIONER: options.partitioner}
    last |= {f"stream.{side}.{way}": options.io for side in ("map", "reduce") for way in ("input", "output")}
    return [*first, *options.config, *((key, str(value)) for key, value in last.items() if value is not None)]
