"""Every scan feeds every counting mapper, and the plan that is printed is the one that runs."""

import csv
import gc
import io
import json
import pkgutil
import traceback
from importlib import import_module
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mapfold as mf
from mapfold.components import is_built_in
from mapfold.kernels import Sink, key_bytes
from mapfold.support.garbage import collection_paused

TEXTS = ["The cat, the CAT.", "悟空和八戒\n悟\n空", "", 'a "b"\tc\r\nthe cat', "don’t x\0y", "the\u00a0cat"] * 3
MAPPERS = {
    "words": lambda kind: kind(),
    "spaces": lambda kind: kind("space", keep_case=True),
    "bigrams": lambda kind: kind(ngram=2),
}


def written(sh, format):
    if format == "parquet":
        pq.write_table(pa.table({"text": TEXTS}), "in")
    elif format == "csv":
        csv.writer(text := io.StringIO()).writerows([("text", "n"), *((each, 1) for each in TEXTS)])
        sh.write("in", text.getvalue())
    elif format == "jsonl":
        sh.write("in", "".join(json.dumps({"text": each}) + "\n" for each in TEXTS))
    else:
        sh.write("in", "\n\n".join(TEXTS))
    return mf.Records(format, fields="text" if format in ("parquet", "csv", "jsonl") else ())


class OwnWords(mf.Words):
    """A subclass is called for each record."""


class OwnPhrases(mf.Phrases):
    pass


@pytest.mark.parametrize("format", ["lines", "paragraphs", "files", "csv", "jsonl", "parquet"])
@pytest.mark.parametrize("mapper", [*MAPPERS, "phrases", "patterns"])
def test_counting_from_bytes_gives_what_the_mapper_gives(sh, monkeypatch, format, mapper):
    stock, own = (mf.Words, OwnWords) if mapper in MAPPERS else (mf.Phrases, OwnPhrases)
    make = MAPPERS.get(mapper, lambda kind: kind(["the cat", "悟空", "t$"], regex=mapper == "patterns"))
    input = written(sh, format)
    expected = list(mf.Job(make(own), mf.Sum(), input=input).run("in", engine=mf.Inline()))
    monkeypatch.setattr(stock, "map", None)
    job = mf.Job(make(stock), mf.Sum(), input=input)
    assert "straight from bytes" in job.explain()
    assert expected and list(job.run("in", engine=mf.Inline())) == expected


@pytest.mark.parametrize(
    ("arguments", "plan"),
    [
        (["t.csv", "--field", "a"], "batches of cells\n  map      Words: counted straight from bytes"),
        (["t.csv", "--field", "a", "--pattern", r"(a)\1"], "Words: called for each record"),
    ],
)
def test_the_plan_shown_is_that_of_the_real_input(sh, arguments, plan):
    sh.write("t.csv", "a,b\nx y,1\n")
    assert plan in sh.run("words", *arguments, "-v").stderr.decode()


@pytest.mark.parametrize("fold", [mf.Sum(), mf.Count(), mf.Min(), mf.Max(), mf.Mean()])
def test_every_stock_fold_is_done_in_the_table_and_ranked_with_no_sort(fold):
    plan = mf.Job(lambda key, value: [(key, value)], fold).top(3).explain()
    assert "inside the hash table" in plan and "no sort" in plan


def test_every_format_of_mapfolds_declares_that_it_is():
    for package in ("formats", "jobs"):
        path = import_module(f"mapfold.{package}").__path__
        for module in pkgutil.walk_packages(path, f"mapfold.{package}."):
            for thing in vars(import_module(module.name)).values():
                if isinstance(thing, type) and issubclass(thing, (mf.InputFormat, mf.OutputFormat)):
                    assert is_built_in(thing), thing
    assert not is_built_in(OwnWords())


def test_a_kernels_traceback_names_its_own_file_and_line():
    with pytest.raises(mf.Error) as raised:
        key_bytes([])
    last = traceback.extract_tb(raised.tb)[-1]
    assert last.filename == "mapfold/kernels/codec/keys.py"
    assert "raise" in Path(mf.__file__).parents[1].joinpath(last.filename).read_text().split("\n")[last.lineno - 1]


@pytest.mark.parametrize("job", [mf.jobs.words(), mf.Job(lambda key, line: [(line, 1)], mf.Sum())])
def test_a_tasks_tables_are_freed_without_the_garbage_collector(sh, job):
    def sinks():
        return sum(issubclass(type(each), Sink) for each in gc.get_objects())

    with collection_paused():
        before = sinks()
        job.run(sh.write("a", "x y\n"), engine=mf.Inline()).close()
        assert sinks() == before
