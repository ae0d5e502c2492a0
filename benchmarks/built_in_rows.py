"""The rows for the built-in jobs, on each shape of input."""

import shlex
from dataclasses import replace
from functools import partial

from benchmarks import inputs
from benchmarks.inputs import CHINESE, ENGLISH, ENGLISH_TENFOLD, LIBRARY, NOTES, PHRASES, SEARCH_LOG_GBK, Input, prose
from benchmarks.inputs.vocabulary import LANDMARKS
from benchmarks.programs import (
    OUTPUT,
    Program,
    mapfold,
    only,
    peer,
    piped,
    query_engines,
    reading,
    ripgrep,
    ripgrep_pattern,
    script,
    with_one_worker,
)
from benchmarks.row import Row
from benchmarks.targets import Target, faster, faster_or_near_limit, half_the_memory, memory_under

# Each job as a command with its options, and as the expression that a script would hold.
Job = tuple[tuple[str | Input, ...], str]
WORDS = ("words",), "words()"
SPACE_WORDS = ("words", "--tokens", "space"), "words(mf.Words('space'))"
LETTERS, WITH_LITERAL, ROBOT = "[A-Za-z]+", "harpoon[a-z]*", "Bot/[0-9]"
STREAM_TARGET = faster_or_near_limit(1.5, 1.2)


def built_in_row(
    name: str, title: str, job: Job, source: Input, rivals: tuple[Program, ...], *targets: Target, **rest
) -> Row:
    arguments, expression = job
    cli = mapfold(*arguments, source)
    usual = {
        "api": script(f"mf.jobs.{expression}", source),
        "one_worker": with_one_worker(cli),
        "limit": reading(source),
        "small_scale": 0.002,
        "small_targets": (faster(2),),
    }
    return Row(name, title, cli, rivals, targets, **usual | rest)


def _vocabulary_rows() -> list[Row]:
    texts = [
        ("en-10k", "English, 10 k", inputs.ENGLISH_10K, "few_words", prose.ENGLISH),
        ("ru-10k", "Russian, 10 k", inputs.RUSSIAN_10K, "few_words", prose.RUSSIAN),
        ("en-20m", "English, 20 M", inputs.ENGLISH_20M, "many_words", prose.ENGLISH),
        ("ru-20m", "Russian, 20 M", inputs.RUSSIAN_20M, "many_words", prose.RUSSIAN),
    ]
    rows = []
    for name, title, source, query, language in texts:
        for prefix, job, rivals in (
            ("words", WORDS, query_engines(query, source, language.quotes)),
            ("space", SPACE_WORDS, query_engines("space_words", source)),
        ):
            command = " ".join(job[0])
            rows.append(
                built_in_row(f"{prefix}-{name}", f"`{command}`, {title} distinct", job, source, rivals, faster(2))
            )
    return rows


def _ngram_row(n: int) -> Row:
    job = ("words", "--ngram", str(n), "-n", "100"), f"words(mf.Words(ngram={n}), n=100)"
    rivals = query_engines("ngrams", ENGLISH, str(n))
    title = f"`words --ngram {n} -n 100`, English books"
    return built_in_row(f"ngram-{n}", title, job, ENGLISH, rivals, faster(2), half_the_memory())


def _option_rows() -> list[Row]:
    """Each is one option away from another row."""
    once = ("words", "--once"), "words(mf.Words(once=True))"
    pattern = ("words", "--pattern", LETTERS), f"words(mf.Words(pattern={LETTERS!r}))"
    where = (
        ("top", "--format", "access", "--field", "path", "--where", f"agent ~ {ROBOT}"),
        f"top(input=mf.Records('access', fields='path', where='agent ~ {ROBOT}'))",
    )
    engines = partial(query_engines, tools=("chdb", "DuckDB"))
    few, log = inputs.ENGLISH_10K, inputs.ACCESS_LOG
    return [
        built_in_row(name, f"`{shlex.join(job[0])}`, {what}", job, source, rivals, faster(speedup))
        for name, job, what, source, rivals, speedup in (
            ("once", once, "English, 10 k distinct", few, engines("words_once", few, prose.ENGLISH.quotes), 2),
            ("pattern", pattern, "English books", ENGLISH, engines("matches", ENGLISH, LETTERS), 2),
            ("top-where", where, "access log", log, engines("top_paths_where", log, ROBOT), 1),
        )
    ]


def _top_row(name: str, title: str, source: Input, query: str, speedup: float, field: int | str) -> Row:
    job = ("top", "--field", str(field)), f"top({field!r})"
    return built_in_row(
        name, f"`top --field {field}`, {title}", job, source, query_engines(query, source), faster(speedup)
    )


def _compressed_row(name: str, source: Input, part: str) -> Row:
    title, limit = f"`words`, the English books as one `.{name}` file", only("decompress", part, source)
    return built_in_row(name, title, WORDS, source, query_engines("words", source), STREAM_TARGET, limit=limit)


def _stdin_row() -> Row:
    rivals = tuple(piped(ENGLISH, rival) for rival in query_engines("words", "/dev/stdin"))
    row = built_in_row("stdin", "`words`, the English books through a pipe", WORDS, ENGLISH, rivals, STREAM_TARGET)
    cli, drain = piped(ENGLISH, mapfold("words", "-")), Program("pipe", ("wc", "-c"), answer=None)
    api = piped(ENGLISH, script("mf.jobs.words()", "-"))
    return replace(row, cli=cli, api=api, one_worker=with_one_worker(cli), limit=piped(ENGLISH, drain))


ROWS = (
    built_in_row("english", "`words`, English books", WORDS, ENGLISH, query_engines("words", ENGLISH), faster(3)),
    built_in_row(
        "space",
        "`words --tokens space`, English books",
        SPACE_WORDS,
        ENGLISH,
        query_engines("space_words", ENGLISH),
        faster(2),
        memory_under(400, "MB"),
    ),
    *_vocabulary_rows(),
    *_option_rows(),
    _ngram_row(2),
    _ngram_row(5),
    built_in_row(
        "chinese",
        "`words`, Chinese",
        WORDS,
        CHINESE,
        (peer("Python", "chinese_words", CHINESE, label="rjieba on every core"),),
        faster(2),
        small_scale=0.01,
    ),
    _top_row("top", "search log", inputs.SEARCH_LOG, "top_queries", 2, field=3),
    _top_row("top-csv", "CSV", inputs.SALES, "top_products", 1, field="product"),
    _top_row("top-parquet", "the CSV as Parquet", inputs.SALES_PARQUET, "top_parquet_products", 1, field="product"),
    _top_row("top-jsonl", "JSON Lines", inputs.EVENTS, "top_pages", 1, field="page"),
    built_in_row(
        "top-access",
        "`top --format access --field path`",
        (("top", "--format", "access", "--field", "path"), "top(input=mf.Records('access', fields='path'))"),
        inputs.ACCESS_LOG,
        query_engines("top_paths", inputs.ACCESS_LOG),
        faster(1),
    ),
    built_in_row(
        "phrases",
        "`phrases`, five words, the English books ten times",
        (("phrases", *(f"-e{word}" for word in LANDMARKS)), f"phrases({list(LANDMARKS)})"),
        ENGLISH_TENFOLD,
        (ripgrep(ENGLISH_TENFOLD, *LANDMARKS),),
        faster(1),
        small_scale=None,
    ),
    built_in_row(
        "phrases-regex",
        f"`phrases --regex -e '{WITH_LITERAL}'`, the English books ten times",
        (("phrases", "--regex", "-e", WITH_LITERAL), f"phrases(mf.Phrases([{WITH_LITERAL!r}], regex=True))"),
        ENGLISH_TENFOLD,
        (ripgrep_pattern(ENGLISH_TENFOLD, WITH_LITERAL),),
        faster(1),
        small_scale=None,
    ),
    built_in_row(
        "phrases-10k",
        "`phrases`, 10,000 of one to three words, English books",
        (("phrases", "-f", PHRASES), f"phrases(mf.Phrases('{PHRASES}'))"),
        ENGLISH,
        (
            peer("Python", "listed_phrases", ENGLISH, PHRASES, label="ahocorasick-rs"),
            peer("Polars", "listed_phrases", ENGLISH, PHRASES),
        ),
        faster(2),
    ),
    built_in_row(
        "index",
        "`index`, the library of 5,000 files",
        (("index", "-o", OUTPUT), "index()"),
        LIBRARY,
        query_engines("index", LIBRARY),
        faster(2),
        small_scale=0.005,
    ),
    built_in_row(
        "files",
        "`words`, 100,000 small files",
        WORDS,
        NOTES,
        (
            piped(NOTES, peer("chdb", "words", "/dev/stdin", label="cat into chdb"), "find $0 -type f -exec cat {} +"),
            *query_engines("words_in_files", NOTES, tools=("DuckDB", "chdb")),
        ),
        faster(2),
    ),
    _compressed_row("gz", inputs.ENGLISH_GZIP, "gunzip"),
    _compressed_row("zst", inputs.ENGLISH_ZSTD, "unzstd"),
    built_in_row(
        "gbk",
        "`top --field 3 --encoding gbk`, search log",
        (("top", "--field", "3", "--encoding", "gbk"), "top(input=mf.Records(fields=3, encoding='gbk'))"),
        SEARCH_LOG_GBK,
        query_engines("top_gbk_queries", SEARCH_LOG_GBK, tools=("chdb", "Polars")),
        STREAM_TARGET,
        limit=only("decode", "decode_gbk", SEARCH_LOG_GBK),
    ),
    _stdin_row(),
)
