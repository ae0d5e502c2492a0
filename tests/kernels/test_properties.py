"""Every path of the engine against the model, under tiny splits and tiny budgets."""

import bz2
import gzip
import io
import random
import tempfile
from collections import Counter
from pathlib import Path

import model
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from strategies import InProcess, amounts, engines, keys, pairs, texts

import mapfold as mf
from mapfold.kernels import count_filled_lines, count_lines, is_utf8, key_bytes


def collect(key, values):
    yield key, list(values)


def total(key, values):
    yield key, sum(values)


def first_only(key, values):
    yield key, next(values)


class Gather(mf.Fold):
    """Sensitive to order, so that it shows states merged the wrong way round."""

    def start(self):
        return []

    def add(self, state, value):
        return [*state, value]

    def merge(self, earlier, later):
        return earlier + later

    def finish(self, state):
        return tuple(state)


class Collect(mf.Reducer):
    def reduce(self, key, values):
        yield key, list(values)


def same(actual, expected):
    """By repr, which tells 1 from 1.0 and True."""
    assert repr(list(actual)) == repr(list(expected))


def run_on_files(job, files, engine, **options):
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        result = job.run(folder, engine=engine, **options)
        return list(result), result.summary


@given(st.lists(st.one_of(keys, st.decimals(-2, 2, places=2)), max_size=12))
def test_key_bytes_are_equal_and_ordered_as_keys_are(some):
    for left in some:
        for right in some:
            assert (key_bytes(left) == key_bytes(right)) == (left == right)
            assert (key_bytes(left) < key_bytes(right)) == (model.order(left) < model.order(right))


@given(pairs(), engines, st.sampled_from([None, collect, first_only, Gather(), mf.Count()]))
def test_grouping(data, engine, reducer):
    same(mf.Job(None, reducer).run(mf.Items(data), engine=engine), model.run(data, None, reducer))


@given(pairs(values=amounts), engines, st.sampled_from([mf.Sum(), mf.Min(), mf.Max(), mf.Mean()]))
def test_stock_folds(data, engine, fold):
    same(mf.Job(None, fold).run(mf.Items(data), engine=engine), model.run(data, None, fold))


@given(pairs(values=st.tuples(amounts, st.tuples(amounts))), engines)
def test_sums_of_tuples(data, engine):
    def add_up(key, values):
        values = list(values)
        yield key, (sum(value[0] for value in values), (sum(value[1][0] for value in values),))

    same(mf.Job(None, mf.Sum()).run(mf.Items(data), engine=engine), model.run(data, None, add_up))


@given(pairs(values=amounts), engines, st.sampled_from([total, mf.Sum()]), st.sampled_from([total, mf.Sum()]))
def test_a_combiner_changes_nothing(data, engine, combiner, reducer):
    same(mf.Job(None, reducer, combiner=combiner).run(mf.Items(data), engine=engine), model.run(data, None, total))


@given(
    pairs(st.tuples(keys, keys), amounts),
    engines,
    st.sampled_from([0, 1]),
    st.sampled_from(
        [(collect, None), (Gather(), None), (mf.Sum(), None), (mf.Count(), None), (total, total), (total, mf.Sum())]
    ),
)
def test_secondary_sort(data, engine, place, parts):
    reducer, combiner = parts
    job = mf.Job(None, reducer, combiner=combiner, group_by=lambda key: key[place])
    same(job.run(mf.Items(data), engine=engine), model.run(data, None, reducer, lambda key: key[place]))


@given(
    pairs(st.text("ab悟é", max_size=20), amounts),
    engines,
    st.sampled_from([2, 7, 300]),
    st.sampled_from([collect, Collect()]),
)
def test_hash_partitions(data, engine, count, reducer):
    expected = model.run(data, None, collect, None, model.hadoop_partition, count)
    same(mf.Job(None, reducer, partitions=count).run(mf.Items(data), engine=engine), expected)


@given(pairs(values=amounts), engines, st.sampled_from([None, collect, Collect(), mf.Sum()]))
def test_a_partitioner_with_indexes_and_names(data, engine, reducer):
    def partitioner(key, count):
        return [2, "a", "a/b", 0, "悟"][len(key_bytes(key)) % 5]

    expected = model.run(data, None, collect if isinstance(reducer, Collect) else reducer, None, partitioner, 3)
    same(mf.Job(None, reducer, partitioner=partitioner, partitions=3).run(mf.Items(data), engine=engine), expected)


@given(pairs(values=keys), engines, st.sampled_from([None, 0, 1, 3, 100]))
@example([(None, -(2**63))], mf.Inline(), None)
def test_top(data, engine, n):
    same(mf.Job().top(n).run(mf.Items(data), engine=engine), model.top(data, n))
    by_key = sorted(data, key=lambda pair: model.order(pair[0]))[:n]
    same(mf.Job().top(n, by="key").run(mf.Items(data), engine=engine), by_key)


@given(pairs(values=st.none()), engines, st.sampled_from([None, 0, 2]), st.sampled_from([1, 2]), st.booleans())
def test_counts_are_ranked_without_a_sorted_shuffle(data, engine, n, least, by_value):
    records = mf.Items([(0, (key, "x")) for key, _ in data])
    job = mf.jobs.top(n=n, min_count=least, sort="count" if by_value else "item").replace(partitions=3)
    assert "no sort" in job.explain()
    counts = [pair for pair in model.run([((key, "x"), 1) for key, _ in data], None, total) if pair[1] >= least]
    same(job.run(records, engine=engine), model.top(counts, n) if by_value else counts[:n])


@given(pairs(values=st.integers(0, 3)), engines, st.sampled_from([1, 4]), st.sampled_from([6, None]))
def test_a_chain(data, engine, partitions, n):
    def swap(key, value):
        yield value, key

    job = mf.Job(None, mf.Sum(), partitions=partitions).top(n).then(mf.Job(swap, collect))
    expected = model.run(model.top(model.run(data, None, total), n), swap, collect)
    same(job.run(mf.Items(data), engine=engine), expected)


@given(
    st.lists(texts, max_size=3), engines, st.sampled_from(["utf-8", "gb18030"]), st.sampled_from(["", ".gz", ".bz2"])
)
def test_lines(some, engine, encoding, suffix):
    plain = [
        text.removeprefix("\ufeff" * (encoding != "utf-8")).lstrip("\ufeff" * (encoding != "utf-8")).encode(encoding)
        for text in some
    ]
    compress = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress}[suffix]
    files = {f"{number}{suffix}": compress(data) for number, data in enumerate(plain)}
    records, _ = run_on_files(mf.Job(input=mf.Lines(encoding)), files, engine)
    assert records == [record for data in plain for record in model.lines(data, encoding)]


@given(texts, engines, st.sampled_from(["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]))
def test_lines_of_wide_encodings(text, engine, encoding):
    records, _ = run_on_files(mf.Job(), {"a": f"\ufeff.{text}".encode(encoding)}, engine)
    assert records == model.lines(f".{text}".encode())


@given(texts, engines)
def test_paragraphs(text, engine):
    expected, after_blank = [], True
    for offset, line in model.lines(text.encode()):
        if line.strip():
            expected.append((offset, line) if after_blank else (expected[-1][0], f"{expected.pop()[1]}\n{line}"))
        after_blank = not line.strip()
    assert run_on_files(mf.Job(input=mf.Paragraphs()), {"a": text.encode()}, engine)[0] == expected


WORDS = [
    mf.Words(),
    mf.Words("space"),
    mf.Words("chars"),
    mf.Words(keep_case=True),
    mf.Words(stopwords=["A", "é", "北京"]),
    mf.Words("space", stopwords=["a"]),
    mf.Words(ngram=2),
    mf.Words(ngram=3, stopwords=["b"]),
    mf.Words("space", ngram=2),
    mf.Words("chars", ngram=2),
]


@settings(max_examples=3 * settings.default.max_examples)
@given(st.lists(texts, max_size=3), engines, st.sampled_from(WORDS), st.sampled_from([mf.Sum(), mf.Count()]))
def test_counting_from_bytes_equals_the_mapper(some, engine, mapper, fold):
    files = {str(number): text.encode() for number, text in enumerate(some)}
    records = [record for data in files.values() for record in model.lines(data)]
    counts, summary = run_on_files(mf.Job(mapper, fold), files, engine)
    assert counts == model.run(records, mapper.map, total)
    assert (summary.records, summary.pairs) == (len(records), sum(count for _, count in counts))


@given(st.lists(st.one_of(texts.map(str.encode), st.just(b"\xff")), max_size=6), engines)
def test_skipping_bad_lines_is_the_same_on_both_paths(parts, engine):
    data = b"." + b"".join(parts)
    lines = [line for _, line in model.lines(data, "latin-1")]
    decoded = [line.encode("latin-1").decode().lstrip("\ufeff") for line in lines if "\xff" not in line]
    good = Counter(word for line in decoded for word in line.split())
    for mapper in mf.Words("space"), lambda _, line: [(word, 1) for word in line.split()]:
        counts, summary = run_on_files(mf.Job(mapper, mf.Sum()), {"a": data}, engine, skip_bad=True)
        assert (dict(counts), summary.skipped) == (good, sum("\xff" in line for line in lines))


@given(texts, texts, engines, st.sampled_from(["a", "a.gz"]))
def test_an_error_names_its_line(before, after, engine, name):
    data = f"{before}\n".encode() + b"\xff" + after.encode()
    with pytest.raises(mf.InputError, match=f"{name}, line {len(model.lines(f'{before}{chr(10)}'.encode())) + 1}:"):
        run_on_files(mf.Job(), {name: gzip.compress(data) if name == "a.gz" else data}, engine)


@settings(max_examples=10 * settings.default.max_examples)
@given(
    st.lists(
        st.sampled_from(
            [
                b"a" * 62,
                b"\r",
                b"\n",
                b" \t",
                *(
                    bytes([byte])
                    for byte in b"\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5"
                ),
                "é悟\U0001f600".encode(),
            ]
        ),
        max_size=8,
    )
)
def test_block_checks(parts):
    data = b"".join(parts)
    lines = [line for _, line in model.lines(b"." + data, "latin-1")]
    assert is_utf8(bytearray(data)) == (data.decode(errors="ignore").encode() == data)
    assert count_lines(bytearray(b"." + data)) == len(lines)
    assert count_filled_lines(bytearray(b"." + data)) == sum(bool(line.strip(" \t")) for line in lines)


@pytest.mark.kernels
@pytest.mark.parametrize(
    "engine",
    [mf.Local(3, memory="300K", split_size="20K"), mf.Local(2), InProcess(2, memory="20K"), mf.Inline()],
    ids=["spilling", "local", "many runs", "inline"],
)
def test_many_keys_give_the_same_bytes_everywhere(sh, engine):
    rng = random.Random(7)
    vocabulary = ["".join(rng.choices("abc悟", k=rng.choice([2, 6, 9, 20]))) for _ in range(30_000)]
    text = "\n".join(" ".join(rng.choices(vocabulary, k=10)) for _ in range(6000))
    counts = Counter(text.split())
    sh.write("a.txt", text)

    def split(offset, line):
        return [(word, 1) for word in line.split()]

    for job, expected in [
        (mf.Job(mf.Words("space"), mf.Sum()).top(), model.top(counts.items())),
        (mf.Job(split, mf.Sum()).top(5), model.top(counts.items(), 5)),
        (mf.Job(split, total), sorted(counts.items())),
        (mf.Job(split, total, combiner=total), sorted(counts.items())),
    ]:
        file = io.BytesIO()
        job.run("a.txt", file, engine=engine, keep=False)
        assert file.getvalue().decode() == "".join(f"{word}\t{count}\n" for word, count in expected)


@pytest.mark.kernels
@pytest.mark.parametrize("engine", [InProcess(1), InProcess(3, memory="600K")])
def test_ranking_a_fold_keeps_ties_in_key_order(engine):
    data = [(f"k{n * 7919 % 50_000}", n % 3) for n in range(50_000)]
    assert list(mf.Job(None, mf.Sum()).top().run(mf.Items(data), engine=engine)) == model.top(data)


def test_top_drops_only_what_cannot_be_among_the_first():
    rng = random.Random(3)
    data = [(rng.randrange(1000), rng.randrange(1000) + index // 100) for index in range(60_000)]
    assert list(mf.Job().top(50).run(mf.Items(data), engine=InProcess(1))) == model.top(data, 50)
