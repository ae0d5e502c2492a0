"""The rows of the table: what is run, against what, and to what target."""

from benchmarks import answers, hadoop, mrjob_rows, spark_rows, streaming_rows
from benchmarks.inputs import (
    ARCHIVE,
    CHINESE,
    DISTINCT_KEYS,
    ENGLISH,
    ENGLISH_TENFOLD,
    LIBRARY,
    SEARCH_LOG,
    THREE_WORDS,
)
from benchmarks.inputs.vocabulary import LANDMARKS
from benchmarks.programs import (
    ARCHIVE_INDEX,
    OUTPUT,
    Program,
    grep,
    mapfold,
    mapper_only,
    peer,
    query_engines,
    word_count,
)
from benchmarks.row import Row
from benchmarks.targets import Target, faster, memory_under, same_memory, slower_at_most, time_under

SPACE_WORDS = ("words", "--tokens", "space")
LOOKUP_WORD = "morning"


def _hand_written(name: str, title: str, job: str, speedup: float) -> Row:
    subject = word_count(job, ENGLISH, answers.any_order)
    return Row(name, title, subject, (hadoop.word_count(ENGLISH),), (faster(speedup),), (mapper_only(ENGLISH),))


def _start_up(name: str, title: str, subject: Program, *targets: Target) -> Row:
    return Row(name, title, subject, (peer("Python", "space_words", THREE_WORDS),), targets)


ROWS = (
    Row(
        "space",
        "`words --tokens space`, English",
        mapfold(*SPACE_WORDS, ENGLISH),
        query_engines("space_words", ENGLISH),
        (faster(2), memory_under(400, "MB")),
    ),
    _hand_written("python-fold", "Python mapper and `Sum()`", "with_fold", 6),
    _hand_written("python-reducer", "Python mapper and reducer, no combiner", "with_reducer", 4),
    _start_up("start-space", "`words --tokens space`, three words", mapfold(*SPACE_WORDS, THREE_WORDS), time_under(80)),
    _start_up("start-words", "`words`, three words", mapfold("words", THREE_WORDS), time_under(80)),
    _start_up("start-run", "`run`, three words", word_count("with_fold", THREE_WORDS)),
    Row("english", "`words`, English", mapfold("words", ENGLISH), query_engines("words", ENGLISH), (faster(1),)),
    Row(
        "chinese",
        "`words`, Chinese, against an rjieba loop",
        mapfold("words", CHINESE),
        (peer("Python", "chinese_words", CHINESE),),
        (faster(1.7),),
    ),
    Row(
        "top",
        "`top --field 3`, search log",
        mapfold("top", SEARCH_LOG, "--field", "3"),
        query_engines("top_queries", SEARCH_LOG),
        (faster(1),),
    ),
    Row(
        "phrases",
        "`phrases`, five words",
        mapfold("phrases", ENGLISH, *(argument for word in LANDMARKS for argument in ("-e", word))),
        query_engines("phrases", ENGLISH, *LANDMARKS),
        (faster(1),),
    ),
    Row(
        "index",
        "`index`, many files",
        mapfold("index", LIBRARY, "-o", OUTPUT),
        query_engines("index", LIBRARY),
        (faster(1),),
    ),
    Row(
        "lookup",
        "`lookup`, large index",
        mapfold("lookup", ARCHIVE_INDEX, LOOKUP_WORD),
        (grep(LOOKUP_WORD, ARCHIVE_INDEX),),
        (time_under(100),),
        references=(peer("Python", "lookup", ARCHIVE, LOOKUP_WORD),),
    ),
    Row(
        "spill",
        "distinct keys, `--memory 256M`",
        mapfold(*SPACE_WORDS, DISTINCT_KEYS, "--memory", "256M"),
        (mapfold(*SPACE_WORDS, DISTINCT_KEYS, "--memory", "16G", label="unbounded"),),
        (slower_at_most(2), memory_under(400, "MiB")),
        references=(peer("DuckDB", "space_words", DISTINCT_KEYS),),
    ),
    Row(
        "tenfold",
        "`words --tokens space`, the English ten times",
        mapfold(*SPACE_WORDS, ENGLISH_TENFOLD),
        (mapfold(*SPACE_WORDS, ENGLISH, label="once", answer=answers.counts_times_ten),),
        (slower_at_most(11), same_memory()),
    ),
    *spark_rows.ROWS,
    *streaming_rows.ROWS,
    *mrjob_rows.ROWS,
)


def select(names: list[str]) -> list[Row]:
    """The rows of these names; `start` stands for every `start-...` row, and no name for all rows."""
    return [row for row in ROWS if not names or {row.name, row.name.partition("-")[0]} & set(names)]
