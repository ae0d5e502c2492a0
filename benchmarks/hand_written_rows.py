"""The rows for jobs whose mappers and reducers are the user's own Python."""

from dataclasses import replace

from benchmarks import answers, hadoop
from benchmarks.inputs import CLICKS, ENGLISH, LIBRARY, RECORDS, SHOP, Input
from benchmarks.programs import Answer, Program, only, peer, reading, run_job, script, with_one_worker
from benchmarks.row import Row
from benchmarks.targets import Target, faster, slower_at_most


def _row(
    name: str, title: str, job: str, source: Input, rivals: tuple[Program, ...], target: Target, scale: float = 0.002
) -> Row:
    """`job` is MODULE.NAME in benchmarks/jobs. Its output is compared as that of the first rival is."""
    module, _, variable = job.partition(".")
    answer = rivals[0].answer or answers.any_order
    cli = run_job(module, variable, source, answer)
    api = replace(script(variable, source, f"from benchmarks.jobs.{module} import {variable}"), answer=answer)
    return Row(name, title, cli, rivals, (target,), (), api, with_one_worker(cli), reading(source), scale, (target,))


def _twins(job: str, source: Input, answer: Answer = answers.any_order) -> tuple[Program, ...]:
    java = hadoop.job(job.title().replace("_", ""), source)
    frame = peer("Spark", f"{job}_frame", source, label="PySpark DataFrame")
    rdd = peer("Spark", f"{job}_rdd", source, label="PySpark RDD")
    return tuple(replace(twin, answer=answer) for twin in (java, frame, rdd))


def _beside_sql(name: str, title: str, job: str, source: Input) -> Row:
    rival = replace(peer("DuckDB", job, source), answer=answers.any_order)
    return replace(_row(name, f"{title}, beside SQL", f"{job}.job", source, (rival,), faster(1)), small_scale=None)


_JAVA_WORDS = hadoop.job("WordCount", ENGLISH)
_POOLS = tuple(
    replace(each, answer=answers.any_order)
    for each in (peer("Python", "pooled_words", ENGLISH, label="multiprocessing"), peer("Dask", "words", ENGLISH))
)
_MAPPER_ONLY = only("mapper only", "call_mapper", ENGLISH)
_INTERPRETED = run_job("word_count", "with_fold", ENGLISH, answers.any_order)

ROWS = (
    _row("python-fold", "Word count, with `Sum()`", "word_count.with_fold", ENGLISH, (_JAVA_WORDS,), faster(30)),
    _row("python-pool", "Word count, beside Python's own ways", "word_count.with_fold", ENGLISH, _POOLS, faster(3)),
    Row(
        "python-interpreted",
        "Word count, with `Sum()` and `--no-compile`",
        replace(_INTERPRETED, command=(*_INTERPRETED.command, "--no-compile")),
        (_MAPPER_ONLY,),
        (slower_at_most(1.25),),
        references=(_JAVA_WORDS,),
    ),
    _row(
        "python-reducer",
        "Word count, with a reducer and no combiner",
        "word_count.with_reducer",
        ENGLISH,
        (_JAVA_WORDS,),
        faster(30),
    ),
    _row(
        "python-index",
        "Inverted index of the library",
        "inverted_index.job",
        LIBRARY,
        _twins("inverted_index", LIBRARY),
        faster(3),
        scale=0.005,
    ),
    _row("python-join", "Reduce-side join of orders and customers", "join.job", SHOP, _twins("join", SHOP), faster(3)),
    _row(
        "python-secondary",
        "Secondary sort of clicks",
        "secondary_sort.job",
        CLICKS,
        _twins("secondary_sort", CLICKS),
        faster(3),
    ),
    _beside_sql("sql-join", "The same join", "join", SHOP),
    _beside_sql("sql-secondary", "The same secondary sort", "secondary_sort", CLICKS),
    _row(
        "python-sort",
        "Sort of 10 M records of 100 bytes",
        "sort.job",
        RECORDS,
        _twins("sort", RECORDS, answers.exact),
        faster(2),
        scale=0.001,
    ),
)
