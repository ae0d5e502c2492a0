"""Tokens, and the jobs that count and index them."""

import json
import random
import re
import shutil
import tempfile
import tracemalloc
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import engines, texts

import mapfold as mf
from mapfold.jobs import distinct, indexing
from mapfold.kernels import as_line
from mapfold.tokens import tokenizer

STORED_INDEX = Path(__file__).parents[1] / "index-v1"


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
        ("wa\u00adter a\u2060b \u200fאב\u200e Auf\u200clage c\u200bd", {}, "water ab אב auflage c d"),
        ("کتاب\u200c\u200cها کتاب\u200c ශ්\u200dරී", {}, "کتاب\u200cها کتاب ශ්\u200dරී"),
        ("İçin I\u0307çin için", {}, "için için için"),
        ("İçin wa\u00adter x", {"stopwords": ["için", "w\u00adater"]}, "x"),
        ("İçin", {"keep_case": True}, "İçin"),
        ("\x1b[1;31merror\x1b(B\x1b[m un\x1b[01m\x1b[Kdo\x1b[5Cit", {}, "error undo it"),
        ("\x1b]8;;file:///a b\x1b\\link\x1b]8;;\a \x1b[0mab", {"tokens": "chars"}, "l i n k a b"),
        ("\x1b[31ma\u00adb 喜\n欢", {"tokens": "space"}, "\x1b[31ma\u00adb 喜 欢"),
        ("我们喜 \r\n  欢北京，喜\n\n欢 a\nb 한\n국", {}, "我们 喜欢 北京 喜 欢 a b 한 국"),
        ("経済の問題と経済", {}, "経済 の 問題 と 経済"),
        ("日本経済新聞 コーヒーカップ3個", {}, "日本 経済 新聞 コーヒー カップ 3 個"),
        ("夏目漱石、の。夏目漱石", {}, "夏目 漱石 の 夏目漱石"),
        ("中华人民共和国这样说ネコ", {}, "中华人民共和国 这样 说 ネコ"),
        ("ภาษาไทยภาษาabc๑๒ ພາສາລາວ မြန်မာစာကို ខ្ញុំទៅ", {}, "ภาษา ไทย ภาษา abc๑๒ ພາສາ ລາວ မြန်မာ စာ ကို ខ្ញុំ ទៅ"),
        ("孔明曰诸葛孔明曰", {"dictionary": ["孔明", "诸葛", "诸葛孔明\t3\tnr"]}, "孔明 曰 诸葛孔明 曰"),
        ("青山茶园红山茶园", {"dictionary": ["青山茶园 100 ORG", "红山茶园 LOC"]}, "青山茶园 红山茶园"),
        ("中华人民共和国", {"dictionary": ["中华人民共和国 0"]}, "中华 人民共和国"),
        ("経済の問題 ภาษาไทยabc", {"dictionary": ["経済の", "ภาษาไทย"]}, "経済の 問題 ภาษาไทย abc"),
        ("C++ c+ İ.T’S", {"dictionary": ["c+", "c++", "i.t's"]}, "c++ c+ i.t's"),
    ],
)
def test_tokens(text, options, expected):
    assert mf.Tokenizer(**options)(text) == expected.split()


def rules(tokens, text):
    """The tokens and the bigrams, with no short cut."""
    marked = list(tokens.by_rule(text))
    return [token for token in marked if token], [f"{a} {b}" for a, b in pairwise(marked) if a and b]


@pytest.mark.parametrize(
    "line", ["青山茶园,100,n", "青山茶园 1.5", "青山茶园 ORG 100", "孔明 曹操", "a\tb", "孔" * 256]
)
def test_a_dictionary_line_that_is_not_understood(sh, line):
    with pytest.raises(mf.InputError, match=r"names, line 4: .*(not a dictionary entry|limit of 255)"):
        mf.Words(dictionary=sh.write("names", f"New York\r\n\r\n夏目 漱石 1\r{line}\n"))
    with pytest.raises(mf.UsageError):
        mf.Words(dictionary=[line])


@given(st.text("孔明曰诸，", max_size=20), st.lists(st.text("孔明曰诸", min_size=1, max_size=3), min_size=1))
def test_a_dictionary_word_is_a_token_wherever_it_occurs(text, words):
    parts = re.split(f"({'|'.join(sorted(words, key=len, reverse=True))})", text)
    expected = [token for at, part in enumerate(parts) for token in ([part] if at % 2 else mf.Tokenizer()(part))]
    assert mf.Tokenizer(dictionary=words)(text) == expected


def test_a_segmenter_is_loaded_only_for_its_own_scripts(sh):
    assert sh.python("""
        import sys, mapfold as mf
        for text in "don’t мир", "我们喜欢學習", "の":
            mf.Tokenizer()(text)
            print(*sorted({"icu4py", "regex", "rjieba"} & set(sys.modules)))
    """) == ["", "rjieba", "icu4py regex rjieba"]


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
        ("\x1b[31mno\x1b[0m wa\u00adter\u200bhere\nnow", {}, ["no water", "water here", "here now"]),
        ("a b c", {"pattern": r"\w", "stopwords": ["c"]}, ["a b"]),
    ],
)
def test_ngrams(text, options, expected):
    assert list(mf.Tokenizer(**options).ngrams(text, 2)) == expected


@settings(max_examples=5 * settings.default.max_examples)
@given(texts, st.sampled_from(tokenizer.KINDS), st.booleans(), st.sampled_from([(), ("a", "é")]), st.booleans())
def test_every_short_cut_agrees_with_the_rules(text, kind, keep_case, stopwords, has_dictionary):
    dictionary = ["空北", "京", "題の", "ที่"] if has_dictionary and kind == "words" else []
    tokens = mf.Tokenizer(kind, keep_case=keep_case, stopwords=stopwords, dictionary=dictionary)
    text = text.replace("\x7f", "\ud800")
    words, bigrams = rules(tokens, text)
    assert (tokens(text), list(tokens.ngrams(text, 2))) == (words, bigrams)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokenizer, "_PORTION", 3)
        assert list(tokens.stream(text)) == list(tokens.ngrams(text, 1)) == words
        assert list(tokens.ngrams(text, 2)) == bigrams


@given(st.lists(texts, max_size=3), st.sampled_from(tokenizer.KINDS), st.sampled_from([1, 2]))
def test_records_can_be_counted_from_bytes_as_lines(records, kind, ngram):
    words = mf.Words(kind, ngram=ngram)
    records = [record.replace("\ufeff", "") for record in records]  # a file would lose one that starts a line
    with tempfile.TemporaryDirectory() as folder:
        lines = [as_line(record.encode(), kind != "space") for record in records]
        Path(folder, "a").write_bytes(b"\n".join([b"", *lines]))
        counts = dict(mf.jobs.words(words).run(folder, engine=mf.Inline()))
    assert counts == Counter(item for record in records for item, _ in words.map(0, record))


@pytest.mark.parametrize("kind", tokenizer.KINDS)
def test_every_character_has_the_role_that_the_rules_give_it(kind):
    tokens = mf.Tokenizer(kind)
    characters = [chr(code) for code in range(0x10000) if not 0x4E10 < code < 0x9FF0 and not 0xAC40 < code < 0xD790]
    for start in range(0, len(characters), 2000):
        text = " ".join(f"A{each} {each}가{each}'{each}問題" for each in characters[start : start + 2000])
        assert (tokens(text), list(tokens.ngrams(text, 2))) == rules(tokens, text)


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "gb18030"])
def test_a_list_honours_its_bom(sh, encoding):
    stop = sh.write("stop", "\ufeff北京\r\n\ufeffa".encode(encoding))
    assert mf.Tokenizer(stopwords=stop)("北京 a b") == ["b"]


def test_every_list_counts_and_is_spared(sh):
    lists = [("--stopwords", "a"), ("--stopwords", "b"), ("--dictionary", "c++"), ("--dictionary", "c#")]
    options = [each for option, word in lists for each in (option, sh.write(f"{word}.txt", word))]
    assert sh.lines("words", sh.write("text", "a b c++ c#"), *options) == ["c#\t1", "c++\t1"]
    assert "a.txt" in sh.fails("words", "text", *options, "-o", "a.txt", "--overwrite")
    assert "one pattern" in sh.fails("words", "text", "--pattern", "a", "--pattern", "b", status=2)


def test_chained_jobs_each_have_their_list(sh):
    first = mf.Job(mf.Words(stopwords=sh.write("1", "a")), files=mf.Words(stopwords="1").list_files)
    swap = mf.Job(lambda word, one: [(one, word)])
    job = first.then(swap).then(mf.jobs.words(mf.Words(stopwords=sh.write("2", "b"))))
    assert list(job.run(sh.write("text", "a b c"), engine=mf.Inline())) == [("c", 1)]


@pytest.mark.kernels
def test_a_long_stop_list_takes_little_room(sh):
    path = sh.write("stop", "".join(f"w{number}\n" for number in range(0, 40_000, 2)))
    mf.Tokenizer(stopwords=sh.write("short", "a"))
    tracemalloc.start()
    tokens = mf.Tokenizer(stopwords=path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * Path(path).stat().st_size
    assert tokens(" ".join(f"W{number}" for number in range(40_000))) == [f"w{n}" for n in range(1, 40_000, 2)]


@pytest.mark.parametrize(
    ("unit", "options"),
    [
        ("ab,cd ef,", {"ngram": 2}),
        ("ab cd ", {"pattern": r"\w+", "ngram": 2}),
        ("ab、cd—", {}),
        ("ab c++ ", {"dictionary": ["c++"]}),
        ("ab ", {"tokens": "space", "ngram": 3}),
        ("acgt", {"tokens": "chars", "ngram": 3}),
    ],
)
def test_the_items_of_a_long_line_are_not_all_held(monkeypatch, unit, options):
    monkeypatch.setattr(tokenizer, "_PORTION", 100)
    words, line = mf.Words(**options), unit * 10_000
    short, longer = (sum(1 for _ in words.map(0, unit * times)) for times in (200, 201))
    tracemalloc.start()
    count = sum(1 for _ in words.map(0, line))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == short + (longer - short) * 9800
    assert peak < 3 * len(line)


@pytest.mark.kernels
def test_a_run_of_han_with_no_end_is_cut_alike_on_both_paths(sh):
    text = "北京" * 60_000
    assert dict(mf.jobs.words().run(sh.write("a", text), engine=mf.Inline())) == Counter(mf.Tokenizer().by_rule(text))


def test_a_record_with_more_words_than_a_batch(sh, monkeypatch):
    monkeypatch.setattr(distinct, "_BATCH", 300)
    monkeypatch.setattr(indexing, "_BATCH", 300)
    words = [str(number * number % 1009) for number in range(2000)]
    path, counts = sh.write("a", " ".join(words)), Counter(words)
    assert dict(mf.jobs.words(mf.Words(once=True)).run(path, engine=mf.Inline())) == dict.fromkeys(words, 1)
    index = mf.jobs.index(mf.Words(pattern=r"\d+")).run(path, engine=mf.Inline())
    assert dict(index) == {word: (count, f"a:{count}") for word, count in counts.items()}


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
            for word, count in Counter(mf.Tokenizer(kind)(re.sub("(?<![^\r\n])\ufeff+", "", text))).items():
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


def test_an_index_is_searched_by_the_rules_of_its_version(sh):
    query = ["İçin wa\u00adter 食べた ภาษาไทย", "C++", "\x1b[31m"]
    metadata = Path(shutil.copytree(STORED_INDEX, "old"), "_mapfold.json")
    metadata.write_text(metadata.read_text().replace("[]", '["c++ 1"]'))
    old = ["i\u0307çin", "wa", "ter", "食", "べた", "ภาษาไทย", "c++", "31m"]
    assert [entry.word for entry in mf.jobs.lookup("old", query)] == old
    mf.jobs.index(mf.Words(dictionary=["c++", "食べた"])).run(sh.write("a", " ".join(query)), "new", engine=mf.Inline())
    new = [("için", 1), ("water", 1), ("食べた", 1), ("ภาษาไทย", 0), ("c++", 1)]
    assert [entry[:2] for entry in mf.jobs.lookup("new", query[:2])] == new


def test_every_row_of_an_index_of_version_1_is_found():
    rows = [row.split("\t") for part in STORED_INDEX.glob("part-*") for row in part.read_text("utf-8").splitlines()]
    found = mf.jobs.lookup(STORED_INDEX, [row[0] for row in rows])
    assert [entry[:2] for entry in found] == [(row[0], int(row[1])) for row in rows] != []


@pytest.mark.parametrize("format", ["lines", "paragraphs"])
def test_an_index_of_ngrams(sh, format):
    paths = [sh.write("a", "The cat sat, the cat"), sh.write("b", "the cat")]
    mf.jobs.index(mf.Words(ngram=2), input=mf.Records(format)).run(paths, "index", engine=mf.Inline())
    expected = [("the cat", 3, {"a": 2, "b": 1}), ("cat sat", 1, {"a": 1}), ("cat", 0, {})]
    assert mf.jobs.lookup("index", ["THE  cat sat", "cat"]) == expected


def test_lookup_refuses_what_it_cannot_trust(sh):
    def damaged(name, change):
        shutil.rmtree("index", ignore_errors=True)
        path = Path(shutil.copytree(STORED_INDEX, "index"), name)
        path.write_bytes(change(path.read_bytes())) if change else path.unlink()
        return sh.fails("lookup", "index", "the", "a")

    newer = lambda data: json.dumps({**json.loads(data), "version": 3}).encode()  # noqa: E731
    assert "upgrade mapfold" in damaged("_mapfold.json", newer)
    assert "not an index" in damaged("_SUCCESS", None)
    assert "part-r-00000" in damaged("part-r-00000", None)
    assert "cut short" in damaged("part-r-00000", lambda data: data[:-3])
    assert "mapfold index INPUT -o FOLDER" in sh.fails("lookup", "nowhere", "a")


@pytest.mark.kernels
@given(
    st.lists(st.tuples(texts, texts), max_size=6),
    st.sampled_from(["words", "space", "chars"]),
    st.integers(1, 3),
    st.sampled_from(["lines", "paragraphs", "jsonl"]),
    engines,
)
def test_once_from_bytes_is_once_by_the_mapper(rows, tokens, n, format, engine):
    words = mf.Words(tokens, ngram=n, once=True)
    if format == "jsonl":
        text = "".join(json.dumps({"a": a, "b": f"{b} {a}"}) + "\n" for a, b in [("x", "y"), *rows] * 2)
        input = mf.Records(format, fields=["a", "b"])
    else:
        text = ".\n" + "".join(f"{a} {b}\n{a} {a}\r\n\n" for a, b in rows * 2)
        input = mf.Lines() if format == "lines" else mf.Paragraphs()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a")).write_bytes(text.encode())
        fast, plain = (
            dict(mf.Job(mapper, mf.Sum(), input=input).run(path, engine=each))
            for mapper, each in ((words, engine), (lambda key, record: words.map(key, record), mf.Inline()))
        )
    assert fast == plain


@pytest.mark.kernels
def test_once_counts_a_long_record_once_though_the_table_is_emptied(sh):
    record = " ".join(f"w{number % 3000}" for number in range(9000))
    path = sh.write("a", f"{record}\n" * 5)
    counts = mf.Job(mf.Words(once=True), mf.Sum()).run(path, engine=mf.Inline(memory="64K"))
    assert dict(counts) == {f"w{number}": 5 for number in range(3000)}


@pytest.mark.kernels
@pytest.mark.parametrize("input", [mf.Lines(), mf.Paragraphs()])
@pytest.mark.parametrize("ngram", [1, 2])
@pytest.mark.parametrize("entry", ["C++", "New York", "卡拉OK", "悟 空 1"])
def test_a_dictionary_word_with_a_separator_is_found_among_plain_lines(sh, input, ngram, entry):
    text = "a b\n\nc+\u00ad+ x\n\nin new\n york\n\nNEW YORK, c\x1b[m++\n\n唱卡\n拉ok 悟。空\n\n悟 空卡拉OK\n\nb c\n"
    words = mf.Words(dictionary=[entry], ngram=ngram)
    records = text.split("\n" if isinstance(input, mf.Lines) else "\n\n")
    wanted = Counter(item for record in records for item in rules(words.tokenizer, record)[ngram - 1])
    assert dict(mf.Job(words, mf.Sum(), input=input).run(sh.write("a", text), engine=mf.Inline())) == wanted
