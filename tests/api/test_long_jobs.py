"""Slow mappers, stored pairs, checkpoints, and what a job tells of itself."""

import gzip
import os
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mapfold as mf
from mapfold.cli import reporting


def slow(key, value):
    time.sleep(0.01)
    yield 1 / (int(value["n"] if isinstance(value, dict) else value) - 70), os.getpid()


@pytest.mark.parametrize("kind", ["gzip", "parquet", "batches", "step"])
def test_a_slow_function_is_shared_and_keeps_its_order(sh, kind):
    source, job = sh.write("a.gz", gzip.compress(b"".join(b"%d\n" % n for n in range(80)))), mf.Job(slow)
    if kind == "parquet":
        pq.write_table(pa.table({"n": range(80)}), source := "a.parquet")
        job = job.replace(input=mf.Parquet())
    elif kind == "batches":
        job = mf.Job(mf.batched(4)(lambda keys, lines: [next(slow(0, line)) for line in lines]))
    elif kind == "step":
        job = mf.Job().then(job)
    result = job.run(source, engine=mf.Local(2), skip_bad=True)
    assert [key for key, _ in result] == [1 / (n - 70) for n in range(80) if n != 70]
    assert len({worker for _, worker in result}) == 2
    assert (result.summary.records, result.summary.skipped) == (80, 1)
    assert kind == "step" or " 71: " in result.summary.skipped_examples[0]


def test_progress_moves_and_is_logged_during_a_slow_mapper(sh, monkeypatch, capfd):
    monkeypatch.setattr(reporting, "_SECONDS_BETWEEN_LINES", 0)
    with pytest.raises(SystemExit):
        mf.main(mf.Job(slow), [sh.write("a", "1\n" * 50), "--engine", "inline", "-o", "out"])
    assert len({line.split()[1] for line in capfd.readouterr().err.splitlines() if line.startswith("map: ")}) > 3


def test_workers_divide_the_threads_of_libraries(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    job = mf.Job(lambda *_: [(os.environ["OMP_NUM_THREADS"], 1)])
    assert dict(job.run(mf.Items([(0, 0)]), engine=mf.Local(os.cpu_count()))) == {"1": 1}


def test_stored_classes_of_a_script_are_those_of_the_next(sh):
    start = """
        import dataclasses, mapfold as mf
        @dataclasses.dataclass
        class Sale:
            price: int
    """
    sh.python(start + "    mf.Job(lambda k, v: [(k, Sale(v))], output=mf.Stored()).run(mf.Items({'a': 1}), 'saved')")
    assert sh.python(start + "    print(dict(mf.Job(input=mf.Stored()).run('saved')) == {'a': Sale(1)})") == ["True"]
    assert sh.python("import mapfold as mf; print(*mf.Job(input=mf.Stored()).run('saved'))") == ["('a', Sale(price=1))"]


def test_stored_pairs_are_cut_and_damage_is_refused(sh):
    pairs, engine = [(n, {n}) for n in range(300)], mf.Inline(split_size=200)
    mf.Job(output=mf.Stored()).run(mf.Items(pairs), "saved", engine=engine)
    assert list(mf.Job(input=mf.Stored()).run("saved", engine=engine)) == pairs
    whole = Path("saved/part-m-00000").read_bytes()
    damaged = {whole[:-8]: "cut short", whole[:40] + b"??" + whole[42:]: "damaged", b"text\n": "did not write"}
    for data, message in {**damaged, whole.replace(b"pairs 1", b"pairs 2"): "later mapfold"}.items():
        with pytest.raises(mf.InputError, match=message):
            mf.Job(input=mf.Stored()).run(sh.write("bad", data), engine=engine)


FILES = {
    "a.txt": "a\n",
    "side.txt": "side1",
    "rules.py": "WEIGHT = 'rule1'\ndef weight():\n    return WEIGHT\n",
    "late.py": "import deeper\n",
    "deeper.py": "NAME = 'deep1'\n",
    "job.py": """import os, mapfold as mf, rules
SEEN = {'set1', 'x', 'y'}
class First(mf.Mapper):
    def map(self, offset, line):
        import late
        self.counters['lines'] += 1
        side = self.files['side.txt'].read_text()
        yield (line, rules.weight(), late.deeper.NAME, side, min(SEEN), os.getenv('MOOD'), 'code1'), 1
job = mf.Job(First(), mf.Sum(), files=['side.txt']).then(mf.Job(lambda key, n: [(key, 'last1')]))
""",
}


def test_a_step_is_reused_only_while_all_that_it_reaches_is_the_same(sh):
    def resumed(*options, **env):
        arguments = "run", "job.py", "a.txt", "--checkpoint", "steps", "--engine", "inline", *options
        done = sh.run(*arguments, env={"PYTHONDONTWRITEBYTECODE": "1", **env})
        assert done.returncode == 0 and b"counter lines: 1\n" in done.stderr, done.stderr
        return done.stdout.decode(), done.stderr.count(b"1 step taken") + 2 * done.stderr.count(b"2 steps taken")

    for name, text in FILES.items():
        sh.write(name, text)
    first, _ = resumed()
    sh.write("job.py", "# moved down\n" + sh.read("job.py"))
    assert resumed() == (first, 2)
    edits = [("job.py", "last"), ("job.py", "code"), ("job.py", "set"), ("rules.py", "rule"), ("deeper.py", "deep")]
    for name, word in [*edits, ("side.txt", "side")]:
        sh.write(name, sh.read(name).replace(f"{word}1", f"{word}2"))
        output, steps = resumed()
        assert (f"{word}2" in output, steps) == (True, word == "last")
    assert resumed(MOOD="glad")[1] == resumed("-D", "a=b", MOOD="glad")[1] == 0


def test_a_checkpoint_keeps_partitions_and_spares_other_folders(sh):
    job, source = mf.Job(reducer=mf.Sum(), partitions=2), mf.Items({"a": 1, "b": 2})
    for steps, to in enumerate(["one", "two"]):
        assert job.run(source, to, checkpoint="deep/steps").summary.resumed == steps
        assert [sh.read(f"{to}/part-r-0000{n}") for n in range(2)] == ["a\t1\n", "b\t2\n"]
    assert dict(job.run(mf.Items({"a": 5}), checkpoint="deep/steps")) == {"a": 5}
    job.run(source, "mine/step-1")
    with pytest.raises(mf.OutputError, match="not a checkpoint"):
        job.run(source, checkpoint="mine")


def test_figures_and_the_step_are_told_when_a_job_fails(sh):
    sh.write("job.py", "import mapfold as mf\njob = mf.Job(reducer=mf.Count()).then(mf.Job(lambda k, v: 1 / 0))")
    told = sh.fails("run", "job.py", sh.write("a", "a\n"), "-v", "--profile")
    for text in "1 task on 1 worker, slowest", "bytes shuffled, 0 spills", "step 2: the mapper", "0 in step 1":
        assert text in told


def test_keys_as_folders_of_compressed_parts(sh):
    compress = "mapreduce.output.fileoutputformat.compress"
    config = {compress: True, f"{compress}.codec": "org.apache.hadoop.io.compress.GzipCodec"}
    job = mf.Job(partitioner=mf.key_as_folder, output=mf.JsonLines())
    for _ in range(2):
        job.run(mf.Items([("en", {"n": 2}), ("zh", {"n": 3}), ("en", {"n": 1})]), "out", config=config, overwrite=True)
    assert gzip.decompress(Path("out/en/part-r-00000.jsonl.gz").read_bytes()) == b'{"n":2}\n{"n":1}\n'


def test_config_is_empty_in_a_unit_test_but_missing_in_init():
    class Early(mf.Mapper):
        def __init__(self):
            self.least = self.config.get("least")

    assert (mf.Reducer().config, mf.Reducer().partition, mf.Mapper().split.name) == ({}, 0, "input")
    with pytest.raises(AttributeError, match="config"):
        Early()
