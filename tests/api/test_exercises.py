"""The course exercises, on made-up input, each against another way to the same answer."""

import csv
import importlib
import math
import random
import sqlite3
from collections import defaultdict
from contextlib import closing
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy
import pytest

import mapfold as mf

ENGINE = mf.Inline(split_size=200)


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    return importlib.import_module


@pytest.fixture
def chance():
    return random.Random(8)


def write(sh, name, lines):
    return sh.write(name, "".join(f"{line}\n" for line in lines))


def parts(folder):
    paths = sorted(Path(folder).rglob("part-*"))
    return {str(path.relative_to(folder)): path.read_text("utf-8").splitlines() for path in paths}


def test_join_equals_a_left_join_in_sql(sh, example, chance):
    shops = [(f"s{n}", f'Shop, "{n}"', chance.choice(["Oslo", "成都"])) for n in range(12)]
    orders = [(str(n), f"s{chance.randrange(2, 15)}", f"item {n}", "1.50") for n in range(60)]
    with closing(sqlite3.connect(":memory:")) as database:
        for name, header, rows in ("shops", "shop,name,city", shops), ("orders", "order,shop,item,amount", orders):
            with open(f"{name}.csv", "w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([header.split(","), *rows])
            database.execute(f"create table {name} ({header.replace('order', 'id')})")
            database.executemany(f"insert into {name} values ({','.join('?' * len(rows[0]))})", rows)
        query = "select id, ifnull(name, ''), ifnull(city, ''), item, amount from orders left join shops using (shop)"
        expected = database.execute(query).fetchall()
    result = example("join").job.replace(partitions=3).run(["orders.csv", "shops.csv"], engine=ENGINE)
    assert sorted((order, *rest) for order, rest in result) == sorted(expected)


def test_distinct(sh, example, chance):
    lines = [f"day {chance.randrange(30)}" for _ in range(200)]
    sources = [write(sh, "a", [*lines[:100], ""]), write(sh, "b", lines[100:])]
    example("distinct").job.run(sources, "out.txt", engine=ENGINE)
    assert sh.read("out.txt").splitlines() == sorted(set(lines))


@pytest.mark.parametrize("name", ["job", "by_range"])
def test_global_sort(sh, example, chance, name):
    numbers = [chance.randrange(-50, 200) for _ in range(300)]
    getattr(example("global_sort"), name).run(write(sh, "in", numbers), "out", engine=ENGINE)
    written = list(parts("out").values())
    assert len(written) == 3 and all(written)
    assert [int(line) for part in written for line in part] == sorted(numbers)


def test_tf_idf(sh, example, chance):
    documents = {f"in/{n}": chance.choices("abcdefghijkl", k=4 * n) for n in range(5)}
    for path, words in documents.items():
        write(sh, path, words)
    expected = {
        (word, path): words.count(word) / len(words) * math.log(5 / sum(word in each for each in documents.values()))
        for path, words in documents.items()
        for word in words
    }
    weights = dict(example("tf_idf").tf_idf(["in"]))
    assert weights == pytest.approx(expected, abs=1e-4)
    assert list(weights.values()) == sorted(weights.values(), reverse=True)


def test_page_rank_solves_the_linear_system(sh, example, chance):
    edges = [(source, chance.randrange(10)) for source in range(8) for _ in range(3)] + [(0, 8), (1, 9)]
    links = numpy.zeros((10, 10))
    for source, target in edges:
        links[target, source] = 1
    links[:, 8:] = 1  # the last two pages link nowhere
    expected = numpy.linalg.solve(numpy.eye(10) - 0.85 * links / links.sum(axis=0), numpy.full(10, 0.15))
    ranks = example("page_rank").page_rank([write(sh, "in", (f"{a} {b}" for a, b in edges))], 20, mf.Inline())
    assert {int(page): rank for page, rank in ranks} == pytest.approx(dict(enumerate(expected)), abs=1e-3)


def test_common_friends(sh, example, chance):
    friends = {person: set(chance.sample("ABCDEFGHIJ", at % 5)) - {person} for at, person in enumerate("ABCDEFGHIJ")}
    source = write(sh, "in", (f"{person}:{','.join(sorted(some))}" for person, some in friends.items()))
    shared = {(a, b): ",".join(sorted(friends[a] & friends[b])) for a, b in combinations(friends, 2)}
    assert dict(example("common_friends").job.run(source, engine=ENGINE)) == {k: v for k, v in shared.items() if v}


def test_phone_traffic(sh, example, chance):
    calls = [(f"13{chance.randrange(3)}0000000{chance.randrange(4)}", n, n * n) for n in range(80)]
    lines = ["\t".join(["08:00", phone, *["example.com"] * (up % 2), str(up), str(down)]) for phone, up, down in calls]
    expected = defaultdict(list)
    for phone in sorted({call[0] for call in calls}):
        up, down = (sum(call[at] for call in calls if call[0] == phone) for at in (1, 2))
        expected[f"{phone[:3]}/part-r-00000"].append(f"{phone}\t{up}\t{down}\t{up + down}")
    example("phone_traffic").job.run(write(sh, "in", lines), "out", engine=ENGINE)
    assert parts("out") == expected


def test_keyword_in_context(sh, example):
    sh.write("a.txt", "Tea is hot, and\ntea is green. More TEA!\n\nIced tea, anyone? No teapot.\n")
    job = example("keyword_in_context").job
    assert list(job.run("a.txt", config={"word": "Tea", "width": "2"}, engine=ENGINE)) == [
        ("a.txt", "green more [tea]"),
        ("a.txt", "iced [tea] anyone no"),
        ("a.txt", "hot and [tea] is green"),
        ("a.txt", "[tea] is hot"),
    ]
    with pytest.raises(mf.Error, match="-D word=WORD"):
        job.run("a.txt", engine=ENGINE)


def test_custom_formats(sh, example, chance):
    genes = {f'<gene "{n}"> & é': "".join(chance.choices("ACGTacgt", k=25)) for n in range(6)}
    text = "".join(f">{name}\r\n{bases[:10]}\r\n\r\n{bases[10:]}\r\n" for name, bases in genes.items())
    job = example("custom_formats").job
    job.run(sh.write("in.fasta", "\ufeff" + text), "out", engine=ENGINE)
    found = {each.get("name"): float(each.get("gc")) for each in ElementTree.parse("out/part-r-00000.xml").getroot()}
    assert found == {name: sum(map(bases.count, "GCgc")) / 25 for name, bases in genes.items()}
    with pytest.raises(mf.InputError, match="before the first >name"):
        job.run(sh.write("bad.fasta", "ACGT\n" + text), engine=ENGINE)
