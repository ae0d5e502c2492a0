"""MapReduce for Python: write a mapper and a reducer, and run them on every core."""

from typing import TYPE_CHECKING

from .support import lazy

if TYPE_CHECKING:
    from . import jobs as jobs
    from .batches import Columns as Columns
    from .batches import batched as batched
    from .cli import main as main
    from .components import Fold as Fold
    from .components import InputFormat as InputFormat
    from .components import Mapper as Mapper
    from .components import OutputFormat as OutputFormat
    from .components import Pairs as Pairs
    from .components import Reducer as Reducer
    from .components import Split as Split
    from .engines.base import Engine as Engine
    from .engines.inline import Inline as Inline
    from .engines.local.engine import Local as Local
    from .engines.spark import Spark as Spark
    from .errors import BadRecord as BadRecord
    from .errors import Error as Error
    from .errors import InputError as InputError
    from .errors import JobError as JobError
    from .errors import OutputError as OutputError
    from .errors import UsageError as UsageError
    from .folds import Count as Count
    from .folds import CountDistinct as CountDistinct
    from .folds import Max as Max
    from .folds import Mean as Mean
    from .folds import Min as Min
    from .folds import Sum as Sum
    from .folds import Top as Top
    from .formats.hadoop.sequence_file import SequenceFile as SequenceFile
    from .formats.output.base import Text as Text
    from .formats.records import Records as Records
    from .formats.stored import Stored as Stored
    from .formats.tables.csv import Csv as Csv
    from .formats.tables.json_lines import JsonLines as JsonLines
    from .formats.tables.parquet import Parquet as Parquet
    from .formats.text.lines import KeyValueLines as KeyValueLines
    from .formats.text.lines import Lines as Lines
    from .formats.text.lines import Paragraphs as Paragraphs
    from .formats.text.lines import WholeFiles as WholeFiles
    from .inspection.checking import check as check
    from .inspection.tracing import Trace as Trace
    from .inspection.tracing import trace as trace
    from .job import Job as Job
    from .job import key_as_folder as key_as_folder
    from .jobs.phrase_counts import Phrases as Phrases
    from .jobs.top_values import Field as Field
    from .jobs.word_counts import Words as Words
    from .result import Items as Items
    from .result import Result as Result
    from .tokens.tokenizer import Tokenizer as Tokenizer
    from .version import __version__ as __version__

_MODULES = {
    "batches": "Columns batched",
    "cli": "main",
    "components": "Fold InputFormat Mapper OutputFormat Pairs Reducer Split",
    "engines.base": "Engine",
    "engines.inline": "Inline",
    "engines.local.engine": "Local",
    "engines.spark": "Spark",
    "errors": "BadRecord Error InputError JobError OutputError UsageError",
    "folds": "Count CountDistinct Max Mean Min Sum Top",
    "formats.tables.csv": "Csv",
    "formats.tables.json_lines": "JsonLines",
    "formats.text.lines": "KeyValueLines Lines Paragraphs WholeFiles",
    "formats.output.base": "Text",
    "formats.tables.parquet": "Parquet",
    "formats.stored": "Stored",
    "formats.records": "Records",
    "formats.hadoop.sequence_file": "SequenceFile",
    "inspection.checking": "check",
    "inspection.tracing": "Trace trace",
    "job": "Job key_as_folder",
    "jobs": "jobs",
    "jobs.phrase_counts": "Phrases",
    "jobs.top_values": "Field",
    "jobs.word_counts": "Words",
    "result": "Items Result",
    "tokens.tokenizer": "Tokenizer",
    "version": "__version__",
}
lazy.export(__name__, _MODULES)
