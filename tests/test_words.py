"""Tokens, and the jobs that count and index them."""

import json
import random
import shutil
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import engines, texts

import mapfold as mf
from mapfold.text import tokenizer

STORED_INDEX = Path(__file__).with_name("index-v1")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("The 'CAT'--dog_2! rock’n'roll o'' it", {}, "the cat dog 2 rock'n'roll o it"),
        ("Café cafe\u0301\u00a0МИР हिन्दी ΟΔΟΣ.Α", {}, "café café мир हिन्दी οδος α"),
        ("I ❤\ufe0f a\u2260b a=\u0338b", {}, "i a b a b"),
        ("我们喜欢北京。北京Hadoop3集群", {}, "我们 喜欢 北京 北京 hadoop3 集群"),
        ("The the", {"keep_case": True}, "The the"),
        ("The Cat’s\u3000toy.", {"tokens": "space"}, "The Cat’s toy."),
        ("天天，E\u0301 हि!", {"tokens": "chars"}, "天 天 é हि"),
        ("#Rain and #雨", {"pattern": r"#(\w+)"}, "rain 雨"),
        ("a1 b22", {"pattern": r"\d*"}, "1 22"),
        ("The DON'T cafe\u0301 x", {"stopwords": ["the", "Don’t", "CAFÉ"]}, "x"),
        ("云原生数仓很快", {"dictionary": ["云原生数仓 99 n"]}, "云原生数仓 很快"),
        ("去唱卡拉ok学C++和abc++", {"dictionary": ["卡拉OK n", "C++"]}, "去 唱 卡拉ok 学 c++ 和 abc"),
    ],
)
def test_tokens(text, options, expected):
    assert mf.Tokenizer(**options)(text) == expected.split()


def test_a_dictionary_does_not_leak_into_other_jobs():
    before = mf.Tokenizer()("云原生数仓")
    mf.Tokenizer(dictionary=["云原生数仓"])("云原生数仓")
    assert mf.Tokenizer()("云原生数仓") == before != ["云原生数仓"]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("I don't run. We 'sat' down now", {}, ["i don't", "don't run", "down now"]),
        ("a b the c d", {"stopwords": ["the"]}, ["a b", "c d"]),
        ("a, b c", {"tokens": "space"}, ["a, b", "b c"]),
        ("天天向，上", {"tokens": "chars"}, ["天 天", "天 向"]),
        ("我们喜欢北京。你好", {}, ["我们 喜欢", "喜欢 北京"]),
        ("use C++ now, ok", {"dictionary": ["c++"]}, ["use c++", "c++ now"]),
    ],
)
def test_ngrams(text, options, expected):
    assert list(mf.Tokenizer(**options).ngrams(text, 2)) == expected


@settings(max_examples=5 * settings.default.max_examples)
@given(texts, st.sampled_from(tokenizer.KINDS), st.booleans(), st.sampled_from([(), ("a", "é")]))
def test_every_short_cut_agrees_with_the_rules(text, kind, keep_case, stopwords):
    tokens = mf.Tokenizer(kind, keep_case=keep_case, stopwords=stopwords)
    text = text.replace("\x7f", "\ud800")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokenizer, "_PORTION", 3)
        assert list(tokens.stream(text)) == list(tokens.ngrams(text, 1)) == tokens(text) == tokens.tokens_by_rule(text)
    assert list(tokens.ngrams(text, 2)) == [f"{a} {b}" for run in tokens.runs_by_rule(text) for a, b in pairwise(run)]


@pytest.mark.parametrize("kind", tokenizer.KINDS)
def test_every_character_has_the_role_that_the_rules_give_it(kind):
    tokens = mf.Tokenizer(kind)
    characters = [chr(code) for code in range(0x10000) if not 0x4E10 < code < 0x9FF0 and not 0xAC40 < code < 0xD790]
    for start in range(0, len(characters), 2000):
        text = " ".join(f"A{each} {each}가{each}'{each}" for each in characters[start : start + 2000])
        assert tokens(text) == tokens.tokens_by_rule(text)
        assert list(tokens.ngrams(text, 2)) == [
            " ".join(two) for run in tokens.runs_by_rule(text) for two in pairwise(run)
        ]


@pytest.mark.kernels
@pytest.mark.parametrize(("ngram", "memory"), [(1, "64M"), (2, "64M"), (1, "200K")])
def test_more_distinct_words_than_a_table_is_let_hold(sh, ngram, memory):
    draw = random.Random(1)
    words = [f"{draw.choice(['W', 'Слово', 'x' * 40])}{int(1e6 ** draw.random())}" for _ in range(240_000)]
    lower = [word.lower() for word in words]
    counts = Counter(lower if ngram == 1 else map(" ".join, pairwise(lower)))
    expected = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    path, engine = sh.write("a", " ".join(words)), mf.Inline(memory=memory)
    for n in None, 300:
        result = mf.jobs.words(mf.Words(ngram=ngram), n=n).run(path, engine=engine)
        assert (list(result), result.summary.keys) == (expected[:n], len(counts))


@pytest.mark.kernels
@pytest.mark.parametrize(("ngram", "top"), [(1, [("7", 3), ("8", 3)]), (2, [("7 8", 3), ("0 1", 1)])])
def test_so_many_new_words_that_the_table_is_left_out(sh, ngram, top):
    path = sh.write("a", " ".join(map(str, range(700_000))) + "\n7 8\n7 8")
    result = mf.jobs.words(mf.Words(ngram=ngram), n=2).run(path, engine=mf.Inline(split_size="64M"))
    assert (list(result), result.summary.keys, result.summary.pairs) == (top, 700_001 - ngram, 700_007 - 3 * ngram)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "b 4, a 2, c 2, d 1"),
        ("-n 2", "b 4, a 2"),
        ("--min-count 2 --sort item", "a 2, b 4, c 2"),
        ("--sort item -n 1 --partitions 3", "a 2"),
        ("--once", "b 3, a 2, c 1, d 1"),
        ("--once --format paragraphs", "a 2, b 2, c 1, d 1"),
        ("--once --format files -n 2", "a 1, b 1"),
        ("--ngram 3", "b b a 1, b c c 1"),
        ("--stopwords stop", "c 2, d 1"),
    ],
)
def test_words_command(sh, options, expected):
    sh.write("stop", "\ufeff A \r\n\r\nb\r\n")
    rows = sh.lines("words", sh.write("text", "B b a\nb c c\n\nb, a. d"), *options.split())
    assert ", ".join(rows).replace("\t", " ") == expected


@pytest.mark.parametrize(
    ("encoding", "given", "word"),
    [
        *[("gbk", "GBK", "東"), ("gb18030", "gb18030", "𠀀"), ("big5", "big5", "許"), ("shift_jis", "sjis", "表")],
        *[("cp1252", "windows-1252", "œuf"), ("cp1251", "cp1251", "мир"), ("utf-16-le", "utf-16", "上")],
        *[("utf-16", None, "上"), ("utf-32", None, "上"), ("utf-8-sig", "gbk", "上")],
    ],
)
def test_encodings(sh, encoding, given, word):
    sh.write("a", f"{word}\r\n{word} {word}\r".encode(encoding))
    for size in 1, "1M":
        job = mf.jobs.words(input=mf.Records(encoding=given))
        assert list(job.run("a", engine=mf.Inline(split_size=size))) == [(word, 3)]


@given(st.lists(st.tuples(texts, st.sampled_from(["utf-8"] * 5 + ["utf-8-sig", "utf-16"])), max_size=6), engines)
def test_small_files_count_as_they_do_one_by_one(files, engine):
    job = mf.jobs.words(mf.Words(ngram=2))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(files))]
        for path, (text, encoding) in zip(paths, files, strict=True):
            path.write_bytes(text.encode(encoding))
        together, apart = job.run(folder, engine=engine), [job.run(path, engine=mf.Inline()) for path in paths]
    assert dict(together) == sum((Counter(dict(result)) for result in apart), Counter())
    assert together.summary.records == sum(result.summary.records for result in apart)


@pytest.mark.parametrize(("data", "message"), [(b"ok\n\xe6\x82", "b, line 2: the bytes"), (bytes(9), "b is binary")])
def test_a_bad_file_among_small_ones_is_named(sh, data, message):
    paths = [sh.write("a", "x"), sh.write("b", data), sh.write("c", b"\x9f")]
    with pytest.raises(mf.InputError, match=message):
        mf.jobs.words().run(paths)


def test_a_list_must_be_utf8(sh):
    with pytest.raises(mf.InputError, match="stop, line 2: a list must be UTF-8"):
        mf.Words(stopwords=sh.write("stop", "a\n悟空\n".encode("gbk")))


def test_a_subclass_of_words_is_really_called(sh):
    class Reversed(mf.Words):
        def map(self, key, line):
            return super().map(key, line[::-1])

    assert list(mf.Job(Reversed(), mf.Sum()).run(sh.write("a", "ab"))) == [("ba", 1)]


def test_a_tab_in_a_token_keeps_the_row_a_row(sh):
    sh.write("a", "x\ty,x\\a,x z")
    assert sh.lines("words", "a", "--pattern", "[^,]+") == ["x\\ty\t1", "x z\t1", "x\\a\t1"]
    sh.lines("index", "a", "--pattern", "[^,]+", "-o", "index")
    assert [entry.total for entry in mf.jobs.lookup("index", ["x\ty", "X z", "x\\a"])] == [1, 1, 1]


@given(st.lists(texts, max_size=3), engines, st.sampled_from(["words", "space"]), st.sampled_from([1, 3]))
def test_lookup_finds_every_word_that_was_indexed(some, engine, kind, partitions):
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{name}" for name in ["b", "a:1", "悟"][: len(some)]]
        expected = {}
        for path, text in sorted(zip(paths, some, strict=True)):
            Path(path).write_bytes(f"\ufeff{text}".encode())
            for word, count in Counter(mf.Tokenizer(kind)(text)).items():
                expected.setdefault(word, {})[path] = count
        job = mf.jobs.index(mf.Words(kind)).replace(partitions=partitions)
        assert len(job.run(paths, f"{folder}/index", engine=engine, keep=False)) == len(expected)
        for word in [*expected, "0", "absent", "𠀀"]:
            [entry] = mf.jobs.lookup(f"{folder}/index", [word])
            files = expected.get(word, {})
            assert (entry.word, entry.total, list(entry.files.items())) == (
                word,
                sum(files.values()),
                list(files.items()),
            )


def test_an_index_of_version_1_opens(sh):
    assert sh.lines("lookup", STORED_INDEX, "Slips,", "苹果", "沙师弟") == [
        "slips\t4\tsample/harvest.txt:4",
        "苹果\t4\tsample/秋收.txt:4",
        "沙师弟\t0",
    ]


def test_lookup_refuses_what_it_cannot_trust(sh):
    def damaged(name, change):
        shutil.rmtree("index", ignore_errors=True)
        path = Path(shutil.copytree(STORED_INDEX, "index"), name)
        path.write_bytes(change(path.read_bytes())) if change else path.unlink()
        return sh.fails("lookup", "index", "the", "a")

    newer = lambda data: json.dumps({**json.loads(data), "version": 2}).encode()  # noqa: E731
    assert "upgrade mapfold" in damaged("_mapfold.json", newer)
    assert "not an index" in damaged("_SUCCESS", None)
    assert "part-r-00000" in damaged("part-r-00000", None)
    assert "cut short" in damaged("part-r-00000", lambda data: data[:-3])
    assert "mapfold index INPUT -o FOLDER" in sh.fails("lookup", "nowhere", "a")
