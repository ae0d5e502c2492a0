"""Aliases, whole words and context."""

import gzip
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf
from mapfold.jobs import concordance

PIECES = ["a", "b", "A", " ", "\n", "\r\n", "悟", "空", "悟\n空", "a\nb", "é", "e\u0301", "ß", "ss", "İ", "\u00a0", ","]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=10, max_size=150).map("".join)
PHRASES = st.lists(
    st.sampled_from(["a", "aa", "a b", "悟空", "é", "ss", "s", "a\nb", "b ", "i"]), min_size=1, max_size=3
)


def counts(sh, text, mapper, size=16):
    return dict(mf.jobs.phrases(mapper).run(sh.write("a.txt", text), engine=mf.Inline(split_size=size)))


def listed(source, mapper, context, **options):
    rows = mf.jobs.phrases(mapper, context=context, **options).run(source, engine=mf.Inline(split_size=16))
    return [(line, *texts) for (_, line), texts in rows]


@given(
    st.text("ab \n", max_size=80), st.lists(st.sampled_from(["a", "ab", "aba", "bb", "a b"]), min_size=1), st.booleans()
)
def test_an_alias_is_matched_leftmost_and_longest(sh, text, row, whole):
    pattern = "|".join(sorted(row, key=len, reverse=True))
    expected = len(re.findall(rf"\b(?:{pattern})\b" if whole else pattern, re.sub(" *\n *", " ", text)))
    assert counts(sh, text, mf.Phrases(aliases={"x": row}, whole_words=whole)) == {"x": expected}


@given(st.text("abя, ", max_size=200), st.lists(st.text("abя", min_size=1, max_size=3), min_size=9, unique=True))
def test_a_long_list_is_matched_as_a_short_one(sh, text, phrases):
    expected = {phrase: len(re.findall(rf"\b{phrase}\b", text)) for phrase in phrases}
    expected["x"] = sum(expected.values())
    assert counts(sh, text, mf.Phrases(phrases, aliases={"x": phrases}, whole_words=True)) == expected
    longest_first = "|".join(sorted(phrases, key=len, reverse=True))
    assert counts(sh, text, mf.Phrases(aliases={"x": phrases})) == {"x": len(re.findall(longest_first, text))}


def test_a_long_list_of_whole_words_in_a_long_text(sh):
    words = [f"w{number}" for number in range(200)]
    assert counts(sh, " ".join(words * 500), mf.Phrases(words, whole_words=True), "1M") == dict.fromkeys(words, 500)


@pytest.mark.parametrize("regex", [False, True])
def test_whole_words_end_where_letters_do(sh, regex):
    mapper = mf.Phrases(["cat", "悟空", "кот"], whole_words=True, regex=regex)
    text = "cat's cat_ cat1 écat cat\u0301 猫cat猫 孙悟空 кот, скот"
    assert counts(sh, text, mapper) == {"cat": 2, "悟空": 1, "кот": 1}


def test_aliases_on_the_command_line(sh):
    source = sh.write("a.txt", "孙悟空, 行者, 1,000 aab\n")
    assert sh.lines("phrases", source, "--alias", r"猴=悟空，孙悟空, 行者,1\,000", "-e", "悟空") == ["猴\t3", "悟空\t1"]
    assert sh.lines("phrases", source, "--regex", "--alias", "x=a,a{1,2}b") == ["x\t1"]


def test_matches_across_blocks_count_once(sh):
    mapper = mf.Phrases(aliases={"x": ["aa", "aaa"]})
    assert counts(sh, "a" * 300_002, mapper, "1M") == {"x": 100_001}


@given(TEXTS, PHRASES, st.booleans(), st.booleans(), st.sampled_from([None, "paragraphs", "files"]))
def test_context_finds_what_is_counted(sh, text, phrases, ignore_case, whole, format):
    mapper = mf.Phrases(phrases, ignore_case=ignore_case, whole_words=whole)
    source, input = sh.write("a.txt", text * 3), mf.Records(format)
    total = mf.jobs.phrases(mapper, input=input).run(source, engine=mf.Inline()).counters["matches"]
    rows = listed(source, mapper, 2, input=input)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(concordance, "_BATCH", 1)
        assert sorted(listed(source, mapper, 2, input=input)) == sorted(rows)
    assert len(rows) == total


@given(TEXTS, PHRASES, st.booleans(), st.booleans())
def test_context_is_the_same_by_blocks_as_by_lines(sh, text, phrases, ignore_case, regex):
    mapper, source = mf.Phrases(phrases, ignore_case=ignore_case, regex=regex), sh.write("a.txt", text)
    rows = listed(source, mapper, 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(concordance.Concordance, "operator", lambda *_: None)
        assert listed(source, mapper, 3) == rows


def test_context_is_as_written(sh):
    source = sh.write("a.gz", gzip.compress("Straße, CAFE\u0301\u00a0noir\r\n\r\n孙悟\n  空道\n".encode()))
    assert listed(source, mf.Phrases(["悟空", "café", "strasse"], ignore_case=True), 3) == [
        (1, "", "Straße", ", C"),
        (1, "e, ", "CAFE\u0301", "\u00a0no"),
        (3, "  孙", "悟空", "道"),
    ]


def test_context_in_a_table_names_the_rows_line(sh):
    source = sh.write("a.csv", 'id,text\n1,"one\ntwo"\n2,a cat sat\n')
    for mapper in mf.Phrases(["cat"]), mf.Phrases(["c.t"], regex=True):
        assert listed(source, mapper, 9, input=mf.Records(fields="text")) == [(4, "a ", "cat", " sat")]


def test_context_stops_at_a_skipped_line(sh):
    rows = sh.lines("phrases", "-", "-e", "cat", "--context", 5, "--skip-bad", stdin=b"a cat\n\xff\nthe cat\n")
    assert [row.split("\t")[1:] for row in rows] == [["1", "a ", "cat", ""], ["3", "the ", "cat", ""]]


def test_a_star_looks_up_a_prefix(sh):
    mf.jobs.index().replace(partitions=3).run(sh.write("a.txt", "whale whales whaler whal wham a z"), "index")
    found = mf.jobs.lookup("index", ["Whale*", "x*", "whale"])
    assert [entry[:2] for entry in found] == [("whale", 1), ("whaler", 1), ("whales", 1), ("x*", 0), ("whale", 1)]


@pytest.mark.parametrize("options", [{"context": 10_001}, {"context": -1}, {"context": 5, "by_file": True}])
def test_a_context_that_cannot_be_given_is_refused(options):
    with pytest.raises(mf.UsageError, match="context"):
        mf.jobs.phrases(["a"], **options)
