"""The rows of the table: what is run, against what, and to what target."""

from benchmarks import (
    answers,
    batch_rows,
    built_in_rows,
    column_rows,
    hand_written_rows,
    mrjob_rows,
    plain_rows,
    question_rows,
    spark_rows,
    streaming_rows,
)
from benchmarks.inputs import ARCHIVE, DISTINCT_KEYS, ENGLISH, ENGLISH_TENFOLD, THREE_WORDS
from benchmarks.programs import ARCHIVE_INDEX, Program, grep, mapfold, peer, run_job
from benchmarks.row import Row
from benchmarks.targets import Target, memory_under, same_memory, slower_at_most, time_under

SPACE_WORDS = ("words", "--tokens", "space")
LOOKUP_WORD = "morning"


def _start_up(name: str, title: str, cli: Program, *targets: Target) -> Row:
    return Row(name, title, cli, (peer("Python", "space_words", THREE_WORDS),), targets)


ROWS = (
    *plain_rows.ROWS,
    *built_in_rows.ROWS,
    *column_rows.ROWS,
    *question_rows.ROWS,
    *hand_written_rows.ROWS,
    _start_up("start-space", "`words --tokens space`, three words", mapfold(*SPACE_WORDS, THREE_WORDS), time_under(80)),
    _start_up("start-words", "`words`, three words", mapfold("words", THREE_WORDS), time_under(80)),
    _start_up("start-run", "`run`, three words", run_job("word_count", "with_fold", THREE_WORDS)),
    Row(
        "lookup",
        "`lookup`, an index of over 1 GB",
        mapfold("lookup", ARCHIVE_INDEX, LOOKUP_WORD),
        (grep(LOOKUP_WORD, ARCHIVE_INDEX),),
        (time_under(100),),
        references=(peer("Python", "lookup", ARCHIVE, LOOKUP_WORD),),
    ),
    Row(
        "spill",
        "`words --tokens space --memory 256M`, distinct keys",
        mapfold(*SPACE_WORDS, DISTINCT_KEYS, "--memory", "256M"),
        (mapfold(*SPACE_WORDS, DISTINCT_KEYS, "--memory", "16G", label="unbounded"),),
        (slower_at_most(2), memory_under(400, "MiB")),
        references=(peer("DuckDB", "space_words", DISTINCT_KEYS),),
    ),
    Row(
        "tenfold",
        "`words --tokens space`, the English books ten times",
        mapfold(*SPACE_WORDS, ENGLISH_TENFOLD),
        (mapfold(*SPACE_WORDS, ENGLISH, label="a tenth", answer=answers.counts_times_ten),),
        (slower_at_most(11), same_memory()),
    ),
    *batch_rows.ROWS,
    *spark_rows.ROWS,
    *streaming_rows.ROWS,
    *mrjob_rows.ROWS,
)


def named(name: str) -> list[Row]:
    """The row of this name or, if there is none, the rows whose names start with it."""
    return [row for row in ROWS if row.name == name] or [row for row in ROWS if row.name.startswith(name)]
